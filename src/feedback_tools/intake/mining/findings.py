"""What a plan's decisions come to, given the store and the judged turns as they are now."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.intake.mining import judged
from feedback_tools.intake.mining.items import Decision, Item, Route
from feedback_tools.intake.mining.plan import Plan
from feedback_tools.records import events, trailer
from feedback_tools.store.catalog import Catalog


class Evidence(NamedTuple):
    item: Item
    decision: Decision


@dataclass
class Finding:
    """A lesson, and the items that tell of it."""

    summary: str
    body: str
    stored: str | None = None  # the lesson's id, if the store has it already
    evidence: list[Evidence] = field(default_factory=list)  # an original before its duplicates


@dataclass(frozen=True)
class Findings:
    lessons: list[Finding]
    skipped: list[Item]
    left: int  # the items that will come up again

    @property
    def captured(self) -> int:
        return sum(finding.stored is None for finding in self.lessons)

    @property
    def seen_again(self) -> int:
        return sum(len(finding.evidence) for finding in self.lessons) - self.captured

    @property
    def judged(self) -> list[Item]:
        return [item for finding in self.lessons for item, _ in finding.evidence] + self.skipped


def of(env: Env, pending: Plan, catalog: Catalog) -> Findings:
    items = _not_yet_judged(env, pending)
    reviewed = {item_id for number in pending.reviewed for item_id in pending.pages[number - 1]}
    skipped: list[Item] = []
    captures: list[Evidence] = []
    for item in items:
        if item.decision and item.decision.route is Route.CAPTURE:
            captures.append(Evidence(item, item.decision))
        elif item.decision or item.id in reviewed:
            skipped.append(item)
    lessons = _grouped(env, pending, captures, catalog)
    recorded = sum(len(finding.evidence) for finding in lessons)
    return Findings(lessons, skipped, left=len(items) - len(skipped) - recorded)


def _not_yet_judged(env: Env, pending: Plan) -> list[Item]:
    """A stopped run may have been finished since the plan was made."""
    done = judged.keys(env)
    items = [replace(item, turns=tuple(turn for turn in item.turns if turn.key not in done)) for item in pending.items]
    return [item for item in items if item.turns]


def _grouped(env: Env, pending: Plan, captures: list[Evidence], catalog: Catalog) -> list[Finding]:
    decisions = {item.id: item.decision for item in pending.items if item.decision}
    found: dict[str, Finding] = {}
    for evidence in sorted(captures, key=lambda each: each.decision.duplicate_of is not None):
        original = evidence.decision.duplicate_of or evidence.item.id
        finding = _worded(decisions[original], catalog) if original in decisions else _stored(original, catalog)
        if finding is None:
            env.warn(f"{evidence.item.id} is left for another run: its lesson, {original}, is no longer in the store")
            continue
        same_lesson = finding.stored or events.fingerprint(finding.body, finding.summary)
        found.setdefault(same_lesson, finding).evidence.append(evidence)
    return list(found.values())


def _worded(decision: Decision, catalog: Catalog) -> Finding:
    summary = one_line(decision.summary or "")
    body = decision.lesson or summary
    return Finding(summary, body, catalog.exact_match(events.fingerprint(body, summary)))


def _stored(event_id: str, catalog: Catalog) -> Finding | None:
    lesson = catalog.lesson(event_id)
    if lesson is None:
        return None
    _, body = catalog.file_of(lesson.shown.id)
    return Finding(lesson.shown.summary, trailer.lesson_text(body), lesson.id)
