"""Telling a person's words from all else that the client writes in their name."""

import re

from msgspec import Struct, json

from feedback_tools.hosts import json_lines
from feedback_tools.hosts.claude.transcript.entries import Attachment, Block, Entry

INTERRUPTION = "[Request interrupted by user"
_HEADLESS = ("sdk-cli", "mcp", "claude-code-github-action")
_ADDED_BY_CLIENT = re.compile(
    rf"<(system[-_]instruction|system-reminder|ide_\w+)>.*?(?:</\1>|\Z)|{re.escape(INTERRUPTION)}[^\]\n]*\]", re.DOTALL
)
_NOTICES = (
    "Implement the following plan:",
    "Tool loaded.",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Unknown skill:",
    "Unknown slash command:",
    "Base directory for this skill:",
    "Caveat: The messages below",
    "This session is being continued from",
    "The user wants to clarify",
)
# The client's tags change with each version. They have two-part names or enclose all, as pasted HTML seldom does.
_MARKUP = re.compile(r'<[a-z]+[-_][\w-]+[\s>]|<[a-z]+[\s>].*</\w+>\Z|\{"\w+":.*\Z', re.DOTALL)
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>|\Z)", re.DOTALL)
_ONE_PARAMETER = re.compile(r"[!-~]*")  # as in `/model opus`
_REASON = re.compile(r"[Tt]he user said:\s(.*?)(?:\n\nNote: The user's next message|\Z)", re.DOTALL)


def is_headless(entry: Entry) -> bool:
    return entry.entrypoint in _HEADLESS


def is_from_person(entry: Entry) -> bool:
    """Going by its fields. Older versions set few of them, so its text must pass `typed` too."""
    if entry.is_sidechain or entry.is_compact_summary or is_headless(entry):
        return False
    if entry.attachment and (entry.attachment.command_mode != "prompt" or _is_flagged(entry.attachment)):
        return False
    return not _is_flagged(entry)


def _is_flagged(part: Entry | Attachment) -> bool:
    return bool(part.is_meta or (part.origin and part.origin.kind != "human"))


def typed(text: str) -> str:
    """The part of a prompt that a person can have typed, which may be none."""
    text = _ADDED_BY_CLIENT.sub("", text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = "".join(_COMMAND_ARGUMENTS.findall(text)).strip()
        return "" if _ONE_PARAMETER.fullmatch(arguments) else arguments
    return "" if text.startswith(_NOTICES) or _MARKUP.match(text) else text


def reason(entry: Entry, result: Block) -> str:
    """What they gave as their reason for rejecting a call."""
    return typed(entry.user_feedback or "".join(_REASON.findall(result.error())))


class _Option(Struct):
    label: str = ""


class _Question(Struct):
    options: list[_Option] = []


class _Annotation(Struct):
    notes: str | None = None


class _Answered(Struct):
    answers: dict[str, str | list[str]]
    questions: list[_Question] = []
    annotations: dict[str, _Annotation] | None = None


_ANSWERED = json.Decoder(_Answered)


def free_answers(entry: Entry) -> dict[str, str]:
    """What they wrote in answer to each of the agent's questions. An option that they picked is the agent's wording."""
    answered = json_lines.decoded(entry.tool_use_result, _ANSWERED)
    if not answered:
        return {}
    labels = [option.label for question in answered.questions for option in question.options]
    written = {question: _unless_picked(answer, labels) for question, answer in answered.answers.items()}
    for question, annotation in (answered.annotations or {}).items():
        if annotation.notes and annotation.notes != written.get(question):
            written[question] = f"{written.get(question, '')}\n{annotation.notes}"
    return {question: words.strip() for question, words in written.items() if words.strip()}


def _unless_picked(answer: str | list[str], labels: list[str]) -> str:
    """Several picks are joined by commas. An answer with any words of their own is kept whole."""
    joined = answer if isinstance(answer, str) else ", ".join(answer)
    offered = {part for label in labels for part in label.split(", ")}
    return "" if offered.issuperset(joined.split(", ")) else joined
