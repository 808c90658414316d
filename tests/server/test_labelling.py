"""Setting labels, and checking a model's, in review mode."""

import json
import tomllib

import pytest
from playwright.sync_api import expect
from stand_in import reply, serving
from support import record, run, write_jsonl

CONFIG = "[[labels]]\nname = 'checks'\nquestion = 'Does it check?'\n\n[[labels]]\nname = 'slip'\n"


@pytest.fixture
def config(tmp_path):
    def answer(asked):
        said = "yes" if "{6}" in asked.text else "no"
        return reply(asked, json.dumps({"quote": "Then check.", "answer": said}))

    ids = ["a", *(f"p{n}" for n in range(59))]
    write_jsonl(
        tmp_path / "run.jsonl", [record(id, answer=5 + (n < 12)) for n, id in enumerate(ids)]
    )
    (tmp_path / "gallery.toml").write_text(CONFIG)
    with serving(answer) as server:
        run("label", tmp_path, "--url", server.url, "--model", "m", check=True)
    return tmp_path / "gallery.toml"


def answers(config):
    blocks = tomllib.loads(config.read_text("utf-8")).get("labelled", [])
    return [(block["label"], block["answer"]) for block in blocks]


def test_the_draw_is_half_yes_and_half_no_and_a_changed_question_is_refused(serve, config):
    site, said = serve(config.parent, "--review"), []
    while place := site.given("/index.html")["review"]["queues"]["check"]["next"]:
        [sample] = site.given(place["url"].partition("#")[0])["review"]["problem"]["samples"]
        said.append(sample["labels"][0]["said"])
        request = {"action": "label", "problem": place["problem"], "label": "checks"}
        request |= {"sample": {key: sample[key] for key in ("arm", "number", "hash")}}
        assert site.post(request | {"answer": "yes", "question": "Does it check?"})[0] == 200
    assert sorted(said) == [False] * 10 + [True] * 10
    assert "has changed" in site.post(request | {"answer": "no", "question": "Eh?"})[1]["error"]
    stats = json.loads(run("check", config.parent, "--json").stdout)["stats"]["labels"]["checks"]
    assert (stats["checked"], stats["agreed"], stats["unchecked"]) == (20, 10, False)


def test_each_check_and_each_label_takes_one_key(visit, serve, config):
    tab = visit(serve(config.parent, "--review").origin)

    def press(key, then):
        expect(tab.locator(".review-bar")).not_to_have_attribute("aria-busy", "true")
        tab.keyboard.press(key)
        expect(tab.locator(".review-bar")).to_contain_text(then)

    tab.get_by_role("button", name="20 to check").click()
    expect(tab.locator(".review-evidence")).to_contain_text("Then check.")
    assert tab.url.endswith("#panel-t2")
    press("a", "19 to check")
    press("d", "18 to check")
    assert answers(config) == [("checks", "yes"), ("checks", "no")]
    press("u", "19 to check")
    press("1", "slip: yes")
    expect(tab.locator(".review-count")).to_contain_text("11 wrong, to label")
    press("1", "slip: no")
    assert answers(config) == [("checks", "yes"), ("slip", "no")]
    press("1", "slip: ?")
    assert answers(config) == [("checks", "yes")]
