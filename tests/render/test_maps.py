from itertools import pairwise

import pytest
from support import broken_links, build, page, record, text_of

PASSAGE = "Wait, I may have missed one. Let me go back and count them all again, with more care."


def links(site, problem, arm="thinking"):
    found = page(site / "p" / f"{problem}.html").cssselect(f'[data-map] a[href^="#{arm}-t"]')
    return [(link.get("title"), link.get("href")) for link in found]


def test_a_map_links_to_each_landmark_and_note(samples_site):
    assert {
        ("Reasoning", "#thinking-t1"),
        ("Expected answer stated, ¶5: 10", "#thinking-t5"),
        ("Author’s note, ¶5", "#thinking-t5"),
        ("Final answer stated, ¶7: 11", "#thinking-t7"),
        ("Response", "#thinking-t9"),
    } <= set(links(samples_site, "clock-hands"))
    assert ("Loop, ¶9", "#thinking-t9") in links(samples_site, "digit-sum")


def test_a_debate_has_a_stretch_for_each_turn_in_its_speakers_colour(samples_site):
    tree = page(samples_site / "p" / "default-argument.html")
    stretches = tree.cssselect('[data-map] a[class^="voice"]')
    assert len(stretches) == 7
    for stretch in stretches:
        turn = tree.get_element_by_id(stretch.get("href")[1:])
        assert stretch.get("class") in turn.classes
        assert stretch.get("title").startswith(turn.get("data-speaker"))


def test_the_list_maps_each_trace(samples_site):
    row = page(samples_site / "index.html").get_element_by_id("prob-digit-sum")
    assert [len(found.cssselect(".is-loop")) for found in row.cssselect("[data-map]")] == [0, 1]


@pytest.mark.parametrize(
    ("sentence", "quote"),
    [
        ("Hmm. Maybe the answer is 5.", "Maybe the answer is 5"),
        ("The answer is 5, but that looks odd.", "The answer is 5 …"),
        ("As x = 2 the answer is 5 apples.", "… the answer is 5 apples"),
        ("It is $\\boxed{5}$.", "It is 5"),
    ],
)
def test_the_outline_quotes_the_models_words_and_shows_each_cut(tmp_path, sentence, quote):
    site = build(tmp_path, [record(completion=f"<think>{sentence}</think>\\boxed{{6}}")])
    assert text_of(page(site / "p" / "a.html"), ".outline .is-expected + q") == quote


def test_a_trace_that_only_answers_in_its_response_has_no_outline(tmp_path):
    assert page(build(tmp_path, [record()]) / "p" / "a.html").cssselect(".outline") == []


def test_a_value_and_a_speakers_name_stay_text(tmp_path):
    name = '"><script>'
    turns = [{"role": "assistant", "name": who, "content": "Hi."} for who in (name, "B", name)]
    boxed = record(completion="<think>\\boxed{<script>}</think>\\boxed{6}")
    site = build(tmp_path, [boxed, record(id="b", completion=turns)])
    assert "<script>" in text_of(page(site / "p" / "a.html"), ".outline q")
    assert links(site, "b", "panel")[0] == (f"{name}, turn 1", "#panel-t1")


@pytest.mark.parametrize("at", [0, 150, 300])
def test_answers_that_stand_close_together_each_keep_a_mark(tmp_path, at):
    steps = [f"Step {n} adds one more term to the sum." for n in range(300)]
    steps[at:at] = [f"So the answer is {value}." for value in (5, 10, 12, r"$\sqrt{282}$")]
    thought = "\n\n".join(steps)
    site = build(tmp_path, [record(completion=f"<think>{thought}</think>\\boxed{{10}}")])
    marks = page(site / "p" / "a.html").cssselect("[data-map] [title*=answer]")
    assert [mark.get("title").partition(": ")[2] for mark in marks] == ["5", "10", "12", "√282"]
    assert [mark.get("href") for mark in marks] == [f"#panel-t{at + n}" for n in range(1, 5)]
    places = [int(mark.get("style").strip("left:%")) for mark in marks]
    assert all(after - before >= 3 for before, after in pairwise(places))
    assert all(0 <= place <= 100 and abs(place - at / 3) < 11 for place in places)


def test_a_map_is_bounded_and_its_outline_links_every_place(tmp_path):
    steps = [f"The answer is {n}. Let me verify. {n}: {PASSAGE * 3}" for n in range(30, -1, -1)]
    thinking = "<think>" + "\n\n".join(steps * 2 + ["Done."] + steps[::-1] * 2)
    debate = "\n\n".join(f"Expert {n % 3 + 1}: I say {n}." for n in range(900))
    records = [
        record(arm="thinking", completion=thinking + "</think>\\boxed{99}"),
        record(completion=f"<mutipersonaDebate>{debate}</mutipersonaDebate><answer>5</answer>"),
    ]
    site = build(tmp_path, records)
    tree = page(site / "p" / "a.html")
    assert len(links(site, "a")) <= 42
    assert len(links(site, "a", "panel")) <= 70
    assert len(tree.cssselect(".outline li:has(q)")) == 32
    assert len(tree.cssselect(".outline li:has(q) a")) == 4 * 31 + 1
    assert len(tree.cssselect(".outline li > :is(.is-expected, .is-final)")) == 2
    assert broken_links(site) == []
