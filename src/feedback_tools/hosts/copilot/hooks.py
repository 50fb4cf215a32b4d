"""Copilot CLI's hooks and tools. A hook is told Claude Code's name for a tool, with Copilot's own arguments."""

import json
import re
import time
from zlib import crc32

from feedback_tools.guards.decide import Decision
from feedback_tools.guards.guard import ASK
from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of, field_in, text_in, without_lines_on_disk
from feedback_tools.hosts.claude import hooks as claude
from feedback_tools.hosts.codex import hooks as codex

CAN_ASK = True
PROJECT_VARIABLE = "COPILOT_PROJECT_DIR"
UNHEARD_STARTS = ()
_COMMON_NAMES = {
    "bash": "Bash",
    "powershell": "Bash",
    "create": "Write",
    "edit": "Edit",
    "view": "Read",
    "glob": "Glob",
    "grep": "Grep",
    "rg": "Grep",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "task": "Agent",
}
_TAIL_BYTES = 1 << 19
_READINGS = 40
# The client's own closing line, and not the like among what a command printed.
_END = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*\Z"
_NOT_TYPED = r"<[a-z]+[_-][\w-]+[\s>]|The user's rule \S+: "  # a Stop hook's reason comes back as a prompt


def call_of(tool: str, arguments: object, call_id: str) -> Moment:
    """`tool` is either of its names."""
    common = _COMMON_NAMES.get(tool, tool)
    patch = arguments if isinstance(arguments, str) else text_in(arguments, "input")
    if common in ("Edit", "apply_patch") and patch:
        return codex.call_of("apply_patch", {"command": patch}, call_id)
    own_names = [own for own, name in _COMMON_NAMES.items() if name == common]
    call = Moment(Kind.CALL, id=call_id, tools=(common, *own_names) if tool else (), input=arguments)
    if common in claude.SHELLS:
        call.command = text_in(arguments, "command")
    elif common in ("Write", "Edit") and (path := text_in(arguments, "path")):
        new = text_in(arguments, "file_text") or text_in(arguments, "new_str")
        call.edits = (edit_of(path, new, text_in(arguments, "old_str")),)
    return call


def moment_of(sent: dict[str, object]) -> Moment | None:
    """None for an event that means nothing to us."""
    arguments = sent.get("tool_input")
    call = call_of(text_in(sent, "tool_name"), arguments, str(crc32(json.dumps(arguments, sort_keys=True).encode())))
    sent = sent | {"session_id": sent.get("parent_agent_id") or sent.get("session_id"), "tool_use_id": call.id}
    match sent.get("hook_event_name"):
        case "UserPromptSubmit":
            return claude.prompt_of(typed(text_in(sent, "prompt")), sent)
        case "PreToolUse":
            claude.placed(call, sent)
            return without_lines_on_disk(call) if "Write" in call.tools else call
        case "PostToolUse":
            output = text_in(field_in(sent, "tool_result"), "text_result_for_llm")
            return claude.result_of(sent, outcome_of(call, output), output)
        case "Stop" if sent.get("agent_id"):  # SubagentStop follows, and has the reply
            return None
        case "Stop":
            return claude.placed(Moment(Kind.STOP, _awaited_reply(text_in(sent, "transcript_path"))), sent)
    return claude.moment_of(sent)


def _awaited_reply(transcript: str) -> str:
    """Stop is not told the reply. The client writes it to the transcript a moment later, before this hook's start."""
    for _ in range(_READINGS):
        try:
            with open(transcript, "rb") as file:
                file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
                lines = [line for line in file if line.endswith(b"\n") and b'"agentId":' not in line]
        except OSError:
            break
        stops = [line for line in lines if b'"hookType":"agentStop"' in line]
        if stops and b'"type":"hook.start"' in stops[-1]:
            replies = [line for line in lines if line.startswith(b'{"type":"assistant.message"')]
            return text_in(json.loads(replies[-1]).get("data"), "content") if replies else ""
        time.sleep(0.05)
    return ""


def typed(prompt: str) -> str:
    """The part that a person can have typed, which may be none."""
    words = prompt.strip()
    return "" if re.match(_NOT_TYPED, words) else words


def outcome_of(call: Moment, output: str) -> Outcome:
    """The client counts a command as a success whatever its status, and gives none while it runs."""
    if not call.command:
        return Outcome.RAN
    if ended := re.search(_END, output[-200:]):
        return Outcome.RAN if ended[1] == "0" else Outcome.FAILED
    return Outcome.RUNNING


def reply(moment: Moment, decision: Decision) -> dict[str, object]:
    """It shows the user no message of ours, so the agent passes on the ways past."""
    if moment.kind is Kind.STOP:
        return {"decision": "block", "reason": decision.for_agent(moment)}
    if decision.action == ASK:
        return {"permissionDecision": "ask", "permissionDecisionReason": decision.quoted_rules()}
    return {"permissionDecision": "deny", "permissionDecisionReason": decision.for_agent(moment)}


def notice(moment: Moment, text: str) -> dict[str, object]:
    return _context("", text)


def context_reply(event: str, text: str, notice: str) -> str:
    return json.dumps(_context(text, notice))


def _context(text: str, notice: str) -> dict[str, object]:
    return {"additionalContext": f"{text}\n\nTell the user: {notice}".lstrip() if notice else text}
