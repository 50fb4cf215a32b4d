"""Carrying out a run's steps. Each looks at what is already done, so a stopped run is finished by starting it again.

A memory goes in this order: check it, store its records, copy it to the trash, check and remove it, remove its entry.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import contended, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories.stores import INDEX
from feedback_tools.runs import indexes, journal
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Removal, Rewrite, Run, Steps, unpacked
from feedback_tools.runs.outcomes import CHANGED_NOTE, Fate, Outcome
from feedback_tools.store import registry
from feedback_tools.store.append import NewRecord, append
from feedback_tools.store.folder import Store

MAX_INDEX_LINES = 20_000


@dataclass
class Report:
    run: Run
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by the removal's path
    mentions: list[Mention] = field(default_factory=list)


def removal_of(path: Path, folder: Path, sha256: str, name: str | None) -> Removal:
    """The step that removes a memory. Raises now if it is bound to fail."""
    files.require_writable(path.parent)
    status = path.stat()
    link = os.readlink(path) if path.is_symlink() else None
    return Removal(str(path), str(folder), sha256, name, link, stat.S_IMODE(status.st_mode), status.st_mtime_ns)


def require_editable(folder: Path) -> None:
    """Raises now if an edit of this memory store's index is bound to fail."""
    if (folder / INDEX).exists():
        data = files.read(folder / INDEX)
        if max(data.count(b"\n"), data.count(b"\r")) > MAX_INDEX_LINES:
            raise OSError(errno.EFBIG, f"too large (the limit is {MAX_INDEX_LINES:,} lines)", str(folder / INDEX))
        files.require_writable(files.real(folder / INDEX).parent)


def store_of(env: Env, steps: Steps) -> Store | None:
    """Where it was, or else where the registry now has it."""
    if steps.store_path is None:
        return None
    store = Store(steps.store_name or "", Path(steps.store_path))
    return store if store.path.is_dir() else registry.load(env).stores.get(store.name, store)


def carry_out(env: Env, run: Run, steps: Steps) -> Report:
    """A run in which a removal failed stays unfinished, and is tried again by the next."""
    report = Report(run)
    if store := store_of(env, steps):
        store.require_present()
    for rewrite in steps.rewrites:
        if not apply_rewrite(rewrite):
            env.warn(f"{rewrite.path}: {CHANGED_NOTE}")
    _append_all(store, steps.records)
    _flush_folders_of(_paths_of(store, steps.records))
    _remove(env, report, store, [removal for removal in steps.removals if not removal.needs])
    _remove(env, report, store, [removal for removal in steps.removals if removal.needs])
    _reconcile(env, report, steps)
    statuses = {path: outcome.status for path, outcome in report.outcomes.items()}
    if Fate.FAILED not in statuses.values():
        left_alone = tuple(path for path, status in statuses.items() if status == Fate.STALE)
        report.run = journal.advance(env, replace(run, left_alone=left_alone), journal.DONE)
    return report


def apply_rewrite(rewrite: Rewrite) -> bool:
    """False when the file holds neither the old text nor the new."""
    path = Path(rewrite.path)
    before, after = (None if text is None else unpacked(text) for text in (rewrite.before, rewrite.after))
    current = files.read_if_present(path)
    if current == before != after:
        if after is None:
            files.remove(path)
        else:
            files.write(path, after)
    return current in (before, after)


def _append_all(store: Store | None, records: Iterable[NewRecord]) -> None:
    """The caller flushes their folders."""
    for record in records:
        if store is None:
            raise Problem("damaged-file", "a run's record is damaged: it has records, but no store for them.")
        append(store, record, flush=False)


def _paths_of(store: Store | None, records: Iterable[NewRecord]) -> list[Path]:
    if store is None:
        return []
    return [store.path / record.path for record in records]


def _flush_folders_of(paths: Iterable[str | Path]) -> None:
    for folder in {os.path.dirname(path) for path in paths}:
        files.flush_folder(Path(folder))


def _remove(env: Env, report: Report, store: Store | None, removals: list[Removal]) -> None:
    """All are on the disk in their new places before any is removed, so each folder is flushed only once."""
    trash = {removal.path: journal.trash_of(env, report.run, removal) for removal in removals}

    def each(label: str, step: Callable[[Removal], Outcome | None]) -> None:
        for count, removal in enumerate(removals):
            env.progress(f"{label} {count} of {len(removals)}")
            try:
                if removal.path not in report.outcomes and (outcome := step(removal)):
                    report.outcomes[removal.path] = outcome
            except (OSError, Problem) as error:
                report.outcomes[removal.path] = Outcome(Fate.FAILED, env.explain(error))

    each("Saving", lambda removal: _make_safe(removal, trash[removal.path], store, report))
    records = [record for removal in removals for record in removal.records]
    _flush_folders_of([*trash.values(), *_paths_of(store, records)])
    each("Removing", _unlink)
    _flush_folders_of(trash.keys())


def _make_safe(removal: Removal, trash: Path, store: Store | None, report: Report) -> Outcome | None:
    path = Path(removal.path)
    if not os.path.isdir(removal.folder) and not trash.exists():
        return Outcome(Fate.STALE, "its memory store is no longer there")
    if not os.path.lexists(path):
        return (
            Outcome(Fate.REMOVED, event=removal.event) if trash.exists() else Outcome(Fate.GONE, "it was already gone")
        )
    if removal.needs and (needed := report.outcomes[removal.needs].status) != Fate.REMOVED:
        return Outcome(
            Fate.FAILED if needed == Fate.FAILED else Fate.STALE,
            f"it duplicates {removal.needs}, which was not captured",
        )
    if removal.link and trash.exists():
        return None
    data = files.read(path)
    if files.digest(data) != removal.sha256:
        return Outcome(Fate.STALE, CHANGED_NOTE)
    _append_all(store, removal.records)
    if not trash.exists():
        files.write(trash, data, 0o600, flush=False)
    return None


def _unlink(removal: Removal) -> Outcome:
    path = Path(removal.path)
    if removal.link and path.is_symlink():
        files.remove(path)
    elif not contended.remove_unchanged(path, removal.sha256 or ""):
        return Outcome(Fate.STALE, CHANGED_NOTE)
    return Outcome(Fate.REMOVED, event=removal.event)


def _reconcile(env: Env, report: Report, steps: Steps) -> None:
    edits = journal.edits_of(env, report.run)
    by_folder: dict[str, list[Removal]] = {listing.folder: [] for listing in steps.listings}
    for removal in steps.removals:
        if report.outcomes[removal.path].status in (Fate.REMOVED, Fate.GONE):
            by_folder.setdefault(removal.folder, []).append(removal)
    for folder, removals in by_folder.items():
        env.progress(f"Updating the index in {folder}")
        survivors = indexes.survivors_in(Path(folder))
        names, gone = indexes.names_in(survivors, removals), {indexes.key_of(removal) for removal in removals}
        listings = [listing for listing in steps.listings if listing.folder == folder]
        try:
            unlisted = indexes.reconcile(env, report.run, edits, Path(folder), names, gone, listings)
        except (OSError, Problem) as error:
            if not removals:
                raise
            failure = Outcome(Fate.FAILED, f"it is in the trash, but its entry remains: {env.explain(error)}")
            report.outcomes.update((removal.path, failure) for removal in removals)
            continue
        for removal in removals:
            updated = indexes.key_of(removal) in unlisted
            report.outcomes[removal.path] = replace(report.outcomes[removal.path], index_updated=updated)
        report.mentions += indexes.mentions(survivors, names, gone)
