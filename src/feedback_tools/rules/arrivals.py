"""Where the stores' rules differ from those that this machine has accepted, and catching up with them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.text import Word
from feedback_tools.records.events import Event
from feedback_tools.records.guard_entries import Entry
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule
from feedback_tools.rules import accepted, copies, delivery, stored
from feedback_tools.rules.accepted import Accepted
from feedback_tools.rules.delivery import Writes
from feedback_tools.rules.stored import stated
from feedback_tools.runs import derived
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git


class Difference(Word):
    NEW = "new"
    CHANGED = "changed"
    RETIRED = "retired"


@dataclass(frozen=True)
class Arrival:
    """A rule as its store has it or, once retired, as this machine had it."""

    store: str
    name: str
    path: str  # of the host's copy, if the rule has one
    change: Difference
    text: str
    lessons: tuple[str, ...]
    repos: tuple[str, ...]
    paths: tuple[str, ...]
    guards: tuple[Entry, ...]
    also_in: tuple[str, ...] = ()  # for a retired rule, the stores from which an identical one still loads
    store_repos: tuple[str, ...] = ()

    @property
    def rule(self) -> Rule:
        scope = Scope(self.repos, self.paths)
        return Rule(self.name, self.text, self.lessons, scope, guards=self.guards, store_repos=self.store_repos)


Show = Callable[[Arrival], None]


@dataclass(frozen=True)
class _Step:
    arrival: Arrival | None  # None if the agent will be told nothing new
    writes: Writes


def pending(env: Env, catalog: Catalog) -> list[Arrival]:
    held = accepted.all_of(env)
    steps = (_step(env, held, catalog.store, name, rule) for name, rule in _wanted(env, catalog, held).items())
    return [step.arrival for step in steps if step.arrival]


def unseen(env: Env, catalog: Catalog) -> set[str]:
    """The names of the rules that wait for a sync."""
    names = {each.name for each in pending(env, catalog) if copies.is_ours(Path(each.path))}
    return names | catalog.store.rule_conflicts().keys()


def accept(env: Env, catalog: Catalog, show: Show) -> None:
    """Catch up with a store. The caller holds the lock."""
    delivery.redeliver(env)  # the registry may have been edited by hand
    _catch_up(env, catalog.store, _wanted(env, catalog, accepted.all_of(env)), show)


def unregistered(env: Env) -> list[Accepted]:
    """The rules of stores that have left the registry."""
    stores = registry.load(env).stores
    return [each for each in accepted.all_of(env) if each.store not in stores]


def unload_unregistered(env: Env, show: Show) -> None:
    for each in unregistered(env):
        _catch_up(env, Store(each.store, Path(), registered=False), {each.rule.name: None}, show)


def _catch_up(env: Env, store: Store, wanted: dict[str, Rule | None], show: Show) -> None:
    """Each rule is shown first, so that however this is stopped, none is loaded unseen."""
    held = accepted.all_of(env)  # a step changes no other rule of this store, so once will do
    for name, rule in wanted.items():
        step = _step(env, held, store, name, rule)
        if edited := delivery.edited_among(step.writes):
            delivery.warn_kept(env, edited[0])
            continue
        if step.arrival:
            show(step.arrival)
        for path, text in step.writes.items():
            if text is None:
                files.remove(path)
            else:
                files.write(path, text.encode())
    derived.rebuild(env)


def _wanted(env: Env, catalog: Catalog, held: list[Accepted]) -> dict[str, Rule | None]:
    """By name; None for one to unload. One that is unusable as it stands is left out, and so stays as it is."""
    store = catalog.store
    rules = stored.read_all(env, store)
    wanted = {name: rule if stands(catalog, rule) else None for name, rule in rules.items() if rule}
    gone = [each for each in held if each.store == store.name and each.rule.name not in rules]
    return wanted | {each.rule.name: None for each in gone if each.recorded or _once_held(env, store, each.rule.name)}


def _once_held(env: Env, store: Store, name: str) -> bool:
    """If not, the copy came from a machine with another store, as through dotfiles, and is not ours to remove."""
    places = [str(folder / f"{name}.md") for folder in (store.rules, store.scoped_rules)]
    return bool(Git(env, store.path).ask("log", "-1", "--full-history", "--format=%H", "--", *places))


def stands(catalog: Catalog, rule: Rule) -> bool:
    """False once every lesson behind it is retracted, as may have happened on another machine. A guarded one stays."""

    def known(event_id: str) -> bool:
        return any(isinstance(record, Event) and record.id == event_id for record in catalog.linked(event_id))

    if rule.is_guarded or not rule.lessons or catalog.lessons_behind(rule):
        return True
    return not all(map(known, rule.lessons))


def _step(env: Env, held: list[Accepted], store: Store, name: str, rule: Rule | None) -> _Step:
    old = accepted.among(held, store, name)
    writes = dict(_not_yet_made(delivery.writes_for(env, held, store, name, rule)))
    path = delivery.path_of(env, store, name)
    if rule is None:
        return _Step(_departure(store, old, path, held) if old else None, writes)
    if old is None or (writes.get(path) and not path.exists()):
        return _Step(_arrival(store, rule, path, Difference.NEW), writes)
    if writes.get(path) or not rule.says_the_same_as(old.rule):
        return _Step(_arrival(store, rule, path, Difference.CHANGED), writes)
    return _Step(None, writes)


def _not_yet_made(writes: Writes) -> Iterator[tuple[Path, str | None]]:
    return ((path, text) for path, text in writes.items() if copies.read(path) != text)


def _departure(store: Store, old: Accepted, path: Path, held: list[Accepted]) -> Arrival:
    also_in = tuple(dict.fromkeys(twin.store for twin in delivery.twins_of(old, held)))
    return replace(_arrival(store, old.rule, path, Difference.RETIRED), also_in=also_in)


def _arrival(store: Store, rule: Rule, path: Path, change: Difference) -> Arrival:
    said = stated(store, stored.confined(store, rule))
    return Arrival(**vars(said), path=str(path), change=change, lessons=rule.lessons)
