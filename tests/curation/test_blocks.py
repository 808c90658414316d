"""Editing one block of gallery.toml, and replacing the file."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gallery.curation.edit_config import Change, apply, blocks_of, rewrite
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


@given(st.text(st.sampled_from("a \"'\\\n\r\t\0\x7f\x1b[]#é😀")))
def test_any_text_reads_back_the_same(text):
    block = {"problem": "a", "text": text}
    assert blocks_of(apply(Change("notes", None, block), ""), "notes") == [block]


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
