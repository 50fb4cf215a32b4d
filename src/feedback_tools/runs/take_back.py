"""Undoing a run's steps. Like carrying them out, it can be stopped anywhere and started again."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories import index
from feedback_tools.memories.stores import INDEX
from feedback_tools.runs import derived, destinations, indexes, journal
from feedback_tools.runs.carry_out import apply_rewrite
from feedback_tools.runs.journal import Edit, Removal, Rewrite, Run, RunState, Steps
from feedback_tools.runs.withdrawing import withdraw


@dataclass(frozen=True)
class Conflict:
    path: str
    reason: str


@dataclass
class TakenBack:
    restored: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    removed_records: int = 0
    retracted_records: int = 0


def take_back(env: Env, run: Run, last_step: Callable[[], None] = lambda: None) -> TakenBack:
    """Newer work is a conflict and stays. After any other failure the undo stays unfinished, to be tried again."""
    steps, edits = journal.steps_of(env, run), journal.edits_of(env, run)
    run = journal.advance(env, run, RunState.UNDOING)
    result = TakenBack()
    failures = _restore_memories(env, run, steps, result)
    missing = {conflict.path for conflict in result.conflicts + failures}
    for edit in reversed(edits):
        try:
            result.conflicts += _revert_index(env, run, steps, edit, missing)
        except (OSError, Problem) as error:
            failures.append(Conflict(os.path.join(edit.folder, INDEX), env.explain(error)))
    result.conflicts += _revert_rewrites(steps)
    if steps.rewrites:
        derived.rebuild(env)
    if failures:  # the records wait, since withdrawing them in two parts would retract what could be removed
        result.conflicts += failures
        return result
    _withdraw_records(env, run, steps, missing, result)
    last_step()
    journal.advance(env, run, RunState.UNDONE)
    return result


def _restore_memories(env: Env, run: Run, steps: Steps, result: TakenBack) -> list[Conflict]:
    """Give the failures that another try could overcome."""
    failures = []
    for number, removal in enumerate(steps.removals):
        env.progress(f"Restoring {number} of {len(steps.removals)}")
        if removal.path in run.left_alone:
            continue
        try:
            _restore(removal, journal.trash_of(env, run, removal), result)
        except OSError as error:
            failures.append(Conflict(removal.path, env.explain(error)))
    return failures


def _restore(removal: Removal, trash: Path, result: TakenBack) -> None:
    if not trash.exists():
        if removal.sha256 and not os.path.lexists(removal.path):
            result.conflicts.append(Conflict(removal.path, f"it has no copy in the trash, at {trash}"))
        return
    data = files.read(trash)
    if files.digest(data) != removal.sha256:
        result.conflicts.append(Conflict(removal.path, f"its copy in the trash has been changed: {trash}"))
    elif _put_back(removal, data):
        result.restored.append(removal.path)
    else:
        result.conflicts.append(Conflict(removal.path, f"a newer file is in its place; the old one is {trash}"))


def _put_back(removal: Removal, data: bytes) -> bool:
    """False when a different file is in its place."""
    path = Path(removal.path)
    files.remove(files.draft_of(path))
    try:
        if removal.link:
            files.make_folder(path.parent)
            os.symlink(removal.link, path)
        else:
            files.create(path, data, removal.mode & 0o7777, removal.modified_ns)
    except FileExistsError:
        return _leads_to(path, removal.link) or _holds(path, data)
    return True


def _leads_to(path: Path, target: str | None) -> bool:
    return path.is_symlink() and os.readlink(path) == target


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and files.read(path) == data


def _revert_index(env: Env, run: Run, steps: Steps, edit: Edit, missing: set[str]) -> list[Conflict]:
    path = Path(edit.folder) / INDEX
    if not path.exists():
        record = journal.folder_of(env, run.id) / "edits"
        return [Conflict(str(path), f"it has been removed since; its old text is recorded in {record}")]
    files.remove(files.draft_of(files.real(path)))
    removals = [removal for removal in steps.removals if path.is_relative_to(removal.folder)]
    memory_store = Path(removals[0].folder) if removals else path.parent
    names = indexes.names_in(indexes.survivors_in(memory_store), path.parent, removals)
    not_restored = [index.key_of(removal.path, path.parent) for removal in removals if removal.path in missing]
    lines = indexes.revert(edit, names, not_restored)
    return [Conflict(str(path), f"this line has been edited since, and was not put back: {line}") for line in lines]


def _revert_rewrites(steps: Steps) -> list[Conflict]:
    conflicts = []
    for rewrite in reversed(steps.rewrites):
        files.remove(files.draft_of(Path(rewrite.path)))
        if not apply_rewrite(Rewrite(rewrite.path, before=rewrite.after, after=rewrite.before)):
            conflicts.append(Conflict(rewrite.path, "it has changed since the run, and was left as it is"))
    return conflicts


def _withdraw_records(env: Env, run: Run, steps: Steps, missing: set[str], result: TakenBack) -> None:
    """A memory that is not back in its place keeps its records: they are then its only text outside the trash."""
    records = list(steps.records)
    for removal in steps.removals:
        if removal.path not in missing:
            records += removal.records
    if not records:
        return
    stores = destinations.of(env, steps)
    for name in {record.store for record in records if record.store} - stores.keys():
        result.conflicts.append(Conflict(name, "the store is not in the registry, so the run's records remain in it"))
    for store, its_records in destinations.by_store(stores, records).items():
        if store.path.is_dir():
            withdrawn = withdraw(env, run, store, its_records)
            result.removed_records += withdrawn.removed
            result.retracted_records += withdrawn.retracted
        else:
            reason = "the store is not there, so the run's records remain in it"
            result.conflicts.append(Conflict(str(store.path), reason))
