"""What became of a memory in a run."""

from dataclasses import dataclass

from feedback_tools.base.states import Word

CHANGED_NOTE = "it changed after it was read, so it was left alone"


class Fate(Word):
    REMOVED = "removed"
    RETAINED = "retained"
    GONE = "gone"
    STALE = "stale"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    status: Fate
    note: str | None = None
    event: str | None = None
    index_updated: bool = False
