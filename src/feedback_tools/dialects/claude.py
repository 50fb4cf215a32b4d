"""Claude Code's hooks and tools. A model wrote a tool's input, so that may have any shape."""

from collections.abc import Mapping

from feedback_tools.dialects import wording
from feedback_tools.dialects.events import Attempt, Compaction, Event, Failure
from feedback_tools.guards.call import Call, Edit
from feedback_tools.guards.guard import ASK
from feedback_tools.guards.judge import Verdict

CAN_ASK = True
_SHELLS = ("Bash", "PowerShell")
_NEW_TEXT = {"Write": "content", "Edit": "new_string", "MultiEdit": "new_string", "NotebookEdit": "new_source"}


def event_of(sent: Mapping[str, object], variables: Mapping[str, str]) -> Event | None:
    """None for one that means nothing to a guard."""
    session, started_in = _text(sent, "session_id"), variables.get("CLAUDE_PROJECT_DIR")
    match sent.get("hook_event_name"):
        case "PreToolUse":
            return Attempt(session, _use_of_tool(sent), started_in)
        case "Stop" | "SubagentStop":
            return Attempt(session, _end_of_turn(sent), started_in)
        case "PostToolUseFailure":
            return Failure(session, _text(sent, "tool_use_id"))
        case "PreCompact":
            return Compaction(session, _text(sent, "agent_id"))
    return None


def reply(call: Call, verdict: Verdict) -> dict[str, object]:
    """For a verdict that acts. There is no other reply, since "allow" would skip the user's own prompt."""
    reason = wording.for_agent(call, verdict)
    if call.reply is not None:
        return {"decision": "block", "reason": reason, "systemMessage": wording.for_user(verdict)}
    if verdict.action == ASK:
        return _permission("ask", reason)
    return _permission("deny", reason) | {"systemMessage": wording.for_user(verdict)}


def command_of(tool: str, arguments: object) -> str:
    return _text(arguments, "command") if tool in _SHELLS else ""


def edits_of(tool: str, arguments: object) -> list[Edit]:
    path = _text(arguments, "file_path") or _text(arguments, "notebook_path")
    if tool not in _NEW_TEXT or not path:
        return []
    several = _field(arguments, "edits")
    changes = several if isinstance(several, list) else [arguments]
    return [Edit(path, _text(change, _NEW_TEXT[tool]), _text(change, "old_string")) for change in changes]


def _use_of_tool(sent: Mapping[str, object]) -> Call:
    tool, arguments = _text(sent, "tool_name"), sent.get("tool_input")
    return Call(
        folder=_text(sent, "cwd") or None,
        id=_text(sent, "tool_use_id"),
        agent=_text(sent, "agent_id"),
        tool=tool,
        input=arguments,
        command=command_of(tool, arguments),
        edits=edits_of(tool, arguments),
    )


def _end_of_turn(sent: Mapping[str, object]) -> Call:
    return Call(
        folder=_text(sent, "cwd") or None,
        agent=_text(sent, "agent_id"),
        reply=_text(sent, "last_assistant_message"),
        sent_back=bool(sent.get("stop_hook_active")),
    )


def _permission(decision: str, reason: str) -> dict[str, object]:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}


def _field(fields: object, name: str) -> object:
    return fields.get(name) if isinstance(fields, dict) else None


def _text(fields: object, name: str) -> str:
    value = _field(fields, name)
    return value if isinstance(value, str) else ""
