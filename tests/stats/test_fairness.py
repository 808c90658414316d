"""What must not count for or against an arm: false limits, lost replies and second tries."""

import random

import pytest
from support import build, data_of, page, record, run, text_of, write_jsonl

CUT = {"completion": "<think>So", "finish_reason": "length"}
LIMITS = "[arms.long]\nmax_tokens = 4096\n[arms.short]\nmax_tokens = 4096\n"


def samples_of(site):
    return [sample for problem in data_of(site)["problems"] for sample in problem["samples"]]


def test_a_limit_that_counts_contradict_cuts_nothing_off_and_hides_no_caveat(tmp_path, capsys):
    records = [
        record("a", "long", tokens=6000, finish_reason="stop"),
        record("a", "short", tokens=9),
    ]
    site = build(tmp_path, records, LIMITS)
    data = data_of(site)
    assert [(s["verdict"], s["truncated"]) for s in samples_of(site)] == [("correct", False)] * 2
    assert [arm["max_tokens"] for arm in data["arms"]] == [None, 4096]
    assert "different token limits: unknown for long; 4,096 for short" in " ".join(data["notes"])
    assert "4,096" not in text_of(page(site / "p/a.html"), "#long")
    assert "one of its samples has 6,000" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reason", "is_cut"),
    [("stop", False), ("end_turn", False), (None, True), ("unknown", True), ("length", True)],
)
def test_reaching_the_limit_cuts_off_only_without_word_of_an_end(tmp_path, reason, is_cut):
    site = build(tmp_path, [record(tokens=100, max_tokens=100, finish_reason=reason)])
    assert [sample["truncated"] for sample in samples_of(site)] == [is_cut]


@pytest.mark.parametrize(
    "ending",
    [
        *({"finish_reason": word} for word in ("content_filter", "refusal", "SAFETY", "aborted")),
        {"finish_reason": {"type": "abort"}},
        {"status": "aborted"},
    ],
)
def test_a_lost_reply_is_no_mistake_and_puts_no_arm_ahead(tmp_path, ending):
    # Of what it was let finish, `blocked` gets all right, and `free` a half.
    records = [record(str(n), "free", answer) for n in range(30) for answer in (5, 4)]
    records += [record(str(n), "blocked") for n in range(30)]
    records += [record(str(n), "blocked", completion="I", **ending) for n in range(30)]
    data = data_of(build(tmp_path, records))
    blocked, [pair] = data["stats"]["arms"]["blocked"], data["stats"]["pairs"]
    assert (blocked["samples"], blocked["accuracy"], pair["ahead"]) == (30, 1, None)
    assert pair["pass_at_k"]["1"]["ci"][1] < 0
    notes = " ".join(data["notes"])
    assert "filtered or aborted: 30 of blocked" in notes and "skipped" not in notes


def test_a_filtered_reply_moves_no_link_and_replaces_no_sample(tmp_path):
    filtered = {"completion": "", "finish_reason": "content_filter"}
    records = [record("a"), record("a", **filtered), record("a")]
    records += [record("b", sample=0), record("b", sample=0, **filtered)]
    records += [record("c", **filtered), record("a", "silenced", **filtered)]
    site = build(tmp_path, records)
    assert [s["url"] for s in samples_of(site)] == [
        "p/a.html#panel",
        "p/a/2.html#panel",
        "p/b.html#panel",
    ]
    assert "2 of panel and 1 of silenced" in " ".join(data_of(site)["notes"])


def test_only_lost_replies_are_a_refusal(tmp_path):
    (tmp_path / "run.jsonl").write_text('{"id":1,"completion":"","finish_reason":"refusal"}\n')
    done = run("build", tmp_path / "run.jsonl", tmp_path / "site")
    assert done.returncode == 1 and "filtered" in done.stderr


@pytest.mark.parametrize("mark", [{"redraw_of": 0}, {"resampled": "cut off"}])
def test_a_redraw_is_shown_and_is_in_no_figure(tmp_path, mark):
    records = [record(str(n), arm, **CUT) for n in range(30) for arm in "ab"]
    records += [record(str(n), "a", **mark) for n in range(30)]
    site = build(tmp_path, records)
    data = data_of(site)
    assert data["stats"]["arms"]["a"] == data["stats"]["arms"]["b"]
    assert "No figure includes the 30 redraws" in " ".join(data["notes"])
    assert mark.items() <= data["problems"][0]["samples"][1].items()
    assert page(site / "p/0/1.html").cssselect(".trace[data-verdict=correct]")
    assert page(site / "index.html").cssselect('a.mark[href="p/0/1.html#a"]')


def test_a_draw_that_replaced_the_first_counts(tmp_path):
    data = data_of(build(tmp_path, [record("a", resampled="cut off"), record("b")]))
    assert data["stats"]["arms"]["panel"]["samples"] == 2
    assert "Resampled" in " ".join(data["notes"])


def test_every_point_is_on_its_own_side_of_the_diagonal(tmp_path):
    chance = random.Random(3)
    lengths = {str(n): [chance.randint(950, 1050) for _ in "abc"] for n in range(400)}
    records = [
        record(id, arm, tokens=own[at])
        for id, own in lengths.items()
        for at, arm in enumerate("abc")
    ]
    links = page(build(tmp_path, records) / "index.html").cssselect(".scatter a")
    assert len(links) == 400
    for link in links:
        address, query = link.get("href").split("?")
        a, b, _ = lengths[address.removeprefix("p/").removesuffix(".html")]
        x, y = (float(link.find("circle").get(name)[:-1]) for name in ("cx", "cy"))
        rise = round(100 - y - x, 2)
        assert ((rise > 0) - (rise < 0), query) == ((b > a) - (b < a), "a=0&b=0")


def test_each_arm_stands_by_its_own_depth(tmp_path):
    counts = {"deep": (8, 9), "shallow": (4, 9)}
    records = [
        record(str(n), arm) for arm, own in counts.items() for n in (0, 1) for _ in range(own[n])
    ]
    notes = " ".join(data_of(build(tmp_path, records))["notes"])
    assert "stops at k = 8 for deep and k = 4 for shallow" in notes


@pytest.mark.parametrize("second", [0, 0.7])
def test_readers_are_told_of_pooled_temperatures(tmp_path, second):
    path = write_jsonl(tmp_path / "run.jsonl", [record(temperature=t) for t in (0, second)])
    run("build", f"panel={path}", tmp_path / "site", check=True)
    notes = data_of(tmp_path / "site")["notes"]
    assert any("temperatures for panel (0 and 0.7)" in note for note in notes) == bool(second)


def test_a_run_with_one_doubtful_step_is_said_to_have_a_range(tmp_path):
    records = [record(str(n), step=step) for n in range(10) for step in range(4)]
    records[0]["completion"] = "Hard to say."
    assert "is a range" in " ".join(data_of(build(tmp_path, records))["notes"])
