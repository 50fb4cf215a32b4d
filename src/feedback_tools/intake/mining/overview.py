"""The mining plan as it is shown for approval."""

from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.intake.batch.destinations import Destinations, Filled
from feedback_tools.intake.mining import findings
from feedback_tools.intake.mining.findings import Evidence, Finding
from feedback_tools.intake.mining.plan import PENDING
from feedback_tools.records.events import Impact, highest

_QUOTED_CHARS = 160


@dataclass(frozen=True)
class Behind:
    """An item behind a lesson, with the place and time of its latest turn."""

    id: str
    text: str
    count: int
    at: str
    project: str | None


@dataclass(frozen=True)
class ToRecord:
    summary: str
    store: str
    wordings: tuple[str, ...]  # all else of the agent's that will be stored
    duplicate_of: str | None  # the lesson in the store
    impact: Impact | None
    mistake: bool
    everywhere: bool
    targets: tuple[str, ...]
    turns: tuple[Behind, ...]


@dataclass(frozen=True)
class Overview:
    digest: str
    store: str
    stores: tuple[Filled, ...]
    lessons: tuple[ToRecord, ...]
    captured: int
    seen_again: int
    skipped: int
    left: int


def overview(env: Env) -> Overview:
    pending = PENDING.load(env)
    stores = Destinations(env, pending.store)
    found = findings.of(env, pending, stores)
    for item_id, why in found.unplaced.items():
        env.warn(f"{item_id} is left for another run: {why}")
    return Overview(
        digest=pending.digest,
        store=pending.store,
        stores=found.filled(stores),
        lessons=tuple(map(_to_record, found.lessons)),
        captured=found.captured,
        seen_again=found.seen_again,
        skipped=len(found.skipped),
        left=found.left,
    )


def _to_record(finding: Finding) -> ToRecord:
    decisions = [evidence.decision for evidence in finding.evidence]
    return ToRecord(
        summary=finding.summary,
        store=finding.original.store.name,
        wordings=_other_wordings(finding),
        duplicate_of=finding.stored,
        impact=highest(each.impact for each in decisions),
        mistake=any(each.mistake for each in decisions),
        everywhere=any(each.everywhere for each in decisions),
        targets=tuple(dict.fromkeys(each.target for each in decisions if each.target)),
        turns=tuple(map(_behind, finding.evidence)),
    )


def _other_wordings(finding: Finding) -> tuple[str, ...]:
    wordings: list[str | None] = []
    for evidence in finding.evidence:
        wordings += [evidence.decision.summary, evidence.decision.lesson]
    return tuple(text for text in dict.fromkeys(wordings) if text and one_line(text) != finding.summary)


def _behind(evidence: Evidence) -> Behind:
    item, latest = evidence.item, evidence.item.turns[-1]
    return Behind(item.id, one_line(item.text, _QUOTED_CHARS), len(item.turns), latest.at, latest.project)
