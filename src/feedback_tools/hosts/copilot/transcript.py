"""Copilot CLI's transcripts, as moments. A subagent's lines are in its session's file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from feedback_tools.base import clock
from feedback_tools.guards.moment import Kind, Moment, Outcome, text_in
from feedback_tools.hosts.copilot.hooks import call_of, outcome_of, typed
from feedback_tools.hosts.transcripts import json_lines

_ERRORS = {"denied": Outcome.STOPPED, "rejected": Outcome.REJECTED}


class _Data(Struct, rename="camel"):
    """Types of event use the same name for different shapes."""

    context: Any = None
    cwd: Any = None
    branch: Any = None
    content: Any = None
    source: Any = None
    output: Any = None
    tool_requests: Any = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Any = None
    success: Any = None
    result: Any = None
    error: Any = None

    @property
    def words(self) -> str:
        return self.content.strip() if isinstance(self.content, str) else ""


class _Event(Struct, rename="camel"):
    type: str
    data: _Data
    id: str = ""
    timestamp: str = ""
    agent_id: str | None = None


class _Log:
    """Goes through a session's events, and knows where it stands."""

    def __init__(self, path: Path) -> None:
        self._path, self._line = path, 0
        self._place: object = None

    def __iter__(self) -> Iterator[_Event]:
        for line, event in json_lines(self._path, _Event):
            self._line = line
            if event.type in ("session.start", "session.resume"):
                self._place = event.data.context or self._place
            elif event.type == "session.context_changed":
                self._place = {"cwd": event.data.cwd, "branch": event.data.branch}
            if at := clock.restamp(event.timestamp):
                event.timestamp = at
                yield event

    @property
    def folder(self) -> str | None:
        return text_in(self._place, "cwd") or None

    def placed(self, moment: Moment, event: _Event) -> Moment:
        moment.session, moment.agent = self._path.parent.name, event.agent_id or ""
        moment.key, moment.line, moment.at = event.id or f"{moment.session} {self._line}", self._line, event.timestamp
        moment.folder, moment.branch = self.folder, text_in(self._place, "branch") or None
        return moment


def activity(path: Path) -> Iterator[Moment]:
    log = _Log(path)
    calls: dict[str, Moment] = {}
    for event in log:
        data = event.data
        match event.type:
            case "tool.execution_start":
                calls[data.tool_call_id] = call_of(data.tool_name, data.arguments, data.tool_call_id)
                yield log.placed(calls[data.tool_call_id], event)
            case "tool.execution_complete" if call := calls.pop(data.tool_call_id, None):
                output = text_in(data.result, "content")
                failure = _ERRORS.get(text_in(data.error, "code"), Outcome.FAILED)
                outcome = outcome_of(call, output) if data.success else failure
                yield Moment(Kind.RESULT, output, id=call.id, outcome=outcome)
            case "assistant.message" if data.words and not data.tool_requests:
                yield log.placed(Moment(Kind.STOP, data.words), event)
            case "session.compaction_complete" if data.success:
                yield log.placed(Moment(Kind.COMPACTION), event)


def places(path: Path) -> Iterator[tuple[str, str]]:
    """Its transcripts name no repository's URL."""
    log = _Log(path)
    if folder := next((log.folder for _ in log if log.folder), None):
        yield folder, ""


def conversation(path: Path) -> Iterator[Moment]:
    log = _Log(path)
    not_typed = {""}  # and the reasons with which hooks sent the agent back, which show as the user's messages
    for event in log:
        data = event.data
        if event.type == "hook.end":
            not_typed.add(text_in(data.output, "reason").strip())
        elif event.agent_id:
            continue
        elif event.type == "assistant.message":
            yield Moment(Kind.WORDS, data.words)
        elif event.type == "user.message" and data.source in (None, "user") and typed(data.words) not in not_typed:
            yield log.placed(Moment(Kind.PROMPT, data.words), event)
