"""What a plan is made of: memories, and what is to become of each. A field's name is its key in the stored plan."""

from dataclasses import dataclass

from feedback_tools.base.redaction import Redaction
from feedback_tools.base.text import Word
from feedback_tools.intake.batch.decision import BaseDecision
from feedback_tools.memories.memory import MemoryStore


class Route(Word):
    CAPTURE = "capture"
    RETAIN = "retain"
    DELETE = "delete"


ROUTES = tuple(Route)


@dataclass(frozen=True)
class Decision(BaseDecision):
    route: Route


RETAINED_BEFORE = Decision(Route.RETAIN, "it was retained in an earlier migration")
A_SUBAGENTS = Decision(Route.RETAIN, "it is one subagent's own, and a brief goes to every agent")
RETRACTED = Decision(Route.RETAIN, "its lesson was retracted; delete it if it is wrong here too")
TRACKED = Decision(Route.RETAIN, "it is tracked in the project's repository")


class MatchKind(Word):
    EVENT = "event"
    MEMORY = "memory"
    GUIDANCE = "guidance"


@dataclass(frozen=True)
class Match:
    kind: MatchKind
    ref: str
    summary: str
    percent: int  # how alike


@dataclass(frozen=True)
class Item:
    """A memory, with its text redacted."""

    id: str
    path: str
    source: MemoryStore
    sha256: str
    name: str
    summary: str
    body: str
    fingerprint: str
    secrets: int
    proposal: Decision
    decision: Decision | None = None
    similar: tuple[Match, ...] = ()
    entry_secrets: int = 0  # in its entry in the index
    redactions: tuple[Redaction, ...] = ()  # of both; an older plan has only the counts

    @property
    def chosen(self) -> Decision:
        return self.decision or self.proposal

    @property
    def all_secrets(self) -> int:
        return self.secrets + self.entry_secrets


@dataclass(frozen=True)
class Excerpt:
    """What a review page shows of an item: all of it, unless its body is longer than a page."""

    item: str
    start: int
    end: int
