"""The lines of a Codex transcript, which it calls a rollout, and the session that each belongs to.

Older clients write an event such as `user_message`; newer ones write `item_completed`, with an item inside.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from feedback_tools.base import clock
from feedback_tools.hosts import json_lines

AGENT_MESSAGES = ("agent_message", "AgentMessage")
_SCRIPTED_SOURCES = ("exec", "mcp")


class Block(Struct):
    text: str = ""


class Change(Struct):
    content: str = ""  # of a file that is added or deleted
    unified_diff: str = ""
    move_path: str | None = None
    type: str = ""


class Item(Struct):
    type: str = ""
    id: str = ""
    content: list[Block] = []
    command: list[str] = []
    changes: dict[str, Change] = {}
    source: str | None = None
    status: str | None = None


class Git(Struct):
    branch: str | None = None


class Payload(Struct):
    """The fields that we read, of all types of line. Those that can be huge stay undecoded until they are needed."""

    type: str = ""
    id: str | None = None
    session_id: str | None = None
    source: str | dict[str, Any] | None = None
    cwd: str | None = None
    git: Git | None = None
    message: str = ""
    item: Item = msgspec.field(default_factory=Item)
    name: str = ""
    call_id: str | None = None
    arguments: str = ""
    input: str = ""
    output: Raw = Raw()


class _Line(Struct):
    timestamp: str
    type: str
    payload: Payload

    @property
    def kind(self) -> str:
        """The innermost type: the item's, the payload's or the line's."""
        if self.payload.type == "item_completed":
            return self.payload.item.type
        return self.payload.type or self.type


_OBJECT = msgspec.json.Decoder(dict[str, Any])
_OUTPUT: msgspec.json.Decoder[str | list[Block]] = msgspec.json.Decoder(str | list[Block])


@dataclass(frozen=True)
class Session:
    id: str
    lineage: str  # the session that it was first forked from, or its own id
    cwd: str | None = None
    branch: str | None = None
    agent: str | None = None
    scripted: bool = False  # its prompts come from a program or another agent


@dataclass(frozen=True)
class Entry:
    line: int
    at: str
    kind: str
    payload: Payload
    session: Session

    @property
    def words(self) -> str:
        """Of a message, in either shape."""
        return (self.payload.message or "\n".join(block.text for block in self.payload.item.content)).strip()

    @property
    def arguments(self) -> dict[str, Any]:
        """Of a call."""
        return object_in(self.payload.arguments) if self.payload.arguments else {"input": self.payload.input}

    @property
    def output(self) -> str:
        """Of a call's result."""
        output = json_lines.decoded(self.payload.output, _OUTPUT) or ""
        return output if isinstance(output, str) else "\n".join(block.text for block in output)


def object_in(text: str) -> dict[str, Any]:
    """Empty unless the text is a JSON object."""
    return json_lines.decoded(text.encode(), _OBJECT) or {}


def entries(path: Path, kinds: Collection[str]) -> Iterator[Entry]:
    session = unnamed = Session(path.stem, path.stem)
    for number, line in json_lines.read(path, _Line):
        kind, payload = line.kind, line.payload
        if kind == "session_meta" and payload.id:
            # A fork starts with its own header, then repeats its parent's transcript, header and all.
            session = _opened(payload.id, payload) if session is unnamed else replace(session, lineage=payload.id)
        elif kind == "turn_context":
            session = replace(session, cwd=payload.cwd or session.cwd)
        elif kind in kinds and (at := clock.restamp(line.timestamp)):
            yield Entry(number, at, kind, payload, session)


def _opened(thread: str, header: Payload) -> Session:
    is_subagent = isinstance(header.source, dict) and "subagent" in header.source
    return Session(
        id=header.session_id or thread,
        lineage=thread,
        cwd=header.cwd,
        branch=header.git.branch if header.git else None,
        agent=thread if is_subagent else None,
        scripted=is_subagent or header.source in _SCRIPTED_SOURCES,
    )
