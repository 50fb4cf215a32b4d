"""Gemini CLI's transcripts, which it calls chats, as moments.

A message is written again, whole, at each change. Lines that later rewind or shorten the history are passed over,
since what was said and done still happened.
"""

import errno
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field, json

from feedback_tools.base import clock, files, text
from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of, text_in
from feedback_tools.hosts.gemini.hooks import call_of, outcome_of, typed
from feedback_tools.hosts.transcripts import decoded, json_lines

_MAX_MARKER_BYTES = 1 << 16
_MAX_OBJECT_BYTES = 1 << 30
_STOPPED = ("Tool execution blocked", "Tool execution denied by policy")


class Part(Struct):
    text: str = ""
    thought: bool = False


_Content = str | Part | list[str | Part] | None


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
    result: list[_Result | str] | _Result | str | None = None
    result_display: Any = field(default=None, name="resultDisplay")

    @property
    def response(self) -> Response:
        for each in self.result if isinstance(self.result, list) else [self.result]:
            if isinstance(each, _Result) and each.function_response:
                return each.function_response.response
        return Response()


class _Record(Struct, rename="camel"):
    """The header has `session_id`, `kind` and in an older chat all `messages`. A message has the rest."""

    session_id: str = ""
    kind: str = ""
    messages: list[Raw] = []
    id: str = ""
    timestamp: str = ""
    type: str = ""
    content: _Content = ""
    display_content: _Content = ""
    tool_calls: list[ToolCall] = []

    def is_summary(self) -> bool:
        """Whether it stands in for a history that was compacted."""
        return self.type == "user" and "<state_snapshot>" in _words(self.content)


_RECORD = json.Decoder(_Record)


def _words(content: _Content) -> str:
    parts = content if isinstance(content, list) else [content or ""]
    return "".join(part if isinstance(part, str) else "" if part.thought else part.text for part in parts).strip()


def _records(path: Path) -> Iterator[tuple[int, _Record]]:
    """Each with its line. Those of a chat that is one object all have the first."""
    if path.suffix != ".json":
        records = json_lines(path, _Record)
    elif (chat := decoded(text.decode(files.read(path, _MAX_OBJECT_BYTES)), _RECORD)) and chat.session_id:
        records = iter([(1, chat)])
    else:
        raise OSError(errno.EINVAL, "it is not a chat's JSON", str(path))
    for line, record in records:
        yield line, record
        yield from ((line, message) for each in record.messages if (message := decoded(each, _RECORD)))


class _Chat:
    def __init__(self, path: Path) -> None:
        header = _Record(session_id=path.stem)
        self.messages: dict[str, _Record] = {}
        self._lines: dict[str, int] = {}  # where each first stands
        are_copies = False  # right after a summary come the messages that the compaction kept, under new ids
        for line, record in _records(path):
            if record.session_id:
                header = record
            elif record.type not in ("user", "gemini"):
                are_copies = False
            elif not are_copies and (at := clock.restamp(record.timestamp)):
                record.timestamp = at
                self.messages[record.id] = record
                self._lines.setdefault(record.id, line)
                are_copies = record.is_summary()
        chats, self.session, self.agent = path.parent, header.session_id, ""
        if header.kind == "subagent":  # in a folder that is named after its session
            chats, self.session, self.agent = chats.parent, chats.name, header.session_id
        marker = files.read_if_present(chats.with_name(".project_root"), _MAX_MARKER_BYTES)
        self.cwd = text.decode(marker or b"").strip() or None

    def placed(self, moment: Moment, message: _Record) -> Moment:
        moment.key, moment.line, moment.at = moment.id or message.id, self._lines[message.id], message.timestamp
        moment.session, moment.agent, moment.folder = self.session, self.agent, moment.folder or self.cwd
        return moment


def activity(path: Path) -> Iterator[Moment]:
    chat = _Chat(path)
    said: list[str] = []  # the hook is given all the words of a turn as its reply
    for message in chat.messages.values():
        if words := _words(message.content):
            said = [*said, words] if message.type == "gemini" else []
        for use in message.tool_calls:
            call = call_of(use.name, use.args, f"{message.id} {use.id}", chat.cwd)
            output = str(use.response.output)
            call.outcome, call.text = _outcome(use, call), output if call.command else ""
            old = text_in(use.result_display, "originalContent")
            if use.name == "write_file" and (old or "Successfully overwrote" in output[:100]):
                call.edits = tuple(edit_of(path, new if old else "", old) for path, new in call.edits)
            yield chat.placed(call, message)
        if message.is_summary():
            yield chat.placed(Moment(Kind.COMPACTION), message)
        elif message.type == "gemini" and not (message.tool_calls or chat.agent) and words:
            yield chat.placed(Moment(Kind.STOP, "\n".join(said)), message)


def _outcome(call: ToolCall, made: Moment) -> Outcome:
    match call.status:
        case "success":
            return outcome_of(made, str(call.response.output))
        case "error":
            return Outcome.STOPPED if str(call.response.error).startswith(_STOPPED) else Outcome.FAILED
        case "cancelled":
            return Outcome.REJECTED
    return Outcome.UNKNOWN


def places(path: Path) -> Iterator[tuple[str, str]]:
    """Its transcripts name no repository."""
    if folder := next((each.folder for each in conversation(path) if each.folder), None):
        yield folder, ""


def conversation(path: Path) -> Iterator[Moment]:
    chat = _Chat(path)
    if chat.agent:
        return
    for message in chat.messages.values():
        if message.type == "gemini":
            yield Moment(Kind.WORDS, _words(message.content))
        elif words := _typed(message):
            yield chat.placed(Moment(Kind.PROMPT, words), message)


def _typed(message: _Record) -> str:
    """When a hook or the client sends the agent back to work, that message shows as the user's last prompt."""
    sent, shown = (typed(_words(each)) for each in (message.content, message.display_content))
    opening = shown.partition("@")[0].strip()  # the client may respell an `@file`
    if message.is_summary() or not sent or not sent.startswith(opening) or (message.display_content and not shown):
        return ""
    return shown or sent
