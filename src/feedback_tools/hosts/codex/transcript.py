"""Codex's transcripts, which it calls rollouts, as moments.

Older clients write an event such as `user_message`; newer ones write `item_completed`, with an item inside.
"""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, Struct, field, json

from feedback_tools.base import clock, files
from feedback_tools.guards.moment import Kind, Moment, Outcome, field_in, text_in
from feedback_tools.hosts.claude import hooks as claude
from feedback_tools.hosts.codex.hooks import SHELLS, STATUSES, call_of, typed
from feedback_tools.hosts.transcripts import decoded, json_lines, object_in

_AGENT_MESSAGES = ("agent_message", "AgentMessage")
_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


class Text(Struct):
    text: str = ""


_OUTPUT: json.Decoder[str | list[Text]] = json.Decoder(str | list[Text])


class Change(Struct):
    content: str = ""  # of a file that is added or deleted
    unified_diff: str = ""
    move_path: str | None = None
    type: str = ""


class Item(Struct):
    type: str = ""
    id: str = ""
    content: list[Text] = []
    command: list[str] = []
    cwd: str | None = None
    aggregated_output: str | None = None
    changes: dict[str, Change] = {}
    source: str | None = None
    status: str | None = None


class Git(Struct):
    branch: str | None = None
    repository_url: str | None = None


class Payload(Struct):
    """The fields that we read, of all types of line. Those that can be huge stay undecoded until they are needed."""

    type: str = ""
    id: str | None = None
    session_id: str | None = None
    source: str | dict[str, Any] | None = None
    cwd: str | None = None
    git: Git | None = None
    turn_id: str | None = None
    started_at: float | str | None = None  # of a turn, in seconds
    message: str = ""
    item: Item = field(default_factory=Item)
    name: str = ""
    call_id: str | None = None
    arguments: str = ""
    input: str = ""
    output: Raw = Raw()

    def words(self) -> str:
        """Of a message, in either shape."""
        return (self.message or "\n".join(block.text for block in self.item.content)).strip()

    def result(self) -> str:
        output = decoded(self.output, _OUTPUT) or ""
        return output if isinstance(output, str) else "\n".join(block.text for block in output)


class _Line(Struct):
    timestamp: str
    type: str
    payload: Payload


class _Rollout:
    """Goes through a transcript, and knows the session and the line that it has come to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header = Payload()
        self.lineage = path.stem  # the session that it was first forked from, or its own id
        self.cwd: str | None = None
        self.line, self.at = 0, ""
        self.turn = Payload()

    def is_imported(self) -> bool:
        """Whether this turn was copied from another host's session."""
        return (self.turn.turn_id or "").startswith("external-import-turn-")

    def payloads(self, *kinds: str) -> Iterator[tuple[str, Payload]]:
        """Each with its innermost type: the item's, the payload's or the line's."""
        for number, line in json_lines(self.path, _Line):
            payload = line.payload
            kind = payload.item.type if payload.type == "item_completed" else payload.type or line.type
            if kind == "session_meta" and payload.id:
                # A fork starts with its own header, then repeats its parent's transcript, header and all.
                self.lineage = payload.id
                if not self.header.id:
                    self.header, self.cwd = payload, payload.cwd
            elif kind == "turn_context":
                self.cwd = payload.cwd or self.cwd
            elif kind in ("task_started", "turn_started"):
                self.turn = payload
            elif kind in kinds and (at := clock.restamp(line.timestamp)):
                began = self.turn.started_at
                if self.is_imported() and isinstance(began, float) and 0 < began < 2**32:
                    at = clock.stamp_of_file(int(began) * 10**9)  # the line's own time is that of the import
                self.line, self.at = number, at
                yield kind, payload

    def is_subagent(self) -> bool:
        return isinstance(self.header.source, dict) and "subagent" in self.header.source

    def placed(self, moment: Moment, key: str = "") -> Moment:
        """A compaction has no key of its own."""
        header = self.header
        moment.key = key or f"{self.lineage} {moment.kind.value} {self.at}"
        moment.line, moment.at = self.line, self.at
        moment.session = header.session_id or header.id or self.path.stem
        moment.agent = header.id if header.id and self.is_subagent() else ""
        moment.folder = moment.folder or self.cwd
        moment.branch = header.git.branch if header.git else None
        return moment


def places(path: Path) -> Iterator[tuple[str, str]]:
    header = next((line.payload for _, line in json_lines(path, _Line)), Payload())
    if header.cwd:
        yield header.cwd, ""
        if header.git and header.git.repository_url:
            yield header.cwd, header.git.repository_url


# What the agent did

_ITEMS = ("CommandExecution", "FileChange")  # the only trace of a call that the model made from a script
_SIGNS = (
    (Outcome.STOPPED, re.compile(r"blocked by PreToolUse hook")),
    (Outcome.REJECTED, re.compile(r"(rejected|aborted) by user")),
    (Outcome.RUNNING, re.compile(r"Process running with session ID")),
    (Outcome.INTERRUPTED, re.compile(r"(exited with code|Exit code:) 124\b")),
    (Outcome.FAILED, re.compile(r"(exited with code|Exit code:) -?[1-9]|verification failed|^Script failed")),
)


def activity(path: Path) -> Iterator[Moment]:
    rollout, reply, stops = _Rollout(path), "", 0
    started: dict[str, str] = {}  # the call that began a process, by the process's id and by each call that polls it
    breaks = ("task_complete", "turn_aborted", "compacted")
    for kind, payload in rollout.payloads(*_CALLS, *_RESULTS, *_ITEMS, *_AGENT_MESSAGES, *breaks):
        if rollout.is_imported():  # its calls are only retold, and the other host's transcript has them
            continue
        if kind in _AGENT_MESSAGES:
            reply = payload.words()
        elif kind in _RESULTS:
            output, call_id = payload.result(), payload.call_id or ""
            result = Moment(Kind.RESULT, _printed(output), id=started.get(call_id, call_id), outcome=_outcome(output))
            if result.outcome is Outcome.RUNNING:
                started["".join(re.findall(r"session ID (\d+)", output)[:1])] = result.id
            yield result
        elif kind == "compacted":
            yield rollout.placed(Moment(Kind.COMPACTION))
        elif kind in breaks:
            if kind == "task_complete":
                stops += 1  # not its time, which a fork changes
                key = files.digest(f"{rollout.lineage} {payload.turn_id} {stops} {reply}".encode())
                yield rollout.placed(Moment(Kind.STOP, reply), key)
            reply = ""
        elif payload.item.source != "user_shell":
            call = _direct(payload, rollout.cwd) if kind in _CALLS else _scripted(payload.item)
            if process := started.get(str(field_in(call.input, "session_id"))):
                started[call.id] = process
            yield rollout.placed(call, call.id)
            if kind == "CommandExecution":
                yield Moment(Kind.RESULT, payload.item.aggregated_output or "", id=call.id, outcome=call.outcome)


def _direct(payload: Payload, cwd: str | None) -> Moment:
    """As a hook is told of it."""
    tool, call_id = payload.name, payload.call_id or ""
    arguments = object_in(payload.arguments) if payload.arguments else {"input": payload.input}
    if tool == "apply_patch":
        return call_of(tool, {"command": text_in(arguments, "input")}, call_id)
    if tool not in SHELLS:
        return call_of(tool, arguments, call_id)
    call = call_of("Bash", {"command": _command_line(arguments.get("cmd") or arguments.get("command"))}, call_id)
    if workdir := text_in(arguments, "workdir"):
        call.folder = os.path.normpath(os.path.join(cwd or "", workdir))
    return call


def _scripted(item: Item) -> Moment:
    if item.type == "FileChange":
        patch = "\n".join(_as_patch(path, change) for path, change in item.changes.items())
        call = call_of("apply_patch", {"command": patch}, item.id)
    else:
        call = call_of("Bash", {"command": _command_line(item.command)}, item.id)
        call.folder = unquote(item.cwd[7:]) if item.cwd and item.cwd.startswith("file://") else item.cwd
    call.outcome = STATUSES.get(item.status or "", Outcome.UNKNOWN)
    return call


def _as_patch(path: str, change: Change) -> str:
    if change.type == "add":
        return f"*** Add File: {path}\n+" + change.content.removesuffix("\n").replace("\n", "\n+")
    move = f"*** Move to: {change.move_path}\n" if change.move_path else ""
    return f"*** Update File: {path}\n{move}{change.unified_diff}"


def _command_line(command: object) -> str:
    match command:
        case str(line) | [_, "-c" | "-lc" | "-Command", str(line)]:
            return line
        case list(words):
            return shlex.join(map(str, words))
    return ""


def _printed(result: str) -> str:
    return text_in(object_in(result), "output") or result


def _outcome(result: str) -> Outcome:
    """Going by what the client wrote, not by what the command printed."""
    status = result.partition("\nOutput:")[0]
    if metadata := object_in(result).get("metadata"):  # the oldest clients' results are JSON
        return Outcome.FAILED if isinstance(metadata, dict) and metadata.get("exit_code") else Outcome.RAN
    return next((outcome for outcome, sign in _SIGNS if sign.search(status)), Outcome.RAN)


# What a person typed. Lines with the role `user` are no guide: the client writes most of them.

_USER_MESSAGES = ("user_message", "UserMessage")


def conversation(path: Path) -> Iterator[Moment]:
    """A fork gives the lines that it repeats new times, so a key has the prompt's position instead."""
    rollout, position = _Rollout(path), 0
    for moment in _said_in(rollout):
        if moment.kind is Kind.PROMPT:
            rollout.placed(moment, files.digest(f"{rollout.lineage} {position} {moment.text}".encode()))
            position += 1
            moment.imported = rollout.is_imported()
        yield moment


def _said_in(rollout: _Rollout) -> Iterator[Moment]:
    unanswered = ""  # the same words again are only resent
    asked: dict[str | None, Payload] = {}
    for kind, payload in rollout.payloads(*_USER_MESSAGES, *_AGENT_MESSAGES, "function_call", "function_call_output"):
        if rollout.is_subagent() or rollout.header.source in ("exec", "mcp"):  # no person gives these their prompts
            return
        if kind in _AGENT_MESSAGES:
            unanswered = ""
            yield Moment(Kind.WORDS, payload.words())
        elif kind in _USER_MESSAGES:
            text = typed(claude.typed(payload.words()) if rollout.is_imported() else payload.words())
            if text not in ("", unanswered):
                unanswered = text
                yield Moment(Kind.PROMPT, text)
        elif payload.name == "request_user_input":
            asked[payload.call_id] = payload
        elif call := asked.pop(payload.call_id, None):
            yield from _free_answers(call, payload)


class _Choice(Struct):
    label: str


class _Request(Struct, rename="camel"):
    id: str
    question: str
    options: list[_Choice] | None = None
    is_secret: bool = False


class _Asked(Struct):
    questions: list[_Request]


class _Answer(Struct):
    answers: list[str]


class _Responses(Struct):
    answers: dict[str, _Answer]


def _free_answers(call: Payload, result: Payload) -> Iterator[Moment]:
    """Each question, then what was typed for it. An option that was only picked is the agent's wording."""
    asked = decoded(call.arguments, json.Decoder(_Asked))
    answered = decoded(result.result(), json.Decoder(_Responses))
    if not asked or not answered:
        return
    for question in asked.questions:
        if question.is_secret:
            continue
        offered = {"None of the above", *(option.label for option in question.options or ())}
        for answer in answered.answers.get(question.id, _Answer([])).answers:
            if answer not in offered and (text := answer.removeprefix("user_note:").strip()):
                yield Moment(Kind.CALL, question.question)
                yield Moment(Kind.PROMPT, text)
