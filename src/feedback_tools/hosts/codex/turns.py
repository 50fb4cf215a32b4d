"""What a person typed in a Codex session. Lines with the role `user` are no guide: the client writes most of them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct

from feedback_tools.base import files
from feedback_tools.hosts import json_lines
from feedback_tools.hosts.codex import rollout
from feedback_tools.hosts.codex.rollout import AGENT_MESSAGES, Entry
from feedback_tools.hosts.transcripts import Turn, end_of, start_of

_USER_MESSAGES = ("user_message", "UserMessage")
_KINDS = {*_USER_MESSAGES, *AGENT_MESSAGES, "function_call", "function_call_output"}
_AFTER_ATTACHMENTS = "## My request for Codex:"
_NOT_TYPED = re.compile(r"<[a-z]+[_-][\w-]+[\s>]|<heartbeat>|# AGENTS\.md instructions|PLEASE IMPLEMENT THIS PLAN:")


class _Option(Struct):
    label: str


class _Question(Struct, rename="camel"):
    id: str
    question: str
    options: list[_Option] | None = None
    is_secret: bool = False


class _Asked(Struct):
    questions: list[_Question]


class _Answer(Struct):
    answers: list[str]


class _Answered(Struct):
    answers: dict[str, _Answer]


def read(path: Path) -> list[Turn]:
    turns: list[Turn] = []
    said = ""  # last, by the agent
    asked: dict[str | None, Entry] = {}
    for entry in rollout.entries(path, _KINDS):
        if entry.session.scripted:
            break
        if entry.kind in AGENT_MESSAGES:
            said = entry.words
            _note_reply(turns, said)
        elif entry.kind in _USER_MESSAGES:
            text = _typed_in(entry)
            if text and not _is_resent(text, turns):
                turns.append(_turn(entry, len(turns), text, said))
        elif entry.payload.name == "request_user_input":
            asked[entry.payload.call_id] = entry
        elif call := asked.pop(entry.payload.call_id, None):
            for question, text in _free_answers(call, entry):
                turns.append(_turn(entry, len(turns), text, question))
    return turns


def _note_reply(turns: list[Turn], said: str) -> None:
    """A turn keeps the first that it gets."""
    if _awaits_reply(turns):
        turns[-1] = replace(turns[-1], after=start_of(said))


def _awaits_reply(turns: list[Turn]) -> bool:
    return bool(turns) and not turns[-1].after


def _is_resent(text: str, turns: list[Turn]) -> bool:
    return _awaits_reply(turns) and turns[-1].text == text


def _typed_in(message: Entry) -> str:
    """Empty if the client wrote it."""
    text = message.words.rpartition(_AFTER_ATTACHMENTS)[2].strip()
    return "" if _NOT_TYPED.match(text) else text


def _turn(entry: Entry, position: int, text: str, before: str) -> Turn:
    """A fork gives the lines that it repeats new times, so the key leaves the time out."""
    session = entry.session
    key = files.digest(f"{session.lineage} {position} {text}".encode())
    return Turn(key, entry.line, entry.at, session.id, session.cwd, text, end_of(before))


def _free_answers(call: Entry, result: Entry) -> Iterator[tuple[str, str]]:
    """Each question with what was typed for it. An option that was only picked is the agent's wording."""
    asked = json_lines.decoded(call.payload.arguments.encode(), msgspec.json.Decoder(_Asked))
    answered = json_lines.decoded(result.output.encode(), msgspec.json.Decoder(_Answered))
    if not asked or not answered:
        return
    for question in asked.questions:
        if question.is_secret:
            continue
        offered = {"None of the above", *(option.label for option in question.options or ())}
        for answer in answered.answers.get(question.id, _Answer([])).answers:
            if answer not in offered and (text := answer.removeprefix("user_note:").strip()):
                yield question.question, text
