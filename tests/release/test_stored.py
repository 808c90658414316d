"""What the release 484e578 stored still opens whole, and still points at the same words.

484e578/ is as record.py left it, and its sites lack only the font. Never renew it.
"""

import re
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

import pytest
from stand_in import serving
from support import contents, data_of, page, read_jsonl, run, text_of

STORED = Path(__file__).parent / "484e578"
PINNED = {"tools": 3, "agents": 3, "steps": 3, "verl": 2}
"""How many verdicts each gallery.toml has, and as many notes."""
NAMES = [*PINNED, "tried", "untried", "dispersed"]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """Gives the release's site of an input, and a copy of it that has been built over."""
    old, new = (tmp_path_factory.mktemp(name) for name in ("old", "new"))
    shutil.unpack_archive(STORED / "sites.tar.xz", old, filter="data")

    @cache
    def rebuilt(name):
        shutil.copytree(old / name, new / name)
        run("build", STORED / name, new / name, "--strict", check=True)
        return old / name, new / name

    return rebuilt


def marks(element):
    """Each passage has a word of its own, which finds it however it is laid out."""
    return set(re.findall(r"mark\d+", " ".join(element.itertext())))


def follow(path, link):
    address, anchor = urldefrag(link)
    return page(path.parent / unquote(address) if address else path).get_element_by_id(anchor)


def samples(site):
    return {s["url"]: s for problem in data_of(site)["problems"] for s in problem["samples"]}


@pytest.mark.parametrize("name", NAMES)
def test_a_rebuild_over_its_folder_equals_a_clean_build(sites, tmp_path, name):
    run("build", STORED / name, tmp_path, "--strict", check=True)
    assert contents(sites(name)[1]) == contents(tmp_path)


def test_its_manifest_tells_its_files_from_the_users(sites, tmp_path):
    site = shutil.copytree(sites("tools")[0], tmp_path / "site")
    (site / "p" / "mine.html").write_text("mine")
    for out in (site, tmp_path / "clean"):
        run("build", STORED / "untried", out, "--strict", check=True)
    assert contents(site) == contents(tmp_path / "clean") | {"p/mine.html": b"mine"}


@pytest.mark.parametrize("name", NAMES)
def test_every_address_and_anchor_lands_on_the_same_words(sites, tmp_path, name):
    old, new = sites(name)
    if name == "steps":  # Its arm is now split, unless steps are turned off.
        run("build", STORED / name, new := tmp_path, "--field", "step=", "--strict", check=True)
    # Only pages load what is in assets/, so its names may change.
    assert {path for path in contents(old) if not path.startswith("assets/")} <= contents(
        new
    ).keys()
    for path in old.glob("raw/*/*"):
        assert (new / path.relative_to(old)).read_bytes() == path.read_bytes()
    reached = set()
    for path in old.rglob("*.html"):
        now = page(here := new / path.relative_to(old))
        for asset in now.xpath("//script/@src | //link/@href[contains(., 'assets/')]"):
            assert (here.parent / urlsplit(asset).path).is_file(), (path, asset)
        for was in page(path).xpath("//*[@id][not(starts-with(@id, '_'))]"):
            if (name, was.get("id")) == ("untried", "accuracy"):
                continue  # All its verdicts were an untried judge's, which no longer count.
            found = landing(here, was.get("id"))
            if re.search(r"-t\d+$", was.get("id")):
                assert marks(found) == marks(was), (path, was.get("id"))
                reached |= marks(was)
            elif path.name != "index.html":
                assert marks(found) >= marks(was), (path, was.get("id"))
    traces = "".join(path.read_text("utf-8") for path in old.glob("raw/*/*"))
    assert reached == set(re.findall(r"mark\d+", traces)) != set()


def landing(path, anchor):
    """A step that a page does not show is reached by its cell, as tests/browser/test_steps does."""
    tree = page(path)
    if not tree.xpath("//*[@id=$id]", id=anchor):
        cells = (urlsplit(href) for href in tree.xpath("//*[@class='steps']//span/a/@href"))
        [cell] = [cell for cell in cells if f"{anchor}-".startswith(f"{cell.fragment}-")]
        tree = page(path.parent / cell.path)
    return tree.get_element_by_id(anchor)


def verdicts(site):
    """By each pinned verdict's reason: the verdict, and the words of its trace."""
    found = {}
    for path in site.glob("p/**/*.html"):
        tree = page(path)
        for card in tree.cssselect("[data-verdict]"):
            if reason := re.search(r"reason\dx\d", card.text_content()):
                arm, sample = card.get("data-arm"), card.get("data-sample")
                own = tree.xpath("//*[@data-arm=$arm][@data-sample=$n]", arm=arm, n=sample)
                found[reason[0]] = card.get("data-verdict"), set().union(*map(marks, own))
    return found


@pytest.mark.parametrize("name", PINNED)
def test_a_pinned_verdict_stays_on_the_same_words(sites, name):
    old, new = map(verdicts, sites(name))
    assert old.keys() == new.keys() and len(old) == PINNED[name]
    for reason, (verdict, words) in old.items():
        assert new[reason][0] == verdict and new[reason][1] >= words != set()
    graders = [sample["graded_by"] for sample in samples(sites(name)[1]).values()]
    assert graders.count("override") == PINNED[name]


def notes(site):
    """Each note's text, with the words that it links to on its page and on the overview."""
    found = set()
    for path in (site / "index.html", *site.glob("p/**/*.html")):
        for note in page(path).cssselect("[data-note]"):
            text = re.search(r"note\dx\d", note.text_content())[0]
            links = [link for link in note.xpath(".//a/@href") if re.search(r"-t\d+$", link)]
            words = frozenset(marks(note).union(*(marks(follow(path, link)) for link in links)))
            found.add((text, path.parent == site, words))
    return found


@pytest.mark.parametrize("name", PINNED)
def test_a_pinned_note_stays_on_the_same_words(sites, name):
    old, new = map(notes, sites(name))
    assert new == old
    assert len(old) == 2 * PINNED[name] and all(words for *_, words in old)


def test_an_untried_judges_verdicts_are_not_published(sites):
    site = sites("untried")[1]
    assert {sample["verdict"] for sample in samples(site).values()} == {"ungraded"}
    assert "Scripted as" not in str(contents(site))


def test_a_judges_verdicts_and_trial_are_shown(sites):
    site = sites("tried")[1]
    data = data_of(site)
    firsts = {problem["id"]: problem["samples"][0] for problem in data["problems"]}
    judged = {id: s["verdict"] for id, s in firsts.items() if s["graded_by"] == "judge"}
    assert judged == {"copying": "correct", "hurrying": "incorrect"}
    assert firsts["luck"]["verdict"] == "ungraded"
    assert any("stand-in-judge" in note and "10 of 10" in note for note in data["notes"])
    for id, verdict in judged.items():
        shown = text_of(page(site / "p" / f"{id}.html"), "main")
        assert "stand-in-judge" in shown and f"Scripted as {verdict}." in shown


@pytest.mark.parametrize("name", ["tried", "untried"])
def test_a_judge_is_not_asked_again(tmp_path, name):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    with serving() as server:
        run("judge", folder, "--url", server.url, "--model", "stand-in-judge", check=True)
    assert not server.asked and contents(folder) == contents(STORED / name)


def test_the_latest_dispersion_is_shown(sites):
    old, new = sites("dispersed")
    lines = read_jsonl(STORED / "dispersed" / "gallery.dispersion")
    latest = {(e["problem"], e["arm"]): e["dispersion"] for e in lines if e["kind"] == "spread"}
    problems = data_of(new)["problems"]
    shown = {(p["id"], arm): value for p in problems for arm, value in p["dispersion"].items()}
    assert shown == pytest.approx(latest, abs=1e-6) and len(shown) == 6
    assert (
        data_of(old)["stats"]["dispersion"].items() <= data_of(new)["stats"]["dispersion"].items()
    )
    assert "stand-in-embedder" in text_of(page(new / "index.html"), "#dispersion")


@pytest.mark.parametrize(("lost", "missing"), [(0, 2), (40, 3)], ids=["whole", "cut off"])
def test_a_killed_run_is_finished_as_the_release_would_have(tmp_path, lost, missing):
    given, out = STORED / "sampling", tmp_path / "run"
    (out / ".stand-in.jsonl.lock").mkdir(parents=True)  # The kill left it, and git cannot keep it.
    stored = (given / "killed" / "stand-in.jsonl").read_bytes()
    kept = stored[: len(stored) - lost]
    (out / "stand-in.jsonl").write_bytes(kept)
    with serving() as server:
        flags = ("--url", server.url, "--model", "stand-in", "--samples", 2, "--stop", "Question:")
        flags += ("--template", given / "prompt.txt")
        done = run("sample", given / "problems.jsonl", out, *flags, check=True)
    assert len(server.asked) == missing and "warning" not in done.stderr
    assert contents(out).keys() == {"stand-in.jsonl"}
    assert contents(out)["stand-in.jsonl"].startswith(kept[: kept.rindex(b"\n")])
    theirs, ours = (
        sorted(read_jsonl(folder / "stand-in.jsonl"), key=lambda row: (row["id"], row["sample"]))
        for folder in (given / "finished", out)
    )
    for was, now in zip(theirs, ours, strict=True):
        assert was.items() <= now.items()
    run("build", out, tmp_path / "site", "--strict", check=True)
    assert len(samples(tmp_path / "site")) == 6
