"""The arms that can be sampled: their settings, and the request for one sample."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gallery.client.http import CHAT, RAW, Server, ServerReply, without_keys
from gallery.client.prompts import Prompt, Wording
from gallery.config import load_options
from gallery.decoding import text_of
from gallery.messages import Diagnostic, GalleryError, Warn, one_line, quoted, suggest
from gallery.model.options import CONFIG_NAME, Options
from gallery.model.samples import Input
from gallery.model.sidecars import digest
from gallery.render.urls import slug

_NEUTRAL = {
    "top_p": 1,
    "top_k": -1,
    "min_p": 0,
    "repetition_penalty": 1,
    "skip_special_tokens": False,
}
"""Without these, a server's own defaults would sample two arms unalike, or drop trained tags."""
_AUTOMATIC = (*_NEUTRAL, "seed")
_NUMBERS = [name for name in _AUTOMATIC if _NEUTRAL.get(name) is not False]
"""Setting one of these to false in an arm's request leaves it out."""
_OWN_KEYS = ("model", "temperature", "max_tokens", "max_completion_tokens", "stop")
_RESERVED = ("prompt", "messages", "n", "stream", "echo")


@dataclass(frozen=True, slots=True)
class SampledArm:
    name: str
    server: Server
    model: str
    wording: Wording
    stop: list[str]
    temperature: float
    max_tokens: int
    request: Mapping[str, Any]

    @property
    def file_name(self) -> str:
        is_plain = re.fullmatch(r"[^\W_][\w.+-]{0,100}", self.name)
        return f"{self.name if is_plain else slug(self.name)}.jsonl"

    @property
    def path(self) -> str:
        return CHAT if self.wording.template is None else RAW

    @property
    def settings(self) -> dict[str, Any]:
        """All that shapes a sample. The server's address is left out, as it may be private."""
        return {
            "model": self.model,
            "endpoint": self.path,
            "template_digest": self.wording.template and digest(self.wording.template),
            "stop": self.stop,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "request": without_keys(self.request),
        }

    @property
    def optional(self) -> list[str]:
        return [name for name in _AUTOMATIC if name not in self.request]

    def body(self, problem_id: str, prompt: Prompt, number: int) -> dict[str, Any]:
        body = {"model": self.model, "temperature": self.temperature, "max_tokens": self.max_tokens}
        body["messages" if self.path == CHAT else "prompt"] = prompt.sent
        if self.stop:
            body["stop"] = self.stop
        body |= {**_NEUTRAL, **self.request}
        # One seed for every request would make a problem's samples all the same.
        seed = digest([self.request.get("seed"), self.name, problem_id, number])
        body["seed"] = int(seed, 16) % 2**31
        left_out = [n for n in _NUMBERS if self.request.get(n) is False]
        return {name: value for name, value in body.items() if name not in left_out}

    def completion(self, reply: ServerReply) -> str:
        """Servers remove the stop string. It is put back only if they say which one it was."""
        stop = reply.stopped_at
        if reply.text and stop and stop in self.stop and not reply.text.endswith(stop):
            return reply.text + stop
        return reply.text


def sampled_arm(name: str, table: Mapping[str, Any], timeout: float, warn: Warn) -> SampledArm:
    """`table` has the keys of an [arms] table, with the template's path resolved."""
    shown = f"The arm '{one_line(name)}'"
    if not table.get("model"):
        raise GalleryError(f"{shown} names no model.", 'Add model = "NAME" to its table.')
    request = table.get("request", {})
    for key in request:
        if key in (*_OWN_KEYS, *_RESERVED):
            own = key.replace("_completion", "")
            remedy = f"Set '{own}' in the arm's own table." if key in _OWN_KEYS else "Remove it."
            raise GalleryError(f"{shown} has '{key}' in its request, which gallery sets.", remedy)
    try:
        json.dumps([request, table.get("temperature")], allow_nan=False)
    except (TypeError, ValueError):
        cause = f"{shown} has a date, an infinity or a nan in its settings."
        raise GalleryError(cause, "Give only values that JSON can hold.") from None
    include, omit = table.get("include", ()), table.get("omit", ())
    if both := [field for field in include if field in omit]:
        raise GalleryError(f"{shown} both includes and omits {quoted(both[0])}.", "Choose one.")
    template = _template(table["template"], include, warn) if "template" in table else None
    return SampledArm(
        name,
        Server(table["url"], table.get("api_key_env"), timeout, request),
        table["model"],
        Wording(template, include, omit),
        list(table.get("stop", ())),
        table.get("temperature", 1.0),
        table.get("max_tokens", 4096),
        request,
    )


def _template(path: Path, include: Sequence[str], warn: Warn) -> str:
    try:
        text = text_of(path.read_bytes(), str(path))
    except OSError as error:
        cause = f"The template cannot be read: {error.strerror}."
        remedy = "Give the path of a file. In gallery.toml, it is relative to that file."
        raise GalleryError(cause, remedy, str(path)) from None
    text = text.replace("\r\n", "\n")
    for name in ("problem", *include):
        if f"{{{name}}}" not in text:
            slot = one_line(f"{{{name}}}")
            remedy = f"Write {slot} where that text belongs."
            raise GalleryError(f"The template has no {slot}.", remedy, str(path))
    if text.endswith("\n"):
        # Editors add one, but some prompts do end so, and a model tells the two apart.
        cause = "The template ends in a line break, which is sent as part of the prompt."
        warn(Diagnostic(cause, "Remove it unless the model was trained with it.", str(path)))
    return text


# From gallery.toml and the flags of `gallery sample` to the arms that it asks for.

ArmSettings = dict[str, Any]


def sampling_options(
    folder: Path,
    config: Path | None,
    fields: Mapping[str, list[str]],
    encoding: str | None,
    warn: Warn,
) -> Options:
    if folder.exists() and not folder.is_dir():
        raise GalleryError("This is a file.", "Give a folder for the samples.", str(folder))
    # The folder may not exist yet, and would then be taken for a file in its parent.
    inputs = [Input(folder / CONFIG_NAME)]
    flags = {"config": config, "fields": fields or None, "encoding": encoding}
    return load_options(inputs, flags, warn)


def lone_table(
    url: str, model: str, names: Sequence[str], flags: ArmSettings
) -> dict[str, ArmSettings]:
    """It takes nothing from gallery.toml, so that no arm's key goes to another address."""
    name = names[0] if names else model.rstrip("/").rpartition("/")[2]
    return {name: {"url": url, "model": model, **flags}}


def configured_tables(
    options: Options, names: Sequence[str], flags: ArmSettings
) -> dict[str, ArmSettings]:
    if options.config is None or not options.sampling:
        raise GalleryError(
            "No arm has a server to ask.",
            f"Give --url and --model, or an [arms.NAME] table with a url and a model in "
            f"DIR/{CONFIG_NAME} or the file after --config.",
            str(options.config) if options.config else None,
        )
    tables = {}
    for name in names or options.sampling:
        if name not in options.sampling:
            cause = f"No arm called '{one_line(name)}' has a url."
            raise GalleryError(cause, suggest(name, options.sampling), str(options.config))
        table = dict(options.sampling[name])
        if "template" in table:
            written = Path(table["template"].replace("\\", "/")).expanduser()
            table["template"] = options.config.parent / written
        tables[name] = table | flags
    return tables


def warn_of_contradictions(options: Options, arm: SampledArm, warn: Warn) -> None:
    """A build believes gallery.toml over the records."""
    for key, stated in options.arms.get(arm.name, {}).items():
        if key in ("temperature", "max_tokens") and arm.settings[key] != stated:
            cause = f"'{one_line(arm.name)}' is sampled with {key} {arm.settings[key]}, "
            cause += f"but a build will show the {stated} that this file states."
            warn(Diagnostic(cause, "Change it here too.", str(options.config)))
