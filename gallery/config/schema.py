"""The keys of gallery.toml and the values that they take."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from gallery.model import Outcome, Turns
from gallery.model.options import FLAGS, TYPES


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


def _flag_key(name: str) -> tuple[Any, None]:
    # A path stays text until it is known what it is relative to.
    kinds: dict[Any, Any] = {Path | None: str, int | None: Positive}
    kind, check = kinds.get(TYPES[name], TYPES[name]), FLAGS[name].check
    return (Annotated[kind, AfterValidator(check)] if check else kind), None


class Tables(_Table):
    intro: str = ""
    links: list[LinkTable] = []
    caveats: Texts = []
    fields: dict[str, Texts] = {}
    arms: dict[str, ArmTable] = {}
    verdicts: list[VerdictTable] = []
    notes: list[NoteTable] = []


_FLAG_KEYS: dict[str, Any] = {name: _flag_key(name) for name in FLAGS}
Settings: type[Tables] = create_model("Settings", __base__=Tables, **_FLAG_KEYS)
"""The whole file. A flag's key is None where it is not set."""
