"""Undoing a run's steps. Like carrying them out, it can be stopped anywhere and started again."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from feedback_tools.base import clock, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.memories.stores import INDEX
from feedback_tools.records import lessons, marks
from feedback_tools.records.marks import Mark
from feedback_tools.runs import indexes, journal
from feedback_tools.runs.carry_out import apply_rewrite, store_of
from feedback_tools.runs.journal import Edit, Removal, Rewrite, Run, Steps
from feedback_tools.store.append import NewRecord, append
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git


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


def take_back(env: Env, run: Run) -> TakenBack:
    """Newer work is a conflict and stays. After any other failure the undo stays unfinished, to be tried again."""
    steps, edits = journal.steps_of(env, run), journal.edits_of(env, run)
    run = journal.advance(env, run, journal.UNDOING)
    result = TakenBack()
    failures: list[Conflict] = []
    for number, removal in enumerate(steps.removals):
        env.progress(f"Restoring {number} of {len(steps.removals)}")
        try:
            if removal.path not in run.left_alone:
                _restore(removal, journal.trash_of(env, run, removal), result)
        except OSError as error:
            failures.append(Conflict(removal.path, env.explain(error)))
    missing = {conflict.path for conflict in result.conflicts + failures}
    for edit in reversed(edits):
        try:
            _revert(env, run, steps, edit, missing, result)
        except (OSError, Problem) as error:
            failures.append(Conflict(os.path.join(edit.folder, INDEX), env.explain(error)))
    for rewrite in reversed(steps.rewrites):
        files.remove(files.draft_of(Path(rewrite.path)))
        if not apply_rewrite(Rewrite(rewrite.path, rewrite.after, rewrite.before)):
            result.conflicts.append(Conflict(rewrite.path, "it has changed since the run, and was left as it is"))
    if failures:  # the records wait, since withdrawing them in two parts would retract what could be removed
        result.conflicts += failures
        return result
    # A memory that is not back in its place keeps its records: they are then its only text outside the trash.
    records = [*steps.records, *(r for each in steps.removals if each.path not in missing for r in each.records)]
    if records and (store := store_of(env, steps)):
        if store.path.is_dir():
            _withdraw(env, run, store, records, result)
        else:
            result.conflicts.append(
                Conflict(str(store.path), "the store is not there, so the run's records remain in it")
            )
    journal.advance(env, run, journal.UNDONE)
    return result


def _restore(removal: Removal, trash: Path, result: TakenBack) -> None:
    path = Path(removal.path)
    if not trash.exists():
        if removal.sha256 and not os.path.lexists(path):
            result.conflicts.append(Conflict(removal.path, f"it has no copy in the trash, at {trash}"))
        return
    data = files.read(trash)
    if files.digest(data) != removal.sha256:
        result.conflicts.append(Conflict(removal.path, f"its copy in the trash has been changed: {trash}"))
        return
    files.remove(files.draft_of(path))
    try:
        if removal.link:
            files.make_folder(path.parent)
            os.symlink(removal.link, path)
        else:
            files.create(path, data, removal.mode & 0o7777, removal.modified_ns)
    except FileExistsError:
        same_link = removal.link and path.is_symlink() and os.readlink(path) == removal.link
        if not same_link and not (path.is_file() and path.stat().st_size == len(data) and files.read(path) == data):
            result.conflicts.append(Conflict(removal.path, f"a newer file is in its place; the old one is {trash}"))
            return
    result.restored.append(removal.path)


def _revert(env: Env, run: Run, steps: Steps, edit: Edit, missing: set[str], result: TakenBack) -> None:
    path = Path(edit.folder) / INDEX
    if not path.exists():
        record = journal.folder_of(env, run.id) / "edits"
        result.conflicts.append(Conflict(str(path), f"it has been removed since; its old text is recorded in {record}"))
        return
    files.remove(files.draft_of(files.real(path)))
    removals = [removal for removal in steps.removals if removal.folder == edit.folder]
    names = indexes.names_in(indexes.survivors_in(path.parent), removals)
    for line in indexes.revert(edit, names, [indexes.key_of(each) for each in removals if each.path in missing]):
        result.conflicts.append(Conflict(str(path), f"this line has been edited since, and was not put back: {line}"))


def _withdraw(env: Env, run: Run, store: Store, records: list[NewRecord], result: TakenBack) -> None:
    """Remove the records that nothing else knows of or has edited, and retract the others."""
    texts = {store.path / record.path: record.text for record in records}
    for path in texts:
        files.remove(files.draft_of(path))
    written = {path.stem: path for path in texts if path.exists()}
    if not written:
        return
    catalog, by = Catalog(env, store), f"undo:{run.id}"
    in_git = _in_git(env, store)
    edited = {name for name, path in written.items() if path.read_bytes() != texts[path].encode()}
    known_elsewhere, already = in_git | edited, set[str]()
    staying = written.keys() & known_elsewhere
    for record_id in written:
        for other in catalog.linked(record_id):
            if isinstance(other, Mark) and other.by == by:
                already.update(other.about)
            if record_id in lessons.links(other) and (other.id not in written or other.id in known_elsewhere):
                staying.add(record_id)
    if about := tuple(sorted(staying - already)):
        # Its id is fixed, so that a second try writes the same file.
        mark_id = run.id[:10] + clock.new_id(seed=by + "".join(about))[10:]
        mark = marks.new(marks.Kind.RETRACTED, about, by)._replace(id=mark_id)
        append(store, NewRecord.of_mark(mark, Redactor(env.home)))
    for record_id in written.keys() - staying:
        files.remove(written[record_id])
    result.removed_records, result.retracted_records = len(written) - len(staying), len(staying)


def _in_git(env: Env, store: Store) -> set[str]:
    git = Git(env, store.path)
    try:
        return {Path(path).stem for path in git.paths("ls-files", "--", "content/events", "marks")}
    except Problem as problem:
        if git.is_repository and problem.code != "git-missing":
            raise
        return set()
