"""Claude Code's hooks: their input as a moment, and our replies. Other hosts have copied much of the form.

This runs before every call, so it imports nothing slow.
"""

import json
import re

from feedback_tools.guards.decide import Decision
from feedback_tools.guards.guard import ASK
from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of, field_in, text_in, without_lines_on_disk

CAN_ASK = True
PROJECT_VARIABLE: str | None = "CLAUDE_PROJECT_DIR"  # names the folder where the session started
UNHEARD_STARTS = ()  # the kinds of start whose text the host drops
SHELLS = ("Bash", "PowerShell", "Monitor")
_NEW_TEXT = {"Write": "content", "Edit": "new_string", "MultiEdit": "new_string", "NotebookEdit": "new_source"}

INTERRUPTION = "[Request interrupted by user"
_ADDED_BY_CLIENT = rf"(?s)<(system[-_]instruction|system-reminder|ide_\w+)>.*?(?:</\1>|\Z)|\{INTERRUPTION}[^\]\n]*\]"
_NOTICES = (
    "Implement the following plan:",
    "Tool loaded.",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Unknown skill:",
    "Unknown slash command:",
    "Base directory for this skill:",
    "Caveat: The messages below",
    "This session is being continued from",
    "The user wants to clarify",
)
# The client's tags change with each version. They have two-part names or enclose all, as pasted HTML seldom does.
_MARKUP = r'(?s)<[a-z]+[-_][\w-]+[\s>]|<[a-z]+[\s>].*</\w+>\Z|\{"\w+":.*\Z'


def typed(text: str) -> str:
    """The part of a prompt that a person can have typed, which may be none."""
    text = re.sub(_ADDED_BY_CLIENT, "", text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = "".join(re.findall(r"(?s)<command-args>(.*?)(?:</command-args>|\Z)", text)).strip()
        return "" if re.fullmatch("[!-~]*", arguments) else arguments  # one parameter, as in `/model opus`
    return "" if text.startswith(_NOTICES) or re.match(_MARKUP, text) else text


def prompt_of(words: str, sent: dict[str, object]) -> Moment | None:
    """None unless a person typed them to the top session."""
    return placed(Moment(Kind.PROMPT, words), sent) if words and not sent.get("agent_id") else None


def call_of(tool: str, arguments: object, call_id: str) -> Moment:
    call = Moment(Kind.CALL, id=call_id, tools=(tool,) if tool else (), input=arguments)
    path = text_in(arguments, "file_path") or text_in(arguments, "notebook_path")
    if tool in SHELLS:
        call.command = text_in(arguments, "command")
        if tool == "Monitor":
            call.tools = (tool, "Bash")
        if tool == "Monitor" or field_in(arguments, "run_in_background"):
            call.outcome = Outcome.RUNNING
    elif tool in _NEW_TEXT and path:
        several = field_in(arguments, "edits")
        changes = several if isinstance(several, list) else [arguments]
        call.edits = tuple(
            edit_of(path, text_in(each, _NEW_TEXT[tool]), text_in(each, "old_string")) for each in changes
        )
    return call


def moment_of(sent: dict[str, object]) -> Moment | None:
    """None for an event that means nothing to us."""
    match sent.get("hook_event_name"):
        case "PreToolUse":
            call = call_of(text_in(sent, "tool_name"), sent.get("tool_input"), text_in(sent, "tool_use_id"))
            return without_lines_on_disk(placed(call, sent)) if "Write" in call.tools else placed(call, sent)
        case "UserPromptSubmit":
            ended = background_result(prompt := text_in(sent, "prompt"))
            return placed(ended, sent) if ended else prompt_of(typed(prompt), sent)
        case "PostToolUse":
            return result_of(sent, *_success(sent))
        case "PostToolUseFailure":
            error = text_in(sent, "error")
            return result_of(sent, Outcome.INTERRUPTED if sent.get("is_interrupt") else failure_in(error), error)
        case "Stop" | "SubagentStop":
            return placed(Moment(Kind.STOP, text_in(sent, "last_assistant_message")), sent)
        case "PreCompact":
            return placed(Moment(Kind.COMPACTION), sent)
    return None


def result_of(sent: dict[str, object], outcome: Outcome, output: str) -> Moment:
    command = text_in(sent.get("tool_input"), "command")
    return placed(Moment(Kind.RESULT, output, id=text_in(sent, "tool_use_id"), command=command, outcome=outcome), sent)


def _success(sent: dict[str, object]) -> tuple[Outcome, str]:
    """The client also reports a success for a command that it has cut short, or left running."""
    response = sent.get("tool_response")
    call = call_of(text_in(sent, "tool_name"), sent.get("tool_input"), "")
    if call.outcome is Outcome.RUNNING or field_in(response, "backgroundTaskId"):
        return Outcome.RUNNING, ""
    outcome = Outcome.INTERRUPTED if field_in(response, "interrupted") else Outcome.RAN
    return outcome, f"{text_in(response, 'stdout')}\n{text_in(response, 'stderr')}"


def failure_in(error: str) -> Outcome:
    was_cut_short = "Command timed out after" in error or INTERRUPTION in error
    return Outcome.INTERRUPTED if was_cut_short else Outcome.FAILED


def background_result(prompt: str) -> Moment | None:
    """From the notice by which the client tells the agent that a call in the background has ended."""
    if "<task-notification>" not in prompt:
        return None
    fields = dict(re.findall(r"<(tool-use-id|status)>([\w-]+)<", prompt))
    if len(fields) < 2:
        return None
    outcome = {"completed": Outcome.RAN, "failed": Outcome.FAILED}.get(fields["status"], Outcome.INTERRUPTED)
    return Moment(Kind.RESULT, id=fields["tool-use-id"], outcome=outcome)


def placed(moment: Moment, sent: dict[str, object]) -> Moment:
    """With the fields that come with every event."""
    moment.session, moment.agent = text_in(sent, "session_id"), text_in(sent, "agent_id")
    moment.folder = moment.folder or text_in(sent, "cwd") or None
    moment.sent_back = moment.kind is Kind.STOP and bool(sent.get("stop_hook_active"))
    return moment


def reply(moment: Moment, decision: Decision) -> dict[str, object]:
    """For a decision that acts. There is no other reply, since "allow" would skip the user's own prompt."""
    if moment.kind is Kind.STOP:
        return blocking(moment, decision)
    if decision.action == ASK:  # the host puts this text to the user
        return _permission("ask", decision.quoted_rules())
    return _permission("deny", decision.for_agent(moment, user_is_told=True)) | {"systemMessage": decision.for_user()}


def _permission(answer: str, reason: str) -> dict[str, object]:
    output = {"hookEventName": "PreToolUse", "permissionDecision": answer, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}


def blocking(moment: Moment, decision: Decision) -> dict[str, object]:
    """The reply that every host knows. It cannot ask the user, and one more key would make Codex let the call run."""
    return {"decision": "block", "reason": decision.for_agent(moment), "systemMessage": decision.for_user()}


def notice(moment: Moment, text: str) -> dict[str, object]:
    """The reply that tells the user something, and stops nothing."""
    return {"systemMessage": text}


def context_reply(event: str, text: str, notice: str) -> str:
    """What to print for the agent to get the text, and the user the notice. A session's start takes text plain."""
    return text if event == "SessionStart" and not notice else context_as_json(event, text, notice)


def context_as_json(event: str, text: str, notice: str) -> str:
    context = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}} if text else {}
    return json.dumps(context | ({"systemMessage": notice} if notice else {}))
