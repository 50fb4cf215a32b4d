"""The way in for every command that changes the user's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from feedback_tools.base import files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import delivery
from feedback_tools.runs import journal
from feedback_tools.runs.carry_out import Progress, carry_out, stores_of, sync
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Fate, Outcome, Retain, Run, RunState, Steps
from feedback_tools.runs.undo import take_back
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.registry import ShortIds


@dataclass
class Changes:
    """What a command has done, counting the stopped runs that it finished first."""

    env: Env
    run: str | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    mentions: list[Mention] = field(default_factory=list)
    asked: Steps | None = None  # what `make` was given
    synced: bool | None = None  # set once the block has ended; None unless the store syncs by itself

    def make(self, command: str, summary: str, steps: Steps, retains: tuple[Retain, ...] = ()) -> None:
        """Journal the steps as a run, and carry them out. With nothing to do there is no run."""
        self.asked = steps
        if steps.empty and not retains:
            return
        for step in steps.rewrites:
            files.require_writable(Path(step.path).parent)
        run = journal.start(self.env, command, summary, steps, retains)
        self.note(carry_out(self.env, run, steps))

    def note(self, progress: Progress) -> None:
        self.run = progress.run.id
        self.outcomes.update(progress.outcomes)
        self.mentions += progress.mentions


@contextmanager
def changing(env: Env) -> Iterator[Changes]:
    """Take the lock, and first finish whatever was stopped. A path with an outcome already is not to be touched."""
    with state.locked(env):
        changes = _finish_stopped_runs(env)
        yield changes
    if changes.run and changes.asked:
        changes.synced = sync(env, changes.asked)


def unfinished(env: Env) -> list[Run]:
    return [run for run in journal.load_all(env) if run.unfinished]


def _finish_stopped_runs(env: Env) -> Changes:
    changes = Changes(env)
    for run in unfinished(env):
        try:
            if run.state == RunState.UNDOING:
                env.warn(f"finishing the stopped undo of run {short_id(env, run)}")
                for conflict in take_back(env, run, partial(_unload_baseless_rules, env, run)).conflicts:
                    env.warn(f"{conflict.path}: {conflict.reason}")
            else:
                _finish_run(env, run, changes)
        except (OSError, Problem) as error:
            env.warn(f"cannot finish run {short_id(env, run)}: {env.explain(error)}")
    # What those runs left alone, the command may decide afresh.
    left_alone = (Fate.STALE, Fate.GONE)
    changes.outcomes = {path: each for path, each in changes.outcomes.items() if each.status not in left_alone}
    return changes


def _unload_baseless_rules(env: Env, run: Run) -> None:
    """Unload the rules, in an undone run's stores, whose lessons are gone."""
    paths = {store.path for store in stores_of(env, journal.steps_of(env, run)).values()}
    for store in registry.present(env):
        if store.path in paths:
            catalog, rules = Catalog(env, store), delivery.in_force_from(env, store)
            delivery.accept(env, store, {name: None for name, rule in rules.items() if not catalog.upholds(rule)})
    delivery.write_outputs(env)


def short_id(env: Env, run: Run) -> str:
    return ShortIds(journal.ids(env)).short(run.id)


def _finish_run(env: Env, run: Run, changes: Changes) -> None:
    short = short_id(env, run)
    env.warn(f"finishing the stopped run {short} ({run.summary})")
    steps = journal.steps_of(env, run)
    held = Outcome(Fate.FAILED, f"it belongs to the unfinished run {short}. To drop that: feedback-tools undo {short}")
    changes.outcomes.update((removal.path, held) for removal in steps.removals)
    changes.note(carry_out(env, run, steps))
