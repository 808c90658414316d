"""What a problem's pages hold: notes, credits, the cast, folds and links to samples."""

import pytest
from support import broken_links, build, page, record, text_of

STEPS = "<think>One.\n\nTwo.\n\n- three\n- and more\n\nFour.</think>It is \\boxed{5}."


def notes(*tables):
    return "".join(f'[[notes]]\nproblem = "a"\n{table}\n' for table in tables)


def test_a_paragraph_is_only_its_element(tmp_path):
    html = (build(tmp_path, [record(completion=STEPS)]) / "p" / "a.html").read_text("utf-8")
    assert '<p id="panel-t2">Two.</p>\n<div id="panel-t3"><ul>' in html
    assert '<p id="panel-t5" data-mark="answer">It is ' in html


def test_notes_stand_at_their_places_and_outside_the_models_words(tmp_path):
    config = notes(
        'text = "On the prompt."',
        'arm = "panel"\ntext = "On the card."',
        'turn = [2, 5]\nby = "<Al>"\ntitle = "<b>"\ntext = "$x$, [on](https://example.org) 100%"',
        'turn = 2\ntext = "See [b](p/b.html)."',
        'turn = 3\ntext = "Inside a range."',
    )
    site = build(tmp_path, [record(completion=STEPS), record("b")], config)
    tree = page(site / "p" / "a.html")
    ids = ["_note", "panel-note", "panel-t2-note", "panel-t2-note-2", "panel-t3-note"]
    assert tree.xpath("//*[@data-note]/@id") == ids
    assert text_of(tree, ".question [data-note]") == "The author’s note On the prompt."
    assert text_of(tree, ".card [data-note]").endswith("On the card.")
    assert text_of(tree, "#panel-t2-note") == "Note on paragraphs 2–5, by <Al> <b> x, on 100%"
    assert tree.cssselect("#panel-t2-note math")
    assert tree.cssselect('#panel-t2-note a[href="https://example.org"]')
    assert not tree.cssselect("[data-part] [data-note], [data-note] [data-part]")
    noted = [unit.get("id") for unit in tree.cssselect(".noted .run > *")]
    assert noted == ["panel-t2", "panel-t3", "panel-t4", "panel-t5"]
    assert text_of(tree, "[data-part=reasoning]") == "One. Two. threeand more Four."
    assert broken_links(site) == []


def test_a_note_is_only_on_its_own_sample_and_the_others_point_to_it(tmp_path):
    site = build(tmp_path, [record(), record()], notes('sample = 1\nturn = 1\ntext = "Here."'))
    first = page(site / "p" / "a.html")
    assert not first.cssselect("[data-note]")
    assert text_of(first, ".has-note") == "#1"
    assert page(site / "p" / "a" / "1.html").cssselect("#panel [data-note]")


def test_a_verdict_says_who_judged_and_its_note_has_live_links(tmp_path):
    config = '[[verdicts]]\nproblem = "a"\narm = "panel"\nverdict = "incorrect"\nby = "Al"\n'
    site = build(tmp_path, [record()], config + 'note = "[Why](https://example.org/why)"')
    tree = page(site / "p" / "a.html")
    assert text_of(tree, ".verdict") == "✗ Incorrect judged by Al"
    assert tree.cssselect('.card .note a[href="https://example.org/why"]')


@pytest.mark.parametrize(("much", "little"), [("one two three", "four"), ("一二三", "四")])
def test_the_cast_shows_each_speakers_share_of_the_words(tmp_path, much, little):
    debate = f"<mutipersonaDebate>Expert 1: {much}\nExpert 2: {little}</mutipersonaDebate><answer>5"
    tree = page(build(tmp_path, [record(completion=debate)]) / "p" / "a.html")
    assert text_of(tree, ".cast") == "Expert 1 75% Expert 2 25% of the words"


@pytest.mark.parametrize("config", ["", notes('turn = 15\ntext = "In the loop."')])
def test_a_loop_folds_and_hides_no_note_and_loses_no_word(tmp_path, config):
    loop = "We must go round once more, since nothing has been settled.\n\n" * 30
    site = build(tmp_path, [record(completion=f"<think>{loop}</think>5")], config)
    tree = page(site / "p" / "a.html")
    assert "30 times" in text_of(tree, ".repeats > summary")
    assert text_of(tree, "[data-part=reasoning]") == " ".join(loop.split())
    assert not tree.cssselect(".repeats #panel-t1, .repeats [data-note], [data-part] summary")


def test_a_diagrams_source_is_folded_in_a_prompt_and_never_in_a_trace(tmp_path):
    source = "[asy]\n" + "draw((0,0)--(1,1)); // a < b\n" * 90 + "[/asy]"
    site = build(tmp_path, [record(problem=f"Find x.\n\n{source}\n\nRound it.", completion=source)])
    tree = page(site / "p" / "a.html")
    assert [pre.text_content() for pre in tree.cssselect(".prompt details:not([open]) pre")] == [
        source
    ]
    assert text_of(tree, ".prompt > p") == "Find x. Round it."
    assert tree.cssselect(".trace pre") and not tree.cssselect("[data-part] details")


@pytest.mark.parametrize(
    ("answers", "expected", "pair"),
    [
        ([4, 3, 5], "5", "w u"),
        ([5, "5.0", 5], "5", "u v"),
        ([4, "4.0", 3], "5", "u w"),
        ([4, 4, 3], None, "u w"),
    ],
)
def test_of_many_arms_two_that_differ_come_first(tmp_path, answers, expected, pair):
    records = [
        record("a", arm, answer, expected=expected)
        for arm, answer in zip("uvw", answers, strict=True)
    ]
    assert page(build(tmp_path, records) / "p" / "a.html").xpath("//@data-first-pair") == [pair]


def test_pages_grow_in_proportion_to_the_samples_and_reach_them_all(tmp_path):
    sizes = []
    for count in (64, 256):
        site = build(tmp_path / str(count), [record(answer=n) for n in range(count)])
        sizes.append(sum(path.stat().st_size for path in (site / "p").rglob("*.html")))
        picks = page(site / "p" / "a.html").cssselect(".picks a")
        assert sorted(int(pick.text[1:]) for pick in picks) == list(range(count))
    assert sizes[1] < 4.2 * sizes[0]
    assert broken_links(tmp_path / "64" / "site") == []


def test_a_name_cannot_reorder_a_page(tmp_path):
    records = [record("id\u202e\x07", arm, problem="Why?") for arm in ("אב", "אב", "b\u202e\x07")]
    (path,) = (build(tmp_path, records) / "p").glob("*.html")
    assert not {"\u202e", "\x07"} & set(path.read_text("utf-8"))
    beside_figures = page(path).xpath("//main//*[text()='אב'][not(@data-switch)]")
    assert len(beside_figures) == 3
    assert all(name.tag == "bdi" or name.get("dir") == "auto" for name in beside_figures)


def test_only_a_plain_comparison_gets_the_short_stylesheet(tmp_path):
    chat = [{"role": role, "content": "Hm."} for role in ("user", "assistant") * 2]
    tagged = '<tool_call>{"name": "add"}</tool_call><tool_response>5</tool_response>So 5.'
    records = [
        *(record("pair", arm) for arm in "uv"),
        *(record("three", arm) for arm in "uvw"),
        *(record("twice", arm) for arm in "uu"),
        *(record("step", "run", step=step) for step in (1, 2)),
        record("tool", "u", completion=tagged),
        {"id": "chat", "arm": "u", "messages": chat},
    ]
    pages = (build(tmp_path, records) / "p").glob("*.html")
    assert [path.stem for path in pages if "problem.css" in path.read_text("utf-8")] == ["pair"]


def test_samples_with_no_answer_are_not_headed_by_answer(tmp_path):
    chat = [{"role": role, "content": "Hello."} for role in ("user", "assistant") * 2]
    records = [{"id": "a", "arm": "u", "messages": chat, "reward": n / 2} for n in range(2)]
    tree = page(build(tmp_path, records) / "p" / "a.html")
    assert (text_of(tree, ".samples h2"), text_of(tree, ".spread li")) == ("Samples", "#0#1")


@pytest.mark.parametrize("verdict", [{}, {"correct": True}])
def test_a_card_says_once_what_was_recorded(tmp_path, verdict):
    tree = page(build(tmp_path, [record(reward=0.5, **verdict)]) / "p" / "a.html")
    assert text_of(tree, ".card").count("as recorded") == 1
