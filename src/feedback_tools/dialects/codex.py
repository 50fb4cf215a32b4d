"""Codex's hooks. They speak as Claude Code's do, but an edit is a patch, and a hook cannot ask the user."""

from collections.abc import Mapping

from feedback_tools.dialects import claude, patches, wording
from feedback_tools.dialects.events import Attempt, Event
from feedback_tools.guards.call import Call
from feedback_tools.guards.decide import Verdict

CAN_ASK = False  # on "ask", Codex lets the call run


def event_of(sent: Mapping[str, object], _variables: Mapping[str, str]) -> Event | None:
    event = claude.event_of(sent, {})
    if isinstance(event, Attempt):
        match event.call.tool, event.call.input:
            case "apply_patch", {"command": str(patch)}:  # one given to the shell comes this way too
                event.call.edits = patches.edits(patch)
    return event


def reply(call: Call, verdict: Verdict) -> dict[str, object]:
    return wording.blocking(call, verdict)
