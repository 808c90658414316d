"""The rollouts that TRL, NeMo-RL and tinker-cookbook write as they train."""

from collections.abc import Iterator

from gallery.model import roles
from gallery.readers.chats import without_bare_template
from gallery.readers.finder import FieldFinder
from gallery.readers.scores import add_score
from gallery.readers.source import Draft, Format, Object, Source, Translate

# TRL's `completions_<step>.parquet`. Users add columns of their own, such as the answer key.


def _is_trl(row: Object) -> bool:
    return {"step", "prompt", "completion", "advantage"} <= row.keys()


def _is_reward(key: str, row: Object) -> bool:
    """Each reward function has a column. One may be called `correctness`, and is still a reward."""
    is_other = roles.normalised_key(key) in roles.KNOWN and not roles.keys_for("correct", [key])
    return isinstance(row[key], float) and key != "advantage" and not is_other


def _trl(source: Source) -> Translate:
    rewards = dict.fromkeys(key for row in source.head for key in row if _is_reward(key, row))

    def without_rewards(row: Object) -> Object:
        return {key: value for key, value in row.items() if key not in rewards}

    finder = FieldFinder(source, list(map(without_rewards, source.head)))

    def translate(row: Object) -> Iterator[Draft]:
        draft = finder.draft(without_rewards(row))
        if isinstance(draft.get("problem"), str):
            draft["problem"] = without_bare_template(draft["problem"])
        for key in rewards:
            add_score(draft, key, key, row.get(key), source)
        yield {"split": "train", **draft}

    return translate


FORMATS = (Format("TRL completions", _is_trl, _trl, {}, reads=""),)
