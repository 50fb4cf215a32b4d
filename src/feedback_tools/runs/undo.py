"""The history of runs, and undoing one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.runs import destinations, journal
from feedback_tools.runs.journal import Run, RunState
from feedback_tools.runs.take_back import Conflict, take_back
from feedback_tools.store.short_ids import ShortIds


@dataclass(frozen=True)
class PastRun:
    id: str
    at: str
    command: str
    summary: str
    undone: bool
    unfinished: bool


@dataclass(frozen=True)
class History:
    runs: tuple[PastRun, ...]


@dataclass(frozen=True)
class Undone:
    run: str | None = None
    summary: str | None = None
    restored: int = 0
    restored_paths: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    removed_records: int = 0
    retracted_records: int = 0
    retired_rules: tuple[str, ...] = ()
    sent: int = 0  # of its events, those that a remote had


def history(env: Env) -> History:
    return History(tuple(map(_past, reversed(journal.load_all(env, with_captures=True)))))


def _past(run: Run) -> PastRun:
    return PastRun(run.id, run.at, run.command, run.summary, run.state == RunState.UNDONE, run.unfinished)


def choose(env: Env, run_id: str | None) -> Run | None:
    """The run that `undo` would act on. A damaged one is an error, since skipping it would undo the wrong run."""
    ids = journal.ids_with_captures(env)
    if run_id is not None:
        whole = ShortIds(ids).whole(run_id)
        if whole not in ids:
            raise Problem("no-such-run", f"no run has the id '{run_id}'.", "To see them: feedback-tools history")
        ids = [whole]
    for each in reversed(ids):
        run = journal.load(env, each)
        if run.state != RunState.UNDONE:
            return run
    return None


def undo(env: Env, run_id: str, last_step: Callable[[], None]) -> Undone:
    with state.locked(env):
        run = choose(env, run_id)
        if run is None:
            return Undone()
        back = take_back(env, run, last_step)
    with suppress(Problem):  # a damaged registry is no reason to report the undo as failed
        destinations.sync(env, journal.steps_of(env, run))
    return Undone(
        run=run.id,
        summary=run.summary,
        restored=len(back.restored),
        restored_paths=tuple(back.restored),
        conflicts=tuple(back.conflicts),
        removed_records=back.removed_records,
        retracted_records=back.retracted_records,
    )
