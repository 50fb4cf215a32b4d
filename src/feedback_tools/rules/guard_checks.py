"""What a guard must pass to be saved. Each check raises a Mistake."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.guards.decide import catches
from feedback_tools.guards.guard import Guard
from feedback_tools.hosts.projects import redactor
from feedback_tools.records.guard_entries import EXAMPLES, EXPRESSIONS, Entry, Mistake, Place, values

_TRIAL_SECONDS = 2
_TRIAL = "import json, re, sys\npattern, texts = json.load(sys.stdin)\nfor text in texts: re.search(pattern, text)"
_REPEATED_GROUP = re.compile(r"\)[*+{]")  # no other expression takes exponential time
_PATTERN_SIGN = re.compile(r"[\\\[*+?{|]")


def require_sound(entries: Sequence[Entry]) -> None:
    """Its expressions are quick, and its examples are judged as they say."""
    for number, entry in enumerate(entries):
        for key in EXPRESSIONS:
            for pattern in values(entry, key):
                _require_quick(pattern, entry, ("guards", number, key))
        _require_true_examples(entry, ("guards", number))


def without_secrets(env: Env, entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """Redacting would change what a guard means, so an example is left out, and any other value is refused."""
    redact = redactor(env)
    return tuple(_without_secrets(env, entry, ("guards", number), redact) for number, entry in enumerate(entries))


def _without_secrets(env: Env, entry: Entry, place: Place, redact: Redactor) -> Entry:
    kept = dict(entry)
    for key in entry:
        private = [value for value in values(entry, key) if redact(value) != value]
        if private and key in EXAMPLES:
            env.warn(f"an example under `{key}` is not kept: it seems to hold a secret or a home folder.")
            kept[key] = [value for value in values(entry, key) if value not in private]
        else:
            _require_patterns(private, key, place)
    return {key: value for key, value in kept.items() if value}


def _require_patterns(seeming_secrets: list[str], key: str, place: Place) -> None:
    """A pattern for secrets looks like one."""
    if not all(map(_PATTERN_SIGN.search, seeming_secrets)):
        finding = f"`{key}` seems to hold a secret or a home folder"
        raise Mistake((*place, key), finding, "Write a pattern that matches it.")


def _require_true_examples(entry: Entry, place: Place) -> None:
    guard = Guard(entry)
    mend = "correct the example" + ("." if guard.trigger == "command" else ", which is a text and not a name or path.")
    for number, example in enumerate(values(entry, "catches")):
        if not catches(guard, example):
            finding = f"the guard does not catch `{one_line(example, 80)}`"
            raise Mistake((*place, "catches", number), finding, f"Widen the guard, or {mend}")
    for number, example in enumerate(values(entry, "passes")):
        if catches(guard, example):
            finding = f"the guard catches `{one_line(example, 80)}`, which should pass"
            raise Mistake((*place, "passes", number), finding, f"Narrow the guard, or {mend}")


def _require_quick(pattern: str, entry: Entry, place: Place) -> None:
    """In a process of its own, since a search cannot be interrupted on every system."""
    if not _REPEATED_GROUP.search(pattern):
        return
    examples = [example for key in EXAMPLES for example in values(entry, key)]
    trial = json.dumps([pattern, [*examples, *_near_misses(pattern)]]).encode()
    try:
        subprocess.run([sys.executable, "-I", "-S", "-c", _TRIAL], input=trial, timeout=_TRIAL_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        finding = f"`{one_line(pattern, 60)}` is too slow on some texts"
        raise Mistake(place, finding, "Do not repeat a group that itself repeats: write a+ for (a+)+.") from None


def _near_misses(pattern: str) -> list[str]:
    """Long runs of what the expression may repeat, with an end that it does not expect."""
    opening = re.split(r"[(\[\\.]", pattern.removeprefix("^"))[0]
    pieces = {*pattern, *re.findall(r"\w+", pattern), "a", "A", "0", " ", "a "}
    return [f"{opening}{piece * 40}\0" for piece in pieces]
