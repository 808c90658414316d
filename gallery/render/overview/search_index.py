"""What the overview's search looks in: each problem's id, category, text and answers."""

import json
from collections.abc import Iterator, Sequence

from gallery.model.rows import ProblemRow

_SEARCHED_ANSWER = 400


def search_index(rows: Sequence[ProblemRow]) -> Iterator[str]:
    """A script, since a page opened from file:// cannot fetch. It is in the overview's order."""
    yield "window.gallerySearch = ["
    for row in rows:
        answers = dict.fromkeys(
            text for s in row.samples for text in (s.answer, s.override_answer) if text
        )
        texts = [row.id, row.category, row.problem, row.expected]
        texts += [answer[:_SEARCHED_ANSWER] for answer in answers]
        # No phrase is found across this separator, so none runs from one answer into the next.
        searched = "\x1e".join(filter(None, texts))
        yield f"\n{json.dumps(searched)},"
    yield "\n];\n"
