"""What a plan's decisions come to, given the store and the judged turns as they are now."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.intake.batch.destinations import Destinations, Filled, Original
from feedback_tools.intake.mining import judged
from feedback_tools.intake.mining.items import Decision, Item, Route
from feedback_tools.intake.mining.plan import Plan
from feedback_tools.records import events
from feedback_tools.records.projects import Origin


class Evidence(NamedTuple):
    item: Item
    decision: Decision


@dataclass
class Finding:
    """A lesson, and the items that tell of it."""

    summary: str
    body: str
    original: Original  # its id is empty until it is written
    stored: str | None = None  # the lesson's id, if the store has it already
    evidence: list[Evidence] = field(default_factory=list)  # an original before its duplicates


@dataclass(frozen=True)
class Findings:
    lessons: list[Finding]
    skipped: list[Item]
    left: int  # the items that will come up again
    unplaced: dict[str, str] = field(default_factory=dict)  # by item: why its capture cannot be recorded

    @property
    def captured(self) -> int:
        return sum(finding.stored is None for finding in self.lessons)

    @property
    def seen_again(self) -> int:
        return sum(len(finding.evidence) for finding in self.lessons) - self.captured

    def filled(self, stores: Destinations) -> tuple[Filled, ...]:
        return stores.filled(finding.original.origin for finding in self.lessons if not finding.stored)

    @property
    def judged(self) -> list[Item]:
        return [item for finding in self.lessons for item, _ in finding.evidence] + self.skipped


def of(env: Env, pending: Plan, stores: Destinations) -> Findings:
    items = _not_yet_judged(env, pending)
    reviewed = {item_id for number in pending.reviewed for item_id in pending.pages[number - 1]}
    skipped: list[Item] = []
    captures: list[Evidence] = []
    for item in items:
        if item.decision and item.decision.route is Route.CAPTURE:
            captures.append(Evidence(item, item.decision))
        elif item.decision or item.id in reviewed:
            skipped.append(item)
    grouper = _Grouper(pending, stores)
    for evidence in sorted(captures, key=lambda each: each.decision.duplicate_of is not None):
        grouper.add(evidence)
    left = len(items) - len(skipped) - len(captures) + len(grouper.unplaced)
    return Findings(list(grouper.found.values()), skipped, left, grouper.unplaced)


def _not_yet_judged(env: Env, pending: Plan) -> list[Item]:
    """A stopped run may have been finished since the plan was made."""
    done = judged.keys(env)
    items = [replace(item, turns=tuple(turn for turn in item.turns if turn.key not in done)) for item in pending.items]
    return [item for item in items if item.turns]


class _Grouper:
    """Gives each turn to a lesson that can stand for it. An original must be added before its duplicates."""

    def __init__(self, pending: Plan, stores: Destinations) -> None:
        self.found: dict[str | Original, Finding] = {}
        self.unplaced: dict[str, str] = {}
        self._stores = stores
        self._decisions = {item.id: item.decision for item in pending.items if item.decision}
        self._new: dict[str, list[Finding]] = {}  # by fingerprint

    def add(self, evidence: Evidence) -> None:
        item, decision = evidence
        for turn in item.turns:
            finding = self._finding_for(item, decision, self._stores.origin_in(turn.project))
            if finding is None:
                continue
            is_next_turn = finding.evidence and finding.evidence[-1].item.id == item.id
            earlier = finding.evidence.pop().item.turns if is_next_turn else ()
            finding.evidence.append(Evidence(replace(item, turns=(*earlier, turn)), decision))

    def _finding_for(self, item: Item, decision: Decision, origin: Origin) -> Finding | None:
        original = decision.duplicate_of
        if original in self._decisions:
            finding = self._with_words_of(self._decisions[original], origin)
        elif original and not self._stores.catalog_with(original):
            self.unplaced[item.id] = f"its lesson, {original}, is no longer in the store"
            return None
        else:
            finding = self._stored(original, origin)
        if finding or decision.summary:
            return finding or self._with_words_of(decision, origin) or self._begun(item, decision, origin)
        self.unplaced[item.id] = f"it needs a `summary` in its own words, since {original} does not go where it would"
        return None

    def _with_words_of(self, decision: Decision, origin: Origin) -> Finding | None:
        fingerprint = _fingerprint(decision)
        if stored := self._stored(self._stores.catalog_for(origin).exact_match(fingerprint), origin):
            return stored
        begun = self._new.get(fingerprint, [])
        return next((each for each in begun if self._stores.standing_for(origin, [each.original])), None)

    def _begun(self, item: Item, decision: Decision, origin: Origin) -> Finding:
        summary = one_line(decision.summary or "")
        new = Finding(summary, decision.lesson or summary, Original("", self._stores.store_for(origin), origin))
        finding = self.found.setdefault(new.original._replace(id=item.id), new)
        self._new.setdefault(_fingerprint(decision), []).append(finding)
        return finding

    def _stored(self, event_id: str | None, origin: Origin) -> Finding | None:
        catalog = self._stores.catalog_for(origin)
        lesson = catalog.lesson(event_id) if event_id else None
        if lesson is None:
            return None
        originals = self._stores.originals(lesson.id)
        original = self._stores.standing_for(origin, originals)
        if original is None:
            return None
        # The words may be copied into a new event, so they too must be free to go where that goes.
        worded = self._stores.standing_for(origin, [each for each in originals if each.id == lesson.shown.id])
        event = next(each for each in lesson.events if each.id == (worded or original).id)
        body = events.lesson_text(catalog.file_of(event.id)[1])
        return self.found.setdefault(f"{original.id} {event.id}", Finding(event.summary, body, original, lesson.id))


def _fingerprint(decision: Decision) -> str:
    summary = one_line(decision.summary or "")
    return events.fingerprint(decision.lesson or summary, summary)
