"""Gemini CLI's hooks and tools. It names neither the call nor the subagent that makes it."""

import json
import os
import re
from zlib import crc32

from feedback_tools.guards.moment import Kind, Moment, Outcome, edit_of, field_in, text_in, without_lines_on_disk
from feedback_tools.hosts.claude import hooks as claude

CAN_ASK = False  # headless, "ask" ends the run without a word
PROJECT_VARIABLE = "GEMINI_PROJECT_DIR"
UNHEARD_STARTS = ("clear",)
_SHELL = "run_shell_command"
_COMMON_NAMES = {
    _SHELL: "Bash",
    "write_file": "Write",
    "replace": "Edit",
    "read_file": "Read",
    "glob": "Glob",
    "grep_search": "Grep",
    "web_fetch": "WebFetch",
    "google_web_search": "WebSearch",
    "invoke_agent": "Agent",
}
_NEW_TEXT = {"write_file": "content", "replace": "new_string"}
# The client's own closing lines, and not the like among what a command printed.
_BAD_END = r"\n(Exit Code|Signal): \S+(\n(Background PIDs|Process Group PGID): .*)*(\n</untrusted_context>)?\s*\Z"
_ADDED = r"(?s)<(hook_context|session_context)>.*?(?:</\1>|\Z)|--- Content from referenced files ---.*"
_NOT_TYPED = r"/[\w:-]+(\s|$)|System: |Please continue\.$|I ran the following shell command:|The user's rule \S+: "

reply = claude.blocking
notice = claude.notice
context_reply = claude.context_as_json  # plain text would go to the user alone


def call_of(tool: str, arguments: object, call_id: str, cwd: str | None) -> Moment:
    tools = (tool, _COMMON_NAMES.get(tool, tool)) if tool else ()
    call = Moment(Kind.CALL, id=call_id, folder=cwd, tools=tools, input=arguments)
    if tool == _SHELL:
        call.command = text_in(arguments, "command")
        if field_in(arguments, "is_background"):
            call.outcome = Outcome.RUNNING
        if cwd and (own := text_in(arguments, "dir_path")):
            call.folder = os.path.normpath(os.path.join(cwd, own))
    elif tool in _NEW_TEXT and (path := text_in(arguments, "file_path")):
        path = path.removeprefix("@")  # as the client does
        call.edits = (edit_of(path, text_in(arguments, _NEW_TEXT[tool]), text_in(arguments, "old_string")),)
    return call


def moment_of(sent: dict[str, object]) -> Moment | None:
    """None for an event that means nothing to us."""
    tool, arguments, response = text_in(sent, "tool_name"), sent.get("tool_input"), sent.get("tool_response")
    call_id = str(crc32(json.dumps(arguments, sort_keys=True).encode()))
    match sent.get("hook_event_name"):
        case "BeforeAgent":
            return claude.prompt_of(typed(text_in(sent, "prompt")), sent)
        case "BeforeTool":
            moment = call_of(tool, arguments, call_id, text_in(sent, "cwd") or None)
            if tool == "write_file":
                without_lines_on_disk(moment)
        case "AfterTool":
            call, output = call_of(tool, arguments, call_id, None), text_in(response, "llmContent")
            outcome = outcome_of(call, output, has_error=bool(field_in(response, "error")))
            moment = Moment(Kind.RESULT, output, id=call_id, command=call.command, outcome=outcome)
        case "AfterAgent":
            moment = Moment(Kind.STOP, text_in(sent, "prompt_response"))
        case "PreCompress" if sent.get("trigger") == "manual":  # "auto" fires whether or not it then compacts
            moment = Moment(Kind.COMPACTION)
        case _:
            return None
    return claude.placed(moment, sent)


def typed(prompt: str) -> str:
    """The part that a person can have typed, which may be none."""
    words = re.sub(_ADDED, "", prompt).strip()
    return "" if re.match(_NOT_TYPED, words) else words


def outcome_of(call: Moment, output: str, *, has_error: bool = False) -> Outcome:
    """The client counts a command as a success whatever its status."""
    opening = output.removeprefix("<untrusted_context>").lstrip()
    if call.command and opening.startswith(("Command was automatically cancelled", "Command was cancelled")):
        return Outcome.INTERRUPTED
    if has_error or (call.command and re.search(_BAD_END, output)):
        return Outcome.FAILED
    is_running = call.outcome is Outcome.RUNNING or opening.startswith("Command moved to background")
    return Outcome.RUNNING if is_running else Outcome.RAN
