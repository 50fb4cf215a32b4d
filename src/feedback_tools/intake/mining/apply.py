"""Applying a mining plan, as one run."""

from dataclasses import dataclass, replace

from feedback_tools.base.env import Env
from feedback_tools.intake.mining import findings, judged
from feedback_tools.intake.mining.findings import Findings
from feedback_tools.intake.mining.plan import PENDING
from feedback_tools.intake.mining.records import Recorder
from feedback_tools.records.lessons import Status
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Steps
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog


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


def apply_pending(env: Env, approved: str | None) -> Applied:
    with changing(env) as changes:
        pending = PENDING.load(env, applied_too=True)
        PENDING.require_digest(pending, approved)
        catalog = Catalog(env, registry.resolve(env, pending.store))
        found = findings.of(env, pending, catalog)
        if pending.applied:  # even if that was undone since
            found = Findings([], [], left=found.left + len(found.judged))
        summary = f"{found.captured} captured, {found.seen_again} seen again, {len(found.skipped)} skipped"
        changes.make("mine", summary, _steps(env, found, catalog))
        PENDING.save(env, replace(pending, applied=True))
    return Applied(
        store=pending.store,
        run=changes.run,
        captured=found.captured,
        seen_again=found.seen_again,
        skipped=len(found.skipped),
        left=found.left,
        relapsed=_relapses(found, Catalog(env, catalog.store)),
        synced=changes.synced,
    )


def _steps(env: Env, found: Findings, catalog: Catalog) -> Steps:
    """A store is made only when there is something to write to it."""
    keys = [turn.key for item in found.judged for turn in item.turns]
    rewrites = (judged.step(env, keys),) if keys else ()
    recorder = Recorder(env, catalog)
    records = tuple(record for finding in found.lessons for record in recorder.records_of(finding))
    if not records:
        return Steps(rewrites=rewrites)
    store = registry.ready_to_write(env, catalog.store)
    return Steps(store.name, str(store.path), rewrites=rewrites, records=records)


def _relapses(found: Findings, catalog: Catalog) -> tuple[Relapse, ...]:
    headings = [catalog.heading(finding.stored) for finding in found.lessons if finding.stored]
    return tuple(Relapse(each.id, each.line) for each in headings if each and each.status is Status.RELAPSED)
