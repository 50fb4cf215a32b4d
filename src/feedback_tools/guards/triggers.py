"""Where a call sets a guard off, going by the call alone."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from feedback_tools.guards.call import Call, Edit, Places
from feedback_tools.guards.globs import covers
from feedback_tools.guards.guard import Guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.guards.command import Command


class Hit:
    """The command, edit, input or reply that sets a guard off."""

    def __init__(self, guard: Guard, text: str, folder: str | None, command: Command | None = None) -> None:
        self.guard = guard
        self.text = text
        self.folder = folder
        self.command = command


class EditedFile:
    """What every edit guard asks of an edit, worked out once."""

    def __init__(self, edit: Edit, path: str, call: Call, places: Places) -> None:
        self.edit = edit
        self.path = path  # absolute
        self.folder = posixpath.dirname(path)
        root = places.root(self.folder) or call.folder
        within = root and root.rstrip("/") + "/"
        self._from_root = path.removeprefix(within) if within and path.startswith(within) else None
        self._places = places

    @cached_property
    def added(self) -> str:
        return self.edit.added()

    def is_covered_by(self, glob: str) -> bool:
        if glob.startswith(("/", "~/")):
            return covers(_from_home(glob, self._places), self.path)
        return self._from_root is not None and covers(glob, self._from_root)


def files_of(call: Call, places: Places) -> list[EditedFile]:
    return [EditedFile(edit, path, call, places) for edit in call.edits if (path := _resolved(edit.path, call, places))]


def commands_naming(phrases: Iterable[str], script: str) -> list[Command]:
    """All of the script's commands, or none if it lacks the words of every phrase: most calls need no parser."""
    if not script or not any(_is_named(phrase, script) for phrase in phrases):
        return []
    from feedback_tools.guards.shell import commands_in

    return commands_in(script)


def hits_of(
    guard: Guard, call: Call, commands: list[Command], files: list[EditedFile], places: Places
) -> Iterator[Hit]:
    """For a guard that the index says this call concerns."""
    match guard.trigger:
        case "command":
            yield from _command_hits(guard, call, commands, places)
        case "edit":
            yield from _edit_hits(guard, files)
        case "tool":
            as_json = json.dumps(call.input, ensure_ascii=False)
            # An expression may be written for the JSON, keys and all, or for a value as a person reads it.
            if fits_text(guard, "\n".join([as_json, *_strings_in(call.input)])):
                yield Hit(guard, f"{call.tool} {as_json}", call.folder)
        case "stop" if call.reply is not None and fits_text(guard, call.reply):
            yield Hit(guard, call.reply, call.folder)


def _command_hits(guard: Guard, call: Call, commands: list[Command], places: Places) -> Iterator[Hit]:
    for command in commands:
        if _fits_command(guard, command):
            folder = _resolved(command.folder, call, places)
            yield Hit(guard, f"{command.program} {command.text}".strip(), folder, command)


def _edit_hits(guard: Guard, files: list[EditedFile]) -> Iterator[Hit]:
    for file in files:
        if _fits_file(guard, file) and _fits_addition(guard, file.added):
            yield Hit(guard, f"{file.edit.path}\n{file.added}".strip(), file.folder)


def _is_named(phrase: str, script: str) -> bool:
    words = _plain_words(phrase)
    if words[0] not in script or not all(word in script for word in words):
        return False
    return re.search(rf"(?<!\w){re.escape(words[0])}(?!\w)", script) is not None


@cache
def _plain_words(phrase: str) -> list[str]:
    program, *arguments = phrase.split()
    return [posixpath.basename(program), *filter(str.isalnum, arguments)]


def _fits_command(guard: Guard, command: Command) -> bool:
    phrase = next(filter(command.runs, guard.targets), None)
    if phrase is None:
        return False
    if guard.with_ and not any(command.has(pattern, beyond=phrase) for pattern in guard.with_):
        return False
    if any(command.has(pattern, beyond=phrase) for pattern in guard.without):
        return False
    return fits_text(guard, command.text)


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


def _fits_addition(guard: Guard, added: str) -> bool:
    """An edit that only removes lines lacks nothing."""
    return bool(added or not guard.lacks) and fits_text(guard, added)


def _fits_file(guard: Guard, file: EditedFile) -> bool:
    return any(map(file.is_covered_by, guard.targets)) and (
        not guard.paths or any(map(file.is_covered_by, guard.paths))
    )


def _resolved(path: str | None, call: Call, places: Places) -> str | None:
    """An absolute path, if that can be told."""
    if path is None:
        return None
    path = posixpath.join(call.folder or "", _from_home(path, places))
    return posixpath.normpath(path) if posixpath.isabs(path) else None


def _from_home(path: str, places: Places) -> str:
    return places.home + path[1:] if path.partition("/")[0] == "~" else path


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)
