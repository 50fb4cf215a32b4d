"""The turns that a person typed, each with what the agent said around it."""

import re
from dataclasses import replace
from pathlib import Path

from feedback_tools.hosts.claude.memories import folder_worked_on
from feedback_tools.hosts.claude.transcript import entries, words
from feedback_tools.hosts.claude.transcript.entries import Block, Entry, text_of
from feedback_tools.hosts.claude.transcript.outcomes import outcome_of
from feedback_tools.hosts.transcripts import Outcome, Turn, end_of, start_of

_QUEUED_COMMAND = re.compile(r"/[\w:-]+(\s|\Z)|!")  # it runs when its time comes, and then gets a line of its own
_SUBJECTS = ("command", "file_path", "url")


def read(path: Path) -> list[Turn]:
    conversation = _Conversation(path)
    for line, entry in entries.read(path):
        conversation.follow(line, entry)
    return conversation.finished()


class _Conversation:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.turns: dict[str, Turn] = {}  # by key
        self.queued: list[Turn] = []  # so far seen only in the queue, which is the one trace of some mid-turn words
        self.unanswered: list[str] = []  # keys
        self.open_calls: dict[str, Block] = {}
        self.said = ""  # by the agent, last
        self.started_in: str | None = None
        self.cwd: str | None = None
        self.headless = False

    def follow(self, line: int, entry: Entry) -> None:
        self.started_in = self.started_in or entry.cwd
        self.cwd = entry.cwd or self.cwd
        if entry.entrypoint:
            self.headless = words.is_headless(entry)
        if entry.type == "assistant":
            self._agent_spoke(entry)
        elif entry.type == "user":
            for result in entry.blocks("tool_result"):
                self._call_ended(line, entry, result)
            self._prompted(line, entry, entry.text())
        elif entry.attachment and entry.attachment.type == "queued_command":
            self._prompted(line, entry, text_of(entry.attachment.prompt))
        elif entry.type == "queue-operation":
            self._queue_changed(line, entry, words.typed(text_of(entry.content or "")))

    def finished(self) -> list[Turn]:
        """The queue's lines name no folder, and may come before any line that does."""
        start, turns = self.started_in, self.turns.values()
        return [replace(turn, cwd=start and folder_worked_on(turn.cwd or start, start)) for turn in turns]

    def _agent_spoke(self, entry: Entry) -> None:
        for call in entry.blocks("tool_use"):
            self.open_calls[call.id] = call
        text = entry.text().strip()
        if not text or entry.is_sidechain or entry.is_api_error_message:
            return
        self.said = text
        for key in self.turns.keys() & self.unanswered:
            self.turns[key] = replace(self.turns[key], after=start_of(text))
        self.unanswered.clear()

    def _call_ended(self, line: int, entry: Entry, result: Block) -> None:
        call = self.open_calls.pop(result.tool_use_id, None)
        if outcome_of(entry, result) is Outcome.REJECTED:
            if call:
                self.said += f"\n[Rejected: {_described(call)}]"
            self._add(line, entry, words.reason(entry, result))
        elif not call or call.name == "AskUserQuestion":
            for question, answer in words.free_answers(entry).items():
                self.said = question
                self._add(line, entry, answer)

    def _prompted(self, line: int, entry: Entry, prompt: str) -> None:
        if text := prompt and words.typed(prompt):
            self._unqueue(text)
            if words.is_from_person(entry):
                self._add(line, entry, text)

    def _queue_changed(self, line: int, entry: Entry, text: str) -> None:
        if entry.operation == "popAll":  # taken back, to be edited
            self._unqueue(text)
        if entry.operation != "enqueue" or self.headless or _QUEUED_COMMAND.match(text):
            return
        if turn := self._add(line, entry, text):
            self.queued.append(turn)

    def _unqueue(self, text: str) -> None:
        """Several queued prompts may arrive as one, a line each."""
        for turn in [turn for turn in self.queued if f"\n{turn.text}\n" in f"\n{text}\n"]:
            self.queued.remove(turn)
            del self.turns[turn.key]

    def _add(self, line: int, entry: Entry, text: str) -> Turn | None:
        if not text or (key := entry.key(text)) in self.turns:
            return None
        session = entry.session_id or self.path.stem
        self.turns[key] = Turn(key, line, entry.at(self.path), session, self.cwd, text, end_of(self.said))
        self.unanswered.append(key)
        return self.turns[key]


def _described(call: Block) -> str:
    arguments = call.arguments()
    subject = next((arguments[name] for name in _SUBJECTS if name in arguments), "")
    return start_of(f"{call.name} {subject}", 200)
