"""What a trace holds besides prose: messages' frames, tool calls, results, code and images."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

from gallery.markup import code_html, to_html
from gallery.messages import count, printable
from gallery.model.samples import Content, Message

LONG = 400
"""Characters. A longer result is folded."""
_MOST_LINES = 8
_LANGUAGES = {"code": "python", "command": "bash", "cmd": "bash", "sql": "sql"}
_SPACE = re.compile(r"\s")
_TAGGED_NAME = re.compile(r"""(?:<function=|\bname["']?\s*[=:]\s*["'])([\w.-]{1,80})""")
_BLOB = re.compile(r'(?:encrypted\w*|[sS]ignature)": "')
_CREDENTIALS = re.compile(r"(?<=//)[^/]*@|[?#].*")


def message_opening(message: Message, number: int, anchor: str, is_closing: bool) -> str:
    """A tool's result names itself, so its message has only the link."""
    target, name = f"{anchor}-m{number}", message.speaker or message.role.capitalize()
    sender = "" if message.role == "tool" else f'<p class="sender">{escape(printable(name))}</p>'
    return (
        f'<div class="message{" response" * is_closing}" id="{target}" data-role="{message.role}">'
        f'<a class="count" href="#{target}" aria-label="Link to message {number}">{number}</a>'
        f"{sender}\n"
    )


def system_html(message: Message, is_published: bool) -> str:
    if not is_published:
        return '<p class="absent left-out">A system message was left out.</p>\n'
    text = "\n\n".join(content.text for content in message.contents if content.kind != "image")
    return (
        f'<details class="system" data-role="system"{" open" * (len(text) <= LONG)}>'
        f"<summary>System message</summary>{to_html(text)}</details>\n"
    )


def call_html(name: str, text: str, attributes: str) -> str:
    """Without a name, `text` is what stood between a call's tags, and may name the tool itself."""
    arguments = _exact_json(text)
    opener = name if name.startswith("<") else ""
    if opener or not name:
        named = _TAGGED_NAME.search(opener + text[:200])
        name = named[1] if named else "tool"
        if isinstance(arguments, dict) and arguments.keys() == {"name", "arguments"}:
            name, arguments = str(arguments["name"]), arguments["arguments"]
    if isinstance(arguments, dict):
        rows = (
            f"<dt>{code_html([key])[0]}</dt> <dd>{_value_html(name, key, value)}</dd>\n"
            for key, value in arguments.items()
        )
        body = f"<dl>{''.join(rows)}</dl>" if arguments else ""
    else:
        body = _value_html(name, "", text) if text else ""
    tool = escape(printable(name))
    return (
        f'<div class="call" data-tool="{tool}"><div class="run" data-part="call"><div{attributes}>'
        f'<p class="tool">{escape(printable(opener)) or tool}</p>{body}</div></div></div>\n'
    )


def _exact_json(text: str) -> Any:
    """None if reading would change anything, such as how a number is written."""
    try:
        value = json.loads(text)
        again = (json.dumps(value, ensure_ascii=is_ascii) for is_ascii in (False, True))
        return value if _SPACE.sub("", text) in (_SPACE.sub("", one) for one in again) else None
    except (ValueError, RecursionError):
        return None


def _value_html(tool: str, key: str, value: Any) -> str:
    language = _LANGUAGES.get(key, "")
    if not isinstance(value, str) or not value:
        text, language = json.dumps(value, ensure_ascii=False), "json"
        if len(text) > 60:
            text = _indented(value)
    else:
        text = value
        if key in ("", "code", "input"):
            language = next((one for one in ("python", "bash", "sql") if one in tool), language)
    html = code_html([text], language)[0]
    if "\n" in text or language not in ("", "json"):
        return f'<div class="code"><pre><code>{html}</code></pre></div>'
    return f"<code>{html}</code>"


def _indented(value: Any) -> str:
    """A list of small objects reads best with one to a line."""
    lines = [json.dumps(item, ensure_ascii=False) for item in value] if type(value) is list else []
    if lines and max(map(len, lines)) <= 100:
        return "[" + ",\n ".join(lines) + "]"
    return json.dumps(value, ensure_ascii=False, indent=2)


def result_frame(content: Content, text: str, is_open: bool, role: str) -> tuple[str, str]:
    """What opens and closes a result. `role` is an attribute, if no message around it has it."""
    name = f" of <bdi>{escape(printable(content.name))}</bdi>" if content.name else ""
    title = (
        f"<b>Error</b>{name.replace(' of', ' from', 1)}" if content.is_error else f"Result{name}"
    )
    start = f'class="result{" failed" * content.is_error}"{role}{" data-error" * content.is_error}'
    if len(text) <= LONG and text.count("\n") < _MOST_LINES:
        empty = "" if text.strip() else " <small>empty</small>"
        return f'<div {start}><p class="tool">{title}{empty}</p>', "</div>\n"
    size = f"<small>{count(len(text), 'character')}</small>"
    summary = f'<summary class="tool">{title} {size}</summary>'
    return f"<details {start}{' open' * is_open}>{summary}", "</details>\n"


def image_file(image: Content) -> str:
    return f"images/{hashlib.sha256(image.data).hexdigest()[:20]}.{image.name}"


def image_files(contents: Iterable[Content]) -> Iterator[tuple[str, bytes]]:
    return (
        (image_file(content), content.data) for content in dict.fromkeys(contents) if content.data
    )


def images_html(images: Sequence[Content], root: str) -> str:
    """A remote image is only named. A local path, a password and a signed query are not."""
    html = []
    for image in images:
        if image.data:
            url = root + image_file(image)
            picture = f'<img src="{url}" alt="An image in the input" loading="lazy">'
            html.append(f'<a class="image" href="{url}">{picture}</a>')
        elif image.name:
            address = escape(printable(_CREDENTIALS.sub("", image.text)))
            html.append(f'<p class="absent">An image, not fetched: <code>{address}</code></p>')
        else:
            html.append('<p class="absent">An image was left out.</p>')
    return "".join(html)


def holds_secret(flat: str, messages: Iterable[Message]) -> bool:
    """The flat text has some parts whole, as JSON, and a system message if it came in mid-chat."""
    contents = [(message.role, one) for message in messages for one in message.contents]
    hidden = (one.text.strip() for role, one in contents if role == "system" or one.kind == "image")
    return bool(_BLOB.search(flat)) or any(
        text and (text in flat or json.dumps(text, ensure_ascii=False)[1:-1] in flat)
        for text in hidden
    )


def transcript(messages: Iterable[Message], with_system: bool) -> str:
    """The raw text of an episode."""
    lines = []
    for role, contents, speaker, _ in messages:
        lines.append(f"[{speaker or role}]")
        if role == "system" and not with_system:
            contents = (Content("text", "(left out)"),)
        for kind, text, name, *_ in contents:
            heading = "" if kind == "text" else f"[{f'{kind} {name}'.strip()}]\n"
            lines.append(heading + ("" if kind == "image" else text))
        lines.append("")
    return "\n".join(lines)
