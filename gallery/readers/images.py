"""The bytes of an image that a record holds, or that lies in the input folder. None is fetched."""

import base64
import re
from contextlib import suppress
from typing import Any

from gallery.model.samples import Content
from gallery.readers import limits
from gallery.readers.source import Report
from gallery.readers.values import dig

_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)",
    re.DOTALL,
)
_BASE64 = re.compile(r"data:[^,]{0,100};base64,|(?=iVBORw0KGgo|/9j/|R0lGOD|UklGR)")
_REMOTE = re.compile(r"https?://", re.IGNORECASE)
_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp)$", re.IGNORECASE)


def images_in(value: Any, report: Report) -> list[Content]:
    """Those in a field such as `image`, which may as well name a container to run in."""
    items = value if isinstance(value, list) else [value]
    sources = (dig(item, "bytes", "url", "path", "src") or item for item in items)
    return [
        load(source, report)
        for source in sources
        if isinstance(source, bytes)
        or (isinstance(source, str) and (_BASE64.match(source) or _REMOTE.match(source)))
        or (isinstance(source, str) and _FILE.search(source))
    ]


def load(source: str | bytes, report: Report) -> Content:
    """With its bytes and their suffix as its name, or else with only where it was said to be."""
    if isinstance(source, str) and _REMOTE.match(source):
        return Content("image", source, "remote")
    data = source if isinstance(source, bytes) else _bytes(source, report)
    kind = _SIGNATURE.match(data)
    if kind and len(data) <= limits.IMAGE_BYTES:
        return Content("image", "", kind.lastgroup or "", data=data)
    fault = "is not a PNG, JPEG, GIF or WebP image"
    if not data:
        fault = "is neither in the record nor a file inside the input folder"
    elif kind:
        fault = f"is over the limit of {limits.IMAGE_BYTES // limits.MEGABYTE} MB"
    remedy = "The page says that an image was left out. To show it, convert, shrink or move it."
    report.warn("images that are not shown", f"An image {fault}.", remedy)
    return Content("image", str(source))


def _bytes(source: str, report: Report) -> bytes:
    with suppress(ValueError, OSError, RuntimeError):
        if encoded := _BASE64.match(source):
            return base64.b64decode(source[encoded.end() :] + "==")
        own = report.file.path.parent
        root = (report.file.root or own).resolve()
        for folder in (own, root):
            path = (folder / source.removeprefix("file://")).resolve()
            if path.is_relative_to(root) and path.is_file():
                with path.open("rb") as file:
                    return file.read(limits.IMAGE_BYTES + 1)
    return b""
