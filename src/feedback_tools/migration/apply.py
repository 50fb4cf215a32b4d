"""Turning a plan into a run."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, explain
from feedback_tools.base.redaction import Redactor
from feedback_tools.kb import registry, remote
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Skipped
from feedback_tools.migration import plan, propose, records
from feedback_tools.migration.plan import CAPTURE, DELETE, RETAIN, Decision, Item, Plan
from feedback_tools.migration.propose import Request
from feedback_tools.recall.catalog import Catalog
from feedback_tools.runs import carry_out, indexes, journal
from feedback_tools.runs.carry_out import CHANGED_NOTE, FAILED, GONE, REMOVED, STALE, Outcome
from feedback_tools.runs.changing import Changes, changing
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Removal, Retain, Steps

_RETAINED = "retained"


@dataclass(frozen=True)
class Result:
    id: str
    path: str
    route: str
    outcome: str
    event: str | None
    note: str | None


@dataclass(frozen=True)
class Applied:
    config: str
    store: str
    run: str | None = None
    captured: int = 0
    retained: int = 0
    deleted: int = 0
    stale: int = 0
    failed: int = 0
    redacted: int = 0
    results: tuple[Result, ...] = ()
    mentions: tuple[Mention, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    declined: bool = False
    synced: bool | None = None


def apply_pending(env: Env, approved: str | None) -> Applied:
    with changing(env) as changes:
        pending = plan.load(env, applied_too=True)
        plan.require_digest(pending, approved)
        store = registry.resolve(env, pending.store)
        todo = replace(pending, warnings=(), items=() if pending.applied else pending.items)
        applied = _apply(env, changes, todo, Catalog(env, store))
        if not applied.failed and not pending.applied:  # after a failure it stays pending, decisions and all
            plan.save(env, replace(pending, applied=True))
    return _synced(env, applied)


def migrate_unasked(env: Env, request: Request) -> Applied:
    """Plan and apply under one lock, without near matches, which no one would read."""
    warnings = propose.update_store(env, request)
    with changing(env) as changes:
        catalog = Catalog(env, registry.resolve(env, request.store))
        applied = _apply(env, changes, propose.draft(env, request, catalog, warnings), catalog)
        with suppress(Problem):  # a pending plan's decisions have now been acted on
            pending, handled = plan.load(env), {result.id for result in applied.results if result.outcome != FAILED}
            if applied.run and not pending.set_aside and handled.issuperset(item.id for item in pending.items):
                plan.save(env, replace(pending, applied=True))
    return _synced(env, applied)


def _synced(env: Env, applied: Applied) -> Applied:
    return (
        replace(applied, synced=remote.auto_sync(env, registry.resolve(env, applied.store))) if applied.run else applied
    )


def _apply(env: Env, changes: Changes, pending: Plan, catalog: Catalog) -> Applied:
    store = catalog.store
    store.require_writable()
    routes = pending.routes()
    builder = _Builder(env, catalog, dict(changes.outcomes), {item.id: item.path for item in pending.items})
    for count, item in enumerate(sorted(pending.items, key=lambda item: routes[item.id].route != CAPTURE)):
        env.progress(f"Checking {count} of {len(pending.items)}")
        if item.path not in builder.outcomes:
            routes[item.id] = builder.add(item, routes[item.id])
    removals = tuple(builder.removals.values())
    writes = any(removal.records for removal in removals)
    if writes:
        store = registry.ready_to_write(env, store)
    captures = sum(routes[item.id].route == CAPTURE for item in pending.items if item.path in builder.removals)
    retains = tuple(sorted(builder.retains - journal.retained(env), key=lambda retain: retain.path))
    retained = sum(outcome.status == _RETAINED for outcome in builder.outcomes.values())
    summary = f"{captures} captured, {retained} retained, {len(removals) - captures} deleted"
    steps = Steps(store.name, str(store.path) if writes else None, removals)
    changes.make("migrate", summary, steps, retains)
    if writes:
        with suppress(OSError):
            Catalog(env, store)  # index the new records now, rather than at the next session's start
    outcomes = builder.outcomes | changes.outcomes
    results = tuple(_result(item, routes[item.id], outcomes[item.path]) for item in pending.items)
    tally = [result.outcome for result in results]
    captured = {result.id for result in results if result.outcome == "captured"}
    return Applied(
        run=changes.run,
        config=str(env.config),
        store=store.name,
        captured=len(captured),
        retained=tally.count(_RETAINED),
        deleted=tally.count("deleted"),
        stale=tally.count(STALE),
        failed=tally.count(FAILED),
        redacted=builder.redact.count + sum(item.secrets for item in pending.items if item.id in captured),
        results=results,
        mentions=tuple(changes.mentions),
        skipped=pending.skipped,
        unreadable=pending.unreadable,
        warnings=pending.warnings if pending.items else (),
    )


def _result(item: Item, decision: Decision, outcome: Outcome) -> Result:
    done = "captured" if decision.route == CAPTURE else "deleted"
    status = {REMOVED: done, GONE: STALE}.get(outcome.status, outcome.status)
    return Result(item.id, item.path, decision.route, status, outcome.event, outcome.note)


class _Builder:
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
            step = Outcome(FAILED, explain(error, self.env.sandboxed))
        if isinstance(step, Removal):
            self.removals[item.path] = step
        else:
            self.outcomes[item.path] = step
        return decision

    def _step(self, item: Item, decision: Decision) -> Removal | Outcome:
        path, folder = Path(item.path), Path(item.source.folder)
        if not os.path.exists(path):
            return Outcome(GONE, "it was already gone")
        if path.stat().st_size > files.MAX_BYTES or files.digest(data := files.read(path)) != item.sha256:
            return Outcome(STALE, CHANGED_NOTE)
        if decision.route == RETAIN:
            self.retains.update([Retain(item.path, item.sha256)] if item.decision else [])  # a guess is not remembered
            return Outcome(_RETAINED)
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
                failed = needs in self.outcomes and self.outcomes[needs or ""].status == FAILED
                return Outcome(
                    FAILED if failed else STALE, f"its original, {needs or decision.duplicate_of}, is not in the store"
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
        return (earlier.event, None) if earlier and earlier.status == REMOVED else (None, path)
