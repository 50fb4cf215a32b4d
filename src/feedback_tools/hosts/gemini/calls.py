"""What the agent did in a Gemini CLI session."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from feedback_tools.dialects import gemini as dialect
from feedback_tools.hosts.gemini import chat
from feedback_tools.hosts.gemini.chat import ToolCall
from feedback_tools.hosts.transcripts import Activity, Call, Compaction, Edit, Outcome, TurnEnd

_STOPPED = ("Tool execution blocked", "Tool execution denied by policy")


def read(path: Path) -> Iterator[Activity]:
    held = chat.read(path)
    for message in held.messages:
        place: dict[str, Any] = {"line": message.line, "at": message.at, "session": held.session, "agent": held.agent}
        for call in message.calls:
            yield Call(
                **place,
                key=f"{message.id} {call.id}",
                cwd=dialect.folder_of(call.name, call.args, held.cwd),
                tool=call.name,
                input=call.args,
                command=dialect.command_of(call.name, call.args) or None,
                edits=tuple(Edit(edit.path, edit.added()) for edit in dialect.edits_of(call.name, call.args)),
                outcome=_outcome(call),
            )
        if message.is_summary:
            yield Compaction(**place, key=message.id, cwd=held.cwd)
        elif message.by_agent and message.words and not message.calls and not held.agent:
            yield TurnEnd(**place, key=message.id, cwd=held.cwd, reply=message.words)


def _outcome(call: ToolCall) -> Outcome:
    match call.status:
        case "success":
            return Outcome.FAILED if dialect.command_failed(call.name, str(call.response.output)) else Outcome.RAN
        case "error":
            return Outcome.STOPPED if str(call.response.error).startswith(_STOPPED) else Outcome.FAILED
        case "cancelled":
            return Outcome.REJECTED
    return Outcome.UNKNOWN
