"""Applying a mining plan, as one run."""

from dataclasses import dataclass, replace
from functools import cache

from feedback_tools.base.env import Env
from feedback_tools.intake.batch.destinations import Destinations, Filled
from feedback_tools.intake.mining import findings, judged
from feedback_tools.intake.mining.findings import Findings
from feedback_tools.intake.mining.plan import PENDING
from feedback_tools.intake.mining.records import Recorder
from feedback_tools.records.relapses import Status
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Steps


@dataclass(frozen=True)
class Relapse:
    id: str
    line: str


@dataclass(frozen=True)
class Applied:
    """The counts are of items: words that were typed many times count once."""

    store: str
    run: str | None
    captured: int
    seen_again: int
    skipped: int
    left: int
    relapsed: tuple[Relapse, ...]  # of the lessons that were seen again
    synced: bool | None
    stores: tuple[Filled, ...]


def apply_pending(env: Env, approved: str | None) -> Applied:
    with changing(env) as changes:
        pending = PENDING.load(env, applied_too=True)
        PENDING.require_digest(pending, approved)
        stores = Destinations(env, pending.store)
        found = findings.of(env, pending, stores)
        if pending.applied:  # even if that was undone since
            found = Findings([], [], left=found.left + len(found.judged))
        for item_id, why in found.unplaced.items():
            env.warn(f"{item_id} is left for another run: {why}")
        summary = f"{found.captured} captured, {found.seen_again} seen again, {len(found.skipped)} skipped"
        changes.make("mine", summary, _steps(env, found, stores))
        PENDING.save(env, replace(pending, applied=True))
    return Applied(
        store=pending.store,
        run=changes.run,
        captured=found.captured,
        seen_again=found.seen_again,
        skipped=len(found.skipped),
        left=found.left,
        relapsed=_relapses(found, Destinations(env, pending.store)),
        stores=found.filled(stores),
        synced=changes.synced,
    )


def _steps(env: Env, found: Findings, stores: Destinations) -> Steps:
    keys = [turn.key for item in found.judged for turn in item.turns]
    rewrites = (judged.step(env, keys),) if keys else ()
    recorder = cache(lambda store: Recorder(env, stores.catalog(store)))
    records = tuple(record for each in found.lessons for record in recorder(each.original.store).records_of(each))
    return replace(stores.steps_to_write(records), rewrites=rewrites, records=records)


def _relapses(found: Findings, stores: Destinations) -> tuple[Relapse, ...]:
    headings = dict.fromkeys(
        stores.catalog(each.original.store).heading(each.stored) for each in found.lessons if each.stored
    )
    return tuple(Relapse(each.id, each.line) for each in headings if each and each.status is Status.RELAPSED)
