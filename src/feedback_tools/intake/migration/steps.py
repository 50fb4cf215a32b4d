"""Turning a plan's items into the steps of a run."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.intake.migration import records
from feedback_tools.intake.migration.plan import CAPTURE, DELETE, RETAIN, Decision, Item
from feedback_tools.memories import memory
from feedback_tools.runs import carry_out, indexes
from feedback_tools.runs.journal import Removal, Retain
from feedback_tools.runs.outcomes import CHANGED_NOTE, Fate, Outcome
from feedback_tools.store.catalog import Catalog


class StepBuilder:
    """Checks each item against its file and the store as they are now, and gives it a step or an outcome."""

    def __init__(self, env: Env, catalog: Catalog, outcomes: dict[str, Outcome], paths: dict[str, str]) -> None:
        self.env, self.catalog, self.outcomes, self.paths = env, catalog, outcomes, paths
        self.removals: dict[str, Removal] = {}
        self.retains: set[Retain] = set()
        self.redact = Redactor(env.home)
        self._origins_of = cache(lambda source: records.origins_of(env, source))
        self._entries_in = cache(indexes.entries_in)
        self._require_editable = cache(carry_out.require_editable)

    def add(self, item: Item, decision: Decision) -> Decision:
        """Gives the decision as it will be carried out."""
        if decision.route == CAPTURE and not item.secrets and (lesson := self.catalog.exact_match(item.fingerprint)):
            decision = replace(decision, route=DELETE, duplicate_of=lesson)  # it has arrived since the plan was made
        try:
            step = self._step(item, decision)
        except (OSError, Problem) as error:
            step = Outcome(Fate.FAILED, self.env.explain(error))
        if isinstance(step, Removal):
            self.removals[item.path] = step
        else:
            self.outcomes[item.path] = step
        return decision

    def _step(self, item: Item, decision: Decision) -> Removal | Outcome:
        path, folder = Path(item.path), Path(item.source.folder)
        if not os.path.exists(path):
            return Outcome(Fate.GONE, "it was already gone")
        if path.stat().st_size > files.MAX_BYTES or files.digest(data := files.read(path)) != item.sha256:
            return Outcome(Fate.STALE, CHANGED_NOTE)
        if decision.route == RETAIN:
            self.retains.update([Retain(item.path, item.sha256)] if item.decision else [])  # a guess is not remembered
            return Outcome(Fate.RETAINED)
        self._require_editable(folder)
        found = memory.parse(path, data)
        removal = carry_out.removal_of(path, folder, item.sha256, found.name)
        if decision.route == DELETE and not decision.duplicate_of:
            return removal
        origins = records.dated(self._origins_of(item.source), found, removal.modified_ns)
        entry = records.only_in_entries(item, self._entries_in(folder))
        written = []
        if decision.duplicate_of:
            event_id, needs = self._original(decision.duplicate_of)
            if event_id is None:
                failed = needs in self.outcomes and self.outcomes[needs or ""].status == Fate.FAILED
                return Outcome(
                    Fate.FAILED if failed else Fate.STALE,
                    f"its original, {needs or decision.duplicate_of}, is not in the store",
                )
            removal = replace(removal, needs=needs)
        else:
            event_id, record = records.event(item, decision, origins.pop(0), entry, self.redact)
            written.append(record)
        written += [records.seen_again(event_id, item, decision, each, entry, self.redact) for each in origins]
        return replace(removal, records=tuple(written), event=event_id)

    def _original(self, reference: str) -> tuple[str | None, str | None]:
        """The event that a duplicate belongs to, if there is one, and the memory that this run must capture first."""
        path = self.paths.get(reference)
        if path is None:
            return reference if self.catalog.lesson(reference) else None, None
        if path in self.removals:
            return self.removals[path].event, path
        earlier = self.outcomes.get(path)
        return (earlier.event, None) if earlier and earlier.status == Fate.REMOVED else (None, path)
