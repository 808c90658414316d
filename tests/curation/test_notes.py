"""Notes and verdicts in gallery.toml that match nothing."""

import pytest
from support import build, record

import gallery
from gallery.curation.match import Fault, Roster
from gallery.model.samples import AuthorNote, Sample

TWO_ARMS = [record("stones", "panel"), record("stones", "thinking")]


def note(**keys):
    keys = {"problem": "stones", "text": "See *this*.", **keys}
    return "[[notes]]\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


@pytest.mark.parametrize(
    "keys", [{}, {"arm": "panel"}, {"arm": "panel", "turn": 3}, {"arm": "panel", "turn": [1, 3]}]
)
def test_a_note_that_has_a_place_gives_no_warning(tmp_path, capsys, keys):
    build(tmp_path, TWO_ARMS, note(**keys))
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"problem": "stone"}, "'stones'"),
        ({"arm": "pannel"}, "'panel'"),
        ({"turn": 1}, "names no arm"),
        ({"arm": "panel", "sample": 2}, "Its samples are 0"),
        ({"arm": "panel", "hash": "00000000"}, "the trace has changed"),
        ({"arm": "panel", "turn": [2, 4]}, "from 1 to 3"),
    ],
)
def test_a_note_with_no_place_warns_on_every_build(tmp_path, capsys, keys, words):
    for _ in range(2):
        build(tmp_path, TWO_ARMS, note(text="First.") + note(**keys))
        warned = capsys.readouterr().err
        assert "toml:4: The note" in warned
        assert words in warned


@pytest.mark.parametrize("turn", [0, "3", [3, 2], [1, 2, 3], 1.5])
def test_a_turn_must_be_a_number_or_a_range(tmp_path, turn):
    with pytest.raises(gallery.GalleryError, match=r"(?s)toml:5: 'notes.turn'.*\[3, 5\]"):
        build(tmp_path, TWO_ARMS, note(arm="panel", turn=turn))


def test_many_verdicts_that_match_nothing_are_counted(tmp_path, capsys):
    block = '[[verdicts]]\nproblem = "p{}"\narm = "panel"\nverdict = "correct"\n'
    build(tmp_path, TWO_ARMS, "".join(map(block.format, range(500))))
    warned = capsys.readouterr().err
    assert warned.count("warning:") == 11
    assert "490 more of the [[verdicts]]" in warned


@pytest.mark.parametrize("pooled_as", [None, "panel"])
def test_pins_do_not_each_try_every_sample(pooled_as):
    class Counted(list):
        passes = 0

        def __iter__(self):
            self.passes += 1
            return super().__iter__()

    def passes_for(pins):
        samples = Counted(
            Sample(f"panel-step-{n}" if pooled_as else "panel", n, f"Trace {n}")._replace(
                pooled_as=pooled_as, pooled_number=n if pooled_as else None
            )
            for n in range(50)
        )
        roster = Roster(samples)
        for n in range(pins):
            assert roster.pinned(AuthorNote("a", "So.", arm="panel", sample=n)) is samples[n]
            for wrong in ({"sample": 50 + n}, {"hash": f"{n:08}"}):
                assert isinstance(
                    roster.pinned(AuthorNote("a", "So.", arm="panel", **wrong)), Fault
                )
        return samples.passes

    assert passes_for(50) == passes_for(1)
