"""--page-share: figures over everything, and pages for some of the problems."""

import re

import pytest
from support import broken_links, build, contents, data_of, page, record, run, text_of, write_jsonl

from gallery.pipeline import work

NOTE = '[[notes]]\nproblem = "{}"\ntext = "Look."\nfeatured = true\n'


def records(problems=40):
    """Some recorded verdicts are wrong, so that the table of disputes has rows."""
    return [
        record(f"q{n}", arm, answer=5 + n % 2, correct=n % 3 == 0, category=f"c{n % 4}")
        for n in range(problems)
        for arm in ("panel", "thinking")
        for _ in range(2)
    ]


def step(number, problems):
    return [record(f"q{n}", "run", answer=5 + (n + number) % 2, step=number) for n in problems]


def paged(site):
    return {path.stem for path in site.glob("p/*.html")}


@pytest.mark.parametrize(
    "given", [records(), step(1, range(40)) + step(2, range(40))], ids=["arms", "run"]
)
def test_figures_cover_everything_and_nothing_leads_to_a_missing_page(tmp_path, given):
    whole = data_of(build(tmp_path / "whole", given))
    site = build(tmp_path, given, page_share=0.3, base_url="https://example.org/")
    data, shown, overview = data_of(site), paged(site), page(site / "index.html")
    assert 5 < len(shown) < 20
    assert data["stats"] == whole["stats"]
    assert broken_links(site) == []
    assert {row.get("id")[5:] for row in overview.cssselect(".rows > li")} == shown
    assert f"Only {len(shown)} of 40 problems" in text_of(overview, "#problems")
    assert set(re.findall(r"/p/(\w+)", (site / "sitemap.xml").read_text())) == shown
    assert set(re.findall(r'\n"(q\d+)', (site / "assets/search.js").read_text())) == shown
    chunks = overview.get_element_by_id("problems").get("data-chunks").split()
    assert {site / chunk for chunk in chunks} == set(site.glob("assets/traces/*"))
    assert {path.name for path in site.glob("raw/*")} == shown
    for problem, full in zip(data["problems"], whole["problems"], strict=True):
        if problem["id"] in shown:
            assert problem == full
        else:
            assert problem["url"] is None
            assert all(s["url"] is None and "loop" not in s for s in problem["samples"])


def test_no_page_goes_as_the_input_or_the_share_grows(tmp_path):
    first = paged(build(tmp_path, records(20), page_share=0.3))
    second = paged(build(tmp_path, records()[::-1], page_share=0.3))
    site = build(tmp_path, records(), page_share=0.6)
    assert first < second < paged(site)
    assert contents(site) == contents(build(tmp_path / "clean", records(), page_share=0.6))


def test_a_problem_with_a_note_always_has_pages(tmp_path):
    site = build(tmp_path, records(), "page_share = 0", cards=True)
    assert paged(site) == set()
    assert broken_links(site) == []
    build(tmp_path, records(), "page_share = 0\n" + NOTE.format("q7"))
    assert paged(site) == {"q7"}
    assert broken_links(site) == []


@pytest.mark.parametrize("share", ["5", "-0.1", "nan", "5%", "true"])
def test_a_share_that_is_none_is_refused(tmp_path, share):
    write_jsonl(tmp_path / "in" / "run.jsonl", [record()])
    flagged = run("build", "in", "site", "--page-share", share, cwd=tmp_path)
    assert flagged.returncode
    assert "page-share" in flagged.stderr
    (tmp_path / "in" / "gallery.toml").write_text(f"page_share = {share}")
    assert "gallery.toml:1" in run("build", "in", "site", cwd=tmp_path).stderr
    assert not (tmp_path / "site").exists()


def test_too_large_a_site_is_foretold_with_a_share_that_fits(tmp_path, monkeypatch):
    limit = 2_000_000
    monkeypatch.setattr("gallery.pipeline.build.NEAR_SITE_LIMIT", limit)
    write_jsonl(tmp_path / "in" / "run.jsonl", records(200))
    with monkeypatch.context() as patch:
        patch.delattr(work.BatchRunner, "run")
        refused = run("build", "in", "site", "--strict", cwd=tmp_path)
    share = re.search(r"--page-share ([\d.]+\d)", refused.stderr)[1]
    run("build", "in", "site", "--page-share", share, cwd=tmp_path, check=True)
    files = contents(tmp_path / "site").items()
    size = sum(len(content or "") for name, content in files if not name.startswith("assets"))
    assert limit * 0.7 < size < limit * 1.25


def test_one_more_step_opens_only_its_own_problems_and_their_neighbour(tmp_path, monkeypatch):
    earlier = step(1, range(100)) + step(2, range(100, 200))
    grown, opened = earlier + step(3, range(200, 230)), []
    build(tmp_path, earlier)
    clean, real = contents(build(tmp_path / "clean", grown)), work.BatchRunner.open
    monkeypatch.setattr(
        work.BatchRunner, "open", lambda self, task: opened.append(task.id) or real(self, task)
    )
    assert contents(build(tmp_path, grown)) == clean
    assert set(opened) == {f"q{n}" for n in range(199, 230)}
