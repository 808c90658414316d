"""What the release 8f5664b wrote or accepted still works.

site.zip is what it builds from input/, less the font. flags.txt is from its help. Never renew them.
"""

import re
import shutil
from pathlib import Path

import pytest
from support import contents, data_of, page, run

import gallery

HERE = Path(__file__).parent
BLOCKS = {
    "base.html": ["head", "policy", "header", "footer"],
    "overview.html": ["navigation", "content", "intro", "summary", "figures", "problems"],
    "problem.html": ["navigation", "content", "prompt", "cards", "traces"],
    "embed.html": ["content"],
}
SITE = "site.title site.index_url site.base_url"
PROBLEM = "problem.id problem.heading problem.url problem.prompt problem.expected problem.category"
VARIABLES = {
    "base.html": f"{SITE} page.title page.description page.path root",
    "overview.html": "intro caveats links[0].label links[0].url",
    "problem.html": f"{PROBLEM} problem.note",
    "embed.html": f"{PROBLEM} problem.note",
}
PAGES = {"overview.html": "gallery.html", "embed.html": "embed/a.html"}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    old, new = (tmp_path_factory.mktemp(name) for name in ("old", "new"))
    for folder in (old, new):
        shutil.unpack_archive(HERE / "site.zip", folder)
    assert run("build", HERE / "input", new, "--strict").stderr == ""
    return old, new


def keys(value, path=()):
    if isinstance(value, dict):
        return {path} | {key for name in value for key in keys(value[name], (*path, name))}
    if isinstance(value, list):
        return {path} | {key for item in value for key in keys(item, path)}
    return {path}


def places(tree):
    """The text at each anchor of a turn or a paragraph."""
    return {
        found.get("id"): "".join(
            "".join(part.text_content().split())
            for part in found.xpath("descendant-or-self::*[@data-part]") or [found]
        )
        for found in tree.xpath("//*[@id]")
        if re.search(r"-t\d+$", found.get("id"))
    }


def test_a_rebuild_over_it_equals_a_clean_build(sites, tmp_path):
    gallery.build(HERE / "input", tmp_path)
    assert contents(sites[1]) == contents(tmp_path)


def test_every_address_and_anchor_survives(sites):
    old, new = sites
    for name, data in contents(old).items():
        assert (new / name).exists(), name
        if name.startswith("raw/") and data:
            assert (new / name).read_bytes() == data
        if name.endswith(".html"):
            before, after = page(old / name), page(new / name)
            anchors = {id for id in before.xpath("//@id") if not id.startswith("_")}
            assert anchors <= set(after.xpath("//@id")), name
            assert places(before) == places(after), name
    assert len(places(page(old / "p" / "a.html"))) == 14


def test_data_json_keeps_every_key_address_and_hash(sites):
    old, new = map(data_of, sites)
    assert keys(old) <= keys(new)
    assert new["format"] == 1
    for before, after in zip(old["problems"], new["problems"], strict=True):
        assert (before["id"], before["url"]) == (after["id"], after["url"])
        for was, now in zip(before["samples"], after["samples"], strict=True):
            assert was.items() <= now.items()


@pytest.mark.parametrize("line", (HERE / "flags.txt").read_text().splitlines())
def test_every_flag_survives(line):
    command, *flags = line.split()
    assert set(flags) <= set(re.findall(r"--[a-z-]+", run(command, "--help").stdout))


def themed(folder, template, text):
    (folder / "theme" / "templates").mkdir(parents=True)
    extended = f'{{% extends "default/{template}" %}}{text}'
    (folder / "theme" / "templates" / template).write_text(extended)
    return gallery.build(HERE / "input", folder / "site", theme=folder / "theme").parent


@pytest.mark.parametrize("template", BLOCKS)
def test_every_promised_block_and_variable_survives(tmp_path, template):
    shown = "".join(f"{{{{ {name} }}}}" for name in VARIABLES[template].split())
    blocks = (
        f"{{% block {name} %}}our-{name} {shown}{{{{ super() }}}}{{% endblock %}}"
        for name in BLOCKS[template]
    )
    site = themed(tmp_path, template, "".join(blocks))
    html = (site / PAGES.get(template, "p/a.html")).read_text("utf-8")
    assert [name for name in BLOCKS[template] if f"our-{name} " in html] == BLOCKS[template]


def test_a_theme_gets_real_values(tmp_path):
    footer = "{{ page.title|upper }}|{{ page.path|truncate(9, true, leeway=0) }}|{{ root|length }}"
    site = themed(tmp_path, "base.html", f"{{% block footer %}}{footer}{{% endblock %}}")
    shown = page(site / "p" / "a" / "1.html").find(".//footer").text_content().strip()
    assert shown == "PROBLEM A, SAMPLE 1 · A RELEASED SITE|p/a/1....|6"


@pytest.mark.parametrize("template", ["base.html", "problem.html"])
def test_a_theme_that_changes_nothing_gives_the_built_in_pages(sites, tmp_path, template):
    assert contents(themed(tmp_path, template, "") / "p") == contents(sites[1] / "p")
