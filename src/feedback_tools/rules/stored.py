"""The rules that a store holds."""

import os
from dataclasses import replace
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause
from feedback_tools.base.redaction import Redactor
from feedback_tools.records.guard_entries import closest
from feedback_tools.records.rules import NAME, Rule, parse, render
from feedback_tools.store import registry
from feedback_tools.store.folder import DEFAULT, Store

MAX_BYTES = 100_000  # so that its copy can be read, even with every character spelt out


def path_of(store: Store, name: str) -> Path:
    """Where the rule is now; for one that is not there, where it would be."""
    return next(iter(store.rule_files().get(name, [])), store.rules / f"{name}.md")


def searched(env: Env, store_name: str | None) -> list[Store]:
    """The store that is named, or else all: the default first, and a team's last."""
    stores = [registry.resolve(env, store_name)] if store_name else registry.present(env)
    return sorted(stores, key=lambda store: (store.name != DEFAULT, store.team))


def find(env: Env, name: str, store_name: str | None) -> Store:
    """The first store that has a rule of this name, usable or not."""
    stores = searched(env, store_name)
    for store in stores:
        if name in store.rule_files():
            return store
    finding = f"no rule named '{name}'" + (f" in the store '{store_name}'." if store_name else ".")
    if close := closest(name, [known for store in stores for known in store.rule_files()], cutoff=0.6):
        finding += f" Did you mean '{close}'?"
    raise Problem("no-such-rule", finding, "To see them all: feedback-tools rules list", own_line=True)


def read(path: Path) -> Rule:
    try:
        if _is_linked(path):
            raise ValueError("it is a link, and one from a remote could lead to any file on this machine")
        return parse(path.name.partition(".")[0], text.decode(files.read(path)), path)
    except (OSError, ValueError) as error:
        raise Problem("damaged-file", f"cannot read the rule {path}: {cause(error)}.", "Mend or remove it.") from None


def _is_linked(path: Path) -> bool:
    rules = path.parents[1] if path.parent.name == "scoped" else path.parent
    return any(map(os.path.islink, (path, path.parent, rules)))


def versions(store: Store, name: str) -> list[Rule]:
    """The rule, and then any texts in conflict with it. Empty if there is none."""
    return [read(path) for path in store.rule_files().get(name, [])]


def read_all(env: Env, store: Store) -> dict[str, Rule | None]:
    """By name; None for one that is there but cannot be used as it stands."""
    rules: dict[str, Rule | None] = {}
    for name, (path, *in_conflict) in store.rule_files().items():
        if NAME.fullmatch(name):
            rules[name] = None if in_conflict else _read_or_warn(env, path)
        else:
            env.warn(f"skipped {path}: a rule's name may hold only small letters, digits, - and _. Rename it.")
    return rules


def usable(env: Env, store: Store) -> list[Rule]:
    return list(filter(None, read_all(env, store).values()))


def _read_or_warn(env: Env, path: Path) -> Rule | None:
    try:
        rule = read(path)
    except Problem as problem:
        env.warn(f"skipped a rule: {problem}")
        return None
    if rule.scope.names_a_folder():  # one that was written by hand may spell the home folder out
        return replace(rule, scope=rule.scope.spelt(Redactor(env.home).folder))
    return rule


def documents(store: Store, name: str, rule: Rule | None) -> dict[Path, str | None]:
    """The files to write, or with None to remove, so that this rule, or none, is all that the store has of the name.

    The new file comes first, so that a stopped run loses nothing.
    """
    texts: dict[Path, str | None] = {store.rules / f"{name}.md": render(rule)} if rule else {}
    if rule and len(render(rule).encode()) > MAX_BYTES:
        finding = f"the rule is too large (the limit is {MAX_BYTES // 1000} KB)."
        raise Problem("invalid-rule", finding, "Shorten it: a rule is a few sentences.")
    for path in store.rule_files().get(name, []):
        texts.setdefault(path, None)
    if linked := next(filter(_is_linked, texts), None):
        raise Problem("damaged-file", f"{linked} is a link, or lies in one.", "Remove the link, then try again.")
    return texts


def require_no_conflict(store: Store) -> None:
    for name in store.rule_conflicts():
        raise conflict(store, name)


def conflict(store: Store, name: str) -> Problem:
    texts = "".join(f"\n  {path}" for path in store.rule_files()[name])
    return Problem(
        "rule-conflict",
        f"conflict: two machines wrote the rule '{name}' differently. All else is synced. Both texts are kept:{texts}",
        f"Settle it with the text that you want: feedback-tools rules save {name} --store {store.name}",
        own_line=True,
    )
