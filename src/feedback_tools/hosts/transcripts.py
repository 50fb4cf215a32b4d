"""What a transcript tells, in terms that are the same for every host. Times are stamps, as `clock` makes them."""

import string
from dataclasses import dataclass
from typing import Any

from feedback_tools.base.text import Word

CONTEXT_CHARS = 1500  # how much of the agent's words a turn keeps, on either side
_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


@dataclass(frozen=True)
class Turn:
    """Words that a person typed."""

    key: str  # the same in each transcript that repeats this turn, as resumed and forked sessions do
    line: int  # from 1
    at: str
    session: str
    cwd: str | None
    text: str
    before: str = ""  # the end of what the agent had said, asked or tried
    after: str = ""  # the start of its answer


def start_of(said: str, most: int = CONTEXT_CHARS) -> str:
    """A word that the cut would split goes whole, since redaction would not know half a secret."""
    return said.strip() if len(said) <= most else said[:most].rstrip(_WORD_CHARACTERS).strip()


def end_of(said: str, most: int = CONTEXT_CHARS) -> str:
    return said.strip() if len(said) <= most else said[-most:].lstrip(_WORD_CHARACTERS).strip()


class Outcome(Word):
    RAN = "ran"
    FAILED = "failed"
    REJECTED = "rejected"  # by the person
    STOPPED = "stopped"  # by a hook or a permission rule
    UNKNOWN = "unknown"  # the transcript holds no result


@dataclass(frozen=True)
class Edit:
    path: str
    added: str


@dataclass(frozen=True, kw_only=True)
class Moment:
    """Where and when an agent did something."""

    key: str  # as a turn's
    line: int
    at: str
    session: str
    cwd: str | None
    agent: str | None = None  # a subagent's id
    branch: str | None = None


@dataclass(frozen=True, kw_only=True)
class Call(Moment):
    tool: str
    input: dict[str, Any]
    command: str | None = None  # for a shell
    edits: tuple[Edit, ...] = ()
    outcome: Outcome = Outcome.UNKNOWN


@dataclass(frozen=True, kw_only=True)
class TurnEnd(Moment):
    reply: str


@dataclass(frozen=True, kw_only=True)
class Compaction(Moment):
    """The agent lost what it had been told."""


Activity = Call | TurnEnd | Compaction
