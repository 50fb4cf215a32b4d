"""Taking a run's records out of a store: those that nothing else knows of are removed, and the others retracted."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import clock, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records import lessons, marks
from feedback_tools.records.marks import Mark
from feedback_tools.runs.journal import Run
from feedback_tools.store.append import NewRecord, append
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git


@dataclass(frozen=True)
class Withdrawn:
    removed: int = 0
    retracted: int = 0


def withdraw(env: Env, run: Run, store: Store, records: list[NewRecord]) -> Withdrawn:
    for record in records:
        files.remove(files.draft_of(store.path / record.path))
    written = {Path(record.path).stem: record for record in records if (store.path / record.path).exists()}
    if not written:
        return Withdrawn()
    catalog = Catalog(env, store)
    staying = _staying(env, catalog, written)
    _retract(env, run, catalog, staying)
    removable = written.keys() - staying
    for record_id in removable:
        files.remove(store.path / written[record_id].path)
    return Withdrawn(removed=len(removable), retracted=len(staying))


def _staying(env: Env, catalog: Catalog, written: dict[str, NewRecord]) -> set[str]:
    """The ids of the records that git has, that someone has edited, or that a lasting record links to."""
    in_git = _in_git(env, catalog.store)
    edited = {record_id for record_id, record in written.items() if _was_edited(catalog.store, record)}
    known_elsewhere = written.keys() & (in_git | edited)
    ours_alone = written.keys() - known_elsewhere
    relied_on = {record_id for record_id in ours_alone if _linking_to(catalog, record_id) - ours_alone}
    return known_elsewhere | relied_on


def _was_edited(store: Store, record: NewRecord) -> bool:
    return (store.path / record.path).read_bytes() != record.text.encode()


def _linking_to(catalog: Catalog, record_id: str) -> set[str]:
    return {other.id for other in catalog.linked(record_id) if record_id in lessons.links(other)}


def _retract(env: Env, run: Run, catalog: Catalog, record_ids: set[str]) -> None:
    by = f"undo:{run.id}"
    about = tuple(sorted(record_ids - _retracted_already(catalog, record_ids, by)))
    if not about:
        return
    # Its id is fixed, so that a second try names the same file.
    mark_id = run.id[:10] + clock.new_id(seed=by + "".join(about))[10:]
    mark = marks.new(marks.Kind.RETRACTED, about, by)._replace(id=mark_id)
    append(catalog.store, NewRecord.of_mark(mark, Redactor(env.home)))


def _retracted_already(catalog: Catalog, record_ids: set[str], by: str) -> set[str]:
    """By an earlier try at the same undo."""
    retracted: set[str] = set()
    for record_id in record_ids:
        for other in catalog.linked(record_id):
            if isinstance(other, Mark) and other.by == by:
                retracted.update(other.about)
    return retracted


def _in_git(env: Env, store: Store) -> set[str]:
    git = Git(env, store.path)
    try:
        return {Path(path).stem for path in git.paths("ls-files", "--", "content/events", "marks")}
    except Problem as problem:
        if git.is_repository and problem.code != "git-missing":
            raise
        return set()
