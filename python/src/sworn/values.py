"""What a session gives back."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    """How a turn ended. `cost` is what the whole session has spent, in dollars."""

    reason: str
    message: str | None
    text: str
    output: T
    session: str
    cost: Decimal


@dataclass(frozen=True)
class Text:
    """A piece of the reply."""

    text: str


@dataclass(frozen=True)
class Started:
    """A call that has begun."""

    tool: str
    args: Any
    lane: str


@dataclass(frozen=True)
class Notice:
    """A warning for the user."""

    text: str


@dataclass(frozen=True)
class Event:
    """An event of the record, once it is on disk."""

    seq: int
    kind: str
    lane: str
    body: Any


@dataclass(frozen=True)
class Done:
    """The last update of a turn."""

    result: Result[Any]


Update = Text | Started | Notice | Event | Done


@dataclass(frozen=True)
class Question:
    text: str
    reason: str | None = None
    options: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Approval:
    """`by` is recorded, `text` tells the model why not, and `remember` keeps the question's rules for the session."""

    allow: bool
    by: str = "program"
    text: str | None = None
    remember: bool = False


@dataclass(frozen=True)
class Verdict:
    status: str
    cause: str | None


@dataclass(frozen=True)
class Report:
    """`ok` means that no claim failed, and that each required one is verified."""

    ok: bool
    root: str | None
    claims: dict[str, Verdict]
