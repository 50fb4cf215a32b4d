"""Applying a plan, as one run."""

from collections import Counter
from dataclasses import dataclass, replace

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Word
from feedback_tools.intake.batch.destinations import Destinations, Filled
from feedback_tools.intake.migration import plan, propose
from feedback_tools.intake.migration.items import Decision, Item, Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.propose import Request
from feedback_tools.intake.migration.routes import Routes, new_lessons
from feedback_tools.intake.migration.steps import StepBuilder
from feedback_tools.memories.memory import Skipped
from feedback_tools.runs import journal
from feedback_tools.runs.changing import Changes, changing
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Fate, Outcome


class Ending(Word):
    """How an item's migration ended."""

    CAPTURED = "captured"
    RETAINED = "retained"
    DELETED = "deleted"
    STALE = "stale"
    FAILED = "failed"


_LEFT_ALONE = {
    Fate.RETAINED: Ending.RETAINED,
    Fate.GONE: Ending.STALE,
    Fate.STALE: Ending.STALE,
    Fate.FAILED: Ending.FAILED,
}


@dataclass(frozen=True)
class MigratedItem:
    id: str
    path: str
    route: Route
    outcome: Ending
    event: str | None
    note: str | None
    store: str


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
    results: tuple[MigratedItem, ...] = ()
    mentions: tuple[Mention, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    declined: bool = False
    synced: bool | None = None
    stores: tuple[Filled, ...] = ()


def apply_pending(env: Env, approved: str | None) -> Applied:
    with changing(env) as changes:
        pending = plan.load(env, applied_too=True)
        plan.require_digest(pending, approved)
        todo = replace(pending, warnings=(), items=() if pending.applied else pending.items)
        applied = _apply(env, changes, todo, Destinations(env, pending.store))
        if not applied.failed and not pending.applied:  # after a failure it stays pending, decisions and all
            plan.save(env, replace(pending, applied=True))
    return replace(applied, synced=changes.synced)


def migrate_unasked(env: Env, request: Request) -> Applied:
    """Plan and apply under one lock, without near matches, which no one would read."""
    warnings = propose.update_stores(env, request)
    with changing(env) as changes:
        stores = Destinations(env, request.store)
        applied = _apply(env, changes, propose.draft(env, request, stores, warnings), stores)
        _close_pending_plan(env, applied)
    return replace(applied, synced=changes.synced)


def _close_pending_plan(env: Env, applied: Applied) -> None:
    """A pending plan is done with once a run has acted on all of its decisions."""
    try:
        pending = plan.load(env)
    except Problem:
        return
    if not applied.run or pending.set_aside:
        return
    handled = {result.id for result in applied.results if result.outcome is not Ending.FAILED}
    if handled.issuperset(item.id for item in pending.items):
        plan.save(env, replace(pending, applied=True))


def _apply(env: Env, changes: Changes, pending: Plan, stores: Destinations) -> Applied:
    for store in stores.of_memories(item.source for item in pending.items):
        store.require_writable()
    builder = StepBuilder(env, stores, dict(changes.outcomes), pending.items)
    routes = _check(env, pending, builder)
    removals = tuple(builder.removals.values())
    steps = replace(stores.steps_to_write([record for each in removals for record in each.records]), removals=removals)
    retains = sorted(builder.retains - journal.retained(env), key=lambda retain: retain.path)
    changes.make("migrate", _summary(pending, routes, builder), steps, tuple(retains))
    outcomes = builder.outcomes | changes.outcomes
    results = tuple(_result(stores, item, routes[item.id], outcomes[item.path]) for item in pending.items)
    captured = [item for item, result in zip(pending.items, results, strict=True) if result.outcome is Ending.CAPTURED]
    tally = Counter(result.outcome for result in results)
    return Applied(
        run=changes.run,
        config=str(hosts.with_memories(env).config),
        store=stores.addressed.name,
        stores=new_lessons(stores, captured),
        captured=tally[Ending.CAPTURED],
        retained=tally[Ending.RETAINED],
        deleted=tally[Ending.DELETED],
        stale=tally[Ending.STALE],
        failed=tally[Ending.FAILED],
        redacted=builder.redact.count + sum(item.secrets for item in captured),
        results=results,
        mentions=tuple(changes.mentions),
        skipped=pending.skipped,
        unreadable=pending.unreadable,
        warnings=pending.warnings if pending.items else (),
    )


def _check(env: Env, pending: Plan, builder: StepBuilder) -> Routes:
    """Hand each item to the builder, an original before its duplicates. Gives the routes that will be taken."""
    routes = pending.routes(builder.stores)
    captures_first = sorted(pending.items, key=lambda item: routes[item.id].route is not Route.CAPTURE)
    for count, item in enumerate(captures_first):
        env.progress(f"Checking {count} of {len(pending.items)}")
        if item.path not in builder.outcomes:
            routes[item.id] = builder.add(item, routes[item.id])
    return routes


def _summary(pending: Plan, routes: Routes, builder: StepBuilder) -> str:
    captured = sum(routes[item.id].route is Route.CAPTURE for item in pending.items if item.path in builder.removals)
    retained = sum(outcome.status is Fate.RETAINED for outcome in builder.outcomes.values())
    return f"{captured} captured, {retained} retained, {len(builder.removals) - captured} deleted"


def _result(stores: Destinations, item: Item, decision: Decision, outcome: Outcome) -> MigratedItem:
    ending = _ending(decision.route, outcome.status)
    store = stores.of_memories([item.source])[0]
    return MigratedItem(item.id, item.path, decision.route, ending, outcome.event, outcome.note, store.name)


def _ending(route: Route, fate: Fate) -> Ending:
    if fate is not Fate.REMOVED:
        return _LEFT_ALONE[fate]
    return Ending.CAPTURED if route is Route.CAPTURE else Ending.DELETED
