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
    turn = _OpenTurn(path)
    for line, entry in entries.read(path):
        if entry.type == "assistant":
            turn.add_message(line, entry)
        elif results := entry.blocks("tool_result"):
            turn.add_results(entry, results)
        elif entry.text().startswith(words.INTERRUPTION):
            turn.end = None
        elif entry.subtype == "compact_boundary":
            yield from turn.close()
            yield Compaction(**_moment(path, line, entry, "compaction"))
        elif turn.end and entry.type == "user":
            yield from turn.close()
    yield from turn.close()


class _OpenTurn:
    """A result comes later than its call, so the calls are held until the turn ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._calls: dict[str, Call] = {}  # by the id that a result names
        self.end: TurnEnd | None = None  # the agent's latest words, while no call has followed them

    def add_message(self, line: int, entry: Entry) -> None:
        reply = entry.text().strip()
        if reply and not entry.is_api_error_message:
            self.end = TurnEnd(**_moment(self._path, line, entry, "end"), reply=reply)
        for use in entry.blocks("tool_use"):
            self._calls[use.id] = _call(self._path, line, entry, use)
            self.end = None

    def add_results(self, entry: Entry, results: list[Block]) -> None:
        self.end = None  # any words since the call were a nested subagent's
        for result in results:
            if call := self._calls.get(result.tool_use_id):
                self._calls[result.tool_use_id] = replace(call, outcome=outcome_of(entry, result))

    def close(self) -> list[Activity]:
        """All that was held. The next turn starts empty."""
        held: list[Activity] = list(self._calls.values())
        if self.end:
            held.append(self.end)
        self._calls, self.end = {}, None
        return held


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
