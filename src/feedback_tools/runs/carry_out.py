"""Carrying out a run's steps. Each looks at what is already done, so a stopped run is finished by starting it again.

A memory goes in this order: check it, store its records, copy it to the trash, check and remove it, remove its entry.
"""

import errno
import os
import stat
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories.stores import INDEX
from feedback_tools.runs import derived, destinations, indexes, journal
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Edit, Listing, Removal, Rewrite, Run, RunState, Steps, unpacked
from feedback_tools.runs.outcomes import CHANGED_NOTE, Fate, Outcome
from feedback_tools.runs.removing import Remover, flush_folders_of
from feedback_tools.store.append import append

MAX_INDEX_LINES = 20_000


@dataclass
class Report:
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


def carry_out(env: Env, run: Run, steps: Steps) -> Report:
    """A run in which a removal failed stays unfinished, and is tried again by the next."""
    report = Report(run)
    stores = destinations.of(env, steps)
    for store in stores.values():
        store.require_present()
    for rewrite in steps.rewrites:
        if not apply_rewrite(rewrite):
            env.warn(f"{rewrite.path}: {CHANGED_NOTE}")
    if steps.rewrites:
        derived.rebuild(env)
    written = [append(destinations.required(stores, record), record, flush=False) for record in steps.records]
    flush_folders_of(written)
    _remove_memories(Remover(env, run, stores, report.outcomes), steps)
    _update_indexes(env, report, steps)
    if not report.paths_with(Fate.FAILED):
        finished = replace(run, left_alone=report.paths_with(Fate.STALE))
        report.run = journal.advance(env, finished, RunState.DONE)
    return report


def apply_rewrite(rewrite: Rewrite) -> bool:
    """False when the file holds neither the old text nor the new."""
    path = Path(rewrite.path)
    before, after = _bytes_of(rewrite.before), _bytes_of(rewrite.after)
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


def _bytes_of(text: str | None) -> bytes | None:
    return None if text is None else unpacked(text)


def _remove_memories(remover: Remover, steps: Steps) -> None:
    originals = [removal for removal in steps.removals if not removal.needs]
    duplicates = [removal for removal in steps.removals if removal.needs]
    remover.remove(originals)
    remover.remove(duplicates)


def _update_indexes(env: Env, report: Report, steps: Steps) -> None:
    edits = journal.edits_of(env, report.run)
    removed_from: dict[str, list[Removal]] = {listing.folder: [] for listing in steps.listings}
    for removal in steps.removals:
        if report.outcomes[removal.path].status in (Fate.REMOVED, Fate.GONE):
            removed_from.setdefault(removal.folder, []).append(removal)
    for folder, removals in removed_from.items():
        _update_index(env, report, edits, Path(folder), removals, steps.listings)


def _update_index(
    env: Env, report: Report, edits: list[Edit], folder: Path, removals: list[Removal], listings: tuple[Listing, ...]
) -> None:
    env.progress(f"Updating the index in {folder}")
    survivors = indexes.survivors_in(folder)
    try:
        unlisted = indexes.reconcile(env, report.run, edits, survivors, removals, listings)
    except (OSError, Problem) as error:
        if not removals:
            raise
        failure = Outcome(Fate.FAILED, f"it is in the trash, but its entry remains: {env.explain(error)}")
        report.outcomes.update((removal.path, failure) for removal in removals)
        return
    for removal in removals:
        updated = removal.path in unlisted
        report.outcomes[removal.path] = replace(report.outcomes[removal.path], index_updated=updated)
    report.mentions += indexes.mentions(survivors, removals)
