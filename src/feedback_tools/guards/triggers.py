"""Where a moment sets a guard off, going by the moment alone."""

from __future__ import annotations

import json
import posixpath
import re
from functools import cache
from itertools import pairwise

from feedback_tools.guards.guard import Guard, program_of
from feedback_tools.guards.moment import Moment
from feedback_tools.guards.places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from feedback_tools.guards.command import Command


class Hit:
    """The command, edit, input or reply that sets a guard off."""

    def __init__(self, guard: Guard, text: str, folder: str | None, command: Command | None = None) -> None:
        self.guard = guard
        self.text = text
        self.folder = folder
        self.command = command


def commands_naming(phrases: Iterable[str], script: str) -> list[Command]:
    """All of the script's commands, or none if it lacks the words of every phrase: most calls need no parser."""
    if not script or not any(_is_named(phrase, script) for phrase in phrases):
        return []
    from feedback_tools.guards.shell import commands_in

    return commands_in(script)


def _is_named(phrase: str, script: str) -> bool:
    program = program_of(phrase)
    if program not in script or not all(word in script for word in phrase.split()[1:] if word.isalnum()):
        return False
    around = script.split(program)  # a regular expression for each program would take longer to compile
    return any(not (before[-1:].isalnum() or after[:1].isalnum()) for before, after in pairwise(around))


def triggered(guard: Guard, moment: Moment, commands: list[Command], places: Places) -> Iterator[Hit]:
    """For a guard that this moment concerns."""
    match guard.trigger:
        case "command":
            yield from command_hits(guard, moment, commands, places)
        case "edit":
            yield from _edit_hits(guard, moment, places)
        case "tool":
            as_json = json.dumps(moment.input, ensure_ascii=False)
            # An expression may be written for the JSON, keys and all, or for a value as a person reads it.
            if fits_text(guard, "\n".join([as_json, *_strings_in(moment.input)])):
                yield Hit(guard, f"{moment.tools[0]} {as_json}", moment.folder)
        case "stop" if fits_text(guard, moment.text):
            yield Hit(guard, moment.text, moment.folder)


def command_hits(guard: Guard, moment: Moment, commands: list[Command], places: Places) -> Iterator[Hit]:
    for command in commands:
        if _fits_command(guard, command):
            folder = places.resolved(command.folder, moment)
            yield Hit(guard, f"{command.program} {command.text}".strip(), folder, command)


def _fits_command(guard: Guard, command: Command) -> bool:
    phrase = next(filter(command.runs, guard.targets), None)
    if phrase is None:
        return False
    if guard.with_ and not any(command.has(pattern, beyond=phrase) for pattern in guard.with_):
        return False
    if any(command.has(pattern, beyond=phrase) for pattern in guard.without):
        return False
    return fits_text(guard, command.text)


def _edit_hits(guard: Guard, moment: Moment, places: Places) -> Iterator[Hit]:
    for written, added in moment.edits:
        path = places.resolved(written, moment)
        if not path or (guard.lacks and not added):  # an edit that only removes lines lacks nothing
            continue
        is_covered = all(places.is_matched(path, globs, moment) for globs in (guard.targets, guard.paths) if globs)
        if is_covered and fits_text(guard, added):
            yield Hit(guard, f"{written}\n{added}".strip(), posixpath.dirname(path))


def fits_text(guard: Guard, text: str) -> bool:
    if guard.matches and not any(_is_found(expression, text) for expression in guard.matches):
        return False
    return not any(_is_found(expression, text) for expression in guard.lacks)


def _is_found(expression: str, text: str) -> bool:
    return _leading_word(expression) in text and re.search(expression, text, re.MULTILINE) is not None


@cache
def _leading_word(expression: str) -> str:
    r"""The `print` without which `\bprint\(` cannot match. After a `\b`, `re` is slow: it tries every position."""
    word = re.match(r"\\b(\w+)(?![*?{])", expression)
    return word[1] if word and "|" not in expression and "(?" not in expression else ""


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def commands_before(hit: Hit, commands: list[Command]) -> list[Command]:
    return commands[: commands.index(hit.command)] if hit.command else []
