"""What a built site holds."""

import hashlib
import re

import pytest
from PIL import Image
from support import (
    ROOT,
    broken_links,
    build,
    contents,
    data_of,
    page,
    read_jsonl,
    record,
    text_of,
)

import gallery
from gallery.render.snippets import boilerplate, gist, plain_text

HOSTILE = "\"'><script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}\x1b[2J../"


def test_every_link_and_anchor_resolves(samples_site):
    assert broken_links(samples_site) == []


def test_the_samples_say_what_they_are_and_show_every_kind_of_result(samples_site):
    assert "not measurements of any model" in text_of(page(samples_site / "index.html"), ".intro")
    samples = [s for problem in data_of(samples_site)["problems"] for s in problem["samples"]]
    assert {s["verdict"] for s in samples} == {"correct", "incorrect", "no_answer", "ungraded"}
    assert "override" in {s["graded_by"] for s in samples}
    assert len(page(samples_site / "index.html").cssselect(".chart")) == 5


def test_raw_files_are_the_completions_exactly(samples_site):
    for arm in ("panel", "thinking"):
        for given in read_jsonl(ROOT / "samples" / f"{arm}.jsonl"):
            raw = samples_site / "raw" / given["id"] / f"{arm}-{given.get('sample', 0)}.txt"
            assert raw.read_bytes() == given["completion"].encode()


def test_hooks_are_as_promised(samples_site):
    for problem in data_of(samples_site)["problems"]:
        for sample in problem["samples"]:
            tree = page(samples_site / sample["url"].partition("#")[0])
            card, trace = tree.cssselect(f'[data-arm="{sample["arm"]}"]')
            for element in (card, trace):
                assert element.get("data-sample") == str(sample["sample"])
                assert element.get("data-verdict") == sample["verdict"]
            assert trace.xpath(".//@data-speaker") == sample["speakers"]
            assert not tree.cssselect("[data-arm] [data-arm], [data-part] a, [data-part] button")


def test_turns_keep_their_numbers_after_a_preamble(tmp_path):
    debate = "<mutipersonaDebate>We meet.\nExpert 1: Five.\nExpert 2: Yes.</mutipersonaDebate>"
    tree = page(build(tmp_path, [record(completion=f"{debate}<answer>5")]) / "p" / "a.html")
    assert text_of(tree, "#panel-t2 [data-part]") == "Expert 2: Yes."
    assert text_of(tree, "#panel-t3") == "We meet."
    assert text_of(tree, "#panel-answer [data-part]") == "5"


@pytest.mark.parametrize(
    ("id", "slug"),
    [
        ("a_b-7", "a_b-7"),
        ("test/algebra/1031.json", "test-algebra-1031-json-"),
        ("A", "a-"),
        ("con", "con-"),
        ("_x", "x-"),
        ("Ärger", "arger-"),
        ("问题", "id-"),
        ("x" * 65, "x" * 48 + "-"),
    ],
)
def test_addresses_never_change(tmp_path, id, slug):
    if slug != id:
        slug += hashlib.sha256(id.encode()).hexdigest()[:8]
    site = build(tmp_path, [record(id), record(id)])
    named = (f"p/{slug}.html", f"p/{slug}/1.html", f"embed/{slug}.html", f"raw/{slug}/panel-1.txt")
    assert set(named) <= set(contents(site))
    assert page(site / "index.html").get_element_by_id(f"prob-{slug}") is not None


def test_users_text_stays_text_everywhere(tmp_path):
    roles = dict.fromkeys(("problem", "expected", "category", "note", "reasoning"), HOSTILE)
    records = [
        record(f"{HOSTILE}{n}", arm, HOSTILE, **roles)
        for n in (1, 1, 2, 3)
        for arm in (HOSTILE, "main")
    ]
    site = build(tmp_path, records, title=HOSTILE, base_url="https://example.org/a&b", cards=True)
    for path in site.rglob("*.html"):
        tree = page(path)
        assert not tree.xpath("//img | //@onerror | //script[not(@src)]")
        assert "<script>alert(1)" in tree.findtext(".//title")
    assert broken_links(site) == []
    assert {path.name for path in tmp_path.iterdir()} == {"in", "site"}


def test_a_missing_problem_is_shown_as_missing_and_not_counted(tmp_path):
    site = build(tmp_path, [record("a"), record("b"), record("a", "thinking")])
    assert "Missing" in text_of(page(site / "p" / "b.html"), ".cards")
    assert data_of(site)["stats"]["arms"]["thinking"]["accuracy"] == 1


def test_each_arm_shows_its_own_problem_text(tmp_path):
    site = build(tmp_path, [record(problem="One wording"), record(arm="b", problem="Another")])
    assert "Another" in text_of(page(site / "p" / "a.html"), "#b .own-prompt")


def test_arms_may_differ_in_sample_count_and_numbers(tmp_path):
    records = [record(sample=n) for n in (0, 1, 2)] + [record(arm="b", sample=n) for n in (1, 7)]
    site = build(tmp_path, records)
    urls = [sample["url"] for sample in data_of(site)["problems"][0]["samples"]]
    assert urls[3:] == ["p/a.html#b", "p/a/7.html#b"]
    assert "No sample 2" in text_of(page(site / "p" / "a" / "2.html"), ".card.blank")
    assert broken_links(site) == []


def test_equal_answers_are_one_group(tmp_path):
    site = build(tmp_path, [record(answer=a) for a in (5, "\\frac{10}{2}", 4, "5.0")])
    groups = page(site / "p" / "a.html").cssselect(".spread li")
    assert [text_of(group, ".picks a") for group in groups] == ["#0 #1 #3", "#2"]


def test_max_samples_limits_pages_but_not_statistics(tmp_path):
    site = build(tmp_path, [record(answer=a) for a in (5, 5, 4, 4)], max_samples=2)
    assert [path.name for path in (site / "p" / "a").iterdir()] == ["1.html"]
    assert data_of(site)["stats"]["arms"]["panel"]["accuracy"] == 0.5
    assert "cover all 4 samples" in text_of(page(site / "index.html"), ".notes")
    assert broken_links(site) == []


def test_only_a_real_count_shows_that_the_limit_was_reached(tmp_path):
    records = [record(tokens=8), record(tokens=7), record()]
    site = build(tmp_path, records, "[arms.panel]\nmax_tokens = 8")
    samples = data_of(site)["problems"][0]["samples"]
    assert [sample["truncated"] for sample in samples] == [True, False, False]
    assert text_of(page(site / "p" / "a" / "2.html"), ".length b").startswith("≈")


def test_disputed_verdicts_stand_and_are_listed(tmp_path):
    site = build(tmp_path, [record(correct=False)])
    assert page(site / "index.html").xpath("//*[@id='disputed']//a/@href") == ["p/a.html#panel"]
    assert "Incorrect as recorded Disputed" in text_of(page(site / "p" / "a.html"), ".verdict")
    regraded = data_of(build(tmp_path, [record(correct=False)], regrade=True))
    assert regraded["problems"][0]["samples"][0]["verdict"] == "correct"


def test_base_url_gives_canonical_addresses_previews_and_a_sitemap(tmp_path):
    site = build(tmp_path, [record()], base_url="https://example.org/r", cards=True)
    tree = page(site / "p" / "a.html")
    assert tree.xpath("//link[@rel='canonical']/@href") == ["https://example.org/r/p/a.html"]
    assert tree.xpath("//*[@property='og:image']/@content") == ["https://example.org/r/cards/a.png"]
    assert "What is 2 + 3?" in tree.xpath("//meta[@name='description']/@content")[0]
    assert "<loc>https://example.org/r/p/a.html</loc>" in (site / "sitemap.xml").read_text()
    assert Image.open(site / "cards" / "a.png").size == (1200, 630)


def test_a_large_set_has_counts_and_bounded_charts(tmp_path):
    records = [record(str(n), arm, tokens=n + 10) for n in range(620) for arm in "ab"]
    tree = page(build(tmp_path, records) / "index.html")
    assert len(tree.cssselect("#problems li > a")) == 620
    assert not tree.cssselect("#problems .mark")
    assert len(tree.cssselect(".scatter a")) == 400
    assert len(tree.cssselect(".lengths circle")) == 0


def test_with_nothing_judged_the_overview_compares_only_lengths(tmp_path):
    records = [record(str(n), expected=None) for n in range(4)]
    tree = page(build(tmp_path, [*records, record(completion="<think>Cut of")]) / "index.html")
    assert not tree.cssselect("#accuracy, .score")
    assert tree.cssselect(".lengths")


def test_the_site_never_speaks_of_cost_or_winners(tmp_path):
    records = [record(str(n), arm, n) for n in (4, 5, 5, 6) for arm in "ab"]
    site = build(tmp_path, [*records, record("5", "a", completion="<think>Cut of")])
    for path in (*site.rglob("*.html"), site / "data.json"):
        assert not re.search("cost|comput|efficien|winner", path.read_text("utf-8"), re.I)


def test_a_theme_overrides_one_block_and_one_colour(tmp_path):
    theme = tmp_path / "in" / "theme"
    for folder in ("templates", "static"):
        (theme / folder).mkdir(parents=True)
    template = theme / "templates" / "base.html"
    template.write_text('{% extends "default/base.html" %}{% block footer %}Ours{% endblock %}')
    (theme / "static" / "custom.css").write_text(":root { --arm-1: teal; }")
    (theme / "static" / "own.js").write_text("// Ours\n")
    site = build(tmp_path, [record()], 'theme = "theme/"')
    assert text_of(page(site / "p" / "a.html"), "footer") == "Ours"
    assert (site / "assets" / "site.css").read_text("utf-8").endswith("--arm-1: teal; }")
    assert (site / "assets" / "own.js").read_text("utf-8") == "// Ours\n"
    assert not (site / "assets" / "js").exists()

    before = contents(site)
    for fault in ("{{ nothing }}", "{% if %}"):
        template.write_text(f"\n\n{fault}")
        with pytest.raises(gallery.GalleryError, match=r"base\.html:3: The theme's template"):
            build(tmp_path, [record()])
    assert contents(site) == before


@pytest.mark.parametrize("fragment", ["[", "$", "\\(", "\\boxed{", "<think>", "- ", "> ", "7", " "])
def test_a_looping_trace_builds_and_loses_nothing(tmp_path, fragment):
    loop = fragment * (200_000 // len(fragment))
    debate = f"<mutipersonaDebate>Expert 1: {loop} END</mutipersonaDebate><answer>{loop} END"
    site = build(tmp_path, [record(completion=debate, problem=f"{loop} END")])
    tree = page(site / "p" / "a.html")
    for part in ("reasoning", "response"):
        assert text_of(tree, f"[data-part={part}]").endswith("END")


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("Is $x^2 = \\frac{a+b}{2}$?", "Is x^2 = ((a+b)/2)?"),
        ("Add $1\\frac{1}{2}$ to **it**.", "Add 1 1/2 to it."),
        ("Find $\\binom{5}{2}$ <now>.", "Find \\binom{5}{2} <now>."),
    ],
)
def test_plain_text_keeps_a_formulas_meaning(source, line):
    assert plain_text(source, 100) == line


def test_a_list_shows_what_tells_long_prompts_apart():
    prompts = [f"{'Follow the rules. ' * 30}\n\nFind {n}." for n in range(3)]
    assert gist(prompts[1], boilerplate(prompts)) == "… Find 1."


def test_a_very_long_prompt_folds_its_middle_and_loses_nothing(tmp_path):
    parts = [f"Rule {n}. {'Take care. ' * 40}".strip() for n in range(6)]
    tree = page(build(tmp_path, [record(problem="\n\n".join(parts))]) / "p" / "a.html")
    assert text_of(tree, ".prompt p") == " ".join(parts)
    assert text_of(tree, ".prompt > p") == f"{parts[0]} {parts[-1]}"


def test_tex_quotation_marks_are_not_code(tmp_path):
    problem = "Is ``one'' more than ``two''?"
    tree = page(build(tmp_path, [record(problem=problem)]) / "p" / "a.html")
    assert text_of(tree, ".prompt") == problem


def test_numbered_categories_are_listed_in_order(tmp_path):
    site = build(tmp_path, [record(str(n), category=f"Level {n}") for n in (10, 2, 3)])
    assert [problem["id"] for problem in data_of(site)["problems"]] == ["2", "3", "10"]
