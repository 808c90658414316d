"""Fields with an equal claim to a role. Where they differ, the user is told which was taken."""

from typing import NamedTuple

from gallery.messages.notices import quoted
from gallery.readers.fields import coerce, names
from gallery.readers.fields.paths import dig, flag
from gallery.readers.source import Object, Report


class Rival(NamedTuple):
    role: str
    taken: str
    other: str


def rivals_of(role: str, taken: str, candidates: dict[str, str], record: Object) -> list[Rival]:
    """`candidates` has the record's path for each of the role's names."""
    rivals = [candidates[name] for name in names.RIVALS.get(role, ()) if name in candidates]
    if role == "completion" and taken != role:
        columns = [key for key in record if names.arm_of_column(key) and key not in rivals]
        rivals += [key for key in columns if coerce.as_number(record[key]) is None]
    if role == "expected" and names.normalised_key(taken) == "answer":
        rivals += [key for key in record if names.is_second_key(key) and key not in rivals]
    # A field named after its role wins outright, but `id` and `completion` are ambiguous.
    if taken not in rivals or (taken == role and role not in ("id", "completion")):
        return []
    return [Rival(role, taken, other) for other in rivals if other != taken]


def warn_if_differing(rival: Rival, record: Object, report: Report) -> bool:
    role, taken, other = rival
    read = {"correct": coerce.as_verdict, "expected": coerce.as_expected}.get(role)
    first, second = map(read or coerce.as_name, (dig(record, taken), dig(record, other)))
    if first is None or second is None or first == second:
        return False
    if role in ("completion", "problem") and str(second) in str(first):
        return False
    if (
        role == "expected"
        and names.is_second_key(other)
        and not _are_rival_keys(first, second, other)
    ):
        return False
    report.warn(
        f"choices between fields for {role}",
        f"The fields {quoted(taken)} and {quoted(other)} differ, and either could be "
        f"the role {role}. Using {quoted(taken)}.",
        f"Choose with {flag(role, taken)} or {flag(role, other)}",
    )
    return True


def _are_rival_keys(answer: object, other: object, name: str) -> bool:
    """Only two different numbers conflict. A `label` of 0 or 1 may be a verdict instead."""
    numbers = {coerce.as_number(answer), coerce.as_number(other)}
    is_flag = names.normalised_key(name) == "label" and other in ("0", "1")
    return len(numbers - {None}) == 2 and "," not in f"{answer}{other}" and not is_flag
