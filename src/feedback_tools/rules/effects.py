"""Finding the keys and values of a rule that would have no effect. Only saving asks, so a stored rule still loads."""

import re
from collections.abc import Iterator

from feedback_tools.base.text import one_line
from feedback_tools.guards.decide import catches
from feedback_tools.guards.guard import ASK, Guard, program_of
from feedback_tools.records.guard_entries import EXAMPLES, EXPRESSIONS, Entry, Mistake, Place, values
from feedback_tools.records.rules import Rule

_COMMANDS, _ARGUMENTS = ("command", "unless-ran", "after"), ("with", "without")
_LIST = "For several, write a list: [one, other]."
# Some keys, what no value of theirs may hold, why, and the next step.
_NEVER_MATCHING = (
    (_COMMANDS, r"[|&;<>`]|\$\(", "is shell syntax, and not one command", f"Name a program. {_LIST}"),
    (_COMMANDS, r"""['"\\]""", "has quoting, which a command's words have lost", "Use `with` or `matches`."),
    (_COMMANDS, r"^\s*\w+=", "starts with a variable", "Name the program, and put the variable in `matches`."),
    (_COMMANDS, r"^\s*([-!^]|\S*[*?])", "does not start with a program's name", "For any command, use `tool: Bash`."),
    ((*_COMMANDS, *_ARGUMENTS, "edit"), r"^[^{]*,\s", "is read as one value", _LIST),
    (_ARGUMENTS, r"^[!^]|^-[\w-]+[|,]|^(\|\|?|&&|>>?)$", "is not an argument or a glob", f"Try `matches`. {_LIST}"),
    (("edit",), r"^!?(\^|\.\./)|[\\|]|\$$|^!$", "is not a glob within the project", "Write it as in src/**/*.py."),
    (("tool",), r"[\s(|,^${]|^!|\.\*", "is not a tool's name or a glob", f"Put its input in `matches`. {_LIST}"),
    (("branch",), r"[\s~^:\\|]|^!|^(refs|origin)/|/\.\*$", "is not a local branch's name or a glob", _LIST),
)
_OPPOSITES = (("with", "without"), ("matches", "lacks"), ("after", "unless-ran"), ("command", "unless-ran"))


def require_effect(rule: Rule) -> None:
    """Raises a Mistake."""
    for number, entry in enumerate(rule.guards):
        for key in [key for key in entry if key not in EXAMPLES]:
            for value in values(entry, key):
                _require_effect_of(value, key, entry, ("guards", number, key))
    if not (rule.loads_at_start or rule.guards):
        raise Mistake(("at-start",), "with no guard, this rule would never be said", "Remove `at-start`.")
    if rule.scope.paths and not rule.loads_at_start and not any("edit" in entry for entry in rule.guards):
        finding = "`paths` would have no effect: the rule is not loaded at start, and has no `edit` guard"
        raise Mistake(("paths",), finding, "Remove it, or add `at-start: true`.")


def caveats(rule: Rule) -> Iterator[str]:
    """What has an effect, but less than it seems to."""
    if rule.scope.paths and any("edit" not in entry for entry in rule.guards):
        yield "`paths` limits only the text and `edit` guards. The other guards ignore it."
    if any("stop" in entry and entry["action"] == ASK for entry in rule.guards):
        yield "`ask` sends the agent back, as `deny` does: no host asks at the end of a turn."


def _require_effect_of(value: str, key: str, entry: Entry, place: Place) -> None:
    # In an expression, a real tab or line break means what its escape does.
    if control := re.search(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]" if key in EXPRESSIONS else r"[\0-\x1f]", value):
        name = "a backspace" if control[0] == "\b" else f"U+{ord(control[0]):04X}"
        finding = f"`{key}` holds a control character, {name}: in double quotes, YAML reads \\b and the like as one"
        raise Mistake(place, finding, "Put it in single quotes.")
    for cause, step in _faults(value, key, entry):
        raise Mistake(place, f"`{one_line(value, 60)}` under `{key}` {cause}", step)


def _faults(value: str, key: str, entry: Entry) -> Iterator[tuple[str, str]]:
    """Each cause for which a value would have no effect, with the next step."""
    yield from ((why, step) for keys, sign, why, step in _NEVER_MATCHING if key in keys and re.search(sign, value))
    for one, other in _OPPOSITES:
        if key == one and value in values(entry, other):
            yield f"is also under `{other}`, and the two cancel out", "Remove one."
    if key == "edit" and all(glob[0] == "!" or f"!{glob}" in values(entry, key) for glob in values(entry, key)):
        yield "leaves no file to guard", 'Say what to exclude from, as in ["**", "!docs"].'
    if key in EXPRESSIONS and _is_in_every_text(value):
        yield "is found in every text, since it can match nothing", "Look for a stray | or *, or remove it."
    if (phrases := values(entry, "command")) and "catches" not in entry:  # a true example shows that it can match
        yield from _faults_for_commands(value, key, phrases)


def _faults_for_commands(value: str, key: str, phrases: list[str]) -> Iterator[tuple[str, str]]:
    if key in EXPRESSIONS and any(re.match(rf"\^{re.escape(program_of(each))}(\b|$)", value) for each in phrases):
        yield "starts with the program, but only its arguments are searched", "Leave the program out."
    if key in _ARGUMENTS and all(value in phrase.split()[1:] for phrase in phrases):
        yield "is part of `command` already", "Remove it."
    if key in _ARGUMENTS and value.startswith("-") and " " in value:
        guard = Guard({"command": phrases, "with": value, "action": ASK})
        if not any(catches(guard, f"{phrase} {value}") for phrase in phrases):
            yield "is read as several arguments", f"Use `matches`. {_LIST}"


def _is_in_every_text(expression: str) -> bool:
    asks_for_a_place = re.search(r"[$^]|\\[AZB]|\(\?[!<]", expression)
    return expression in ("^", "$", "^.*", ".*$", "^.*$") or bool(not asks_for_a_place and re.search(expression, ""))
