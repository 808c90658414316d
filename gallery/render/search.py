"""The text that the overview loads to search inside traces."""

import base64
import io
import zlib
from collections.abc import Iterable, Sequence

import xxhash

from gallery.assess.assessor import Assessed
from gallery.decoding import encode
from gallery.parse import Trace
from gallery.render import urls
from gallery.render.site import Site

# The files that the overview loads to search inside traces.
#
# A chunk is a script, since a page opened from file:// cannot fetch. It holds one deflated
# stream, to which each of its problems adds a piece.

MOST_MEGABYTES = 100
"""Of traces. A browser holds all their text while it searches."""

_CHUNKS = 64
_LEVEL = 2
"""The default level takes three times as long, for a fifth fewer bytes."""
_LAST_BLOCK = zlib.compress(b"", wbits=-zlib.MAX_WBITS)


def chunk_of(problem: str) -> str:
    """It depends on the id alone, so no edit moves a problem to another chunk."""
    return f"assets/traces/{xxhash.xxh3_64_intdigest(encode(problem)) % _CHUNKS}.js"


def packed_piece(text: str) -> bytes:
    """The stream is flushed but left open, so that pieces laid end to end are one stream."""
    packer = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    return packer.compress(encode(text)) + packer.flush(zlib.Z_SYNC_FLUSH)


def chunk_script(name: str, pieces: Iterable[bytes]) -> bytes:
    stream = base64.b64encode(b"".join([*pieces, _LAST_BLOCK]))
    return b'(window.galleryTraces ??= {})["%b"] = "%b";\n' % (name.encode(), stream)


def stream_of(script: bytes) -> io.BytesIO:
    """The pieces that `chunk_script` was given, end to end."""
    return io.BytesIO(base64.b64decode(script.split(b'"')[3]))


# A problem's traces as text to search, in the form that static/js/traces.js reads.

_UNIT_START, _TRACE_END = "\x1e", "\x00"


def searched_text(site: Site, problem: str, assessed: Sequence[Assessed]) -> str:
    """For each sample that has a page: a heading, then its turns and paragraphs by number."""
    by_arm: dict[str, list[Assessed]] = {}
    for item in assessed:
        by_arm.setdefault(item.row.arm, []).append(item)
    texts = []
    for arm, items in by_arm.items():
        for item in items[: site.max_samples]:
            page = site.sample_page(problem, item.row)
            heading = f"{urls.slug(problem)} {urls.slug(arm)} {item.row.number} {page}"
            texts += [_UNIT_START.join([heading, *_units(item.trace)]), _TRACE_END]
    return "".join(texts)


def _units(trace: Trace) -> list[str]:
    text = trace.text.replace(_TRACE_END, " ").replace(_UNIT_START, " ")
    by_number = {
        number: text[start:end]
        for _, numbers, edges, _ in trace.passages
        for number, start, end in zip(numbers, edges[::2], edges[1::2], strict=True)
    }
    return [by_number.get(number, "") for number in range(1, max(by_number, default=0) + 1)]
