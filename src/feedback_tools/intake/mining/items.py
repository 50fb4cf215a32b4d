"""What a mining plan is made of: turns, and what is to become of each. A field's name is its key in the stored plan."""

from dataclasses import dataclass

from feedback_tools.base.text import Word
from feedback_tools.intake.batch.decision import BaseDecision


class Route(Word):
    CAPTURE = "capture"
    SKIP = "skip"


@dataclass(frozen=True)
class Decision(BaseDecision):
    route: Route
    everywhere: bool = False


@dataclass(frozen=True)
class Occurrence:
    """One turn in which an item's words were typed."""

    key: str  # the same in every transcript that repeats the turn; a judged turn is remembered by it
    path: str
    line: int
    host: str
    session: str | None
    at: str
    project: str | None  # the folder that the session was in


@dataclass(frozen=True)
class Item:
    """Words that a person typed, once or many times, redacted."""

    id: str
    text: str
    before: str  # the end of what the agent had said before the first turn
    turns: tuple[Occurrence, ...]  # oldest first
    decision: Decision | None = None
