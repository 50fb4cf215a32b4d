"""Our hooks in a file of the form `{"hooks": {EVENT: [{"matcher": …, "hooks": [{"command": …}]}]}}`.

An entry that is there keeps its place and its other keys.
"""

import json
import os
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from feedback_tools.base.errors import Problem
from feedback_tools.base.text import decode
from feedback_tools.hosts import hook_lines, json_file
from feedback_tools.hosts.hook_lines import Hook

Entry = dict[str, Any]
_Position = tuple[str, int, int]  # the event, the group's place under it, and the entry's in the group


@dataclass(frozen=True)
class Edit:
    """What it takes for a file to have the wanted hooks, and none of the unwanted."""

    before: bytes | None
    after: bytes | None  # None if nothing need change
    has_comments: bool  # which `after` has lost
    had_ours: bool
    filled: tuple[str, ...]  # the events whose empty lists get a hook
    by_hand: str  # the same change, as steps for a person
    left: tuple[str, ...]  # unwanted lines that also run something of the user's
    moved: tuple[str, ...]  # the lines that stay, and move up as the unwanted go


def lines_of(events: Any, hook: Hook) -> list[str]:
    """Those that run it, given the file's `hooks`."""
    return [_line(entry) for _, entry in _entries(events, hook)]


def registered(path: Path, hooks: Iterable[Hook]) -> list[str]:
    """The lines that run any of these. A file that cannot be read has none."""
    return _lines_of_any(json_file.peek(path).get("hooks"), hooks)


def edit(path: Path, wanted: Sequence[Hook], unwanted: Sequence[Hook], own_events: Collection[str] = ()) -> Edit:
    """`own_events` are lists that the user had, which stay even when empty."""
    before = json_file.saved(path)
    source = decode(before or b"")
    plain = json_file.without_comments(source)
    document = json_file.parse(path, plain)
    events = document.setdefault("hooks", {})
    had_ours = bool(_lines_of_any(events, [*wanted, *unwanted]))
    filled = _with_empty_lists(events, wanted)
    earlier = _by_position(events, unwanted)
    steps = []
    for hook in unwanted:
        steps += _remove(events, hook, own_events)
    moved = _moved(earlier, _by_position(events, unwanted))
    for hook in wanted:
        steps += _refresh(events, hook) if _entries(events, hook) else _add(path, events, hook)
    if not events:
        del document["hooks"]
    return Edit(
        before=before,
        after=json_file.in_the_style_of(source, document) if steps else None,
        has_comments=plain != source,
        had_ours=had_ours,
        filled=filled,
        by_hand="\n".join(steps),
        left=tuple(_lines_of_any(events, unwanted)),
        moved=moved,
    )


def _lines_of_any(events: Any, hooks: Iterable[Hook]) -> list[str]:
    return [line for hook in hooks for line in lines_of(events, hook)]


def _with_empty_lists(events: Any, hooks: Iterable[Hook]) -> tuple[str, ...]:
    if not isinstance(events, dict):
        return ()
    return tuple(hook.event for hook in hooks if events.get(hook.event) == [])


def _by_position(events: Any, hooks: Iterable[Hook]) -> dict[_Position, Entry]:
    """Anyone's entries, at the events of these hooks."""
    found = {}
    for hook in hooks:
        for outer, group in enumerate(_list_under(events, hook.event)):
            for inner, entry in enumerate(_list_under(group, "hooks")):
                if isinstance(entry, dict) and "command" in entry:
                    found[hook.event, outer, inner] = entry
    return found


def _moved(earlier: dict[_Position, Entry], now: dict[_Position, Entry]) -> tuple[str, ...]:
    return tuple(_line(entry) for position, entry in now.items() if earlier.get(position) is not entry)


def _add(path: Path, events: Any, hook: Hook) -> list[str]:
    groups = events.setdefault(hook.event, []) if isinstance(events, dict) else None
    if not isinstance(groups, list):
        finding = f"hooks.{hook.event} in {path} should be a list."
        raise Problem("invalid-settings", finding, "Mend it, or use --no-brief.")
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    group = matcher | {"hooks": [{"type": "command", "command": hook.line}]}
    groups.append(group)
    return [f"Add to the list hooks.{hook.event}:\n{json.dumps(group)}"]


def _refresh(events: Any, hook: Hook) -> list[str]:
    outdated = [entry for _, entry in _entries(events, hook) if _line(entry) != hook.line and _is_outdated(entry, hook)]
    for entry in outdated:
        entry["command"] = hook.line
    return [f"In hooks.{hook.event}, change our command to:\n{json.dumps(hook.line)}"] if outdated else []


def _is_outdated(entry: Entry, hook: Hook) -> bool:
    """A line with one machine's path, as earlier releases wrote. If the user added a key, it stays while it works."""
    match hook_lines.words(str(entry.get("command"))):
        case [program, *arguments] if os.path.isabs(program) and arguments == hook.subcommand.split():
            return entry.keys() == {"type", "command"} or not os.path.exists(program)
    return False


def _remove(events: Any, hook: Hook, own_events: Collection[str]) -> list[str]:
    """A group goes too if it held nothing else, and so does an event."""
    ours = [(group, entry) for group, entry in _entries(events, hook) if hook_lines.runs_only_us(_line(entry))]
    for group, entry in ours:
        group["hooks"].remove(entry)
        if not group["hooks"]:
            events[hook.event].remove(group)
        if not events[hook.event] and hook.event not in own_events:
            del events[hook.event]
    return [f"From hooks.{hook.event}, remove what runs: feedback-tools {hook.subcommand}"] if ours else []


def _entries(events: Any, hook: Hook) -> list[tuple[Entry, Entry]]:
    """Each that runs the hook, after its group."""
    return [
        (group, entry)
        for group in _list_under(events, hook.event)
        for entry in _list_under(group, "hooks")
        if isinstance(entry, dict) and hook.is_run_by(_line(entry))
    ]


def _line(entry: Entry) -> str:
    """With `args`, the command is a bare path that no shell reads."""
    command, arguments = str(entry.get("command")), _list_under(entry, "args")
    return shlex.join([command, *map(str, arguments)]) if arguments else command


def _list_under(parent: Any, key: str) -> list[Any]:
    """Empty where the file has another shape."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, list) else []
