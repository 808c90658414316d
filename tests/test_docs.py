"""Every link in the manual leads to a file, and to a heading where it names one."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def links(page: Path) -> list[str]:
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    inline = [token for block in blocks for token in block.children or ()]
    targets = [token.attrGet("href") or token.attrGet("src") for token in inline]
    return [str(target) for target in targets if target and "://" not in str(target)]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[2:]} <= set(links(ROOT / "README.md"))
