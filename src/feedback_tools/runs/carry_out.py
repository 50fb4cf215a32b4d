"""Carrying out a run's steps. Each looks at what is already done, so a stopped run is finished by starting it again.

A memory goes in this order: check it, store its records, copy it to the trash, check and remove it, remove its entry.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import contended, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories.folder import INDEX
from feedback_tools.runs import indexes, journal
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import CHANGED_NOTE, Fate, NewRecord, Outcome, Removal, Rewrite, Run, RunState, Steps
from feedback_tools.store import registry
from feedback_tools.store.folder import Store

MAX_INDEX_LINES = 20_000
_Stores = dict[str | None, Store]  # by `NewRecord.store`


@dataclass
class Progress:
    """What has become of a run's memories so far."""

    run: Run
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by the removal's path
    mentions: list[Mention] = field(default_factory=list)

    def paths_with(self, fate: Fate) -> tuple[str, ...]:
        return tuple(path for path, outcome in self.outcomes.items() if outcome.status == fate)


def removal_of(path: Path, folder: Path, sha256: str, name: str | None) -> Removal:
    """The step that removes a memory. Raises now if it is bound to fail."""
    files.require_writable(path.parent)
    for subfolder in path.relative_to(folder).parents[:-1]:
        require_editable(folder / subfolder)
    status = path.stat()
    link = os.readlink(path) if path.is_symlink() else None
    return Removal(str(path), str(folder), sha256, name, link, stat.S_IMODE(status.st_mode), status.st_mtime_ns)


def require_editable(folder: Path) -> None:
    """Raises now if an edit of the index in this folder is bound to fail."""
    if (folder / INDEX).exists():
        data = files.read(folder / INDEX)
        if max(data.count(b"\n"), data.count(b"\r")) > MAX_INDEX_LINES:
            raise OSError(errno.EFBIG, f"too large (the limit is {MAX_INDEX_LINES:,} lines)", str(folder / INDEX))
        files.require_writable(files.real(folder / INDEX).parent)


def carry_out(env: Env, run: Run, steps: Steps) -> Progress:
    """A run in which a removal failed stays unfinished, and is tried again by the next."""
    progress = Progress(run)
    stores = stores_of(env, steps)
    for store in stores.values():
        store.require_present()
    for path in apply_rewrites(env, steps.rewrites):
        env.warn(f"{path}: {CHANGED_NOTE}")
    written = [journal.append(_store_for(stores, record), record, flush=False) for record in steps.records]
    _flush_folders_of(written)
    _remove(env, progress, stores, [removal for removal in steps.removals if not removal.needs])
    _remove(env, progress, stores, [removal for removal in steps.removals if removal.needs])  # their duplicates
    _update_indexes(env, progress, steps)
    if not progress.paths_with(Fate.FAILED):
        finished = replace(run, left_alone=progress.paths_with(Fate.STALE))
        progress.run = journal.advance(env, finished, RunState.DONE)
    return progress


def apply_rewrites(env: Env, rewrites: Sequence[Rewrite]) -> list[str]:
    """Gives the paths of the files that have changed meanwhile, and were left alone."""
    changed = [rewrite.path for rewrite in rewrites if not _apply_rewrite(rewrite)]
    if rewrites:  # they may have changed the rules in force
        from feedback_tools.hosts import delivery  # slow to load

        delivery.write_outputs(env)
    return changed


def _apply_rewrite(rewrite: Rewrite) -> bool:
    """False when the file holds neither the old text nor the new."""
    path = Path(rewrite.path)
    before, after = (None if text is None else journal.unpacked(text) for text in (rewrite.before, rewrite.after))
    current = files.read_if_present(path)
    if current == after:
        return True
    if current != before:
        return False
    if after is None:
        files.remove(path)
    else:
        files.write(path, after)
    return True


def stores_of(env: Env, steps: Steps) -> _Stores:
    """The steps' own store is where it was, or else where the registry now has it. One that is unknown is left out."""
    found: _Stores = {}
    if steps.store_path is not None:
        own = Store(steps.store_name or "", Path(steps.store_path))
        found[None] = found[own.name] = own if own.path.is_dir() else registry.load(env).stores.get(own.name, own)
    if others := {record.store for record in steps.all_records if record.store} - found.keys():
        found.update((name, store) for name, store in registry.load(env).stores.items() if name in others)
    return found


def _store_for(stores: _Stores, record: NewRecord) -> Store:
    if store := stores.get(record.store):
        return store
    if record.store:
        step = f"To add it: feedback-tools store add {record.store}"
        raise Problem("store-not-registered", f"the run's store '{record.store}' is not in the registry.", step)
    raise Problem("damaged-file", "a run's record is damaged: it names no store.", "Undo that run.")


def by_store(stores: _Stores, records: Iterable[NewRecord]) -> dict[Store, list[NewRecord]]:
    grouped: dict[Store, list[NewRecord]] = {}
    for record in records:
        if record.store in stores:
            grouped.setdefault(stores[record.store], []).append(record)
    return grouped


def sync(env: Env, steps: Steps) -> bool | None:
    """Whether all that sync by themselves did; None if none does. A project's store of the same name is not synced."""
    names = {steps.store_name, *(record.store for record in steps.all_records)} - {None}
    if not names:
        return None
    paths = {store.name: store.path for store in stores_of(env, steps).values()}
    stores = [store for name, store in registry.load(env).stores.items() if name in names]
    results = {
        registry.sync_after_writing(env, store) for store in stores if paths.get(store.name, store.path) == store.path
    }
    return all(results - {None}) if results - {None} else None


def _remove(env: Env, progress: Progress, stores: _Stores, removals: list[Removal]) -> None:
    """All are on the disk in their new places before any is removed, so each folder is flushed only once."""

    def take_step(label: str, step: Callable[[Removal], Outcome | None]) -> None:
        for count, removal in enumerate(removals):
            env.progress(f"{label} {count} of {len(removals)}")
            try:
                outcome = progress.outcomes.get(removal.path) or step(removal)
            except (OSError, Problem) as error:
                outcome = Outcome(Fate.FAILED, env.explain(error))
            if outcome:
                progress.outcomes[removal.path] = outcome

    take_step("Saving", lambda removal: _make_safe(env, progress, stores, removal))
    places = [journal.trash_of(env, progress.run, removal) for removal in removals]
    places += [_store_for(stores, record).path / record.path for removal in removals for record in removal.records]
    _flush_folders_of(places)
    files.flush_drives(place.parent for place in places)
    take_step("Removing", _unlink)
    _flush_folders_of(removal.path for removal in removals)


def _make_safe(env: Env, progress: Progress, stores: _Stores, removal: Removal) -> Outcome | None:
    """Store its records and copy it to the trash. An outcome means that it is not to be unlinked."""
    trash = journal.trash_of(env, progress.run, removal)
    in_trash = trash.exists()
    if outcome := _if_absent(removal, in_trash):
        return outcome
    if removal.needs and (original := progress.outcomes[removal.needs].status) != Fate.REMOVED:
        fate = Fate.FAILED if original == Fate.FAILED else Fate.STALE
        return Outcome(fate, f"it duplicates {removal.needs}, which was not captured")
    if removal.link and in_trash:  # saved before a crash; what it leads to may have gone since
        return None
    data = files.read(Path(removal.path))
    if files.digest(data) != removal.sha256:
        return Outcome(Fate.STALE, CHANGED_NOTE)
    for record in removal.records:
        journal.append(_store_for(stores, record), record, flush=False)
    if not in_trash:
        files.write(trash, data, 0o600, flush=False)
    return None


def _if_absent(removal: Removal, in_trash: bool) -> Outcome | None:
    if not os.path.isdir(removal.folder) and not in_trash:
        return Outcome(Fate.STALE, "its memory store is no longer there")
    if os.path.lexists(removal.path):
        return None
    if in_trash:
        return Outcome(Fate.REMOVED, event=removal.event)
    return Outcome(Fate.GONE, "it was already gone")


def _unlink(removal: Removal) -> Outcome:
    path = Path(removal.path)
    if removal.link and path.is_symlink():
        files.remove(path)
    elif not files.patiently(lambda: contended.remove_unchanged(path, removal.sha256 or "")):
        return Outcome(Fate.STALE, CHANGED_NOTE)
    return Outcome(Fate.REMOVED, event=removal.event)


def _flush_folders_of(paths: Iterable[str | Path]) -> None:
    for folder in {os.path.dirname(path) for path in paths}:
        files.flush_folder(Path(folder))


def _update_indexes(env: Env, progress: Progress, steps: Steps) -> None:
    edits = journal.edits_of(env, progress.run)
    removed_from: dict[str, list[Removal]] = {listing.folder: [] for listing in steps.listings}
    for removal in steps.removals:
        if progress.outcomes[removal.path].status in (Fate.REMOVED, Fate.GONE):
            removed_from.setdefault(removal.folder, []).append(removal)
    for folder, removals in removed_from.items():
        env.progress(f"Updating the index in {folder}")
        survivors = indexes.survivors_in(Path(folder))
        try:
            unlisted = indexes.reconcile(env, progress.run, edits, survivors, removals, steps.listings)
        except (OSError, Problem) as error:
            if not removals:
                raise
            failure = Outcome(Fate.FAILED, f"it is in the trash, but its entry remains: {env.explain(error)}")
            progress.outcomes.update((removal.path, failure) for removal in removals)
            continue
        for path in unlisted:
            progress.outcomes[path] = replace(progress.outcomes[path], index_updated=True)
        progress.mentions += indexes.mentions(survivors, removals)
