"""A training run: its figures, its curves and its pages."""

import gzip
import random

import pytest
from support import broken_links, build, contents, data_of, page, record, run, text_of

CUT = {"completion": "<think>So", "finish_reason": "length"}
# For each problem, how many of its two samples are correct at steps 0, 5 and 100.
HELD_OUT = {"learned": (0, 0, 1), "lost": (2, 1, 0), "kept": (1, 2, 2), "never": (0, 1, 0)}


def held_out(arm="rl", steps=(0, 5, 100)):
    return [
        record(id, arm, 5 if draw < correct else 4, step=step, reward=step / 100 + draw)
        for id, counts in HELD_OUT.items()
        for step, correct in zip(steps, counts, strict=True)
        for draw in range(2)
    ]


def batches(steps):
    chance = random.Random(1)
    return [
        record(f"{step}-{n}", "train", chance.choice((4, 5)), step=step)
        for step in range(steps)
        for n in range(2)
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    records = [*held_out(), *held_out("other", (0, 5, 7)), *batches(6)]
    return build(tmp_path_factory.mktemp("runs"), records)


def test_runs_and_the_only_pairs_that_mean_something(site):
    data = data_of(site)
    steps = {arm["id"]: (arm["run"], arm["step"]) for arm in data["arms"]}
    own, train = (data["stats"]["runs"][name] for name in ("rl", "train"))
    assert [steps[arm] for arm in own["arms"]] == [("rl", 0), ("rl", 5), ("rl", 100)]
    assert (own["held_out"], own["learned"], own["forgotten"]) == (True, ["learned"], ["lost"])
    assert (train["held_out"], train["learned"], train["forgotten"]) == (False, [], [])
    assert [(*steps[pair["a"]], *steps[pair["b"]]) for pair in data["stats"]["pairs"]] == [
        ("rl", 0, "rl", 100),
        ("other", 0, "other", 7),
        ("rl", 5, "other", 5),
    ]


def test_an_ungraded_first_step_shows_no_learning(tmp_path):
    records = [
        record("a", step=0, completion="Hm.", expected=None),
        record("a", step=1, expected=None, correct=True),
    ]
    assert data_of(build(tmp_path, records))["stats"]["runs"]["panel"]["learned"] == []


def test_curves_lead_and_flat_ones_are_left_out(site):
    drawn = {path.stem for path in (site / "figures").glob("steps-*")}
    assert drawn == {"steps-accuracy", "steps-reward", "steps-sometimes"}
    overview = page(site / "index.html")
    caption = text_of(overview, ".curves > figure figcaption")
    assert "train has new problems" in caption and "window of 3 steps" in caption
    assert "train" not in text_of(overview, ".findings .text")
    points = overview.cssselect(".steps-accuracy a")[:3]
    assert [point.find("title").text for point in points] == [
        "Step 0: 37.5%",
        "Step 5: 50.0%",
        "Step 100: 37.5%",
    ]
    assert [point.find("circle").get("cx") for point in points] == ["0.0%", "5.0%", "100.0%"]


def test_a_step_that_was_all_cut_off_gives_a_run_without_verdicts_no_accuracy(tmp_path):
    records = [record(str(step), step=step, expected=None) for step in range(3)]
    records += [record(str(step), step=step, expected=None, **CUT) for step in (3, 4)]
    assert "Accuracy" not in text_of(page(build(tmp_path, records) / "index.html"), "main")


def test_a_problem_opens_on_the_ends_and_each_step_has_its_own_page(site):
    assert broken_links(site) == []
    labels = {arm["id"]: arm["label"] for arm in data_of(site)["arms"]}
    shown = [labels[arm] for arm in page(site / "p/learned.html").xpath("//article/@data-arm")]
    assert shown == ["rl, step 0", "rl, step 100", "other, step 0", "other, step 7"]
    [problem] = [each for each in data_of(site)["problems"] if each["id"] == "learned"]
    for sample in problem["samples"]:
        [trace] = page(site / sample["url"].split("#")[0]).cssselect("article.trace")
        assert (trace.get("data-arm"), trace.get("data-sample")) == (
            sample["arm"],
            str(sample["sample"]),
        )
    assert not page(site / "p/0-0.html").cssselect(".missing, .blank")


def test_a_new_step_moves_no_link_and_leaves_other_problems_alone(tmp_path):
    site = build(tmp_path, batches(5))
    before, urls = contents(site / "p"), [p["samples"][0]["url"] for p in data_of(site)["problems"]]
    after = contents(build(tmp_path, batches(6)) / "p")
    assert [p["samples"][0]["url"] for p in data_of(site)["problems"]][:10] == urls
    # The last problem gains a link to the next.
    assert {name[:3] for name in before if before[name] != after[name]} == {"4-1"}


def test_a_long_run_keeps_its_pages_small_and_its_table_short(tmp_path):
    records = [record(id, step=step, answer=4 + step % 2) for step in range(400) for id in "ab"]
    site = build(tmp_path, records, search=False)
    assert len(gzip.compress((site / "p/a.html").read_bytes())) < 60_000
    assert len(gzip.compress((site / "index.html").read_bytes())) < 150_000
    assert len(page(site / "p/a.html").cssselect(".strip a")) == 400
    middle = data_of(site)["problems"][0]["samples"][200]["url"].split("#")[0]
    assert len(page(site / middle).cssselect(".strip a")) == 19
    assert len(run("stats", tmp_path / "in").stdout.splitlines()) < 40


def test_the_corpus_run_is_read_as_its_makers_describe_it(corpus, tmp_path):
    run("build", corpus / "training/fast/eval", tmp_path / "site", check=True)
    stats = data_of(tmp_path / "site")["stats"]
    [own] = stats["runs"].values()
    correct = [stats["arms"][arm]["correct"] for arm in own["arms"]]
    assert (correct[0], correct[3], correct[-1], own["held_out"]) == (20, 64, 56, True)
