"""What the agent did in a Codex session."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from feedback_tools.dialects import patches
from feedback_tools.hosts.codex import rollout
from feedback_tools.hosts.codex.rollout import AGENT_MESSAGES, Change, Entry
from feedback_tools.hosts.transcripts import Activity, Call, Compaction, Edit, Outcome, TurnEnd

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_ITEMS = ("CommandExecution", "FileChange")  # the only trace of a call that the model made from a script
_KINDS = {*_CALLS, *_RESULTS, *_ITEMS, *AGENT_MESSAGES, "task_complete", "turn_aborted", "compacted"}
_SHELLS = ("exec_command", "shell", "shell_command")
_STATUSES = {"completed": Outcome.RAN, "failed": Outcome.FAILED, "declined": Outcome.REJECTED}
_SIGNS = (
    (Outcome.STOPPED, re.compile(r"blocked by PreToolUse hook")),
    (Outcome.REJECTED, re.compile(r"(rejected|aborted) by user")),
    (Outcome.FAILED, re.compile(r"(exited with code|Exit code:) -?[1-9]|verification failed|^Script failed")),
)


def read(path: Path) -> Iterator[Activity]:
    calls = _HeldCalls()
    reply = ""
    for entry in rollout.entries(path, _KINDS):
        if entry.kind in AGENT_MESSAGES:
            reply = entry.words
        elif entry.kind in _RESULTS:
            calls.add_result(entry)
        elif entry.kind in _CALLS or entry.kind in _ITEMS:
            calls.add(entry)
        elif entry.kind == "compacted":
            yield from calls.release()
            yield Compaction(**_place_of_break(entry))
        else:  # the turn is over
            yield from calls.release()
            if entry.kind == "task_complete":
                yield TurnEnd(**_place_of_break(entry), reply=reply)
            reply = ""
    yield from calls.release()


class _HeldCalls:
    """Calls are held until the turn ends, as results come in any order."""

    def __init__(self) -> None:
        self._waiting: dict[str, Call] = {}
        self._seen: set[str] = set()

    def add(self, entry: Entry) -> None:
        key = _key_of_call(entry)
        if key in self._seen or entry.payload.item.source == "user_shell":
            return
        self._seen.add(key)
        self._waiting[key] = _direct(entry, key) if entry.kind in _CALLS else _scripted(entry, key)

    def add_result(self, entry: Entry) -> None:
        key = _key_of_call(entry)
        if call := self._waiting.get(key):
            self._waiting[key] = replace(call, outcome=_outcome(entry.output))

    def release(self) -> list[Call]:
        held = list(self._waiting.values())
        self._waiting.clear()
        return held


def _key_of_call(entry: Entry) -> str:
    return entry.payload.call_id or entry.payload.item.id


def _place_of_break(entry: Entry) -> dict[str, Any]:
    """A compaction or the end of a turn has no id of its own."""
    return _place(entry, f"{entry.session.lineage} {entry.kind} {entry.at}")


def _place(entry: Entry, key: str) -> dict[str, Any]:
    """The fields of a `Moment`."""
    session = entry.session
    return {
        "key": key,
        "line": entry.line,
        "at": entry.at,
        "session": session.id,
        "cwd": session.cwd,
        "agent": session.agent,
        "branch": session.branch,
    }


def _direct(entry: Entry, key: str) -> Call:
    tool, arguments = entry.payload.name, entry.arguments
    call = Call(**_place(entry, key), tool=tool, input=arguments)
    if tool == "apply_patch":
        return replace(call, edits=_edits_of(str(arguments.get("input", "")), call.cwd))
    if tool in _SHELLS:
        return replace(call, command=_command_line(arguments.get("cmd") or arguments.get("command")))
    return call


def _scripted(entry: Entry, key: str) -> Call:
    item, place = entry.payload.item, _place(entry, key)
    outcome = _STATUSES.get(item.status or "", Outcome.UNKNOWN)
    if entry.kind == "FileChange":
        edits = tuple(_edit(path, change) for path, change in item.changes.items())
        return Call(**place, tool="apply_patch", input={}, edits=edits, outcome=outcome)
    command = _command_line(item.command)
    return Call(**place, tool="exec_command", input={"cmd": command}, command=command, outcome=outcome)


def _edits_of(patch: str, cwd: str | None) -> tuple[Edit, ...]:
    return tuple(Edit(os.path.join(cwd or "", edit.path), edit.added()) for edit in patches.edits(patch))


def _edit(path: str, change: Change) -> Edit:
    added = change.content if change.type == "add" else patches.of_diff(path, change.unified_diff).added()
    return Edit(change.move_path or path, added)


def _command_line(command: object) -> str | None:
    match command:
        case str(line) | [_, "-c" | "-lc" | "-Command", str(line)]:
            return line
        case list(words):
            return shlex.join(map(str, words))
    return None


def _outcome(result: str) -> Outcome:
    """Going by what the client wrote, not by what the command printed."""
    status = result.partition("\nOutput:")[0]
    if metadata := rollout.object_in(result).get("metadata"):  # the oldest clients' results are JSON
        return Outcome.FAILED if isinstance(metadata, dict) and metadata.get("exit_code") else Outcome.RAN
    return next((outcome for outcome, sign in _SIGNS if sign.search(status)), Outcome.RAN)
