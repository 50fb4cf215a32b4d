"""Rules in the words that an agent is given, where no host's file carries them."""

from collections.abc import Iterable

from feedback_tools.base import markdown
from feedback_tools.base.text import printable
from feedback_tools.records.rules import Rule

_ROOM_IN_BRIEF = 6000  # characters; the rest is kept for the lessons


def worded(rule: Rule) -> str:
    """Nothing holds it back until a file is touched, so it names its files."""
    paths = ", ".join(f"`{glob}`" for glob in rule.scope.paths)
    condition = f"Only for files that match {paths}:\n" if paths else ""
    return printable(condition + markdown.closed(rule.text))


def distinct(rules: Iterable[Rule]) -> list[Rule]:
    """Of those that say the same, the first."""
    by_words: dict[str, Rule] = {}
    for rule in rules:
        by_words.setdefault(worded(rule), rule)
    return list(by_words.values())


def in_brief(rule: Rule) -> str:
    return f"- {rule.name}: " + worded(rule).replace("\n", "\n  ")


def fitting_brief(rules: Iterable[Rule]) -> list[Rule]:
    """A rule is given whole or not at all: cut short, it could say the opposite."""
    room, fitting = _ROOM_IN_BRIEF, []
    for rule in rules:
        size = len(in_brief(rule)) + 1
        if size <= room:
            room -= size
            fitting.append(rule)
    return fitting
