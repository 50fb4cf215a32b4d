"""Turning a plan's items into the steps of a run."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.redacting import redactor
from feedback_tools.intake.migration import records
from feedback_tools.intake.migration.items import Decision, Item, Route
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Memory
from feedback_tools.reach import places
from feedback_tools.runs import carry_out, indexes
from feedback_tools.runs.journal import Removal, Retain
from feedback_tools.runs.outcomes import CHANGED_NOTE, Fate, Outcome
from feedback_tools.store.catalog import Catalog


class StepBuilder:
    """Checks each item against its file and the store as they are now, and gives it a step or an outcome."""

    def __init__(self, env: Env, catalog: Catalog, outcomes: dict[str, Outcome], items: tuple[Item, ...]) -> None:
        self.env, self.catalog, self.outcomes = env, catalog, outcomes
        self.paths = {item.id: item.path for item in items}
        self.removals: dict[str, Removal] = {}
        self.retains: set[Retain] = set()
        self.redact = redactor(env, (item.source for item in items))
        self._origins_of = cache(lambda source: places.origins_of(env, source))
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
        if decision.route is not Route.CAPTURE or item.secrets:
            return decision
        if lesson := self.catalog.exact_match(item.fingerprint):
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
        """A capture's first origin goes into its event. Every other origin is a seen-again mark."""
        origins = records.dated(self.catalog, self._origins_of(item.source), found, removal.modified_ns)
        entry = records.entry_of(item, self._entries_in(Path(item.source.folder)))
        written = []
        if decision.duplicate_of:
            event_id = self._event_of(decision.duplicate_of)
            if event_id is None:
                return self._without_original(decision.duplicate_of)
            removal = replace(removal, needs=self._captured_first(decision.duplicate_of))
        else:
            event_id, record = records.event(item, decision, origins.pop(0), entry, self.redact)
            written.append(record)
        written += [records.seen_again(event_id, item, decision, each, entry, self.redact) for each in origins]
        return replace(removal, records=tuple(written), event=event_id)

    def _event_of(self, original: str) -> str | None:
        """The event that a duplicate belongs to, if there is one."""
        path = self.paths.get(original)
        if path is None:
            return original if self.catalog.lesson(original) else None
        if path in self.removals:
            return self.removals[path].event
        if self._fate_of(path) is Fate.REMOVED:  # by a stopped run, which has just been finished
            return self.outcomes[path].event
        return None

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
