"""The entries under `guards` in a rule's document: what a valid one is, and how it is written."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from feedback_tools.base import yamltext
from feedback_tools.base.text import one_line
from feedback_tools.guards.guard import ACTIONS, CONDITIONS, TRIGGERS

Place = tuple[str | int, ...]  # the keys and positions that lead to a value


class Mistake(Exception):
    """A mistake in a rule's frontmatter."""

    def __init__(self, place: Place, finding: str, step: str) -> None:
        self.place = place
        self.finding = finding
        self.step = step

    def line_in(self, header: str) -> int:
        """Of as much of its place as is there. The header must be one that `yamltext.load` has read."""
        import yaml

        try:
            node = next(yaml.compose_all(header, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
        except yaml.composer.ComposerError:  # a repeated anchor, which `load` passes over
            return header.count("\n", 0, len(header) - len(header.lstrip())) + 1
        mark = node.start_mark
        for step in self.place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                mark = node.start_mark
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if str(key.value).lower() == step:
                        node, mark = value, key.start_mark
        return int(mark.line) + 1


def shaped(written: object, shape: Any, mistake: Mistake) -> Any:
    """The value, if it has the shape of this type. Otherwise raises the mistake."""
    import msgspec

    try:
        return msgspec.convert(written, shape)
    except msgspec.ValidationError:
        raise mistake from None


def closest(word: str, among: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, among, 1, cutoff)), None)


Entry = dict[str, str | bool | list[str]]  # as it was written: one value, or a list

EXAMPLES = ("catches", "passes")
EXPRESSIONS = ("matches", "lacks")
_GLOBS = ("edit",)
_KEYS = (*TRIGGERS, *CONDITIONS, "action", *EXAMPLES)
_SHAPE = "Write each as in: - {command: git push, action: ask}"


def read(written: object) -> tuple[Entry, ...]:
    """Raises a Mistake, since a guard that is half understood would stop the wrong calls."""
    entries = shaped(written, list, Mistake(("guards",), "`guards` should be a list", _SHAPE))
    return tuple(_entry(each, ("guards", number)) for number, each in enumerate(entries))


def lines(entries: Sequence[Entry]) -> str:
    """As YAML, key and all. Empty if there are none."""
    items = ("  - " + "    ".join(line + "\n" for line in yamltext.dump(entry).split("\n")[:-1]) for entry in entries)
    return "guards:\n" + "".join(items) if entries else ""


def values(entry: Entry, key: str) -> list[str]:
    value = entry.get(key, [])
    return value if isinstance(value, list) else [str(value)]


def describe(entry: Entry) -> str:
    """On one line, without its examples: "deny: command git add, with -A or --all"."""
    keys = [key for key in (*TRIGGERS, *CONDITIONS) if key in entry]
    parts = ("the end of a turn" if key == "stop" else f"{key} {_alternatives(entry, key)}" for key in keys)
    return f"{entry['action']}: {', '.join(parts)}"


def _alternatives(entry: Entry, key: str) -> str:
    excluded = [each for each in values(entry, key) if key in _GLOBS and each.startswith("!")]
    included = " or ".join(each for each in values(entry, key) if each not in excluded) or "any"
    return f"{included} except {' and '.join(each[1:] for each in excluded)}" if excluded else included


def _entry(written: object, place: Place) -> Entry:
    fields = yamltext.lower_keys(shaped(written, dict, Mistake(place, "a guard should be `key: value` lines", _SHAPE)))
    entry = {key: _value(key, value, (*place, key)) for key, value in fields.items()}
    _require_one_trigger(entry, place)
    if "action" not in entry:
        raise Mistake(place, "this guard has no `action`", f"Give it one of {_quoted(ACTIONS)}.")
    _require_fitting_conditions(entry, place)
    return {key: entry[key] for key in _KEYS if entry.get(key)}


def _require_one_trigger(entry: Entry, place: Place) -> None:
    triggers = [key for key in entry if key in TRIGGERS]
    if not triggers:
        raise Mistake(place, "this guard has no trigger", f"Give it one of {_quoted(TRIGGERS)}.")
    if len(triggers) > 1:
        raise Mistake((*place, triggers[1]), f"this guard has several triggers: {_quoted(triggers)}", "Split it.")


def _require_fitting_conditions(entry: Entry, place: Place) -> None:
    for key in ("with", "without"):
        if key in entry and "command" not in entry:
            raise Mistake((*place, key), f"`{key}` is about a command's arguments", "Use `matches` or `lacks`.")
    if "after" in entry and "unless-ran" not in entry:
        raise Mistake((*place, "after"), "`after` needs `unless-ran`", "Name the command that must follow it.")


def _value(key: str, written: object, place: Place) -> str | bool | list[str]:
    if key not in _KEYS:
        raise Mistake(place, f"unknown key `{one_line(key, 40)}` in a guard", _suggestion(key, _KEYS))
    if key == "stop":
        if not yamltext.flag(written):
            raise Mistake(place, "`stop` can only be true", "Write `stop: true`, or use another trigger.")
        return True
    if key == "action":
        return _action(written, place)
    return _texts(key, written, place)


def _action(written: object, place: Place) -> str:
    action = str(written or "").strip().lower()
    if action not in ACTIONS:
        raise Mistake(place, f"unknown action `{one_line(action, 40)}`", _suggestion(action, ACTIONS))
    return action


def _texts(key: str, written: object, place: Place) -> str | list[str]:
    mistake = Mistake(place, f"`{key}` should be a text or a list of texts", "Put each in quotes, or remove the key.")
    value: str | list[str] = shaped(written, str | list[str], mistake)
    texts = [value] if isinstance(value, str) else value
    if not all(map(str.strip, texts)) or not (texts or key in EXAMPLES):
        raise mistake
    for text in texts if key in EXPRESSIONS else ():
        _require_expression(text, place)
    return value


def _require_expression(pattern: str, place: Place) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # `[[:alpha:]]` is accepted, but means something else
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        finding = f"`{one_line(pattern, 60)}` is not a regular expression: {error}"
        raise Mistake(place, finding, "Use Python's syntax, in single quotes, with \\ before a literal sign.") from None


def _suggestion(word: str, known: Sequence[str]) -> str:
    close = closest(word, known, cutoff=0.6)
    return f"Did you mean `{close}`?" if close else f"Use one of {_quoted(known)}."


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)
