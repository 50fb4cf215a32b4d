"""Where a moment sets a guard off, going by the moment alone."""

from __future__ import annotations

import json
import posixpath
import re
from functools import cache
from itertools import pairwise

from feedback_tools.guards.guard import Guard, GuardIndex, program_of
from feedback_tools.guards.moment import Moment, edit_of, text_at, text_in
from feedback_tools.guards.places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from feedback_tools.guards.command import Command

_WRITERS = ("tee", "touch", "truncate", "sed", "perl", "dd", "cp", "mv", "ln", "install")


class Hit:
    """The command, edit, input or reply that sets a guard off."""

    def __init__(self, guard: Guard, text: str, folder: str | None, command: Command | None = None) -> None:
        self.guard = guard
        self.text = text
        self.folder = folder
        self.command = command


def commands_to_judge(guards: GuardIndex, call: Moment) -> list[Command]:
    """All of the call's commands, or none if a look at its words shows that no guard could care."""
    if not (guards.files and _may_write(guards.files, call)):
        return commands_naming(guards.phrases, call.command)
    from feedback_tools.guards.shell import commands_in

    return commands_in(call.command)


def _may_write(globs: Iterable[str], call: Moment) -> bool:
    script = call.command.replace(">&", "").replace("> /dev/", "").replace(">/dev/", "")
    edits_in_place = any(sign in script for sign in ("-i", "-pi", "-Ei", "-ri", "-ni", "0pi"))
    writers = (each for each in _WRITERS if each in script and (edits_in_place or each not in ("sed", "perl")))
    if ">" not in script and not any(_has_word(script, writer) for writer in writers):
        return False
    named = f"{call.folder} {script}"
    return any(all(part in named for part in _literal_parts(glob)) for glob in globs if glob[0] != "!")


def _literal_parts(glob: str) -> list[str]:
    """What a path must hold for the glob to cover it, up to the first choice."""
    start = glob.lstrip("~").partition("{")[0].partition("[")[0]
    parts = start.replace("?", "/").replace("*", "/").split("/")
    return parts[-1:] if glob.startswith(("/", "~")) else parts  # the home folder has several spellings


def commands_naming(phrases: Iterable[str], script: str) -> list[Command]:
    """All of the script's commands, or none if it lacks the words of every phrase: most calls need no parser."""
    if not script or not any(_is_named(phrase, script) for phrase in phrases):
        return []
    from feedback_tools.guards.shell import commands_in

    return commands_in(script)


def why_unread(phrases: Iterable[str], script: str) -> str:
    """Why a script that has the words of a phrase could not be read to its end, or nothing."""
    if not script or not any(_is_named(phrase, script) for phrase in phrases):
        return ""
    from feedback_tools.guards.shell import read_script

    return read_script(script)[1]


def _is_named(phrase: str, script: str) -> bool:
    program = program_of(phrase)
    if program not in script or not all(word in script for word in phrase.split()[1:] if word.isalnum()):
        return False
    return _has_word(script, program)


def _has_word(text: str, word: str) -> bool:
    around = text.split(word)  # a regular expression for each word would take longer to compile
    return any(not (before[-1:].isalnum() or after[:1].isalnum()) for before, after in pairwise(around))


def triggered(guard: Guard, moment: Moment, commands: list[Command], places: Places) -> Iterator[Hit]:
    """For a guard that this moment concerns."""
    match guard.trigger:
        case "command":
            yield from command_hits(guard, moment, commands, places)
        case "edit":
            yield from _edit_hits(guard, moment, commands, places)
        case "tool" if _fits_input(guard, moment.input, moment.command):
            yield Hit(guard, f"{moment.tools[0]} {json.dumps(moment.input, ensure_ascii=False)}", moment.folder)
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


def _edit_hits(guard: Guard, moment: Moment, commands: list[Command], places: Places) -> Iterator[Hit]:
    edits: list[tuple[str, str, Command | None]] = [(written, added, None) for written, added in moment.edits]
    # Clearing a generated file away is no edit of it.
    edits += [(written, "", each) for each in commands if each.program != "rm" for written in each.writes]
    for written, added, command in edits:
        path = places.resolved(written, moment)
        for name in places.names_of(path) if path else ():
            if not all(places.is_matched(name, globs, moment) for globs in (guard.targets, guard.paths) if globs):
                continue
            needs_text = guard.matches or guard.lacks
            text = _added_by(command, name, moment, places) if command and needs_text else added
            if (text or not needs_text) and fits_text(guard, text):  # an edit that only removes lines lacks nothing
                yield Hit(guard, f"{written}\n{text}".strip(), posixpath.dirname(name), command)


def _added_by(command: Command, path: str, call: Moment, places: Places) -> str:
    """The lines that a command adds to a file, where they are plainly there."""
    if command.program == "echo":
        text = " ".join(word for word in command.arguments if word not in ("-n", "-e"))
    elif command.program == "printf":
        text = "\n".join(command.arguments).replace(r"\n", "\n")
    elif command.program == "tee" or (command.program == "cat" and not command.operands):
        text = "\n".join(command.heredocs)
    else:
        return ""
    if places.is_live:
        return edit_of(path, text, text_at(path))[1]
    return text if ">>" in call.command or command.has("-a") else ""  # no transcript shows what a rewrite kept


def fits_example(guard: Guard, example: str) -> bool:
    """Of a guard that is not on a command. For a tool, the example is one value, or the whole input as JSON."""
    if guard.trigger != "tool":
        return fits_text(guard, example)
    try:
        fields = {**json.loads(example)}
    except (ValueError, TypeError, RecursionError):
        return _fits_input(guard, example, "")
    return _fits_input(guard, fields, text_in(fields, "command"))


def _fits_input(guard: Guard, fields: object, command: str) -> bool:
    """Each value is searched by itself, as an example is. Of a shell's, that is the command alone."""
    if not (guard.matches or guard.lacks):
        return True
    keys, values = [], []
    for key, value in _fields_in(fields):
        if not (command and key in ("command", "cmd", "description")):  # which every call has
            keys.append(key)
        if not isinstance(value, dict | list):
            values.append(value if isinstance(value, str) else json.dumps(value))

    def is_found(expression: str) -> bool:
        texts = [command] if command else values
        is_for_json = '"' in expression and re.search(r'"\w+"|"(\\s.?)?:', expression)
        if is_for_json or any(key and _has_word(expression.replace(r"\b", " "), key) for key in keys):
            texts = [*texts, json.dumps(fields, ensure_ascii=False)]
        return any(_is_found(expression, text) for text in texts)

    return (not guard.matches or any(map(is_found, guard.matches))) and not any(map(is_found, guard.lacks))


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


def _fields_in(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    """Each value at any depth, with its key if it has one."""
    yield key, value
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _fields_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _fields_in(each)


def commands_before(hit: Hit, commands: list[Command]) -> list[Command]:
    return commands[: commands.index(hit.command)] if hit.command else []
