"""What a page in review mode may ask for. Problems are named by their slugs."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from gallery.model import Outcome

_Turn = Annotated[int, Field(gt=0, lt=10**9)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Seen(_Strict):
    """A sample, with the hash that its trace had when the page was loaded."""

    arm: str
    number: int
    hash: str


class SetVerdict(_Strict):
    action: Literal["verdict"]
    problem: str
    sample: Seen
    verdict: Outcome
    reason: str | None = None
    """None keeps the reason that is there, and empty text removes it."""


class SaveNote(_Strict):
    action: Literal["note"]
    problem: str
    key: str | None = None
    """The note to replace."""
    sample: Seen | None = None
    turns: tuple[_Turn, _Turn] | None = None
    title: str = ""
    text: str = ""
    featured: bool = False


class RemoveNote(_Strict):
    action: Literal["remove"]
    problem: str
    key: Annotated[str, Field(min_length=1)]


class Undo(_Strict):
    action: Literal["undo"]
    problem: str | None = None


Request = SetVerdict | SaveNote | RemoveNote | Undo
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="action")])
