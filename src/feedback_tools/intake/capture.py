"""Capturing an event."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redaction, Redactor
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake import amending, audience, routing
from feedback_tools.intake.audience import Audience
from feedback_tools.records import events
from feedback_tools.records.events import Draft
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.relapses import Status
from feedback_tools.runs import journal
from feedback_tools.runs.journal import NewRecord
from feedback_tools.store import registry
from feedback_tools.store.folder import Store
from feedback_tools.store.registry import ShortIds, sync_after_writing

if TYPE_CHECKING:
    from feedback_tools.runs.changing import Changes
    from feedback_tools.store.catalog import Catalog

_REPLACING = f"{journal.CAPTURE} --replaces"


@dataclass(frozen=True)
class Replaced:
    lessons: tuple[str, ...]
    retired_rules: tuple[str, ...]
    kept_rules: tuple[str, ...]  # they are guarded, or also rest on other lessons


@dataclass(frozen=True)
class Captured:
    id: str
    captured_at: str
    path: str
    store: str
    redacted: int
    briefed: Audience
    redactions: tuple[Redaction, ...] = ()
    retried: bool = False  # this session had captured the same already
    synced: bool | None = None  # None unless the store syncs by itself
    replaced: Replaced | None = None
    run: str | None = None  # None where the state folder could not be written


def capture(env: Env, store_name: str, draft: Draft) -> Captured:
    if draft.repeats:
        draft = _as_feedback(draft)
    draft = replace(draft, harness=draft.harness or env.harness)
    store, draft = routing.route(env, store_name, draft)
    store.require_writable()
    draft = _linked(env, store, draft)
    newest = store.newest_id()
    if newest and clock.is_ahead(newest):  # else the clocks tell the order, and nothing need be read
        draft = replace(draft, after_fixes=_catalog(env, store).fixes_dated_after(draft.origin.at))
    event_id = _new_id(env, draft, after=newest)
    redact = redactor(env)
    text = events.render(draft, event_id, draft.origin.at, redact)
    found = tuple(redact.found)
    store = registry.ready_to_write(env, store)
    if store.from_project:
        env.warn(f"this project's .agents/kb.yaml sends store '{store.name}' to {store.path}")
    if draft.replaces:
        return _capture_replacing(env, store, draft, draft.replaces)
    if env.session and (first_try := _first_try(env, store, event_id)):
        return replace(first_try, redacted=redact.count, redactions=found, synced=sync_after_writing(env, store))
    event = NewRecord.of_event(event_id, text)
    run = journal.append_undoably(env, store, event)
    path = store.path / event.path
    at = clock.whole_seconds(draft.origin.at)
    briefed = _audience(env, store, draft, event_id)
    synced = sync_after_writing(env, store)
    return Captured(event_id, at, str(path), store.name, redact.count, briefed, found, synced=synced, run=run)


def _capture_replacing(env: Env, store: Store, draft: Draft, typed: str) -> Captured:
    """One run, so that an undo brings back the old lesson and its rules as it takes away the new."""
    from feedback_tools.runs.changing import changing  # slow to load, and most captures replace nothing

    with changing(env) as changes:  # which finishes a first try that was stopped
        captured = _earlier_replacement(env, store, draft) or _replace(env, changes, store, draft, typed)
    if captured.retried:
        return replace(
            captured, synced=sync_after_writing(env, registry.resolve(env, captured.store, with_project=True))
        )
    return replace(captured, synced=changes.synced)


def _earlier_replacement(env: Env, store: Store, draft: Draft) -> Captured | None:
    """In any store, since the rule that led the first try there is gone."""
    from feedback_tools.runs import journal

    event_id = _new_id(env, draft, after=None)
    tries = (_first_try(env, each, event_id) for each in (store, *registry.present(env)))
    first = next(filter(None, tries), None)
    if first is None:
        return None
    redact = redactor(env)
    events.render(draft, event_id, draft.origin.at, redact)
    replacements = (run for run in reversed(journal.load_all(env)) if run.command == _REPLACING)
    its_runs = (run.id for run in replacements if first.id in journal.steps_of(env, run).records[0].path)
    return replace(first, redacted=redact.count, redactions=tuple(redact.found), run=next(its_runs, None))


def _replace(env: Env, changes: "Changes", store: Store, draft: Draft, typed: str) -> Captured:
    from feedback_tools.intake import replacing

    redact, catalog = redactor(env), _catalog(env, store)
    outdated = replacing.find(env, catalog, typed)
    change = outdated.withdrawal(env, catalog)
    # Later than the retractions, which also cover earlier copies of the same words.
    event_id = _new_id(env, draft, after=max((mark.id for mark in change.marks), default=catalog.newest_id))
    draft = outdated.passed_on_to(draft)
    event = NewRecord.of_event(event_id, events.render(draft, event_id, draft.origin.at, redact))
    steps = change.steps(store, redact)
    changes.make(_REPLACING, change.summary, replace(steps, records=(event, *steps.records)))
    withdrawn = tuple(lesson.id for lesson in outdated.lessons)
    return Captured(
        id=event_id,
        captured_at=clock.whole_seconds(draft.origin.at),
        path=str(store.path / event.path),
        store=store.name,
        redacted=redact.count,
        briefed=_audience(env, store, draft, event_id),
        redactions=tuple(redact.found),
        replaced=Replaced(withdrawn, tuple(outdated.retiring), tuple(outdated.staying)),
        run=changes.run,
    )


def _audience(env: Env, store: Store, draft: Draft, event_id: str) -> Audience:
    if (draft.repeats or draft.supersedes or draft.replaces) and (lesson := _catalog(env, store).lesson(event_id)):
        return audience.of_lesson(env, store, lesson)
    return audience.of_new_event(env, store, draft)


def _new_id(env: Env, draft: Draft, after: str | None) -> str:
    """In a session or a replacement, its tail is a digest of the redacted event, so a file's name shows a retry."""
    if not env.session and not draft.replaces:
        return clock.new_id(after=after)
    timeless = replace(draft, origin=draft.origin._replace(at=""), after_fixes=())
    return clock.new_id(seed=events.render(timeless, "", "", Redactor(env.home)), after=after)


def _linked(env: Env, store: Store, draft: Draft) -> Draft:
    """Check the events that a draft names, and take from them what it leaves out."""
    if draft.repeats:
        event_id, _ = _require_lesson(env, store, draft.repeats, "--repeats")
        draft = replace(draft, repeats=event_id)
    if draft.supersedes:
        event_id, lesson = _require_lesson(env, store, draft.supersedes, "--amend")
        amended = amending.latest_wording(lesson, event_id)
        _, body = _catalog(env, store).file_of(amended.id)
        draft = amending.completed(replace(draft, supersedes=event_id), amended, body)
    if draft.everywhere or draft.replaces:  # only feedback is briefed
        draft = _as_feedback(draft)
    return draft


def _as_feedback(draft: Draft) -> Draft:
    return replace(draft, tags=tuple(dict.fromkeys(("feedback", *draft.tags))))


def _require_lesson(env: Env, store: Store, typed: str, flag: str) -> tuple[str, Lesson]:
    event_id = ShortIds.of_events(env).whole(typed)
    lesson = _catalog(env, store).lesson(event_id)
    if lesson is None:
        raise Problem(
            "amend-not-found",
            f"{flag}: store '{store.name}' has no living event {typed}.",
            "To find its id: feedback-tools retrieve-events QUERY",
            own_line=True,
        )
    return event_id, lesson


def _catalog(env: Env, store: Store) -> "Catalog":
    from feedback_tools.store.catalog import Catalog  # slow to load, and most captures read nothing

    return Catalog(env, store)


def _first_try(env: Env, store: Store, event_id: str) -> Captured | None:
    for path in _events_with_tail(store, event_id[10:]):
        lesson = _catalog(env, store).lesson(path.stem)
        if lesson and _still_stands(lesson, path.stem):
            at = next(event.captured_at for event in lesson.events if event.id == path.stem)
            briefed = audience.of_lesson(env, store, lesson)
            run = journal.run_of_capture(env, path.stem)
            return Captured(path.stem, at, str(path), store.name, redacted=0, briefed=briefed, retried=True, run=run)
    return None


def _events_with_tail(store: Store, tail: str) -> list[Path]:
    if not store.events.is_dir():
        return []
    ending = f"{tail}.md"
    return [store.events / name for name in os.listdir(store.events) if name.endswith(ending)]


def _still_stands(lesson: Lesson, event_id: str) -> bool:
    """Once an event has been retracted, amended or addressed, the same words are news."""
    return event_id in lesson.records and event_id in lesson.current and lesson.status != Status.ADDRESSED
