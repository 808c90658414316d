"""Lay flags over gallery.toml, and report what is wrong in either."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gallery.config.file import ConfigFile, KeyPath, read_config
from gallery.config.inputs import config_path
from gallery.config.schema import Settings, Tables
from gallery.messages.errors import Diagnostic, GalleryError, Warn, one_line, suggest
from gallery.model import ROLES, Arm, AuthorNote, Input, Override
from gallery.model.options import FLAGS, TYPES, Link, Options

_PATHS = [name for name in FLAGS if TYPES[name] == Path | None]
_NAMED_PATHS = (*_PATHS, "tokenizer")
_FLAGS = (*FLAGS, "config", "fields", "force")


def load_options(inputs: Sequence[Input], flags: Mapping[str, Any], warn: Warn) -> Options:
    """`flags` win over the file. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in flags:
        if name not in _FLAGS:
            raise GalleryError(f"'{name}' is not an option.", suggest(name, _FLAGS))
    named, force = given.pop("config", None), bool(given.pop("force", False))
    path = config_path(inputs, named)
    file = read_config(path, warn) if named is not None or path.is_file() else None
    stored = _stored_settings(file, warn) if file else Settings()

    given |= {name: os.fspath(given[name]) for name in _NAMED_PATHS if name in given}
    flagged = _validate(given, None)
    for role in flagged.fields:
        if role not in ROLES:
            raise GalleryError(f"'{role}' is not a role.", suggest(role, ROLES))
    changes = {name: getattr(flagged, name) for name in given}
    changes["fields"] = stored.fields | flagged.fields
    return _options(stored.model_copy(update=changes), file, force)


def _stored_settings(file: ConfigFile, warn: Warn) -> Tables:
    settings = _validate(file.values, file)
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
    path = file.path.parent / Path(written.replace("\\", "/")).expanduser()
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
    verdict_lines, note_lines = (
        dict(enumerate(file.lines_of_tables(name) if file else ()))
        for name in ("verdicts", "notes")
    )
    arms = {arm: _known_values(table) for arm, table in settings.arms.items()}
    values: dict[str, Any] = {
        **_known_values(settings),
        **{name: Path(path) if (path := getattr(settings, name)) else None for name in _PATHS},
        "links": tuple(Link(link.label, link.url) for link in settings.links),
        "caveats": tuple(settings.caveats),
        "fields": {
            role: tuple(filter(None, paths))
            for role, paths in settings.fields.items()
            if role in ROLES
        },
        "arms": {
            arm: {key: value for key, value in table.items() if key in Arm.__annotations__}
            for arm, table in arms.items()
        },
        "sampling": {arm: table for arm, table in arms.items() if "url" in table},
        "verdicts": {
            Override(**_known_values(table)): verdict_lines.get(index)
            for index, table in enumerate(settings.verdicts)
            if table.verdict
        },
        "notes": {
            AuthorNote(**_known_values(table)): note_lines.get(index)
            for index, table in enumerate(settings.notes)
        },
    }
    return Options(config=file.path if file else None, force=force, **values)
