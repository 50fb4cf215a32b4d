"""Turning a plan's items into the steps of a run."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake.batch.destinations import Destinations, Original
from feedback_tools.intake.migration import records
from feedback_tools.intake.migration.items import Decision, Item, Route
from feedback_tools.intake.migration.routes import stored_copy
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Memory
from feedback_tools.runs import carry_out, indexes
from feedback_tools.runs.journal import CHANGED_NOTE, Fate, Outcome, Removal, Retain


class StepBuilder:
    """Checks each item against its file and the store as they are now, and gives it a step or an outcome."""

    def __init__(self, env: Env, stores: Destinations, outcomes: dict[str, Outcome], items: tuple[Item, ...]) -> None:
        self.env, self.stores, self.outcomes = env, stores, outcomes
        self.paths = {item.id: item.path for item in items}
        self.removals: dict[str, Removal] = {}
        self.retains: set[Retain] = set()
        self.redact = redactor(env, (item.source for item in items))
        self._events: dict[str, list[Original]] = {}  # that each memory's records are or name, by its path
        self._entries_in = cache(indexes.entries_in)
        self._require_editable = cache(carry_out.require_editable)

    def add(self, item: Item, decision: Decision) -> Decision:
        """Gives the decision as it will be carried out."""
        decision = self._against_the_store(item, decision)
        try:
            step = self._step(item, decision)
        except (OSError, Problem) as error:
            step = Outcome(Fate.FAILED, self.env.explain(error))
        if isinstance(step, Removal):
            self.removals[item.path] = step
        else:
            self.outcomes[item.path] = step
        return decision

    def _against_the_store(self, item: Item, decision: Decision) -> Decision:
        """An exact copy may have arrived since the plan was made."""
        if decision.route is Route.CAPTURE and (lesson := stored_copy(self.stores, item)):
            return replace(decision, route=Route.DELETE, duplicate_of=lesson)
        return decision

    def _step(self, item: Item, decision: Decision) -> Removal | Outcome:
        path, folder = Path(item.path), Path(item.source.folder)
        if not os.path.exists(path):
            return Outcome(Fate.GONE, "it was already gone")
        data = _read_if_unchanged(path, item.sha256)
        if data is None:
            return Outcome(Fate.STALE, CHANGED_NOTE)
        if decision.route is Route.RETAIN:
            if item.decision:  # a guess is not remembered
                self.retains.add(Retain(item.path, item.sha256))
            return Outcome(Fate.RETAINED)
        self._require_editable(folder)
        found = memory.parse(path, data)
        removal = carry_out.removal_of(path, folder, item.sha256, found.name)
        if decision.route is Route.DELETE and not decision.duplicate_of:
            return removal
        return self._with_records(removal, item, decision, found)

    def _with_records(self, removal: Removal, item: Item, decision: Decision, found: Memory) -> Removal | Outcome:
        """An origin is a seen-again mark where an event can stand for it, and else an event."""
        entry = records.entry_of(item, self._entries_in(Path(item.source.folder)))
        originals: list[Original] = []
        if decision.duplicate_of:
            originals += self._events_of(decision.duplicate_of)
            if not originals:
                return self._without_original(decision.duplicate_of)
            removal = replace(removal, needs=self._captured_first(decision.duplicate_of))
        written, events = [], []
        for origin in self.stores.origins_of(item.source):
            catalog = self.stores.catalog_for(origin)
            when = records.dated(catalog, origin, found, removal.modified_ns)
            if original := self.stores.standing_for(origin, originals):
                record = records.seen_again(original.id, item, decision, when, entry, self.redact)
            else:
                event_id, record = records.event(item, decision, when, entry, self.redact)
                original = Original(event_id, catalog.store, origin)
                originals.append(original)
            written.append(record)
            events.append(original)
        self._events[item.path] = events
        return replace(removal, records=tuple(written), event=events[0].id)

    def _events_of(self, original: str) -> list[Original]:
        """Those that a duplicate may belong to."""
        path = self.paths.get(original)
        if path is None:
            return self.stores.originals(original)
        if self._fate_of(path) is Fate.REMOVED:  # by a stopped run, which has just been finished
            return self.stores.originals(self.outcomes[path].event)
        return self._events.get(path, [])

    def _captured_first(self, original: str) -> str | None:
        """The memory that this run must capture before it removes a duplicate."""
        path = self.paths.get(original)
        return path if path in self.removals else None

    def _without_original(self, original: str) -> Outcome:
        path = self.paths.get(original)
        if path is None or self._fate_of(path) is Fate.REMOVED:
            return Outcome(Fate.STALE, f"its original, {original}, is not in the store")
        fate = Fate.FAILED if self._fate_of(path) is Fate.FAILED else Fate.STALE
        return Outcome(fate, f"its original, {path}, is not in the store")

    def _fate_of(self, path: str) -> Fate | None:
        return self.outcomes[path].status if path in self.outcomes else None


def _read_if_unchanged(path: Path, sha256: str) -> bytes | None:
    if path.stat().st_size > files.MAX_BYTES:
        return None
    data = files.read(path)
    return data if files.digest(data) == sha256 else None
