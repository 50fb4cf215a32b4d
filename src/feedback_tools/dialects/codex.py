"""Codex's hooks. They speak as Claude Code's do, but an edit is a patch, and a hook cannot ask the user."""

import os
import re
from collections.abc import Mapping

from feedback_tools.dialects import claude, patches, wording
from feedback_tools.dialects.events import Attempt, Event
from feedback_tools.guards.call import Call, Edit
from feedback_tools.guards.judge import Verdict

CAN_ASK = False  # on "ask", Codex lets the call run
_PATCH_AS_COMMAND = r"""\s*(?:cd\s+["']?([^"'&\n]+?)["']?\s*&&\s*)?apply_?patch\s"""


def event_of(sent: Mapping[str, object], _variables: Mapping[str, str]) -> Event | None:
    event = claude.event_of(sent, {})
    if isinstance(event, Attempt):
        match event.call.tool, event.call.input:
            case "apply_patch", {"command": str(patch)}:
                event.call.edits = patches.edits(patch)
            case "Bash", _:
                event.call.edits = edits_in(event.call.command)
    return event


def reply(call: Call, verdict: Verdict) -> dict[str, object]:
    """With no other key, since one that Codex does not know lets the call run."""
    reason = wording.for_agent(call, verdict, can_ask=CAN_ASK)
    return {"decision": "block", "reason": reason, "systemMessage": wording.for_user(verdict)}


def edits_in(command: str) -> list[Edit]:
    """Codex applies a patch that is given to its shell, too."""
    if "*** Begin Patch" in command and (start := re.match(_PATCH_AS_COMMAND, command)):
        return [Edit(os.path.join(start[1] or "", edit.path), edit.new, edit.old) for edit in patches.edits(command)]
    return []
