"""What is to become of a plan's item. A field's name is its key in the stored plans."""

from dataclasses import dataclass

from feedback_tools.base.text import Word
from feedback_tools.records.events import Impact


@dataclass(frozen=True)
class BaseDecision:
    route: Word  # each command has its own
    reason: str | None = None
    impact: Impact | None = None
    mistake: bool = False
    target: str | None = None
    summary: str | None = None
    lesson: str | None = None
    duplicate_of: str | None = None  # an item's id or an event's
