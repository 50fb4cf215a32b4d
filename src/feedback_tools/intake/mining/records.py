"""What a finding leaves in the store. A turn gives its place and time, and never its words."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.hosts import projects
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake.mining.findings import Finding
from feedback_tools.intake.mining.items import Decision, Occurrence
from feedback_tools.records import events
from feedback_tools.records.events import Draft
from feedback_tools.records.marks import Kind
from feedback_tools.records.projects import Origin
from feedback_tools.store.append import NewRecord
from feedback_tools.store.catalog import Catalog


class Recorder:
    """For one store."""

    def __init__(self, env: Env, catalog: Catalog) -> None:
        self._catalog = catalog
        self._newest_id = catalog.newest_id
        self._redact = redactor(env)
        self._origin_in = cache(lambda folder: projects.origin_in(env, folder))

    def records_of(self, finding: Finding) -> Iterator[NewRecord]:
        """One for each turn: an event where there is something new to say, and else a seen-again mark."""
        lesson_id = finding.original.id or None
        for item, decision in finding.evidence:
            for turn in item.turns:
                if lesson_id is None or (turn is item.turns[0] and _says_more_than_a_mark(decision)):
                    event_id = self._newest_id = clock.new_id(after=self._newest_id)
                    yield self._event(event_id, finding, decision, turn, repeats=lesson_id)
                    lesson_id = lesson_id or event_id
                else:
                    yield self._seen_again(lesson_id, decision, turn)

    def _event(
        self, event_id: str, finding: Finding, decision: Decision, turn: Occurrence, repeats: str | None
    ) -> NewRecord:
        origin, after_fixes = self._dated(turn)
        draft = Draft(
            summary=decision.summary or finding.summary,
            body=decision.lesson or decision.summary or finding.body,
            origin=origin,
            after_fixes=after_fixes,
            tags=("feedback", "mistake") if decision.mistake else ("feedback",),
            impact=decision.impact,
            target=decision.target or events.UNDETERMINED,
            everywhere=decision.everywhere,
            repeats=repeats,
        )
        text = events.render(draft, event_id, clock.stamp(clock.now()), self._redact)
        return replace(NewRecord.of_event(event_id, text), store=self._catalog.store.name)

    def _seen_again(self, lesson_id: str, decision: Decision, turn: Occurrence) -> NewRecord:
        origin, after_fixes = self._dated(turn)
        mark = self._catalog.new_mark(Kind.SEEN_AGAIN, (lesson_id,))._replace(
            mistake=decision.mistake, summary=decision.summary, origin=origin, after_fixes=after_fixes
        )
        return replace(NewRecord.of_mark(mark, self._redact), store=self._catalog.store.name)

    def _dated(self, turn: Occurrence) -> tuple[Origin, tuple[str, ...]]:
        """Its origin, and the fixes that had reached this machine by then, though they are dated later."""
        at = min(turn.at, clock.stamp(clock.now()))  # a date in the future would be a relapse for ever
        origin = self._origin_in(turn.project)._replace(at=at, session=turn.session)
        return origin, self._catalog.fixes_dated_after(at, arrived_by=at)


def _says_more_than_a_mark(decision: Decision) -> bool:
    return any((decision.lesson, decision.impact, decision.target, decision.everywhere))
