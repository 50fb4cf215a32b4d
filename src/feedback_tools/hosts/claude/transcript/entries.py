"""The lines of a transcript. Only the fields named here are decoded, and the bulky ones stay `Raw` until needed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field, json, structs

from feedback_tools.base import clock, files
from feedback_tools.hosts import json_lines

_OBJECT = json.Decoder(dict[str, Any])


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    # Of a tool_use
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    # Of a tool_result
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()

    def arguments(self) -> dict[str, Any]:
        return json_lines.decoded(self.input, _OBJECT) or {}

    def error(self) -> str:
        return text_of(json_lines.decoded(self.content, _CONTENT) or "") if self.is_error else ""


_CONTENT: json.Decoder[str | list[Block]] = json.Decoder(str | list[Block])


def text_of(content: str | list[Block]) -> str:
    return content if isinstance(content, str) else "\n".join([block.text for block in content if block.text])


class Message(Struct, gc=False):
    content: str | list[Block] = ""


class Origin(Struct):
    kind: str = "human"


class Attachment(Struct, rename="camel"):
    type: str = ""
    command_mode: str = "prompt"
    prompt: str | list[Block] = ""
    is_meta: bool | None = None
    origin: Origin | None = None


class Decision(Struct):
    source: str = ""


class Progress(Struct, rename="camel"):
    message: "Entry | None" = None
    agent_id: str | None = None


class Entry(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    agent_id: str | None = None
    message: Message = field(default_factory=Message)
    attachment: Attachment | None = None
    data: Progress | None = None
    # Who wrote it
    entrypoint: str | None = None
    origin: Origin | None = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    # Beside a tool_result
    tool_use_result: Raw = Raw()
    tool_denial_kind: str | None = None
    permission_decision: Decision | None = None
    user_feedback: str | None = None
    # Of a queue-operation
    operation: str | None = None
    content: str | list[Block] | None = None

    def text(self) -> str:
        return text_of(self.message.content)

    def blocks(self, kind: str) -> list[Block]:
        content = self.message.content
        return [] if isinstance(content, str) else [block for block in content if block.type == kind]

    def key(self, part: str) -> str:
        """Of one of the things on this line. A line of the queue has no id, but a copy of it keeps its time."""
        return files.digest(f"{self.uuid or self.timestamp} {part}".encode())[:32]

    def at(self, path: Path) -> str:
        return clock.restamp(self.timestamp) or clock.stamp_of_file(path.stat().st_mtime_ns)


def read(path: Path) -> Iterator[tuple[int, Entry]]:
    for number, entry in json_lines.read(path, Entry):
        if entry.data and entry.data.message:  # older versions nest a subagent's lines in its parent's
            yield number, _unnested(entry, entry.data.message, entry.data.agent_id)
        else:
            yield number, entry


def _unnested(outer: Entry, inner: Entry, agent: str | None) -> Entry:
    return structs.replace(
        inner,
        uuid=inner.uuid or outer.uuid,
        timestamp=inner.timestamp or outer.timestamp,
        session_id=outer.session_id,
        cwd=outer.cwd,
        git_branch=outer.git_branch,
        agent_id=agent or "subagent",
        is_sidechain=True,
    )
