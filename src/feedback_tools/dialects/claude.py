"""Claude Code's hooks and tools."""

from collections.abc import Mapping

from feedback_tools.dialects import wording
from feedback_tools.dialects.events import Attempt, Compaction, Event, Failure
from feedback_tools.dialects.fields import end_of_turn, field_of, text_of
from feedback_tools.guards.call import Call, Edit
from feedback_tools.guards.decide import Verdict
from feedback_tools.guards.guard import ASK

CAN_ASK = True
_SHELLS = ("Bash", "PowerShell")
_NEW_TEXT = {"Write": "content", "Edit": "new_string", "MultiEdit": "new_string", "NotebookEdit": "new_source"}


def event_of(sent: Mapping[str, object], variables: Mapping[str, str]) -> Event | None:
    """None for one that means nothing to a guard."""
    session, started_in = text_of(sent, "session_id"), variables.get("CLAUDE_PROJECT_DIR")
    match sent.get("hook_event_name"):
        case "PreToolUse":
            return Attempt(session, _use_of_tool(sent), started_in)
        case "Stop" | "SubagentStop":
            end = end_of_turn(sent, text_of(sent, "last_assistant_message"), text_of(sent, "agent_id"))
            return Attempt(session, end, started_in)
        case "PostToolUseFailure":
            return Failure(session, text_of(sent, "tool_use_id"))
        case "PreCompact":
            return Compaction(session, text_of(sent, "agent_id"))
    return None


def reply(call: Call, verdict: Verdict) -> dict[str, object]:
    """For a verdict that acts. There is no other reply, since "allow" would skip the user's own prompt."""
    if call.reply is not None:
        return wording.blocking(call, verdict)
    reason = wording.for_agent(call, verdict, can_ask=CAN_ASK)
    if verdict.action == ASK:
        return _permission("ask", reason)
    return _permission("deny", reason) | {"systemMessage": wording.for_user(verdict)}


def command_of(tool: str, arguments: object) -> str:
    return text_of(arguments, "command") if tool in _SHELLS else ""


def edits_of(tool: str, arguments: object) -> list[Edit]:
    path = text_of(arguments, "file_path") or text_of(arguments, "notebook_path")
    if tool not in _NEW_TEXT or not path:
        return []
    several = field_of(arguments, "edits")
    changes = several if isinstance(several, list) else [arguments]
    return [Edit(path, text_of(change, _NEW_TEXT[tool]), text_of(change, "old_string")) for change in changes]


def _use_of_tool(sent: Mapping[str, object]) -> Call:
    tool, arguments = text_of(sent, "tool_name"), sent.get("tool_input")
    return Call(
        folder=text_of(sent, "cwd") or None,
        id=text_of(sent, "tool_use_id"),
        agent=text_of(sent, "agent_id"),
        tool=tool,
        input=arguments,
        command=command_of(tool, arguments),
        edits=edits_of(tool, arguments),
    )


def _permission(decision: str, reason: str) -> dict[str, object]:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}
