"""Capturing an event."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records import events
from feedback_tools.records.events import Draft
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.origins import Origin
from feedback_tools.store import checkouts, registry
from feedback_tools.store.append import NewRecord, append, sync_after_writing
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Captured:
    id: str
    captured_at: str
    path: str
    store: str
    redacted: int
    retried: bool = False  # this session had captured the same already
    synced: bool | None = None  # None unless the store syncs by itself


def origin_here(env: Env) -> Origin:
    root = checkouts.root_of(env.cwd)
    return Origin(clock.stamp(clock.now()), env.machine, env.session, str(root), checkouts.repo_of(root))


def capture(env: Env, store_name: str, draft: Draft) -> Captured:
    store = registry.resolve(env, store_name, with_project=True)
    store.require_writable()
    draft = _linked(env, store, draft)
    # The id's tail is a digest of the session and the redacted content, so a retry is found by its file name alone.
    timeless = events.render(replace(draft, origin=draft.origin._replace(at="")), "", "", Redactor(env.home))
    event_id, redact = clock.new_id(seed=timeless if env.session else None), Redactor(env.home)
    text = events.render(draft, event_id, draft.origin.at, redact)
    store = registry.ready_to_write(env, store)
    if store.from_project:
        env.warn(f"this project's .agents/kb.yaml sends store '{store.name}' to {store.path}")
    if env.session and (first_try := _first_try(env, store, event_id)):
        return replace(first_try, redacted=redact.count, synced=sync_after_writing(env, store))
    path = append(store, NewRecord.of_event(event_id, text))
    at = clock.whole_seconds(draft.origin.at)
    return Captured(event_id, at, str(path), store.name, redact.count, synced=sync_after_writing(env, store))


def _linked(env: Env, store: Store, draft: Draft) -> Draft:
    """Check the events that a draft names. An amendment keeps the ratings that it does not restate."""
    if draft.repeats:
        event_id, _ = _require_lesson(env, store, draft.repeats, "--repeats")
        draft = replace(draft, repeats=event_id, tags=tuple(dict.fromkeys(("feedback", *draft.tags))))
    if draft.supersedes:
        event_id, lesson = _require_lesson(env, store, draft.supersedes, "--amend")
        amended = next(event for event in lesson.events if event.id == event_id)
        target = draft.target or (None if draft.skill else amended.target)
        draft = replace(draft, supersedes=event_id, tags=draft.tags or amended.tags, target=target)
        draft = replace(draft, impact=draft.impact or amended.impact)
    return draft


def _require_lesson(env: Env, store: Store, typed: str, flag: str) -> tuple[str, Lesson]:
    from feedback_tools.store.catalog import Catalog

    event_id = typed.strip().upper()
    lesson = Catalog(env, store).lesson(event_id)
    if lesson is None:
        raise Problem(
            "amend-not-found",
            f"{flag}: store '{store.name}' has no living event {typed}.\n"
            "To find its id: feedback-tools retrieve-events QUERY",
        )
    return event_id, lesson


def _first_try(env: Env, store: Store, event_id: str) -> Captured | None:
    names = os.listdir(store.events) if store.events.is_dir() else []
    for name in (name for name in names if name.endswith(f"{event_id[10:]}.md")):
        from feedback_tools.store.catalog import Catalog

        lesson = Catalog(env, store).lesson(earlier := Path(name).stem)
        # Once it has been retracted, amended or addressed, the same words are news.
        if lesson and earlier in lesson.records and earlier in lesson.current and lesson.status != "addressed":
            at = next(event.captured_at for event in lesson.events if event.id == earlier)
            return Captured(earlier, at, str(store.events / name), store.name, 0, retried=True)
    return None
