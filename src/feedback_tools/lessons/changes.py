"""Merging, addressing and deferring lessons. Each is a run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line
from feedback_tools.lessons import listing
from feedback_tools.records import events
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.relapses import Status
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import NewRecord, Rewrite, Steps
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.sending import Outbox


def sent_among(env: Env, lessons: Iterable[Lesson], stores: Iterable[Store]) -> tuple[str, ...]:
    """The ids of those with a record that the remote of one of these stores is known to have."""
    sent = {record for store in stores for record in Outbox(Git(env, store.path), store).sent}
    return tuple(each.id for each in lessons if sent & {*each.records, *(event.id for event in each.events)})


@dataclass(frozen=True)
class Changed:
    run: str | None
    summary: str
    lessons: tuple[str, ...]
    redacted: int


@dataclass(frozen=True)
class Change:
    summary: str
    marks: Sequence[Mark] = ()
    rewrites: Sequence[Rewrite] = ()
    drafts: Sequence[events.Draft] = ()
    after: str | None = None  # the id that the drafts' ids must follow

    def and_then(self, other: "Change") -> "Change":
        summary = f"{self.summary}, {other.summary}"
        marks, rewrites = [*self.marks, *other.marks], [*self.rewrites, *other.rewrites]
        return Change(summary, marks, rewrites, [*self.drafts, *other.drafts], self.after or other.after)

    def steps(self, store: Store, redact: Redactor) -> Steps:
        records, newest = [NewRecord.of_mark(mark, redact) for mark in self.marks], self.after
        for draft in self.drafts:
            newest = clock.new_id(after=newest)
            records.append(NewRecord.of_event(newest, events.render(draft, newest, draft.origin.at, redact)))
        return Steps(store.name, str(store.path), rewrites=tuple(self.rewrites), records=tuple(records))


def merge(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    return run(env, "merge", ids, store_name, merging)


def merging(catalog: Catalog, lessons: list[Lesson]) -> Change:
    if len(lessons) < 2:
        return Change("these are one lesson already")
    about = tuple(sorted(lesson.id for lesson in lessons))
    return Change(f"merged {len(about)} lessons into {about[0]}", [catalog.new_mark(Kind.MERGED, about)])


def address(env: Env, ids: tuple[str, ...], by: str, store_name: str | None) -> Changed:
    if not (by := one_line(by)):
        raise Problem("invalid-args", "--by is empty.", "Name the commit, skill or file that addressed the lessons.")

    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        if by.startswith("rule:") and by.removeprefix("rule:") not in catalog.rule_names:
            env.warn(f"store '{catalog.store.name}' has no {by}, so the lessons stay open. Name a file or commit.")
        new = addressed(catalog, lessons, by)
        return Change(f"marked {counted(len(new), 'lesson')} addressed", new)

    return run(env, "address", ids, store_name, decide)


def defer(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    return run(env, "defer", ids, store_name, deferral)


def deferral(catalog: Catalog, lessons: list[Lesson]) -> Change:
    waiting = [lesson for lesson in lessons if lesson.status != Status.ADDRESSED and not lesson.deferred]
    deferrals = [_mark_knowing(catalog, lesson, Kind.DEFERRED) for lesson in waiting]
    return Change(f"deferred {counted(len(waiting), 'lesson')}", deferrals)


def _mark_knowing(catalog: Catalog, lesson: Lesson, kind: Kind, by: str | None = None) -> Mark:
    """It names the origins that the lesson has, so that none of them is later taken for news."""
    known = tuple(sighting.record for sighting in lesson.sightings)
    return catalog.new_mark(kind, (lesson.id,), by)._replace(known=known)


def addressed(catalog: Catalog, lessons: Sequence[Lesson], by: str) -> list[Mark]:
    """A mark a lesson: one mark about several would make them one lesson."""
    fresh = [lesson for lesson in lessons if lesson.status != Status.ADDRESSED or by not in lesson.addressed_by]
    return [_mark_knowing(catalog, lesson, Kind.ADDRESSED, by) for lesson in fresh]


def run(
    env: Env, verb: str, ids: tuple[str, ...], store_name: str | None, decide: Callable[[Catalog, list[Lesson]], Change]
) -> Changed:
    redact = Redactor(env.home)
    with changing(env) as changes:
        catalog, lessons = listing.find(env, ids, store_name)
        catalog.store.require_writable()
        change = decide(catalog, lessons)
        changes.make(f"lessons {verb}", change.summary, change.steps(catalog.store, redact))
    return Changed(changes.run, change.summary, tuple(lesson.id for lesson in lessons), redact.count)
