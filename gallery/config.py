"""From gallery.toml and the flags to Options."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    ValidationError,
    create_model,
)

from gallery.decoding import TOML_STRING_OR_COMMENT, text_of
from gallery.inputs import config_path, on_disk
from gallery.messages import Diagnostic, GalleryError, Warn, one_line, quoted, suggest
from gallery.model.options import FLAGS, NAMING, TYPES, Link, Options
from gallery.model.roles import ROLES
from gallery.model.samples import (
    Arm,
    AuthorNote,
    Input,
    Label,
    LabelSetting,
    Outcome,
    Override,
    Turns,
)

# Read gallery.toml, however it was saved, and find the line that a key is on.

KeyPath = Sequence[str | int]

# In double quotes, TOML reads the start of \frac, \boxed or \times as a control character.
_MANGLED_TEX = re.compile(r"\\\\|(\\(?:[bf][a-z]+|t(?:imes|ext|heta|frac)|r(?:ight|ho)|neq\b))")


@dataclass(frozen=True, slots=True)
class ConfigFile:
    path: Path
    lines: list[str]
    values: dict[str, Any]

    def lines_of_tables(self, name: str) -> list[int]:
        header = re.compile(rf"\s*\[\[\s*{name}\s*\]\]")
        return [number for number, line in enumerate(self.lines, 1) if header.match(line)]

    def line_of(self, keys: KeyPath) -> int | None:
        """The line of the deepest key that can be found; tomllib keeps no positions."""
        found = None
        for key, following in zip(keys, [*keys[1:], None], strict=True):
            if isinstance(key, str):
                named = re.compile(rf"""(?:^|[\[{{,.])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
                rest = range(found or 0, len(self.lines))
                matches = [number for number in rest if named.search(self.lines[number])]
                if matches:
                    nth = following if isinstance(following, int) else 0
                    found = matches[min(nth, len(matches) - 1)]
        return None if found is None else found + 1


def read_config(path: Path) -> ConfigFile:
    try:
        text = text_of(on_disk(path).read_bytes(), str(path))
    except OSError as error:
        raise GalleryError(
            f"The configuration cannot be read: {error.strerror}.",
            "Check the path given to --config.",
            str(path),
        ) from None
    return _parse(path, text)


def check_config(path: Path, text: str) -> None:
    """Raise what a build would if the file held this text."""
    _stored_settings(_parse(path, text), lambda _: None)


def _parse(path: Path, text: str) -> ConfigFile:
    text = re.sub(r"\r\n?", "\n", text)
    lines = text.split("\n")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        number = int(place[1]) if place and place[1] else len(text.rstrip().split("\n"))
        cause = str(error)[: place.start()] if place else str(error)
        raise GalleryError(
            f"This is not valid TOML: {cause}.", _remedy(lines[number - 1]), str(path), number
        ) from None
    for mangled in _mangled_tex(text):
        number = text.count("\n", 0, mangled.start()) + 1
        cause = f"A backslash in double quotes turns {mangled[0]} into a control character."
        raise GalleryError(cause, _remedy(lines[number - 1]), str(path), number)
    return ConfigFile(path, lines, values)


def _mangled_tex(text: str) -> Iterator[re.Match[str]]:
    for token in TOML_STRING_OR_COMMENT.finditer(text):
        if token[0].startswith('"'):
            yield from (found for found in _MANGLED_TEX.finditer(text, *token.span()) if found[1])


def _remedy(line: str) -> str:
    if "\\" in line:
        return "Put text that holds a backslash (a Windows path, or TeX) in single quotes."
    if re.search("[“”‘’]", line):
        return 'Replace the curly quotes around the value with straight ones (").'
    if "\N{NO-BREAK SPACE}" in line:
        return "The line holds a no-break space. Type its spaces again."
    if line.startswith("```"):
        return "Remove the Markdown fence around the settings."
    return 'Write each setting once, as key = "text", key = 12 or key = true.'


# The keys of gallery.toml and the values that they take.


def _link_url(url: str) -> str:
    if urlsplit(re.sub(r"[\x00-\x20]", "", url)).scheme not in ("", "http", "https", "mailto"):
        raise ValueError("it must be a relative, http, https or mailto address")
    return url


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _turns(value: Any) -> Turns:
    ends = value if isinstance(value, list) and len(value) == 2 else [value, value]
    if not all(type(end) is int for end in ends) or not 0 < ends[0] <= ends[1]:
        raise ValueError("it must be a number from 1, or the first and the last, such as [3, 5]")
    return Turns(*ends)


Texts = Annotated[list[str], BeforeValidator(_as_list)]
Name = Annotated[str, Field(min_length=1)]
Positive = Annotated[int, Field(gt=0, strict=True)]


class _Table(BaseModel):
    # `problem = 7` names the id "7".
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)


class LinkTable(_Table):
    label: str
    url: Annotated[str, AfterValidator(_link_url)]


class ArmTable(_Table):
    label: Annotated[str, Field(min_length=1)] | None = None
    model: str | None = None
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    max_tokens: Positive | None = None
    # Only `gallery sample` uses the rest, and it checks them further.
    url: str | None = None
    api_key_env: str | None = None
    template: str | None = None
    include: Texts | None = None
    omit: Texts | None = None
    stop: Texts | None = None
    request: dict[str, Any] | None = None


class VerdictTable(_Table):
    problem: str
    arm: str
    verdict: Literal[Outcome, ""]
    """Empty in a block from `gallery check --verdicts` that is still to be filled in."""
    sample: Annotated[int, Field(ge=0)] | None = None
    answer: str | None = None
    note: str | None = None
    by: str | None = None
    hash: str | None = None
    expected_hash: str | None = None


class NoteTable(_Table):
    problem: str
    text: str = ""
    title: str | None = None
    arm: str | None = None
    sample: Annotated[int, Field(ge=0)] | None = None
    hash: str | None = None
    turn: Annotated[Any, AfterValidator(_turns)] = None
    by: str | None = None
    featured: bool = False


def _pattern(pattern: str) -> str:
    import regex  # Only a file with a pattern loads it.

    if "\b" in pattern:
        raise ValueError("it must be in single quotes, or its backslashes are lost")
    try:
        if regex.search(pattern, ""):
            raise ValueError("it must not match an empty text")
    except (regex.error, RecursionError) as error:
        raise ValueError(f"it must be a regular expression ({error})") from None
    return pattern


class LabelTable(_Table):
    name: Annotated[str, Field(min_length=1, max_length=60)]
    question: Name | None = None
    pattern: Annotated[str, AfterValidator(_pattern)] | None = None


class LabelledTable(_Table):
    problem: str
    arm: str
    label: str
    answer: Literal["yes", "no", "unsure"]
    sample: Annotated[int, Field(ge=0)] | None = None
    hash: str | None = None
    question: str | None = None
    by: str | None = None


def _flag_key(name: str) -> tuple[Any, None]:
    # A path stays text until it is known what it is relative to.
    kinds: dict[Any, Any] = {Path | None: str, int | None: Positive, float: StrictFloat}
    kind, check = kinds.get(TYPES[name], TYPES[name]), FLAGS[name].check
    return (Annotated[kind, AfterValidator(check)] if check else kind), None


class Tables(_Table):
    intro: str = ""
    links: list[LinkTable] = []
    caveats: Texts = []
    fields: dict[str, Texts] = {}
    scores: dict[Name, Texts] = {}
    show: dict[Name, Texts] = {}
    arms: dict[str, ArmTable] = {}
    verdicts: list[VerdictTable] = []
    notes: list[NoteTable] = []
    labels: list[LabelTable] = []
    labelled: list[LabelledTable] = []


_FLAG_KEYS: dict[str, Any] = {name: _flag_key(name) for name in FLAGS}
Settings: type[Tables] = create_model("Settings", __base__=Tables, **_FLAG_KEYS)
"""The whole file. A flag's key is None where it is not set."""


# Lay flags over gallery.toml, and report what is wrong in either.

_PATHS = [name for name in FLAGS if TYPES[name] == Path | None]
_NAMED_PATHS = (*_PATHS, "tokenizer")
_FLAGS = (*FLAGS, *NAMING, "config", "fields", "force")


def load_options(inputs: Sequence[Input], flags: Mapping[str, Any], warn: Warn) -> Options:
    """`flags` win over the file. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in flags:
        if name not in _FLAGS:
            raise GalleryError(f"'{name}' is not an option.", suggest(name, _FLAGS))
    named, force = given.pop("config", None), bool(given.pop("force", False))
    path = config_path(inputs, named)
    file = read_config(path) if named is not None or path.is_file() else None
    stored = _stored_settings(file, warn) if file else Settings()

    given |= {name: os.fspath(given[name]) for name in _NAMED_PATHS if name in given}
    flagged = _validate(given, None)
    for role in flagged.fields:
        if role not in ROLES:
            raise GalleryError(f"'{role}' is not a role.", suggest(role, ROLES))
    changes = {name: getattr(flagged, name) for name in given}
    for table in ("fields", *NAMING):
        changes[table] = getattr(stored, table) | getattr(flagged, table)
    return _options(stored.model_copy(update=changes), file, force)


def _stored_settings(file: ConfigFile, warn: Warn) -> Tables:
    settings = _validate(file.values, file)
    _check_labels(settings.labels, file)
    unknown = list(_unknown_keys(settings, ()))
    unknown += [(("fields", role), ROLES) for role in settings.fields if role not in ROLES]
    for keys, valid in unknown:
        name = str(keys[-1])
        if len(keys) > 1 and name in Settings.model_fields:
            remedy = f"Move '{name}' above the first [table]: below one, it belongs to that table."
        else:
            remedy = suggest(name, valid)
        cause = f"The key '{_dotted(keys)}' is unknown."
        warn(Diagnostic(cause, remedy, str(file.path), file.line_of(keys)))
    if blank := [index for index, table in enumerate(settings.verdicts) if not table.verdict]:
        warn(
            Diagnostic(
                f"{len(blank)} of the [[verdicts]] blocks have an empty verdict and do nothing.",
                'Fill in "correct", "incorrect", "no_answer" or "ungraded", or remove them.',
                str(file.path),
                file.line_of(("verdicts", blank[0], "verdict")),
            )
        )
    paths = {name: _beside(file, name) for name in _NAMED_PATHS if getattr(settings, name)}
    return settings.model_copy(update=paths)


def _check_labels(labels: Sequence[LabelTable], file: ConfigFile) -> None:
    for index, label in enumerate(labels):
        name, place = quoted(label.name), (str(file.path), file.line_of(("labels", index)))
        if label.question and label.pattern:
            cause = f"The label {name} has both a question and a pattern."
            raise GalleryError(cause, "Make two labels of it.", *place)
        if any(label.name == other.name for other in labels[:index]):
            raise GalleryError(f"Two labels are named {name}.", "Rename one of them.", *place)
        if label.name != one_line(label.name):
            cause = f"The name of the label {name} has stray spaces or control characters."
            raise GalleryError(cause, "Remove them.", *place)


def _unknown_keys(value: object, keys: KeyPath) -> Iterator[tuple[KeyPath, Sequence[str]]]:
    children: Iterable[tuple[str | int, object]] = ()
    if isinstance(value, BaseModel):
        valid = list(type(value).model_fields)
        yield from (((*keys, name), valid) for name in value.model_extra or ())
        children = ((name, getattr(value, name)) for name in valid)
    elif isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield from _unknown_keys(child, (*keys, key))


def _beside(file: ConfigFile, key: str) -> str:
    """Paths are relative to the file, and may have been typed on Windows."""
    written = str(file.values[key])
    if re.search(r"[\x00-\x1f]", written):
        raise GalleryError(
            f"A backslash in '{key}' was read as an escape, giving {written!r}.",
            "Write the path with forward slashes, or put it in single quotes.",
            str(file.path),
            file.line_of((key,)),
        )
    path = on_disk(file.path).parent / Path(written.replace("\\", "/")).expanduser()
    is_hub_name = key == "tokenizer" and not path.exists() and path.suffix != ".json"
    return written if is_hub_name else str(path)


def _validate(values: Mapping[str, Any], file: ConfigFile | None) -> Tables:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    keys = fault["loc"]
    name = _dotted(keys) if file else "--" + _dotted(keys).replace("_", "-")
    if fault["type"] == "missing":
        cause, remedy = f"'{name}' is missing.", f"Add the key '{keys[-1]}' to this table."
    else:
        cause = f"'{name}' cannot be {one_line(repr(fault['input']), 80)}."
        rule = re.sub(r"^Value error, | or instance of \w+", "", fault["msg"])
        remedy = f"Change it: {re.sub('^(Input|String) should', 'it must', rule)}."
    if file is None:
        raise GalleryError(cause, remedy)
    located = keys[:-1] if fault["type"] == "missing" else keys
    raise GalleryError(cause, remedy, str(file.path), file.line_of(located))


def _dotted(keys: KeyPath) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


def _known_values(table: BaseModel) -> dict[str, Any]:
    values = {name: getattr(table, name) for name in type(table).model_fields}
    return {name: value for name, value in values.items() if value is not None}


def _options(settings: Tables, file: ConfigFile | None, force: bool) -> Options:
    def blocks(name: str, kind: Callable[..., Any]) -> dict[Any, int | None]:
        """Each with its line. A verdict that is still to be filled in is left out."""
        lines = dict(enumerate(file.lines_of_tables(name) if file else ()))
        tables = enumerate(map(_known_values, getattr(settings, name)))
        return {kind(**table): lines.get(at) for at, table in tables if table.get("verdict") != ""}

    arms = {arm: _known_values(table) for arm, table in settings.arms.items()}
    fields = {role: paths for role, paths in settings.fields.items() if role in ROLES}
    for table, flag in NAMING.items():
        fields |= {f"{flag} {name}": paths for name, paths in getattr(settings, table).items()}
    values: dict[str, Any] = {
        **{name: value for name, value in _known_values(settings).items() if name not in NAMING},
        **{name: Path(path) if (path := getattr(settings, name)) else None for name in _PATHS},
        "links": tuple(Link(link.label, link.url) for link in settings.links),
        "caveats": tuple(settings.caveats),
        "fields": {key: tuple(filter(None, paths)) for key, paths in fields.items()},
        "arms": {
            arm: {key: value for key, value in table.items() if key in Arm.__annotations__}
            for arm, table in arms.items()
        },
        "sampling": {arm: table for arm, table in arms.items() if "url" in table},
        "verdicts": blocks("verdicts", Override),
        "notes": blocks("notes", AuthorNote),
        "labels": blocks("labels", Label),
        "labelled": blocks("labelled", LabelSetting),
    }
    return Options(config=file.path if file else None, force=force, **values)
