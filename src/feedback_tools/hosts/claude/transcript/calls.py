"""What the agents did: their calls, the ends of their turns, and compactions."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from feedback_tools.dialects.claude import command_of, edits_of
from feedback_tools.hosts.claude.transcript import entries, words
from feedback_tools.hosts.claude.transcript.entries import Block, Entry
from feedback_tools.hosts.claude.transcript.outcomes import outcome_of
from feedback_tools.hosts.transcripts import Activity, Call, Compaction, Edit, TurnEnd


def read(path: Path) -> Iterator[Activity]:
    """A result comes later than its call, so the calls are held until the turn ends."""
    calls: dict[str, Call] = {}  # by the id that a result names
    end: TurnEnd | None = None  # the agent's latest words, while no call has followed them
    for line, entry in entries.read(path):
        if entry.type == "assistant":
            if (reply := entry.text().strip()) and not entry.is_api_error_message:
                end = TurnEnd(**_moment(path, line, entry, "end"), reply=reply)
            for use in entry.blocks("tool_use"):
                calls[use.id], end = _call(path, line, entry, use), None
        elif results := entry.blocks("tool_result"):
            end = None  # any words since the call were a nested subagent's
            for result in results:
                if call := calls.get(result.tool_use_id):
                    calls[result.tool_use_id] = replace(call, outcome=outcome_of(entry, result))
        elif entry.text().startswith(words.INTERRUPTION):
            end = None
        elif (end and entry.type == "user") or entry.subtype == "compact_boundary":
            yield from calls.values()
            if end:
                yield end
            if entry.subtype == "compact_boundary":
                yield Compaction(**_moment(path, line, entry, "compaction"))
            calls, end = {}, None
    yield from calls.values()
    if end:
        yield end


def _call(path: Path, line: int, entry: Entry, use: Block) -> Call:
    arguments = use.arguments()
    return Call(
        **_moment(path, line, entry, use.id),
        tool=use.name,
        input=arguments,
        command=command_of(use.name, arguments) or None,
        edits=tuple(Edit(edit.path, edit.added()) for edit in edits_of(use.name, arguments)),
    )


def _moment(path: Path, line: int, entry: Entry, part: str) -> dict[str, Any]:
    return {
        "key": entry.key(part),
        "line": line,
        "at": entry.at(path),
        "session": entry.session_id or path.stem,
        "cwd": entry.cwd,
        "agent": entry.agent_id,
        "branch": entry.git_branch or None,
    }
