"""Applying a plan, as one run."""

from contextlib import suppress
from dataclasses import dataclass, replace

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.intake.migration import plan, propose
from feedback_tools.intake.migration.plan import CAPTURE, Decision, Item, Plan
from feedback_tools.intake.migration.propose import Request
from feedback_tools.intake.migration.steps import StepBuilder
from feedback_tools.memories.memory import Skipped
from feedback_tools.runs import journal
from feedback_tools.runs.changing import Changes, changing
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Steps
from feedback_tools.runs.outcomes import Fate, Outcome
from feedback_tools.store import registry, remote
from feedback_tools.store.catalog import Catalog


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
            pending, handled = (
                plan.load(env),
                {result.id for result in applied.results if result.outcome != Fate.FAILED},
            )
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
    builder = StepBuilder(env, catalog, dict(changes.outcomes), {item.id: item.path for item in pending.items})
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
    retained = sum(outcome.status == Fate.RETAINED for outcome in builder.outcomes.values())
    summary = f"{captures} captured, {retained} retained, {len(removals) - captures} deleted"
    steps = Steps(store.name, str(store.path) if writes else None, removals)
    changes.make("migrate", summary, steps, retains)
    outcomes = builder.outcomes | changes.outcomes
    results = tuple(_result(item, routes[item.id], outcomes[item.path]) for item in pending.items)
    tally = [result.outcome for result in results]
    captured = {result.id for result in results if result.outcome == "captured"}
    return Applied(
        run=changes.run,
        config=str(hosts.default(env).config),
        store=store.name,
        captured=len(captured),
        retained=tally.count(Fate.RETAINED),
        deleted=tally.count("deleted"),
        stale=tally.count(Fate.STALE),
        failed=tally.count(Fate.FAILED),
        redacted=builder.redact.count + sum(item.secrets for item in pending.items if item.id in captured),
        results=results,
        mentions=tuple(changes.mentions),
        skipped=pending.skipped,
        unreadable=pending.unreadable,
        warnings=pending.warnings if pending.items else (),
    )


def _result(item: Item, decision: Decision, outcome: Outcome) -> Result:
    done = "captured" if decision.route == CAPTURE else "deleted"
    status = {Fate.REMOVED: done, Fate.GONE: Fate.STALE}.get(outcome.status, outcome.status)
    return Result(item.id, item.path, decision.route, status, outcome.event, outcome.note)
