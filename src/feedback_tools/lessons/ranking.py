"""Listing and showing lessons."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.lessons.lookup import find
from feedback_tools.records.lessons import Lesson, Status
from feedback_tools.records.origins import Origin, project_names
from feedback_tools.search import nearby
from feedback_tools.search.nearby import NearLesson
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog

PAGE = 60
_MOST_COMPARED = 500
_SUGGESTS_MERGE = 0.16


@dataclass(frozen=True)
class Ranked:
    id: str
    summary: str
    events: tuple[str, ...]
    origins: int
    projects: tuple[str, ...]
    impact: str | None
    mistakes: int
    target: str | None
    status: Status
    why: str
    thin: bool
    ready: bool
    agent_written: bool
    addressed_by: tuple[str, ...]
    similar: tuple[NearLesson, ...]


@dataclass(frozen=True)
class OtherStore:
    store: str
    lessons: int


@dataclass(frozen=True)
class Ranking:
    lessons: tuple[Ranked, ...]
    total: int
    page: int
    pages: int
    elsewhere: tuple[OtherStore, ...]  # where feedback lies, if this store has none to list


@dataclass(frozen=True)
class ShownEvent:
    id: str
    path: str
    captured_at: str
    summary: str
    body: str
    current: bool
    agent_written: bool


@dataclass(frozen=True)
class Shown:
    lesson: Ranked
    events: tuple[ShownEvent, ...]
    origins: tuple[Origin, ...]
    similar: tuple[NearLesson, ...]


def rank(env: Env, store_name: str, *, addressed_too: bool, page: int | None) -> Ranking:
    catalog = Catalog(env, registry.resolve(env, store_name))
    ids = catalog.ranked(addressed_too=addressed_too)
    wanted, pages = _page_of(ids, page) if page else (ids, 1)
    lessons = list(filter(None, map(catalog.lesson, wanted)))
    env.progress("Comparing lessons")
    similar = nearby.lessons_near(catalog, [lesson.shown.id for lesson in lessons[:_MOST_COMPARED]], _SUGGESTS_MERGE)
    ranked = [_ranked(lesson, similar.get(lesson.shown.id, ())[:2]) for lesson in lessons]
    elsewhere = () if ids else tuple(_other_stores(env, catalog, addressed_too))
    return Ranking(tuple(ranked), len(ids), page or 1, pages, elsewhere)


def _other_stores(env: Env, listed: Catalog, addressed_too: bool) -> Iterator[OtherStore]:
    for store in registry.present(env):
        if store.path == listed.store.path:
            continue
        try:
            if ids := Catalog(env, store).ranked(addressed_too=addressed_too):
                yield OtherStore(store.name, len(ids))
        except (OSError, Problem) as error:
            env.warn(env.explain(error))


def _page_of(ids: list[str], page: int) -> tuple[list[str], int]:
    """The ids on a page, and how many pages there are."""
    pages = max(math.ceil(len(ids) / PAGE), 1)
    if page > pages:
        raise Problem("invalid-args", f"there is no page {page}. The list has {counted(pages, 'page')}.")
    return ids[(page - 1) * PAGE : page * PAGE], pages


def show(env: Env, lesson_id: str, store_name: str | None) -> Shown:
    catalog, (lesson,) = find(env, (lesson_id,), store_name)
    shown = []
    for event in lesson.events:
        path, body = catalog.file_of(event.id)
        current, migrated = event.id in lesson.current, bool(event.origin.memory_store)
        shown.append(ShownEvent(event.id, str(path), event.captured_at, event.summary, body, current, migrated))
    similar = nearby.lessons_near(catalog, [lesson.shown.id]).get(lesson.shown.id, ())
    return Shown(_ranked(lesson, similar), tuple(shown), lesson.origins, similar)


def _ranked(lesson: Lesson, similar: tuple[NearLesson, ...]) -> Ranked:
    return Ranked(
        id=lesson.id,
        summary=lesson.shown.summary,
        events=tuple(event.id for event in lesson.events),
        origins=len(lesson.origins),
        projects=project_names(lesson.origins),
        impact=lesson.impact,
        mistakes=lesson.mistakes,
        target=lesson.target,
        status=lesson.status,
        why=", ".join(_reasons(lesson)),
        thin=lesson.thin,
        ready=lesson.ready,
        agent_written=_is_agent_written(lesson),
        addressed_by=lesson.addressed_by,
        similar=similar,
    )


def _is_agent_written(lesson: Lesson) -> bool:
    """A migrated memory is an agent's account of what the user wanted, and the user may never have read it."""
    return all(sighting.origin.memory_store for sighting in lesson.sightings)


def _reasons(lesson: Lesson) -> Iterator[str]:
    """Why it ranks where it does."""
    by = ", ".join(lesson.addressed_by)
    if lesson.status == Status.RELAPSED:
        yield f"relapsed: came up again after {by}"
    if lesson.status == Status.ADDRESSED:
        yield f"addressed by {by}"
    yield "seen once: thin evidence" if lesson.thin else counted(len(lesson.origins), "origin")
    if lesson.impact:
        yield f"{lesson.impact} impact"
    if lesson.mistakes:
        yield counted(lesson.mistakes, "mistake")
    if _is_agent_written(lesson):
        yield "agent-written"
