"""Moving memories to a run's trash, after the records that stand for them are stored."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import contended, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.runs import destinations, journal
from feedback_tools.runs.journal import Removal, Run
from feedback_tools.runs.outcomes import CHANGED_NOTE, Fate, Outcome
from feedback_tools.store.append import append


@dataclass(frozen=True)
class Remover:
    env: Env
    run: Run
    stores: destinations.Destinations
    outcomes: dict[str, Outcome]  # by the removal's path; filled in as each is settled

    def remove(self, removals: list[Removal]) -> None:
        """All are on the disk in their new places before any is removed, so each folder is flushed only once."""
        self._each("Saving", removals, self._make_safe)
        places = self._new_places(removals)
        flush_folders_of(places)
        files.flush_drives(place.parent for place in places)
        self._each("Removing", removals, _unlink)
        flush_folders_of(removal.path for removal in removals)

    def _each(self, label: str, removals: list[Removal], step: Callable[[Removal], Outcome | None]) -> None:
        """A removal that has an outcome takes no further step."""
        for count, removal in enumerate(removals):
            self.env.progress(f"{label} {count} of {len(removals)}")
            if removal.path in self.outcomes:
                continue
            try:
                outcome = step(removal)
            except (OSError, Problem) as error:
                outcome = Outcome(Fate.FAILED, self.env.explain(error))
            if outcome:
                self.outcomes[removal.path] = outcome

    def _new_places(self, removals: list[Removal]) -> list[Path]:
        places = []
        for removal in removals:
            places.append(journal.trash_of(self.env, self.run, removal))
            places += [destinations.required(self.stores, record).path / record.path for record in removal.records]
        return places

    def _make_safe(self, removal: Removal) -> Outcome | None:
        """Store its records and copy it to the trash. An outcome means that it is not to be unlinked."""
        trash = journal.trash_of(self.env, self.run, removal)
        in_trash = trash.exists()
        if outcome := _if_absent(removal, in_trash):
            return outcome
        if outcome := self._if_original_stays(removal):
            return outcome
        if removal.link and in_trash:  # saved before a crash; what it leads to may have gone since
            return None
        data = files.read(Path(removal.path))
        if files.digest(data) != removal.sha256:
            return Outcome(Fate.STALE, CHANGED_NOTE)
        for record in removal.records:
            append(destinations.required(self.stores, record), record, flush=False)
        if not in_trash:
            files.write(trash, data, 0o600, flush=False)
        return None

    def _if_original_stays(self, removal: Removal) -> Outcome | None:
        """A duplicate goes only once the memory that it duplicates has been captured."""
        if not removal.needs:
            return None
        original = self.outcomes[removal.needs].status
        if original == Fate.REMOVED:
            return None
        fate = Fate.FAILED if original == Fate.FAILED else Fate.STALE
        return Outcome(fate, f"it duplicates {removal.needs}, which was not captured")


def flush_folders_of(paths: Iterable[str | Path]) -> None:
    for folder in {os.path.dirname(path) for path in paths}:
        files.flush_folder(Path(folder))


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
