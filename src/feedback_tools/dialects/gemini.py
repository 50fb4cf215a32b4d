"""Gemini CLI's hooks and tools. It names neither the call nor the subagent that makes it."""

import json
import os
import re
from collections.abc import Mapping
from zlib import crc32

from feedback_tools.dialects import wording
from feedback_tools.dialects.events import Attempt, Compaction, Event, Failure
from feedback_tools.dialects.fields import end_of_turn, field_of, text_of
from feedback_tools.guards.call import Call, Edit
from feedback_tools.guards.decide import Verdict

CAN_ASK = False  # headless, "ask" ends the run without a word
_SHELL = "run_shell_command"
_NEW_TEXT = {"write_file": "content", "replace": "new_string"}
# The client's own closing lines, and not the like among what a command printed.
_BAD_END = r"\n(Exit Code|Signal): \S+(\n(Background PIDs|Process Group PGID): .*)*(\n</untrusted_context>)?\s*\Z"


def event_of(sent: Mapping[str, object], variables: Mapping[str, str]) -> Event | None:
    """None for one that means nothing to a guard."""
    session, started_in = text_of(sent, "session_id"), variables.get("GEMINI_PROJECT_DIR")
    match sent.get("hook_event_name"):
        case "BeforeTool":
            return Attempt(session, _use_of_tool(sent), started_in)
        case "AfterAgent":
            return Attempt(session, end_of_turn(sent, text_of(sent, "prompt_response")), started_in)
        case "AfterTool" if _has_failed(sent):
            return Failure(session, _id_of(sent))
        case "PreCompress" if sent.get("trigger") == "manual":  # "auto" fires whether or not it then compacts
            return Compaction(session, "")
    return None


def reply(call: Call, verdict: Verdict) -> dict[str, object]:
    return wording.blocking(call, verdict)


def folder_of(tool: str, arguments: object, cwd: str | None) -> str | None:
    """A command may be given a folder of its own."""
    own = text_of(arguments, "dir_path") if tool == _SHELL else ""
    return os.path.normpath(os.path.join(cwd, own)) if cwd and own else cwd


def command_of(tool: str, arguments: object) -> str:
    return text_of(arguments, "command") if tool == _SHELL else ""


def edits_of(tool: str, arguments: object) -> list[Edit]:
    path = text_of(arguments, "file_path")
    if tool not in _NEW_TEXT or not path:
        return []
    return [Edit(path, text_of(arguments, _NEW_TEXT[tool]), text_of(arguments, "old_string"))]


def command_failed(tool: str, result: str) -> bool:
    """The client counts a command as a success whatever its status."""
    return tool == _SHELL and bool(re.search(_BAD_END, result))


def _use_of_tool(sent: Mapping[str, object]) -> Call:
    tool, arguments = text_of(sent, "tool_name"), sent.get("tool_input")
    return Call(
        folder=folder_of(tool, arguments, text_of(sent, "cwd") or None),
        id=_id_of(sent),
        tool=tool,
        input=arguments,
        command=command_of(tool, arguments),
        edits=edits_of(tool, arguments),
    )


def _has_failed(sent: Mapping[str, object]) -> bool:
    response = sent.get("tool_response")
    return bool(field_of(response, "error")) or command_failed(
        text_of(sent, "tool_name"), text_of(response, "llmContent")
    )


def _id_of(sent: Mapping[str, object]) -> str:
    """Equal calls share one, so a failure also takes back the earlier runs of the same command."""
    return str(crc32(json.dumps(sent.get("tool_input"), sort_keys=True).encode()))
