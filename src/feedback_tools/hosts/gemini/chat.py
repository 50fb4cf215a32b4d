"""The messages of a Gemini CLI transcript, which it calls a chat.

A message is written again, whole, at each change. Lines that later rewind or shorten the history are passed over,
since what was said and done still happened.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct

from feedback_tools.base import clock, files, text
from feedback_tools.hosts import json_lines

_MAX_MARKER_BYTES = 1 << 16


class Part(Struct):
    text: str = ""
    thought: bool = False


class Response(Struct):
    output: Any = ""
    error: Any = ""


class _FunctionResponse(Struct):
    response: Response


class _Result(Struct, rename="camel"):
    function_response: _FunctionResponse | None = None


class ToolCall(Struct):
    id: str
    name: str
    args: dict[str, Any] = {}
    status: str = ""
    result: list[_Result] | None = None

    @property
    def response(self) -> Response:
        return next(
            (each.function_response.response for each in self.result or () if each.function_response), Response()
        )


class _Line(Struct, rename="camel"):
    """The header has only `session_id` and `kind`, and a message has the rest."""

    session_id: str = ""
    kind: str = ""
    id: str = ""
    timestamp: str = ""
    type: str = ""
    content: str | list[Part] = ""
    display_content: str | list[Part] = ""
    tool_calls: list[ToolCall] = []


@dataclass(frozen=True)
class Message:
    id: str
    line: int  # where it first stands
    at: str
    by_agent: bool
    words: str
    shown: str  # what the user saw of their prompt, if the client sent something else
    calls: list[ToolCall]

    @property
    def is_summary(self) -> bool:
        """Whether it stands in for a history that was compacted."""
        return not self.by_agent and "<state_snapshot>" in self.words


@dataclass(frozen=True)
class Chat:
    session: str
    agent: str | None  # a subagent's id
    cwd: str | None
    messages: list[Message]


def read(path: Path) -> Chat:
    header = _Line(session_id=path.stem)
    messages: dict[str, Message] = {}
    are_copies = False  # right after a summary come the messages that the compaction kept, under new ids
    for number, line in json_lines.read(path, _Line):
        if line.session_id:
            header = line
        elif line.type not in ("user", "gemini"):
            are_copies = False
        elif not are_copies and (at := clock.restamp(line.timestamp)):
            first = messages[line.id].line if line.id in messages else number
            words, shown = _words(line.content), _words(line.display_content)
            messages[line.id] = Message(line.id, first, at, line.type == "gemini", words, shown, line.tool_calls)
            are_copies = messages[line.id].is_summary
    if header.kind == "subagent":  # in a folder that is named after its session
        return Chat(path.parent.name, header.session_id, _project_of(path.parents[1]), list(messages.values()))
    return Chat(header.session_id, None, _project_of(path.parent), list(messages.values()))


def _words(content: str | list[Part]) -> str:
    whole = content if isinstance(content, str) else "".join(part.text for part in content if not part.thought)
    return whole.strip()


def _project_of(chats: Path) -> str | None:
    marker = files.read_if_present(chats.with_name(".project_root"), _MAX_MARKER_BYTES)
    return text.decode(marker or b"").strip() or None
