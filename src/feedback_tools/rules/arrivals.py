"""Where the stores' rules differ from those in force, and catching up with them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import background, state
from feedback_tools.base.env import Env
from feedback_tools.base.text import Word, counted, one_line
from feedback_tools.hosts import delivery
from feedback_tools.records.rules import Rule, RuleReport
from feedback_tools.rules import stored
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


class Difference(Word):
    NEW = "new"
    CHANGED = "changed"
    RETIRED = "retired"


@dataclass(frozen=True)
class Arrival(RuleReport):
    """A rule as its store has it or, once retired, as this machine had it."""

    change: Difference
    also_in: tuple[str, ...] = ()  # for a retired rule, the stores from which an identical one still loads


Show = Callable[[Arrival], None]


def pending(env: Env, catalog: Catalog) -> list[Arrival]:
    """What a sync would show of this store."""
    return list(_arrivals(env, catalog.store, _wanted(env, catalog)))


def unseen(env: Env, catalog: Catalog) -> set[str]:
    """The names of the rules that wait for a sync."""
    names = {each.rule.name for each in pending(env, catalog)}
    waiting = {name for name in names if not delivery.edited_copy(env, catalog.store, name)}
    return waiting | catalog.store.rule_conflicts().keys()


def accept(env: Env, catalog: Catalog, show: Show) -> None:
    """Catch up with a store. The caller holds the lock."""
    _catch_up(env, catalog.store, _wanted(env, catalog), show)


def follow(env: Env, store: Store) -> None:
    """Catch up with a store of the user's own after a sync that prints no rules, leaving a notice of each."""
    if store.is_own and pending(env, Catalog(env, store)):
        with state.locked(env):
            before = delivery.in_force_from(env, store)

            def tell(arrival: Arrival) -> None:
                background.leave_notice(str(env.state), _notice(arrival, before.get(arrival.rule.name)))

            accept(env, Catalog(env, store), tell)


def _notice(arrival: Arrival, old: Rule | None) -> str:
    """Whatever can write to the store can lift a guard, so that is always said."""
    rule = arrival.rule
    opening = f"{arrival.change.capitalize()} rule {rule.name} in {rule.store}"
    if arrival.change == Difference.RETIRED:
        return f"{opening}: it is no longer loaded{', and its guards are off' if rule.guards else ''}."
    if old and any(guard not in rule.guards for guard in old.guards):
        opening += ", which lost or changed a guard"
    elif old and old.guards and old.scope != rule.scope:
        opening += ", whose guards now hold in other places"
    elif rule.guards:
        opening += f", with {counted(len(rule.guards), 'guard')}"
    return f"{opening}, in force {rule.describe_reach()}: {one_line(rule.text, 160)}"


def unregistered(env: Env) -> list[Rule]:
    """The rules in force whose stores have left the registry."""
    stores = registry.load(env).stores
    return [rule for rule in delivery.rules_in_force(env) if rule.store not in stores]


def unload_unregistered(env: Env, show: Show) -> None:
    for rule in unregistered(env):
        _catch_up(env, Store(rule.store, Path(), registered=False), {rule.name: None}, show)


def _catch_up(env: Env, store: Store, wanted: dict[str, Rule | None], show: Show) -> None:
    """Each rule is shown first, so that however this is stopped, none is loaded unseen."""
    for arrival in list(_arrivals(env, store, wanted)):
        if edited := delivery.edited_copy(env, store, arrival.rule.name):
            delivery.warn_kept(env, edited)
            del wanted[arrival.rule.name]
        else:
            show(arrival)
    delivery.accept(env, store, wanted)
    delivery.write_outputs(env)


def _wanted(env: Env, catalog: Catalog) -> dict[str, Rule | None]:
    """The store's rules by name, with None for one to unload. One that is unusable is left out, and stays as it is."""
    rules = stored.read_all(env, catalog.store)
    gone = delivery.in_force_from(env, catalog.store).keys() - rules.keys()
    usable = {name: rule if catalog.upholds(rule) else None for name, rule in rules.items() if rule}
    return usable | dict.fromkeys(sorted(gone))


def _arrivals(env: Env, store: Store, wanted: dict[str, Rule | None]) -> Iterator[Arrival]:
    in_force = delivery.rules_in_force(env)
    held = {rule.name: rule for rule in in_force if rule.store == store.name}
    missing = delivery.missing_copies(env, in_force)
    for name, rule in wanted.items():
        old = held.get(name)
        if rule and old and not (rule.says_the_same_as(old) and rule.source == old.source):
            yield Arrival(store.confined(rule), Difference.CHANGED)
        elif rule and (old is None or old in missing):
            yield Arrival(store.confined(rule), Difference.NEW)
        elif old and not rule:
            yield Arrival(old, Difference.RETIRED, _stores_of_twins(old, in_force))


def _stores_of_twins(rule: Rule, in_force: list[Rule]) -> tuple[str, ...]:
    return tuple(sorted({each.store for each in in_force if each.acts_the_same_as(rule)} - {rule.store}))
