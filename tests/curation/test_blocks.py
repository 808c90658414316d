"""Editing one block of gallery.toml, and replacing the file."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gallery.config import check_config
from gallery.curation.edit_config import Change, apply, blocks_of, revert, rewrite
from gallery.messages import GalleryError

FILE = '''\
# Top.
intro = """
[[notes]]
[a link](https://example.org)
"""

[[notes]]  # First.
problem = 7
text   = 'one'  # Short.

# Between.
[[verdicts]]
problem = "a"

  [[ "notes" ]]
  # Inside.
  problem = "b"
  turn = [
    3, 5]

# The arms.
[arms.panel]
label = "P"'''


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_change_touches_only_its_value(end):
    text, before = FILE.replace("\n", end), blocks_of(FILE, "notes")[0]
    edited = apply(Change("notes", before, {**before, "text": "two"}), text)
    assert edited == text.replace("'one'", '"two"')


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_new_block_goes_at_the_end(end):
    text = FILE.replace("\n", end)
    added = '\n\n[[verdicts]]\nproblem = "c"\n'.replace("\n", end)
    assert apply(Change("verdicts", None, {"problem": "c"}), text) == text + added


def test_a_new_key_stays_with_its_block():
    before = blocks_of(FILE, "notes")[0]
    edited = apply(Change("notes", before, {**before, "featured": True}), FILE)
    assert edited == FILE.replace("# Short.\n", "# Short.\nfeatured = true\n")


def test_removing_a_block_keeps_the_comments_around_it():
    edited = apply(Change("notes", blocks_of(FILE, "notes")[1], None), FILE)
    assert blocks_of(edited, "notes") == [{"problem": 7, "text": "one"}]
    assert edited.endswith('# The arms.\n[arms.panel]\nlabel = "P"')
    assert "# Inside." in edited


NOTES = """\
[[notes]]
problem = "first"

# About the second.
[[notes]]  # Header.
problem = "second"
text = "No # comment"  # Text.
turn = [
  3,  # From here.
  5]
featured = true  # ask first

# About the third.
[[notes]]
problem = "third"

[[notes]]
problem = "fourth"
"""
INLINE = """notes = [
  { problem = "first" },
  # About the second.
  { problem = "second", featured = true },  # ask first
  { problem = "third" },
]
"""


@pytest.mark.parametrize("text", [NOTES, NOTES.replace("\n", "\r\n"), INLINE])
@pytest.mark.parametrize("index", [0, 1, 2])
@pytest.mark.parametrize("after", [None, {"problem": "new", "turn": 1}])
def test_no_comment_is_lost_and_undo_restores_the_block_after_other_edits(text, index, after):
    change = Change("notes", blocks_of(text, "notes")[index], after)
    edited = apply(change, text)
    comments = [line.partition("# ")[2] for line in text.splitlines() if '"No #' not in line]
    assert all(comment in edited for comment in comments)
    assert edited.count("#") == text.count("#") - ("No #" in text and index == 1)

    def elsewhere(toml):
        return f"{toml}\n[arms.a]\n".replace("fourth", "4th")

    assert revert(change, text, edited, elsewhere(edited)).rstrip() == elsewhere(text).rstrip()


def test_undo_finds_the_place_between_blocks_that_were_edited():
    def edit(toml):
        return 'title = "T"\n' + toml.replace('"first"', '"1st"').replace('"third"', '"3rd"')

    change = Change("notes", blocks_of(NOTES, "notes")[1], None)
    edited = apply(change, NOTES)
    assert revert(change, NOTES, edited, edit(edited)) == edit(NOTES)


def test_the_comment_of_a_removed_key_stays_in_its_place():
    before = blocks_of(NOTES, "notes")[1]
    after = {key: before[key] for key in before if key != "featured"}
    assert apply(Change("notes", before, after), NOTES) == NOTES.replace("featured = true  ", "")


@pytest.mark.parametrize(
    "array", ["[]", '[{ problem = "a" }]', '[\n  # Mine.\n  { problem = "a" },  # Too.\n]']
)
def test_an_inline_array_is_added_to_changed_and_cut(array):
    text = f"notes = {array}\n\n[arms.panel]\n"
    old, new = {"problem": "b", "text": "x\ny"}, {"problem": "b", "turn": [1, 2]}
    added = apply(Change("notes", None, old), text)
    changed = apply(Change("notes", old, new), added)
    assert blocks_of(changed, "notes") == [*blocks_of(text, "notes"), new]
    removed = apply(Change("notes", new, None), changed)
    assert tomllib.loads(removed) == tomllib.loads(text)
    assert removed.count("#") == text.count("#")


@given(
    st.lists(st.sampled_from([*"a \"'\\\n\r\t\f\b\0\x7f\x1b[]#é😀", "eq", "ext", "\\neq", "'''"]))
)
def test_any_text_reads_back_the_same_and_builds(pieces):
    block = {"problem": "a", "text": "".join(pieces)}
    text = apply(Change("notes", None, block), "intro = '$x \\neq 0$, $\\text{a}$'\n")
    assert blocks_of(text, "notes") == [block]
    check_config(Path("gallery.toml"), text)


def test_a_block_that_is_gone_is_not_guessed_at():
    with pytest.raises(GalleryError, match="meanwhile"):
        apply(Change("notes", {"problem": 7, "text": "other"}, None), FILE)


def test_a_link_and_a_mode_are_kept(tmp_path):
    real, link = tmp_path / "real.toml", tmp_path / "gallery.toml"
    real.write_bytes(b"a")
    real.chmod(0o640)
    link.symlink_to(real)
    rewrite(link, lambda content: content + b"b")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"ab",
        0o640,
    )
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_save_by_an_editor_during_the_edit_is_kept(tmp_path):
    path = tmp_path / "gallery.toml"
    path.write_bytes(b"old")

    def edit(content):
        path.write_bytes(b"editor")
        return content + b" review"

    rewrite(path, edit)
    assert path.read_bytes() == b"editor review"
