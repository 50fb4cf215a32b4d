"""What undoing a run does to rules that are not the run's alone."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.records.rules import Rule
from feedback_tools.rules import arrivals, delivery, moving, stored
from feedback_tools.runs import derived, destinations, journal
from feedback_tools.runs import undo as runs
from feedback_tools.runs.carry_out import apply_rewrite
from feedback_tools.runs.journal import Run, Steps
from feedback_tools.runs.undo import Undone
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class AtStake:
    store: Store
    retiring: tuple[Rule, ...]  # made since, from lessons that go with the run
    disputed: tuple[str, ...]  # the run wrote these, and so did another machine

    def warnings(self) -> list[str]:
        retiring = [f"this retires the rule '{rule.name}', whose lessons go with the run." for rule in self.retiring]
        disputed = [f"the rule '{name}' is in conflict. The other machine's text stays." for name in self.disputed]
        return retiring + disputed


def at_stake(env: Env, run: Run) -> list[AtStake]:
    """For each of the run's stores. One that is out of reach must not stop an undo."""
    moving.require_undoable(env, run)
    steps = journal.steps_of(env, run)
    stakes = []
    with suppress(OSError, Problem):
        stores = destinations.of(env, steps)
        records = {store.path: its for store, its in destinations.by_store(stores, steps.all_records).items()}
        for store in registry.present(env):
            if any(store.path == each.path for each in stores.values()):
                going = {Path(record.path).stem for record in records.get(store.path, ())}
                written = {Path(rewrite.path) for rewrite in steps.rewrites}  # a rule that was moved goes back
                retiring = [
                    rule for rule in _retiring(env, store, going) if stored.path_for(store, rule) not in written
                ]
                stakes.append(AtStake(store, tuple(retiring), _disputed(store, steps)))
    return stakes


def undo(env: Env, run: Run, stakes: list[AtStake]) -> Undone:
    """A rule that loses its lessons unloads at once. Its file stays in the store, so its text is not lost."""
    undone = runs.undo(env, run.id)
    with suppress(Problem), state.locked(env):  # a damaged registry must not stop an undo
        delivery.redeliver(env)  # a rule that came back may be older than its store's `repos`
    retired = [name for stake in stakes if stake.retiring for name in _unload(env, stake)]
    return replace(undone, retired_rules=tuple(retired))


def _unload(env: Env, stake: AtStake) -> list[str]:
    with state.locked(env):
        catalog = Catalog(env, stake.store)
        retired = [rule.name for rule in stake.retiring if not arrivals.stands(catalog, rule)]
        for name in retired:
            for rewrite in delivery.rewrites_for(env, stake.store, name, None):
                apply_rewrite(rewrite)
        derived.rebuild(env)
    return retired


def _retiring(env: Env, store: Store, going: set[str]) -> tuple[Rule, ...]:
    catalog = Catalog(env, store)

    def rests_on_the_run(rule: Rule) -> bool:
        sightings = {each.record for lesson in catalog.lessons_behind(rule) for each in lesson.sightings}
        return bool(sightings) and sightings <= going and not rule.is_guarded

    return tuple(filter(rests_on_the_run, filter(None, stored.read_all(env, store).values())))


def _disputed(store: Store, steps: Steps) -> tuple[str, ...]:
    written = {Path(rewrite.path).stem for rewrite in steps.rewrites}
    return tuple(name for name in store.rule_conflicts() if name in written)
