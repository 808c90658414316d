"""What one message holds: text, reasoning, tool calls, results and images, as each API writes them.

A sample's hash and its paragraphs' numbers come from its reply as one flat text, in which a call
is a block of JSON. Users have stored both, so `Piece.flat` must never change for any input.
"""

import base64
import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gallery.model.roles import normalised_key
from gallery.model.samples import COMMENTARY, Content
from gallery.readers import limits
from gallery.readers.source import Object, Report
from gallery.readers.values import as_list, as_name, as_text, dig, paragraphs

CONTENTS = ("content", "value", "parts", "text", "prompt", "message")
TOOLS = ("tool", "function", "observation", "ipython")

_ROLE_NAMES = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "ai", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TEXT_PARTS = ("text", "output_text", "input_text", "refusal")
_REASONING_PARTS = ("reasoning", "thinking", "redacted_thinking")
_MEDIA = ("image", "audio", "video", "file", "document")
_CALL = re.compile(r"(?:call|tooluse|executablecode)$")
_RESULT = re.compile(r"(?:result|output|response)$")
_CALL_IDS = ("tool_call_id", "tool_use_id", "call_id", "toolUseId", "id")
_IMAGES = "image_url.url image_url source.data source.url source.path image url path data result"
_ERROR = re.compile(r"\s*(?:\w*Error:|Traceback \(most recent call last\))")
_TAGGED_RESULT = re.compile(r"\s*<tool_response>(.*)</tool_response>\s*", re.DOTALL)
BLOB = re.compile(r"encrypted|signature", re.IGNORECASE)
_PLUMBING = re.compile(
    r"(?:^|_)(?:type|role|from|ids?|status|phase|format|detail)$|[a-z](?:Id|Type)$"
)


class Piece(NamedTuple):
    content: Content
    flat: str = ""
    is_thought: bool = False
    """`flat` belongs to the flat reasoning, and not to the flat text."""
    role: str | None = None
    """Whose it is, where that is not the sender of the message around it."""
    call_id: str | None = None
    withheld: bool = False


def speaker(message: Any) -> str | None:
    name = message.get("role") or message.get("from") if isinstance(message, dict) else None
    if not isinstance(name, str):
        return None
    name = name.strip().lower()
    return _ROLE_NAMES.get(name, name)


def is_parts(value: Any) -> bool:
    """Pieces of one message, as opposed to a list of samples."""
    if not isinstance(value, list) or not value:
        return False
    kinds = (*_TEXT_PARTS, *_REASONING_PARTS, "message")
    return any(isinstance(part, dict) and part.get("type") in kinds for part in value)


def flat_text(pieces: list[Piece]) -> str:
    text = ""
    for piece in pieces:
        if not piece.is_thought:
            text = _glued(text, piece.flat)
    return text


def flat_reasoning(pieces: list[Piece]) -> str:
    return paragraphs(*(piece.flat for piece in pieces if piece.is_thought))


def _glued(text: str, more: str) -> str:
    """Parts may split a sentence, as citations do, but must not run two words together."""
    would_merge = text and more[:1].isalnum() and not text[-1].isspace()
    return f"{text}\n{more}" if would_merge else text + more


def pieces_of_message(message: Object) -> list[Piece]:
    who, body = speaker(message), dig(message, *CONTENTS)
    if who is None and (body is None or message.get("type") == "reasoning"):
        return _flat_as(_read_part(message), "") if "type" in message else []
    pieces = pieces_of(body)
    if isinstance(body, dict) and who not in TOOLS:
        pieces = _flat_as(_read_object(body), pieces[0].flat) or pieces
    if who == "function_call":
        pieces = _flat_as(_read_call(body), flat_text(pieces))
    elif who in (*TOOLS, "environment"):
        pieces = _as_result(message, pieces)
    elif who == "user" and isinstance(body, str) and (tagged := _TAGGED_RESULT.fullmatch(body)):
        pieces = _flat_as(_as_result({}, pieces_of(tagged[1].strip("\n"))), body)
    thoughts = [at for at, piece in enumerate(pieces, 1) if piece.is_thought]
    after = max(thoughts, default=0)
    pieces[after:after] = _reasoning_beside(message, bool(thoughts))
    pieces += pieces_of(message.get("refusal") or [])
    for call in (*(message.get("tool_calls") or ()), message.get("function_call")):
        pieces += _flat_as(_read_call(call), _fenced(call)) if call else []
    if message.get("phase") == "commentary":
        aside = Content("reasoning", "", COMMENTARY)
        pieces = [
            p._replace(content=aside._replace(text=p.content.text)) if _is_text(p) else p
            for p in pieces
        ]
    return pieces


def pieces_of(content: Any) -> list[Piece]:
    """A string, or a list of parts."""
    if not isinstance(content, list):
        text = as_text(content) or ""
        return [Piece(Content("text", text), text)]
    pieces: list[Piece] = []
    for piece in (piece for part in content for piece in _read_part(part)):
        last = pieces[-1] if pieces else None
        if last and _is_text(last) and _is_text(piece) and last.role == piece.role:
            text = _glued(last.content.text, piece.content.text)
            piece = pieces.pop()._replace(
                content=Content("text", text), flat=_glued(last.flat, piece.flat)
            )
        pieces.append(piece)
    return pieces


def _is_text(piece: Piece) -> bool:
    return piece.content.kind == "text"


def _flat_as(pieces: list[Piece], flat: str) -> list[Piece]:
    """The pieces, with `flat` as the flat text of them all. The first of them carries it."""
    return [
        piece._replace(flat="" if at else flat, is_thought=False) for at, piece in enumerate(pieces)
    ]


def _fenced(value: Any) -> str:
    return f"\n\n```json\n{as_text(value)}\n```\n\n"


def _read_object(body: Object) -> list[Piece]:
    """The text of an object that only wraps it. Any other is the model's JSON, and gives none."""
    if body.get("type") in _TEXT_PARTS or isinstance(body.get("parts"), list):
        return pieces_of(body.get("parts") or [body])
    text, thought = dig(body, "answer", "text", "content"), body.get("thought")
    if not isinstance(text, str) or len(body) > 1 + ("thought" in body):
        return []
    return [Piece(Content("reasoning", as_text(thought) or "")), *pieces_of(text)]


def _reasoning_beside(message: Object, has_other: bool) -> list[Piece]:
    """Servers repeat the reasoning under several keys, so the first that has any is taken."""
    if given := dig(message, "reasoning_content", "reasoning", "thinking"):
        pieces = pieces_of(given)
        text = paragraphs(*(piece.content.text for piece in pieces))
        return [Piece(Content("reasoning", text), flat_text(pieces), is_thought=True)]
    keys = ("reasoning", "reasoning_text", "reasoning_details", "thinking_blocks")
    given = None if has_other else next(filter(None, map(message.get, keys)), None)
    if not isinstance(given, list):
        return [Piece(Content("reasoning", as_text(given) or ""))] if given else []
    return [reasoning_in(given)]


def reasoning_in(details: list[Any]) -> Piece:
    """A list such as `reasoning_details`, in which each part has its text or only a summary."""
    whole = [part if isinstance(part, str) else dig(part, "text", "thinking") for part in details]
    texts = [text or dig(part, "summary") for text, part in zip(whole, details, strict=True)]
    return Piece(Content("reasoning", _text_of_parts(texts)), withheld=not any(whole))


def _read_part(part: Any) -> list[Piece]:
    if not isinstance(part, dict):
        return pieces_of(part)
    kind = str(part.get("type") or "text")
    if kind in _REASONING_PARTS or part.get("thought") is True:
        # Redacted reasoning is ciphertext, in the field that otherwise holds the text.
        keys = () if part.get("redacted") else ("reasoning", "thinking", "content", "text")
        whole = _text_of_parts(dig(part, *keys))
        text = whole or _text_of_parts(part.get("summary"))
        return [Piece(Content("reasoning", text), text, is_thought=True, withheld=not whole)]
    if kind == "message" or (speaker(part) and "text" not in part):
        pieces = [p._replace(role=p.role or speaker(part)) for p in pieces_of_message(part)]
        return pieces if kind == "message" else _flat_as(pieces, _fenced(part))
    words = dig(part, "text", "refusal")
    if isinstance(words, str) or (words is None and part.get("type") in _TEXT_PARTS):
        return pieces_of(words)
    is_medium = any(medium in kind for medium in _MEDIA)
    flat = f"\n\n[{kind}]\n\n" if is_medium else _fenced(part)
    other = flat if is_medium else _fenced(_without_blobs(part))
    return _flat_as(_read_other(part) or pieces_of(other), flat)


def _read_other(part: Object) -> list[Piece]:
    """Gemini and Bedrock name a part's kind by its key, and the others by its `type`."""
    inner = ((key, value) for key, value in part.items() if isinstance(value, dict))
    kind, part = (str(part["type"]), part) if part.get("type") else next(inner, ("", part))
    name = normalised_key(kind)
    if "image" in name or str(dig(part, "mimeType", "mime_type")).startswith("image/"):
        places = (dig(part, path) for path in _IMAGES.split())
        return [Piece(Content("image", next((p for p in places if isinstance(p, str)), "")))]
    if _CALL.search(name):
        return _read_call(part, kind)
    if not _RESULT.search(name):
        return []
    keys = [key for key in ("content", "output", "result", "response") if key in part]
    is_bare = keys or not part.keys().isdisjoint(_CALL_IDS)
    # What a search found is typed as a result too, and is shown as JSON inside the real one.
    return _as_result(part, pieces_of(_without_blobs(dig(part, *keys)))) if is_bare else []


def _read_call(call: Any, kind: str = "tool") -> list[Piece]:
    with suppress(ValueError, RecursionError):
        call = json.loads(call) if isinstance(call, str) else call
    if not isinstance(call, dict):
        return [Piece(Content("call", as_text(call) or "", kind))]
    own = next((v for v in map(call.get, ("function", "custom")) if isinstance(v, dict)), call)
    name = as_name(dig(own, "name", "function_name", "function", "tool_name")) or kind
    arguments = dig(own, "arguments", "input", "args", "parameters", "action", "code", "queries")
    content = Content("call", as_text(arguments) or "", name)
    pieces = [Piece(content, role="assistant", call_id=as_name(dig(call, *_CALL_IDS)))]
    # A tool that the provider runs has its result in the call.
    result = dig(call, "result", "results", "output", "outputs")
    if result or call.get("error"):
        pieces += _as_result({**call, "name": name}, pieces_of(_without_blobs(result)))
    return pieces


def _as_result(holder: Object, pieces: list[Piece]) -> list[Piece]:
    name = as_name(dig(holder, "name", "function", "tool_name")) or ""
    error = dig(holder, "error.message", "error")
    failed = bool(error or holder.get("is_error")) or holder.get("status") in ("error", "failed")
    said = "".join(piece.content.text for piece in pieces)
    if isinstance(error, str) and error not in said:
        pieces = [*(piece for piece in pieces if piece.content.text), Piece(Content("text", error))]
    call_id, results = as_name(dig(holder, *_CALL_IDS)), []
    for piece in pieces or pieces_of(""):
        if _is_text(piece):
            text = piece.content.text
            result = Content("result", text, name, failed or bool(_ERROR.match(text)))
            piece = piece._replace(content=result, call_id=call_id)
        results.append(piece._replace(role="tool"))
    return results


def _text_of_parts(content: Any) -> str:
    return paragraphs(*(flat_text(_read_part(part)) for part in as_list(content)))


def _without_blobs(value: Any) -> Any:
    """A signature that has spaces or brackets is a function's, and no ciphertext."""
    if isinstance(value, list):
        return list(map(_without_blobs, value))
    if not isinstance(value, dict):
        return value
    return {
        key: _without_blobs(inner)
        for key, inner in value.items()
        if not (BLOB.search(key) and re.fullmatch(r"[\w+/=.-]*", str(inner)))
    }


def unread(value: Any, read: Container[str], path: str = "") -> Iterator[tuple[str, str]]:
    """The path and the text of each string, at any depth, that `read` does not hold."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from unread(item, read, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if not (isinstance(inner, str) and _PLUMBING.search(key)):
                yield from unread(inner, read, f"{path}.{key}" if path else key)
    elif isinstance(value, str) and (text := value.strip()) and text not in read:
        as_json = json.dumps(text, ensure_ascii=False)[1:-1]
        if as_json not in read:
            yield path, text


# The bytes of an image that a record holds, or that lies in the input folder. None is fetched.

_IMAGE_KIND = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)",
    re.DOTALL,
)
_BASE64 = re.compile(r"data:[^,]{0,100};base64,|(?=iVBORw0KGgo|/9j/|R0lGOD|UklGR)")
_REMOTE = re.compile(r"https?://", re.IGNORECASE)
_IMAGE_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp)$", re.IGNORECASE)


def images_in(value: Any, report: Report) -> list[Content]:
    """The images in a field such as `image`. It may instead name a Docker image, and give none."""
    sources = (dig(item, "bytes", "url", "path", "src") or item for item in as_list(value))
    return [load_image(source, report) for source in sources if _is_image(source)]


def _is_image(source: Any) -> bool:
    if isinstance(source, str):
        return bool(_BASE64.match(source) or _REMOTE.match(source) or _IMAGE_FILE.search(source))
    return isinstance(source, bytes)


def load_image(source: str | bytes, report: Report) -> Content:
    """The image has its bytes, and its format as its name. Failing that, its text is `source`."""
    if isinstance(source, str) and _REMOTE.match(source):
        return Content("image", source, "remote")
    data = source if isinstance(source, bytes) else _image_bytes(source, report)
    kind = _IMAGE_KIND.match(data)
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


def _image_bytes(source: str, report: Report) -> bytes:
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
