"""Review mode as an author uses it."""

import json
import shutil
import tomllib

import pytest
from playwright.sync_api import expect
from support import record, run, wait_until, write_jsonl

from gallery.curation.match import question_digest
from gallery.model.samples import Sample
from gallery.model.sidecars import Judgement, Trial

LONG = "<think>" + "\n\n".join(f"Thought {n}." for n in range(1, 81)) + "</think>It is \\boxed{5}."


@pytest.fixture
def config(tmp_path):
    records = [record("a", arm, expected=None, completion=LONG) for arm in ("left", "right")]
    records += [record("b", "left"), record("b", "left", answer=6, correct=True)]
    write_jsonl(tmp_path / "run.jsonl", records)
    return tmp_path / "gallery.toml"


@pytest.fixture
def site(serve, config):
    return serve(config.parent, "--review")


def blocks(config, kind):
    return tomllib.loads(config.read_text("utf-8")).get(kind, []) if config.exists() else []


def expect_judging(tab, label, left):
    expect(tab.locator(".review-count")).to_contain_text(f"{left} left")
    chosen = tab.get_by_role("group", name="Sample to judge").get_by_role("button", pressed=True)
    expect(chosen).to_have_text(label)
    expect(tab.locator(".review-bar")).not_to_have_attribute("aria-busy", "true")


@pytest.mark.parametrize("width", [1440, 390])
def test_each_open_sample_takes_one_key(visit, site, config, width):
    tab = visit(site.origin, width)
    tab.get_by_role("button", name="Start").click()
    expect_judging(tab, "left", 3)
    expect(tab.locator(".review-evidence")).to_contain_text("What is 2 + 3? (a)")
    tab.keyboard.press("c")
    expect_judging(tab, "right", 2)
    expect(tab.locator("#right")).to_have_attribute("data-judging", "")
    tab.keyboard.press("x")
    expect_judging(tab, "left, sample 1", 1)
    expect(tab.locator(".review-evidence .text").last).to_have_text("6")
    tab.keyboard.press("u")
    expect_judging(tab, "right", 2)
    tab.get_by_role("button", name="No answer").click()
    expect_judging(tab, "left, sample 1", 1)
    tab.keyboard.press("x")
    expect_judging(tab, "left, sample 1", "Nothing")
    assert [
        (v["problem"], v["arm"], v["sample"], v["verdict"]) for v in blocks(config, "verdicts")
    ] == [
        ("a", "left", 0, "correct"),
        ("a", "right", 0, "no_answer"),
        ("b", "left", 1, "incorrect"),
    ]


def test_the_page_answers_before_the_server_and_takes_back_what_is_refused(visit, site, config):
    tab, waiting = visit(f"{site.origin}/p/a.html"), []
    tab.keyboard.press("s")
    tab.route("**/_preview/review", lambda route: waiting.append(route))
    config.write_text("title = ")
    tab.keyboard.press("c")
    expect(tab.locator("#right")).to_have_attribute("data-verdict", "correct")
    wait_until(lambda: tab.title() and waiting)[0].continue_()
    expect(tab.locator(".review-bar .review-error")).to_contain_text("gallery.toml:1")
    expect(tab.locator("#right")).to_have_attribute("data-verdict", "ungraded")


def test_a_reason_is_given_with_a_verdict_then_changed_and_removed(visit, site, config):
    tab = visit(f"{site.origin}/p/a.html")
    reason = tab.get_by_label("Reason", exact=True)
    tab.keyboard.press("r")
    reason.fill("See [why](https://example.org/why).")
    tab.keyboard.press("Control+Enter")
    assert not config.exists()  # No verdict has been chosen.
    tab.get_by_label("Verdict", exact=True).select_option("incorrect")
    with tab.expect_event("load"):
        tab.get_by_role("button", name="Save").click()
    expect(tab.locator(".card[data-arm=left]").get_by_role("link", name="why")).to_be_visible()
    expect_judging(tab, "right", 2)
    tab.keyboard.press("s")
    tab.keyboard.press("r")
    expect(reason).to_have_value("See [why](https://example.org/why).")
    reason.fill(" ")
    with tab.expect_event("load"):
        tab.keyboard.press("Control+Enter")
    [block] = blocks(config, "verdicts")
    assert (block["arm"], block["verdict"], "note" in block) == ("left", "incorrect", False)


def test_another_persons_reason_never_stands_under_the_authors_verdict(visit, serve, config):
    pin = 'problem = "a"\narm = "left"\nverdict = "incorrect"'
    config.write_text(f'[[verdicts]]\n{pin}\nby = "Ada"\nnote = "It is no sum."\n')
    tab = visit(f"{serve(config.parent, '--review').origin}/p/a.html#left")
    tab.route("**/_preview/state*", lambda route: route.abort())  # So no reload mends the page.
    card = tab.locator(".card[data-arm=left]")
    tab.keyboard.press("r")
    expect(tab.get_by_label("Reason", exact=True)).to_be_empty()
    tab.keyboard.press("Escape")
    tab.keyboard.press("c")
    expect(card.get_by_text("It is no sum.")).to_be_hidden()
    expect_judging(tab, "left", 2)
    tab.keyboard.press("u")
    expect(card.get_by_text("It is no sum.")).to_be_visible()
    expect(card).to_contain_text("judged by Ada")


def test_a_typed_reason_is_kept_and_a_hasty_key_judges_nothing(visit, site, config):
    tab = visit(f"{site.origin}/p/a.html")
    reason = tab.get_by_label("Reason", exact=True)
    tab.keyboard.press("r")
    tab.get_by_label("Verdict", exact=True).select_option("incorrect")
    reason.fill("Half a thought")
    tab.reload()
    expect(reason).to_have_value("Half a thought")
    reason.blur()
    tab.keyboard.press("ArrowRight")
    tab.wait_for_url("**/b.html")
    tab.go_back()
    expect(reason).to_have_value("Half a thought")
    expect(tab.get_by_label("Verdict", exact=True)).to_have_value("incorrect")
    tab.get_by_role("button", name="Cancel").click()
    tab.reload()
    expect_judging(tab, "left", 3)

    # The key comes again whenever the bar is redrawn, up to the moment that another sample is up.
    tab.evaluate("""() => new Promise((done) => {
        const press = () => dispatchEvent(new KeyboardEvent("keydown", { key: "c" }));
        new MutationObserver((_, observer) => {
            press();
            if (document.querySelector("#right[data-judging]")) done(observer.disconnect());
        }).observe(document.querySelector(".review-bar"), { childList: true, subtree: true });
        press();
    })""")
    expect_judging(tab, "right", 2)
    assert [block["arm"] for block in blocks(config, "verdicts")] == ["left"]


def test_the_preview_helps_and_stays_out_of_the_way(visit, serve, config):
    config.write_text(run("check", config.parent, "--verdicts").stdout)
    site = serve(config.parent, "--review")
    tab = visit(f"{site.origin}/p/a.html")
    tab.locator(".preview-warnings summary").click()
    tab.keyboard.press("?")
    expect(tab.locator("#_help")).to_contain_text("Give a verdict with a reason")
    tab.keyboard.press("Escape")
    tab.keyboard.press("c")
    expect(tab.locator(".preview-warnings")).to_contain_text("2 of the [[verdicts]]")
    expect(tab.locator(".preview-warnings")).not_to_have_attribute("open", "")

    def copy_link():
        tab.locator("#left-t2").select_text()
        tab.locator(".for-selection").get_by_role("button", name="Copy link").click()
        expect(tab.locator(".toast")).to_contain_text("copied")
        return tab.evaluate("navigator.clipboard.readText()"), tab.locator(".toast").inner_text()

    assert "only in this preview" in copy_link()[1]
    config.write_text('base_url = "https://example.org/g/"')
    wait_until(lambda: site.given()["baseUrl"])
    tab.reload()
    assert copy_link() == ("https://example.org/g/p/a.html#left-t2", "Link copied")
    site.process.terminate()
    expect(tab.locator(".preview-error")).to_contain_text("The server has stopped.")


def test_a_note_is_added_edited_and_removed_and_no_rebuild_gets_in_the_way(visit, site, config):
    tab = visit(f"{site.origin}/p/a.html#left-t2")
    tab.locator("#right-t40").hover()
    tab.get_by_role("button", name="+ Note").click()
    tab.keyboard.type("next $\\frac{1}{2}$, <b>c</b>")
    config.write_text('title = "Changed meanwhile"\n')
    wait_until(lambda: "Changed meanwhile" in site.get("/p/a.html")[1])
    tab.reload()
    expect(tab.get_by_label("Text", exact=True)).to_have_value("next $\\frac{1}{2}$, <b>c</b>")
    tab.get_by_label("Title", exact=True).fill("Halves")
    tab.get_by_label("Last turn or paragraph").fill("41")
    tab.get_by_label("Feature it").check()
    place = tab.locator("#right-t39").bounding_box()["y"]
    with tab.expect_event("load"):
        tab.get_by_role("button", name="Save").click()
    expect(tab.locator("[data-note]")).to_contain_text("<b>c</b>")
    expect(tab.locator("[data-part] [data-note]")).to_have_count(0)
    assert tab.locator("#right-t39").bounding_box()["y"] == pytest.approx(place, abs=3)
    [note] = blocks(config, "notes")
    assert (note["arm"], note["turn"], note["title"], note["featured"]) == (
        "right",
        [40, 41],
        "Halves",
        True,
    )

    tab.get_by_role("button", name="Edit or remove").click()
    tab.get_by_label("Text", exact=True).fill("Shorter")
    with tab.expect_event("load"):
        tab.keyboard.press("Control+Enter")
    assert blocks(config, "notes") == [{**note, "text": "Shorter"}]
    tab.get_by_role("button", name="Edit or remove").click()
    with tab.expect_event("load"):
        tab.get_by_role("button", name="Remove", exact=True).click()
    assert (blocks(config, "notes"), tab.locator("[data-note]").count()) == ([], 0)
    tab.keyboard.press("u")
    expect(tab.locator("[data-note]")).to_contain_text("Shorter")
    assert "Changed meanwhile" in config.read_text()


def test_an_untried_judges_suggestion_is_shown_and_settles_nothing(visit, site, config):
    sample = Sample("left", 0, LONG, problem="What is 2 + 3? (a)")
    seen = (sample.hash, question_digest(sample))
    judgement = Judgement("a", "left", 0, *seen, "incorrect", "No [sum](https://a.b).", by="m")
    entries = {"trial": Trial("m", "m", 0, 0, 0, 0, ""), "judgement": judgement}
    lines = [{"format": 1, "kind": kind, **entry._asdict()} for kind, entry in entries.items()]
    write_jsonl(config.parent / "gallery.judgements", lines)
    tab = visit(f"{site.origin}/p/a.html#left")
    reason = tab.locator(".review-reason")
    expect(reason).to_contain_text("m, untried, suggests: incorrect")
    expect(reason.locator("a")).to_have_count(0)
    expect(tab.locator(".card[data-arm=left]")).to_have_attribute("data-verdict", "ungraded")


def test_a_judges_verdicts_are_stepped_through_with_its_reasons(visit, site, config):
    sample = Sample("left", 0, LONG, problem="What is 2 + 3? (a)")
    seen = (sample.hash, question_digest(sample))
    judgement = Judgement("a", "left", 0, *seen, "incorrect", "It is no sum.", by="m")
    trial = Trial(model="m", by="m", samples=10, agreed=10, unsure=0, made=0, digest="")
    entries = {"trial": trial, "judgement": judgement}
    lines = [{"format": 1, "kind": kind, **entry._asdict()} for kind, entry in entries.items()]
    write_jsonl(config.parent / "gallery.judgements", lines)
    tab = visit(f"{site.origin}/p/b.html")
    tab.get_by_role("button", name="2 by the judge").click()
    expect(tab.locator(".review-evidence")).to_contain_text("It is no sum.")
    expect_judging(tab, "left", 1)
    tab.keyboard.press("f")
    expect_judging(tab, "right", 1)
    expect(tab.locator(".review-bar")).to_contain_text("judged by m, a model")
    tab.route("**/_preview/state*", lambda route: route.abort())  # So no reload mends the page.
    card = tab.locator(".card[data-arm=right]")
    tab.keyboard.press("x")
    expect(card.locator(".verdict")).to_contain_text("judged by the author")
    expect(card.get_by_text("It is no sum.")).to_be_hidden()
    expect_judging(tab, "left", 1)
    tab.keyboard.press("u")
    expect(tab.locator("#right .badge")).to_contain_text("by m")
    expect_judging(tab, "right", 1)
    tab.keyboard.press("c")
    expect(tab.get_by_role("button", name="1 by the judge")).to_be_visible()
    expect_judging(tab, "left", 1)
    assert [(v["arm"], v["verdict"]) for v in blocks(config, "verdicts")] == [("right", "correct")]


def test_of_two_samples_of_one_arm_the_one_clicked_is_judged_and_noted(visit, site, config):
    tab = visit(f"{site.origin}/p/b.html?left=0&left=1")
    second = tab.locator("article[data-sample='1']")
    second.get_by_text("Then check.").click()
    expect_judging(tab, "left, sample 1", 3)
    tab.keyboard.press("w")
    tab.keyboard.type("Here")
    with tab.expect_event("load"):
        tab.keyboard.press("Control+Enter")
    expect(second.locator("[data-note]")).to_contain_text("Here")
    expect_judging(tab, "left, sample 1", 3)
    tab.keyboard.press("x")
    expect_judging(tab, "left", 2)
    assert [(note["sample"], note["turn"]) for note in blocks(config, "notes")] == [(1, 2)]
    assert [verdict["sample"] for verdict in blocks(config, "verdicts")] == [1]


def test_a_page_of_another_origin_cannot_write_even_with_the_token(visit, site, config, hosted):
    tab = visit(f"{hosted}/data.json")
    headers, body = {"Gallery-Token": site.given()["token"]}, json.dumps(site.verdict("correct"))
    attempt = "([url, options]) => fetch(url, options).then((reply) => reply.type, () => 'refused')"
    outcomes = [
        tab.evaluate(
            attempt,
            [
                f"{site.origin}/_preview/review",
                {"method": "POST", "mode": mode, "headers": headers, "body": body},
            ],
        )
        for mode in ("cors", "no-cors")
    ]
    assert (outcomes, config.exists()) == (["refused", "opaque"], False)


def test_the_case_study_is_settled_with_one_key_for_each_sample(visit, serve, corpus, tmp_path):
    shutil.copyfile(corpus / "case-study" / "transcripts.json", tmp_path / "transcripts.json")
    site = serve(tmp_path, "--review")
    count = site.given()["review"]["queues"]["open"]["count"]
    tab = visit(site.origin)
    tab.keyboard.press("f")
    for left in range(count, 0, -1):
        expect(
            tab.locator(".review-bar[aria-busy=false]:has(.review-evidence section)")
        ).to_contain_text(f"{left} left")
        tab.keyboard.press("c")
    expect(tab.locator(".review-bar[aria-busy=false]")).to_contain_text("Nothing left")
    assert len(blocks(tmp_path / "gallery.toml", "verdicts")) == count > 10
    assert "No sample is ungraded" in run("check", tmp_path, "--verdicts", "--strict").stdout
