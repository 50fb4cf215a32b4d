"""Codex's hooks. They speak as Claude Code's do, but an edit is a patch, and a hook cannot ask the user."""

import re

from feedback_tools.guards.moment import Edit, Kind, Moment, edit_of, text_in
from feedback_tools.hosts.claude import hooks as claude

CAN_ASK = False  # on "ask", Codex lets the call run
PROJECT_VARIABLE = None
UNHEARD_STARTS = ()
SHELLS = ("exec_command", "shell", "shell_command")  # the model's names for what a hook is told is `Bash`
_FILE_HEADER = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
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
        call.tools = (tool, "Edit", "Write") if "\n*** Add File: " in f"\n{patch}" else (tool, "Edit")
        call.edits = _edits_in(patch)
    return call


def moment_of(sent: dict[str, object]) -> Moment | None:
    if sent.get("hook_event_name") == "UserPromptSubmit":
        return claude.prompt_of(typed(text_in(sent, "prompt")), sent)
    if sent.get("hook_event_name") != "PreToolUse":
        return claude.moment_of(sent)
    call = call_of(text_in(sent, "tool_name"), sent.get("tool_input"), text_in(sent, "tool_use_id"))
    return claude.placed(call, sent)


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
