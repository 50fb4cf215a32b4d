"""The rules that a store holds."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause
from feedback_tools.base.redaction import Redactor
from feedback_tools.records.guard_entries import Entry
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import NAME, Rule, parse, render
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Rewrite
from feedback_tools.store import registry
from feedback_tools.store.folder import DEFAULT, Store

MAX_BYTES = 100_000  # so that undo can read the host's copy, even with every character spelt out
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # Windows cannot check out a file of such a name


def path_of(store: Store, name: str) -> Path:
    """Where the rule is now; for one that is not there, where a plain one would be."""
    return next(iter(store.rule_files().get(name, [])), store.rules / f"{name}.md")


def path_for(store: Store, rule: Rule) -> Path:
    """Where the rule belongs."""
    return (store.rules if rule.is_plain else store.scoped_rules) / f"{rule.name}.md"


def find(env: Env, name: str, store_name: str | None) -> Store:
    """The store that has a rule of this name, usable or not: the one named, or else the default, with a team's last."""
    stores = [registry.resolve(env, store_name)] if store_name else registry.present(env)
    for store in sorted(stores, key=lambda store: (store.name != DEFAULT, store.team)):
        if name in store.rule_files():
            return store
    from difflib import get_close_matches

    finding = f"no rule named '{name}'" + (f" in the store '{store_name}'." if store_name else ".")
    if close := get_close_matches(name, [known for store in stores for known in store.rule_files()], 1):
        finding += f" Did you mean '{close[0]}'?"
    raise Problem("no-such-rule", finding, "To see them all: feedback-tools rules list", own_line=True)


def require_meant(store: Store, store_name: str | None) -> None:
    """A team's rules change only when the command names their store."""
    if store.team and not store_name:
        raise Problem(
            "team-store",
            f"only the team's store '{store.name}' has that, and a change there would go for the whole team.",
            f"Nothing was changed. If you mean it, add: --store {store.name}",
            own_line=True,
        )


def confined(store: Store, rule: Rule) -> Rule:
    """As it holds on this machine: only where its store reaches."""
    return replace(rule, store_repos=store.repos if store.is_dedicated else ())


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
            rules[name] = None if in_conflict else _usable(env, path)
        else:
            env.warn(f"skipped {path}: a rule's name may hold only small letters, digits, - and _. Rename it.")
    return rules


def _usable(env: Env, path: Path) -> Rule | None:
    try:
        rule = read(path)
    except Problem as problem:
        env.warn(f"skipped a rule: {problem}")
        return None
    if rule.scope.names_a_folder():  # one that was written by hand may spell the home folder out
        return replace(rule, scope=rule.scope.spelt(Redactor(env.home).folder))
    return rule


def require_valid_name(env: Env, name: str) -> None:
    if not NAME.fullmatch(name) or Redactor(env.home)(name) != name:
        raise Problem("invalid-args", f"'{name}' cannot name a rule.", "Use small letters, digits and -: ask-first.")
    if _DEVICE.fullmatch(name):
        raise Problem("invalid-args", f"'{name}' cannot name a rule: Windows reserves it.", "Choose another name.")


def rewrites(store: Store, name: str, rule: Rule | None) -> list[Rewrite]:
    """The steps that make this the store's only text under the name, or with None remove them all.

    The new file comes first, so that a stopped run loses nothing.
    """
    texts: dict[Path, str | None] = {}
    if rule:
        texts[path_for(store, rule)] = _within_limit(render(rule))
    for path in store.rule_files().get(name, []):
        texts.setdefault(path, None)
    if linked := next(filter(_is_linked, texts), None):
        raise Problem("damaged-file", f"{linked} is a link, or lies in one.", "Remove the link, then try again.")
    steps = [journal.rewrite(path, document) for path, document in texts.items()]
    return [step for step in steps if step.before != step.after]


def _within_limit(document: str) -> str:
    if len(document.encode()) > MAX_BYTES:
        finding = f"the rule is too large (the limit is {MAX_BYTES // 1000} KB)."
        raise Problem("invalid-rule", finding, "Shorten it: a rule is a few sentences.")
    return document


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


@dataclass(frozen=True)
class Stated:
    name: str
    store: str
    text: str
    repos: tuple[str, ...]
    paths: tuple[str, ...]
    guards: tuple[Entry, ...]
    store_repos: tuple[str, ...]  # which must hold too


def stated(store: Store, rule: Rule) -> Stated:
    return Stated(rule.name, store.name, rule.text, rule.scope.repos, rule.scope.paths, rule.guards, rule.store_repos)


def rule_of(said: Stated) -> Rule:
    scope = Scope(said.repos, said.paths)
    return Rule(said.name, said.text, scope=scope, guards=said.guards, store_repos=said.store_repos)
