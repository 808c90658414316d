"""The keys of gallery.toml and the values that they take."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from gallery.model import CheckerName, Outcome


def _page_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]{0,100}\.html?", name):
        raise ValueError("it must be a plain file name that ends in .html, such as gallery.html")
    return name


def _base_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc or re.search(r"[\s?#]", url):
        raise ValueError("it must be a folder's full address, such as https://example.org/gallery/")
    return url.rstrip("/") + "/"


def _link_url(url: str) -> str:
    if urlsplit(re.sub(r"[\x00-\x20]", "", url)).scheme not in ("", "http", "https", "mailto"):
        raise ValueError("it must be a relative, http, https or mailto address")
    return url


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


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


class Settings(_Table):
    title: str | None = None
    intro: str = ""
    links: list[LinkTable] = []
    caveats: Texts = []
    base_url: Annotated[str, AfterValidator(_base_url)] | None = None
    index_page: Annotated[str, AfterValidator(_page_name)] = "index.html"
    theme: str | None = None
    problems: str | None = None
    tokenizer: str | None = None
    checker: CheckerName = "builtin"
    regrade: bool = False
    max_samples: Positive | None = None
    cards: bool = False
    jobs: Positive | None = None
    strict: bool = False
    quiet: bool = False
    fields: dict[str, Texts] = {}
    arms: dict[str, ArmTable] = {}
    verdicts: list[VerdictTable] = []
