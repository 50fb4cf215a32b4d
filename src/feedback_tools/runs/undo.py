"""Undoing a run. Like carrying one out, it can be stopped anywhere and started again."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.memories import index
from feedback_tools.memories.folder import INDEX
from feedback_tools.records import lessons, marks
from feedback_tools.records.marks import Mark
from feedback_tools.runs import carry_out, indexes, journal
from feedback_tools.runs.journal import Edit, NewRecord, Removal, Rewrite, Run, RunState, Steps, append
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.registry import ShortIds


@dataclass(frozen=True)
class Conflict:
    path: str
    reason: str


@dataclass
class Undone:
    run: str | None = None
    summary: str | None = None
    restored: int = 0
    restored_paths: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    removed_records: int = 0
    retracted_records: int = 0
    retired_rules: tuple[str, ...] = ()
    sent: int = 0  # of its events, those that a remote had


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
        undone = take_back(env, run, last_step)
    with suppress(Problem):  # a damaged registry is no reason to report the undo as failed
        carry_out.sync(env, journal.steps_of(env, run))
    return undone


def take_back(env: Env, run: Run, last_step: Callable[[], None] = lambda: None) -> Undone:
    """Newer work is a conflict and stays. After any other failure the undo stays unfinished, to be tried again."""
    steps, edits = journal.steps_of(env, run), journal.edits_of(env, run)
    run = journal.advance(env, run, RunState.UNDOING)
    result = Undone(run.id, run.summary)
    failures = _restore_memories(env, run, steps, result)
    missing = {conflict.path for conflict in result.conflicts + failures}
    for edit in reversed(edits):
        try:
            result.conflicts += _revert_index(env, run, steps, edit, missing)
        except (OSError, Problem) as error:
            failures.append(Conflict(os.path.join(edit.folder, INDEX), env.explain(error)))
    result.conflicts += _revert_rewrites(env, steps)
    if failures:  # the records wait, since withdrawing them in two parts would retract what could be removed
        result.conflicts += failures
        return result
    _withdraw_records(env, run, steps, missing, result)
    last_step()
    journal.advance(env, run, RunState.UNDONE)
    return result


def _restore_memories(env: Env, run: Run, steps: Steps, result: Undone) -> list[Conflict]:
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


def _restore(removal: Removal, trash: Path, result: Undone) -> None:
    if not trash.exists():
        if removal.sha256 and not os.path.lexists(removal.path):
            result.conflicts.append(Conflict(removal.path, f"it has no copy in the trash, at {trash}"))
        return
    data = files.read(trash)
    if files.digest(data) != removal.sha256:
        result.conflicts.append(Conflict(removal.path, f"its copy in the trash has been changed: {trash}"))
    elif _put_back(removal, data):
        result.restored += 1
        result.restored_paths.append(removal.path)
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
        if path.is_symlink() and os.readlink(path) == removal.link:
            return True
        return path.is_file() and path.stat().st_size == len(data) and files.read(path) == data
    return True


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


def _revert_rewrites(env: Env, steps: Steps) -> list[Conflict]:
    for rewrite in steps.rewrites:
        files.remove(files.draft_of(Path(rewrite.path)))
    opposites = [Rewrite(each.path, before=each.after, after=each.before) for each in reversed(steps.rewrites)]
    changed = carry_out.apply_rewrites(env, opposites)
    return [Conflict(path, "it has changed since the run, and was left as it is") for path in changed]


def _withdraw_records(env: Env, run: Run, steps: Steps, missing: set[str], result: Undone) -> None:
    """A memory that is not back in its place keeps its records: they are then its only text outside the trash."""
    records = list(steps.records)
    for removal in steps.removals:
        if removal.path not in missing:
            records += removal.records
    if not records:
        return
    stores = carry_out.stores_of(env, steps)
    for name in filter(None, {record.store for record in records} - stores.keys()):
        result.conflicts.append(Conflict(name, "the store is not in the registry, so the run's records remain in it"))
    for store, its_records in carry_out.by_store(stores, records).items():
        if store.path.is_dir():
            _withdraw(env, run, store, its_records, result)
        else:
            reason = "the store is not there, so the run's records remain in it"
            result.conflicts.append(Conflict(str(store.path), reason))


def _withdraw(env: Env, run: Run, store: Store, records: list[NewRecord], result: Undone) -> None:
    """Records that nothing else knows of are removed, and the others retracted."""
    for record in records:
        files.remove(files.draft_of(store.path / record.path))
    written = {Path(record.path).stem: record for record in records if (store.path / record.path).exists()}
    if not written:
        return
    catalog = Catalog(env, store)
    staying = _staying(env, catalog, written)
    _retract(env, run, catalog, staying)
    removable = written.keys() - staying
    for record_id in removable:
        files.remove(store.path / written[record_id].path)
    result.removed_records += len(removable)
    result.retracted_records += len(staying)


def _staying(env: Env, catalog: Catalog, written: dict[str, NewRecord]) -> set[str]:
    """The ids of the records that git has, that someone has edited, or that a lasting record links to."""
    in_git = _in_git(env, catalog.store)
    edited = {
        record_id
        for record_id, record in written.items()
        if (catalog.store.path / record.path).read_bytes() != record.text.encode()
    }
    known_elsewhere = written.keys() & (in_git | edited)
    ours_alone = written.keys() - known_elsewhere
    relied_on = {record_id for record_id in ours_alone if _linking_to(catalog, record_id) - ours_alone}
    return known_elsewhere | relied_on


def _linking_to(catalog: Catalog, record_id: str) -> set[str]:
    return {other.id for other in catalog.linked(record_id) if record_id in lessons.links(other)}


def _retract(env: Env, run: Run, catalog: Catalog, record_ids: set[str]) -> None:
    by = f"undo:{run.id}"
    linked = [other for record_id in record_ids for other in catalog.linked(record_id)]
    earlier_tries = [other.about for other in linked if isinstance(other, Mark) and other.by == by]
    about = tuple(sorted(record_ids.difference(*earlier_tries)))
    if not about:
        return
    # Its id is fixed, so that a second try names the same file.
    mark_id = run.id[:10] + clock.new_id(seed=by + "".join(about))[10:]
    mark = marks.new(marks.Kind.RETRACTED, about, by)._replace(id=mark_id)
    append(catalog.store, NewRecord.of_mark(mark, Redactor(env.home)))


def _in_git(env: Env, store: Store) -> set[str]:
    git = Git(env, store.path)
    try:
        return {Path(path).stem for path in git.paths("ls-files", "--", "content/events", "marks")}
    except Problem as problem:
        if git.is_repository and problem.code != "git-missing":
            raise
        return set()
