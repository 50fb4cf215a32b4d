"""Giving a rule to another store, without the lessons behind it."""

from dataclasses import dataclass, replace

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts.projects import redactor
from feedback_tools.lessons.changes import Change
from feedback_tools.records import rules
from feedback_tools.records.guard_entries import Mistake
from feedback_tools.records.rules import Rule
from feedback_tools.rules import delivery, guard_checks, guarded, saving, stored
from feedback_tools.runs.changing import changing
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Shared:
    run: str | None
    name: str
    store: str
    path: str
    document: str
    replaced: tuple[str, ...]
    synced: bool | None
    redacted: int


def share(env: Env, name: str, to: str, store_name: str | None) -> Shared:
    redact = redactor(env)
    with changing(env) as changes:
        rule = _to_share(env, _source(env, name, to, store_name), name, to, redact)
        target = registry.ready_to_write(env, registry.resolve(env, to))
        saving.require_replaceable(env, Catalog(env, target), name, rule)
        earlier = stored.versions(target, name)
        differing = [each for each in earlier if not each.says_the_same_as(rule)]
        if differing or not earlier:
            guarded.require_unguarded(env, target, name)
        rule = _in_place_of(earlier, rule)
        rewrites = [*stored.rewrites(target, name, rule), *delivery.rewrites_for(env, target, name, rule)]
        change = Change(f"shared rule {name} with {target.name}", rewrites=rewrites)
        changes.make("rules share", change.summary, change.steps(target, redact))
    return Shared(
        run=changes.run,
        name=name,
        store=target.name,
        path=str(stored.path_for(target, rule)),
        document=rules.for_editing(rule),
        replaced=tuple(map(rules.for_editing, differing)),
        synced=changes.synced,
        redacted=redact.count,
    )


def _source(env: Env, name: str, to: str, store_name: str | None) -> Store:
    """When the command is run again, the store that got the rule may be the first in which it is found."""
    found = stored.find(env, name, store_name)
    if found.name != to or store_name:
        return found
    rule = stored.versions(found, name)[0]
    others = [store for store in registry.present(env) if store.name != to]
    return next((store for store in others if any(map(rule.says_the_same_as, stored.versions(store, name)))), found)


def _to_share(env: Env, source: Store, name: str, to: str, redact: Redactor) -> Rule:
    """Without its lessons. It is redacted again, since the file may have been edited by hand."""
    if source.name == to:
        raise Problem("invalid-args", f"the rule '{name}' is in '{to}' already.", "Give --to another store.")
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
        guards = guard_checks.without_secrets(env, rule.guards)
    except Mistake as mistake:
        raise Problem("invalid-rule", f"in the rule '{name}', {mistake.finding}.", mistake.step) from None
    return Rule(name, redact(rule.text), scope=rule.scope.spelt(redact.name), guards=guards)


def _in_place_of(earlier: list[Rule], rule: Rule) -> Rule:
    """The other store's rule keeps its own date and lessons."""
    if earlier:
        return replace(earlier[0], text=rule.text, scope=rule.scope, guards=rule.guards)
    return replace(rule, since=clock.whole_seconds(clock.stamp(clock.now())))
