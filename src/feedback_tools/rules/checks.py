"""What a rule must pass to be written, and what may not be written over."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.guards.decide import catches
from feedback_tools.guards.guard import Guard
from feedback_tools.hosts import delivery
from feedback_tools.hosts.projects import redactor
from feedback_tools.records import rules
from feedback_tools.records.guard_entries import EXAMPLES, EXPRESSIONS, Entry, Mistake, Place, values
from feedback_tools.records.rules import NAME, Rule
from feedback_tools.rules import stored
from feedback_tools.rules.effects import caveats, require_effect
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store

_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # Windows cannot check out a file of such a name
_TRIAL_SECONDS = 2
_TRIAL = "import json, re, sys\npattern, texts = json.load(sys.stdin)\nfor text in texts: re.search(pattern, text)"
_REPEATED_GROUP = re.compile(r"\)[*+{]")  # no other expression takes exponential time
_PATTERN_SIGN = re.compile(r"[\\\[*+?{|]")


def require_valid_name(env: Env, name: str) -> None:
    if not NAME.fullmatch(name) or Redactor(env.home)(name) != name:
        raise Problem("invalid-args", f"'{name}' cannot name a rule.", "Use small letters, digits and -: ask-first.")
    if _DEVICE.fullmatch(name):
        raise Problem("invalid-args", f"'{name}' cannot name a rule: Windows reserves it.", "Choose another name.")


def require_meant(store: Store, store_name: str | None) -> None:
    """A team's rules change only when the command names their store."""
    if store.team and not store_name:
        raise Problem(
            "team-store",
            f"only the team's store '{store.name}' has that, and a change there would go for the whole team.",
            f"Nothing was changed. If you mean it, add: --store {store.name}",
            own_line=True,
        )


def require_replaceable(env: Env, catalog: Catalog, name: str, wanted: Rule | None = None) -> None:
    """Refuses where replacing a rule would lose the user's edits, or words that they have not seen."""
    if copy := delivery.edited_copy(env, catalog.store, name):
        raise Problem("rule-edited", f"{copy} has edits of yours.", "Move it away, or choose another name.")
    in_store = stored.read_all(env, catalog.store).get(name)
    seen = filter(None, [wanted, delivery.in_force_from(env, catalog.store).get(name)])
    if in_store and catalog.upholds(in_store) and not any(map(in_store.says_the_same_as, seen)):
        raise Problem(
            "rule-conflict",
            f"conflict: the store has a rule '{name}' that this machine has not loaded, so nothing was changed.",
            "Read it with `feedback-tools store sync` and try again, or choose another name.",
            own_line=True,
        )


def is_guarded(env: Env, store: Store, name: str) -> bool:
    """Whether the rule asks or denies, as it is in force or in any text that the store has."""
    held = delivery.in_force_from(env, store).get(name)
    return bool(held and held.is_guarded) or any(rule.is_guarded for rule in stored.versions(store, name))


def require_unguarded(env: Env, store: Store, name: str) -> None:
    """A guarded rule is changed only by `rules save`, `rules retire` and `undo`, which no skill approves."""
    if is_guarded(env, store, name):
        raise Problem(
            "guarded-rule",
            f"the rule '{name}' has a guard that asks or denies, so nothing was changed.",
            f"The user can change it: feedback-tools rules save {name} --store {store.name}",
            own_line=True,
        )


def checked_rule(env: Env, name: str, document: str, file: str | None, redact: Redactor) -> Rule:
    """The rule that a typed document says, without secrets. Its lessons and its date are not a document's to set."""
    where = file or "the document"
    rule = rules.parse(name, document, where, strict=True)
    try:
        require_effect(rule)
        require_sound(rule.guards)
        guards = without_secrets(env, rule.guards)
    except Mistake as mistake:
        raise rules.refusal(mistake, document, where) from None
    for caveat in caveats(rule):
        env.warn(f"in the rule {name}, {caveat}")
    return Rule(name, redact(rule.text), scope=rule.scope.spelt(redact.folder), guards=guards, at_start=rule.at_start)


def shareable_rule(env: Env, source: Store, name: str, redact: Redactor) -> Rule:
    """A store's rule without its lessons. It is redacted again, since the file may have been edited by hand."""
    rule, *in_conflict = stored.versions(source, name)
    if in_conflict:
        raise stored.conflict(source, name)
    if rule.scope.names_a_folder():
        raise Problem(
            "invalid-rule",
            f"the rule '{name}' names a folder of yours in `repos`, which would mean nothing to others.",
            f"Name a remote instead, as in github.com/acme/*: feedback-tools rules save {name}",
            own_line=True,
        )
    try:
        guards = without_secrets(env, rule.guards)
    except Mistake as mistake:
        raise Problem("invalid-rule", f"in the rule '{name}', {mistake.finding}.", mistake.step) from None
    return Rule(name, redact(rule.text), scope=rule.scope.spelt(redact.name), guards=guards, at_start=rule.at_start)


# Guards. Each check raises a Mistake.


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
        elif not all(map(_PATTERN_SIGN.search, private)):  # a pattern for secrets looks like one
            finding = f"`{key}` seems to hold a secret or a home folder"
            raise Mistake((*place, key), finding, "Write a pattern that matches it.")
    return {key: value for key, value in kept.items() if value}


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
