"""A problem's traces as text to search, in the form that static/js/traces.js reads."""

from collections.abc import Sequence

from gallery.assess.assessor import Assessed
from gallery.parse import Trace
from gallery.render import urls
from gallery.render.site import Site

_UNIT_START, _TRACE_END = "\x1e", "\x00"


def searched_text(site: Site, problem: str, assessed: Sequence[Assessed]) -> str:
    """For each sample that has a page: a heading, then its turns and paragraphs by number."""
    by_arm: dict[str, list[Assessed]] = {}
    for item in assessed:
        by_arm.setdefault(item.row.arm, []).append(item)
    texts = []
    for arm, items in by_arm.items():
        for position, item in enumerate(items[: site.max_samples]):
            page = urls.sample_page(problem, item.row.number, position)
            heading = f"{urls.slug(problem)} {urls.slug(arm)} {item.row.number} {page}"
            texts += [_UNIT_START.join([heading, *_units(item.trace)]), _TRACE_END]
    return "".join(texts)


def _units(trace: Trace) -> list[str]:
    text = trace.text.replace(_TRACE_END, " ").replace(_UNIT_START, " ")
    by_number = sorted(trace.passages, key=lambda passage: passage.numbers.start)
    return [
        text[start:end]
        for passage in by_number
        for start, end in zip(passage.edges[::2], passage.edges[1::2], strict=True)
    ]
