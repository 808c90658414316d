"""What the figures show, in sentences. No arm is called more accurate unless it is `ahead`."""

from collections import Counter

from gallery.messages.wording import count, listed, points, points_range, times
from gallery.stats.figures import Figures
from gallery.stats.notes import HOW_TO_SETTLE
from gallery.stats.pairs import PairFigures

FEWEST_LENGTH_PAIRS = 5
_MOST_NAMES = 4


def findings(figures: Figures) -> list[str]:
    if duel := figures.duel:
        return list(filter(None, [_accuracy(duel), _length(duel)]))
    return [_standings(figures)] if figures.pairs else []


def _accuracy(pair: PairFigures) -> str:
    diff, _, (low, high) = pair.difference
    first, second = pair.a, pair.b
    scope = f"On the {count(pair.problems, 'problem')} graded in both"
    ungraded = f"the {count(pair.ungraded, 'ungraded sample')}"
    if pair.ahead:
        if pair.ahead is second:
            first, second, diff, low, high = second, first, -diff, -high, -low
        return (
            f"{scope}, the accuracy of {first.name} is {diff * 100:.1f} points above that of "
            f"{second.name} (95% interval {points_range((low, high))})."
        ) + f" It stays ahead whatever the verdict on {ungraded}." * bool(pair.ungraded)
    difference = f"the difference in accuracy ({first.name} minus {second.name})"
    if pair.is_unsettled or (pair.ungraded and (first.is_ranged or second.is_ranged)):
        extremes = points_range((pair.worst.diff, pair.best.diff))
        remedy = (
            f"The author can settle that with {HOW_TO_SETTLE}."
            if pair.is_unsettled
            else "At both ends, its 95% interval includes zero."
        )
        return (
            f"These results do not tell the two apart. Depending on {ungraded}, "
            f"{difference} is anywhere from {extremes} points. {remedy}"
        )
    return (
        f"These results do not tell the two apart. {scope}, {difference} is {points(diff)} points, "
        f"and its 95% interval, {points_range((low, high))}, includes zero."
    )


def _length(pair: PairFigures) -> str | None:
    found = pair.both_correct
    if found.n < FEWEST_LENGTH_PAIRS or found.median is None or found.quartiles is None:
        return None
    median, lower, upper = (times(r, found.estimated) for r in (found.median, *found.quartiles))
    return (
        f"Where both are correct, {pair.b.name} is {median} the length of {pair.a.name} "
        f"(median of {count(found.n, 'pair')} of samples; quartiles {lower} and {upper})."
    )


def _standings(figures: Figures) -> str:
    """Of many arms, it speaks of the one that is ahead of the most others."""
    leads = Counter(pair.ahead.arm for pair in figures.pairs if pair.ahead)
    sentences = ["These results do not tell any two arms apart in accuracy."]
    if leads:
        first = max(figures.ranked, key=lambda arm: leads[arm.arm])
        own = [pair for pair in figures.pairs if first is pair.a or first is pair.b]
        rivals = [(pair.b if first is pair.a else pair.a, pair.ahead) for pair in own]
        behind = listed((rival.name for rival, ahead in rivals if ahead is first), _MOST_NAMES)
        sentences = [
            f"On the problems that they share, {first.name} is more accurate than {behind}."
        ]
        if above := listed((rival.name for rival, ahead in rivals if ahead is rival), _MOST_NAMES):
            sentences.append(f"It is less accurate than {above}.")
        if level := listed((rival.name for rival, ahead in rivals if ahead is None), _MOST_NAMES):
            sentences.append(f"These results do not tell it apart from {level}.")
    if unsettled := sum(pair.is_unsettled for pair in figures.pairs):
        sentences.append(
            f"Ungraded samples leave {unsettled:,} of the {count(len(figures.pairs), 'pair')} "
            f"in doubt. The author can settle that with {HOW_TO_SETTLE}."
        )
    return " ".join(sentences)
