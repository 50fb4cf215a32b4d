"""Codex's hooks. They speak as Claude Code's do, but an edit is a patch, and a hook cannot ask the user."""

import json
import re

from feedback_tools.guards.moment import Edit, Kind, Moment, Outcome, edit_of, field_in, text_in, without_lines_on_disk
from feedback_tools.hosts.claude import hooks as claude

CAN_ASK = False  # on "ask", Codex lets the call run
PROJECT_VARIABLE = None
UNHEARD_STARTS = ()
SHELLS = ("exec_command", "shell", "shell_command")  # the model's names for what a hook is told is `Bash`
_FILE_HEADER = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_ROLLOUT_TAIL_BYTES = 1 << 19
STATUSES = {"completed": Outcome.RAN, "failed": Outcome.FAILED, "declined": Outcome.REJECTED}
_NOT_TYPED = r"<[a-z]+[_-][\w-]+[\s>]|<heartbeat>|# AGENTS\.md instructions|PLEASE IMPLEMENT THIS PLAN:"

reply = claude.blocking
notice = claude.notice
context_reply = claude.context_as_json


def call_of(tool: str, arguments: object, call_id: str) -> Moment:
    call = Moment(Kind.CALL, id=call_id, tools=(tool,) if tool else (), input=arguments)
    if tool == "Bash":
        call.tools, call.command = (tool, *SHELLS), text_in(arguments, "command")
    elif tool == "apply_patch":  # one that is given to the shell comes this way too
        patch = text_in(arguments, "command")
        call.tools = (
            (tool, "Edit", "Write")
            if any(line.lstrip().startswith("*** Add File: ") for line in patch.split("\n"))
            else (tool, "Edit")
        )
        call.edits = _edits_in(patch)
    return call


def moment_of(sent: dict[str, object]) -> Moment | None:
    if sent.get("hook_event_name") == "UserPromptSubmit":
        return claude.prompt_of(typed(text_in(sent, "prompt")), sent)
    if sent.get("hook_event_name") == "PostToolUse":
        return claude.result_of(sent, _recorded_outcome(sent), text_in(sent, "tool_response"))
    if sent.get("hook_event_name") != "PreToolUse":
        return claude.moment_of(sent)
    call = call_of(text_in(sent, "tool_name"), sent.get("tool_input"), text_in(sent, "tool_use_id"))
    claude.placed(call, sent)
    return without_lines_on_disk(call) if "Write" in call.tools else call  # `Add File` replaces one that is there


def _recorded_outcome(sent: dict[str, object]) -> Outcome:
    """A hook is told only what a command printed. Its status is in the rollout, if that has been written yet."""
    call_id = text_in(sent, "tool_use_id")
    try:
        with open(text_in(sent, "transcript_path"), "rb") as file:
            file.seek(max(0, file.seek(0, 2) - _ROLLOUT_TAIL_BYTES))
            lines = [line for line in file if b'"CommandExecution"' in line and call_id.encode() in line]
        item = field_in(field_in(json.loads(lines[-1]), "payload"), "item")
    except (OSError, ValueError, IndexError):
        return Outcome.UNKNOWN
    return STATUSES.get(text_in(item, "status") if text_in(item, "id") == call_id else "", Outcome.UNKNOWN)


def typed(prompt: str) -> str:
    """The part that a person can have typed, which may be none. Attachments and an editor's context come first."""
    words = re.split("## My request(?: for Codex)?:", prompt)[-1].strip()
    return "" if re.match(_NOT_TYPED, words) else words


def _edits_in(patch: str) -> tuple[Edit, ...]:
    """One for each path. A file that is deleted, or moved away, has one that adds nothing."""
    _, *parts = re.split(_FILE_HEADER, patch)
    diffs = zip(parts[::2], parts[1::2], strict=True)
    return tuple(edit_of(path.strip(), _lines_marked("+", diff), _lines_marked("-", diff)) for path, diff in diffs)


def _lines_marked(sign: str, diff: str) -> str:
    return "\n".join(line[1:].removesuffix("\r") for line in diff.split("\n") if line.startswith(sign))
