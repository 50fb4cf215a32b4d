"""OpenCode's tools, and what our plugin sends: Claude Code's events, with OpenCode's calls in them."""

import os
import re

from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of, field_in, text_in, without_lines_on_disk
from feedback_tools.hosts.claude import hooks as claude
from feedback_tools.hosts.codex import hooks as codex

CAN_ASK = False  # a plugin can only refuse
PROJECT_VARIABLE = None
UNHEARD_STARTS = ()
_COMMON_NAMES = {"webfetch": "WebFetch", "websearch": "WebSearch", "task": "Agent", "todowrite": "TodoWrite"}
_COMMON_NAMES |= {name: name.title() for name in ("bash", "write", "edit", "read", "glob", "grep", "skill")}
_NEW_TEXT = {"write": "content", "edit": "newString"}

reply = claude.blocking
notice = claude.notice
context_reply = claude.context_as_json


def call_of(tool: str, arguments: object, call_id: str, cwd: str | None) -> Moment:
    tools = (tool, _COMMON_NAMES.get(tool, tool)) if tool else ()
    call = Moment(Kind.CALL, id=call_id, folder=cwd, tools=tools, input=arguments)
    if tool == "bash":
        call.command = text_in(arguments, "command")
        if cwd and (own := text_in(arguments, "workdir")):
            call.folder = os.path.normpath(os.path.join(cwd, own))
    elif tool == "apply_patch":
        patch = codex.call_of(tool, {"command": text_in(arguments, "patchText")}, call_id)
        call.tools, call.edits = patch.tools, patch.edits
    elif tool in _NEW_TEXT and (path := text_in(arguments, "filePath")):
        call.edits = (edit_of(path, text_in(arguments, _NEW_TEXT[tool]), text_in(arguments, "oldString")),)
    return call


def moment_of(sent: dict[str, object]) -> Moment | None:
    """None for an event that means nothing to us."""
    match sent.get("hook_event_name"):
        case "UserPromptSubmit":
            return claude.prompt_of(typed(text_in(sent, "prompt")), sent)
        case "PreToolUse":
            tool, cwd = text_in(sent, "tool_name"), text_in(sent, "cwd") or None
            call = claude.placed(call_of(tool, sent.get("tool_input"), text_in(sent, "tool_use_id"), cwd), sent)
            return without_lines_on_disk(call) if "Write" in call.tools else call
        case "PostToolUse":
            return claude.result_of(sent, outcome_of(sent), text_in(sent, "output"))
    return claude.moment_of(sent)


def typed(prompt: str) -> str:
    """The words as a person typed them. `opencode run` puts quotes around a prompt that has a space."""
    words = re.sub(r"(?s)<system-reminder>.*?(?:</system-reminder>|\Z)", "", prompt).strip()
    is_quoted = " " in words and words[0] == words[-1] == '"' and '"' not in words[1:-1].replace('\\"', "")
    return words[1:-1].replace('\\"', '"') if is_quoted else words


def outcome_of(metadata: object) -> Outcome:
    """Of a command. One that was cut short has no status."""
    status = field_in(metadata, "exit")
    if status is None:
        return Outcome.INTERRUPTED
    return Outcome.FAILED if status else Outcome.RAN
