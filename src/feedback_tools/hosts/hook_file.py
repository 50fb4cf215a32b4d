"""Our hooks as command lines in a user's JSON file, which others write too, and which may not be ours to write.

Its form is `{"hooks": {EVENT: [{"matcher": …, "hooks": [{"command": …}]}]}}`. An entry keeps its place and other keys.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from feedback_tools.base import files
from feedback_tools.base.errors import Problem, cause
from feedback_tools.hosts import json_file
from feedback_tools.hosts.host import Hook, HookChange, Hooks, InstallStatus
from feedback_tools.hosts.json_file import list_at

# Never change this text: settings are shared between machines, and some hosts trust a hook by its hash.
# It names no machine's folder, and ends with status 0 even without the program, since a host may block on another.
_LAUNCHER = """/bin/sh -c 'p="$HOME/.local/bin/$0"; [ -x "$p" ] || p=$0; "$p" "$@" || true'"""
# Cursor runs the default host's lines too, and may block on an empty reply.
_ANSWERING_LAUNCHER = _LAUNCHER.replace("|| true", '|| [ -z "$CURSOR_VERSION" ] || echo {}')

_PROGRAM = r"(?<![\w.-])feedback[-_]tools(?:\.exe)?"
_SEPARATOR = r"&&|[;|\n]|\s&\s"
_DOES_NOTHING = ("", "true", ":", "exit 0", "fi")
_HOST_OPTION = " --host"
_ATTEMPTS = 5


class Entry(NamedTuple):
    """A command in the file, anyone's."""

    position: str  # the group's place under its event, and the entry's in the group
    group: dict[str, Any]
    fields: dict[str, Any]

    @property
    def line(self) -> str:
        """With `args`, the command is a bare path that no shell reads."""
        command, arguments = str(self.fields["command"]), list_at(self.fields, "args")
        return shlex.join([command, *map(str, arguments)]) if arguments else command


class HookFile(Hooks):
    file_name = "settings.json"
    moved_note: str | None = None  # what follows for a hook whose place in the file changes

    @property
    def file(self) -> Path:
        return self.config / self.file_name

    def setting(self, *keys: str) -> Any:
        return json_file.value_at(json_file.peek(self.file), *keys)

    def registered(self, hooks: Iterable[Hook]) -> list[str]:
        events = self.setting("hooks")
        return [entry.line for hook in hooks for entry in entries_running(events, hook)]

    def change(self, hooks: Sequence[Hook], *, wanted: bool, dry_run: bool, own_file: bool) -> HookChange:
        """Raises if the file is damaged, and starts again if someone saves it meanwhile."""
        for _ in range(_ATTEMPTS):
            before = json_file.saved(self.file)
            source = json_file.whole_text(self.file, before)
            document = json_file.parse(self.file, json_file.without_comments(source))
            had_ours = any(entries_running(document.get("hooks"), hook) for hook in hooks)
            steps, notes = self._edit(document, hooks, wanted=wanted)
            if not steps:
                return HookChange(InstallStatus.CURRENT, tuple(notes))
            if before is not None and (obstacle := self._obstacle(source)):
                return self._by_hand(obstacle, steps, notes)
            save = partial(self._save, before, json_file.in_the_style_of(source, document), own_file=own_file)
            try:
                if dry_run or files.patiently(save):
                    return HookChange(InstallStatus.REFRESHED if had_ours else InstallStatus.NEW, tuple(notes))
            except OSError as error:  # such as a bind mount, which shows only when it is replaced
                return self._by_hand(f"cannot be replaced ({cause(error)})", steps, notes)
        return self._by_hand("keeps being saved by another program", steps, notes)

    def _by_hand(self, obstacle: str, steps: list[str], notes: list[str]) -> HookChange:
        advice = f"{self.env.tilde(self.file)} {obstacle}, so it was left as it is. Change it, or its source, by hand."
        return HookChange(InstallStatus.MANUAL, ("\n".join([advice, *steps]), *notes))

    def _edit(self, document: dict[str, Any], hooks: Sequence[Hook], *, wanted: bool) -> tuple[list[str], list[str]]:
        """Change the document. Gives the same as steps for a person, and notes on the hooks that stay."""
        events = document.get("hooks")
        earlier = _every_entry(events)
        steps = _replace_imported(events, hooks, wanted=wanted)
        own_steps, notes = (self._add(document, hooks), []) if wanted else self._remove(document, hooks)
        this_hook = f"This hook in {self.env.tilde(self.file)}"
        for old, new in product(earlier, _every_entry(events)):
            if self.moved_note and old.fields is new.fields and old.position != new.position:
                notes.append(f"{this_hook} moves up as ours go, so {self.moved_note}: {new.line}")
        return steps + own_steps, notes

    def _add(self, document: dict[str, Any], hooks: Sequence[Hook]) -> list[str]:
        """Add or refresh the hooks, and tell the same as steps for a person."""
        events, steps = document.setdefault("hooks", {}), []
        for hook in hooks:
            groups = events.setdefault(hook.event, []) if isinstance(events, dict) else None
            if not isinstance(groups, list):
                finding = f"hooks.{hook.event} in {self.file} should be a list."
                raise Problem("invalid-settings", finding, "Mend it, or use --no-brief.")
            present = entries_running(events, hook)
            if not present:
                matcher = {"matcher": hook.matcher} if hook.matcher else {}
                groups.append(matcher | {"hooks": [{"type": "command", "command": line_of(hook)}]})
                steps.append(f"Add to the list hooks.{hook.event}:\n{json.dumps(groups[-1])}")
            for entry in filter(partial(_is_outdated, hook), present):
                entry.fields["command"] = line_of(hook)
                steps.append(f"In hooks.{hook.event}, change our command to:\n{json.dumps(line_of(hook))}")
        return steps

    def _remove(self, document: dict[str, Any], hooks: Sequence[Hook]) -> tuple[list[str], list[str]]:
        """Remove the hooks. Gives the same as steps for a person, and notes on the user's own hooks."""
        events, steps, notes = document.get("hooks"), [], []
        this_hook = f"This hook in {self.env.tilde(self.file)}"
        for hook in hooks:
            if _take_out(events, hook):
                steps.append(f"From hooks.{hook.event}, remove what runs: feedback-tools {hook.subcommand}")
            for entry in _entries(events, hook.event):
                if _runs(entry.line, hook):
                    notes.append(f"{this_hook} also runs something of yours, so it stays: {entry.line}")
        if not events:
            document.pop("hooks", None)
        return steps, notes

    def _obstacle(self, source: str) -> str | None:
        if json_file.without_comments(source) != source:
            return "has comments or trailing commas"
        if files.is_read_only(self.file):
            return "is read-only"
        if self.file.stat().st_nlink > 1:
            return "is a hard link, which saving would break"
        return None

    def _save(self, before: bytes | None, after: bytes, *, own_file: bool) -> bool:
        """False if the file is no longer as before."""
        is_spent = own_file and not self.file.is_symlink() and after.strip() == b"{}"
        target = files.real(self.file)
        files.make_folder(target.parent)
        with files.drafted(target, after, files.mode_of(target), None) as draft:
            if json_file.saved(target) != before:  # as late as can be: the slow flush is behind us
                return False
            if is_spent:
                target.unlink()
            else:
                os.replace(draft, target)
        files.flush_folder(target.parent)
        return True


def entries_running(events: Any, hook: Hook) -> list[Entry]:
    """Those that run it, given the file's `hooks`."""
    return [entry for entry in _entries(events, hook.event) if _runs(entry.line, hook)]


def _entries(events: Any, event: str) -> Iterator[Entry]:
    for outer, group in enumerate(list_at(events, event)):
        for inner, fields in enumerate(list_at(group, "hooks")):
            if isinstance(fields, dict) and "command" in fields:
                yield Entry(f"{outer}:{inner}", group, fields)


def _every_entry(events: Any) -> list[Entry]:
    return [entry for event in events for entry in _entries(events, event)] if isinstance(events, dict) else []


def _replace_imported(events: Any, hooks: Sequence[Hook], *, wanted: bool) -> list[str]:
    """A host may have copied our lines for the default host. Each becomes this host's where it stands, or goes."""
    steps = []
    subcommands = sorted({hook.subcommand for hook in hooks if _HOST_OPTION in hook.subcommand})
    for event, subcommand in product(events if isinstance(events, dict) else (), subcommands):
        own = next((hook for hook in hooks if (hook.event, hook.subcommand) == (event, subcommand)), None)
        for entry in entries_running(events, Hook(event, subcommand.partition(_HOST_OPTION)[0])):
            if _HOST_OPTION in entry.line or not _runs_only_us(entry.line):
                continue
            if wanted and own and not entries_running(events, own):
                entry.fields.pop("args", None)
                entry.fields["command"] = line_of(own)
                steps.append(f"In hooks.{event}, change our command to:\n{json.dumps(entry.line)}")
            else:
                _drop(events, event, entry)
                steps.append(f"From hooks.{event}, remove: {entry.line}")
    return steps


def _take_out(events: Any, hook: Hook) -> bool:
    """Remove the entries that run only this hook."""
    ours = [entry for entry in entries_running(events, hook) if _runs_only_us(entry.line)]
    for entry in ours:
        _drop(events, hook.event, entry)
    return bool(ours)


def _drop(events: Any, event: str, entry: Entry) -> None:
    """With a group or an event that held nothing else."""
    entry.group["hooks"].remove(entry.fields)
    if not entry.group["hooks"]:
        events[event].remove(entry.group)
    if not events[event]:
        del events[event]


def _is_outdated(hook: Hook, entry: Entry) -> bool:
    """Whether it has the other launcher, or names one machine's path. With a user's key, a path that works stays."""
    if entry.line == f"{_LAUNCHER} {shlex.quote(hook.program)} {hook.subcommand}":
        return entry.line != line_of(hook)
    match _words(str(entry.fields["command"])):
        case [program, *arguments] if os.path.isabs(program) and arguments == hook.subcommand.split():
            is_replaceable = entry.fields.keys() == {"type", "command"} or not os.path.exists(program)
            return is_replaceable and entry.line != line_of(hook)
    return False


# Command lines: the one that we write, and those that people spell for themselves.


def line_of(hook: Hook) -> str:
    launcher = _LAUNCHER if _HOST_OPTION in hook.subcommand else _ANSWERING_LAUNCHER
    return f"{launcher} {shlex.quote(hook.program)} {hook.subcommand}"


def _after_launcher(line: str) -> str:
    return line.removeprefix(_LAUNCHER).removeprefix(_ANSWERING_LAUNCHER)


def _runs(line: str, hook: Hook) -> bool:
    """Whatever the path, quotes, wrapper or further options."""
    arguments = r"\s(?:[^;&|]*\s)?".join(map(re.escape, hook.subcommand.split()))
    return bool(re.search(rf"""{_PROGRAM}["']?\s+{arguments}(?![\w-])""", line))


def is_portable(line: str) -> bool:
    return line.startswith((f"{_LAUNCHER} feedback-tools ", f"{_ANSWERING_LAUNCHER} feedback-tools "))


def _runs_only_us(line: str) -> bool:
    """Whether the line can go without taking a command of the user's with it."""
    commands = re.split(_SEPARATOR, _after_launcher(line))
    return all(re.search(_PROGRAM, command) or command.strip(" '\"") in _DOES_NOTHING for command in commands)


def _words(line: str) -> list[str]:
    """From the program on, if we wrote the line. Empty if its quotes do not pair."""
    try:
        return shlex.split(_after_launcher(line))
    except ValueError:
        return []


def program_in(line: str) -> str | None:
    """The path by which the line names us, or the bare name if it starts with that. A wrapper may look anywhere."""
    for position, word in enumerate(_words(line)):
        if re.search(f"{_PROGRAM}$", word) and (position == 0 or os.path.isabs(word) or word.startswith(("~", "$"))):
            return word
    return None
