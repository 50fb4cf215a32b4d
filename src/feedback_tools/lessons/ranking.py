"""Listing and showing lessons."""

from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.origins import Origin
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
    status: str
    why: str
    thin: bool
    ready: bool
    agent_written: bool
    addressed_by: tuple[str, ...]
    similar: tuple[NearLesson, ...]


@dataclass(frozen=True)
class Ranking:
    lessons: tuple[Ranked, ...]
    total: int
    page: int
    pages: int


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


def find(env: Env, ids: tuple[str, ...], store_name: str | None) -> tuple[Catalog, list[Lesson]]:
    """The lessons that these event ids name, each once. They must be in one store."""
    wanted = [each.strip().upper() for each in ids]
    stores = [registry.resolve(env, store_name)] if store_name else registry.present(env)
    for catalog in (Catalog(env, store) for store in stores):
        if catalog.lesson(wanted[0]):
            found = {event_id: catalog.lesson(event_id) for event_id in wanted}
            wanted = [event_id for event_id, lesson in found.items() if lesson is None]
            if not wanted:
                return catalog, list({lesson.id: lesson for lesson in found.values() if lesson}.values())
            break
    raise Problem("no-such-lesson", f"no lesson has the id {wanted[0]}. To see them: feedback-tools lessons list --all")


def rank(env: Env, store_name: str, *, addressed_too: bool, page: int | None) -> Ranking:
    catalog = Catalog(env, registry.resolve(env, store_name))
    ids = catalog.ranked(addressed_too=addressed_too)
    pages = max(-(-len(ids) // PAGE), 1) if page else 1
    if page and page > pages:
        raise Problem("invalid-args", f"there is no page {page}. The list has {counted(pages, 'page')}.")
    lessons = list(filter(None, map(catalog.lesson, ids[(page - 1) * PAGE : page * PAGE] if page else ids)))
    env.progress("Comparing lessons")
    similar = nearby.lessons_near(catalog, [lesson.shown.id for lesson in lessons[:_MOST_COMPARED]], _SUGGESTS_MERGE)
    ranked = [_ranked(lesson, similar.get(lesson.shown.id, ())[:2]) for lesson in lessons]
    return Ranking(tuple(ranked), len(ids), page or 1, pages)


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
    # A migrated memory is an agent's account of what the user wanted, and the user may never have read it.
    agent_written = all(sighting.origin.memory_store for sighting in lesson.sightings)
    by = ", ".join(lesson.addressed_by)
    reasons = [
        {"relapsed": f"relapsed: came up again after {by}", "addressed": f"addressed by {by}"}.get(lesson.status),
        "seen once: thin evidence" if lesson.thin else counted(len(lesson.origins), "origin"),
        lesson.impact and f"{lesson.impact} impact",
        lesson.mistakes and counted(lesson.mistakes, "mistake"),
        agent_written and "agent-written",
    ]
    return Ranked(
        id=lesson.id,
        summary=lesson.shown.summary,
        events=tuple(event.id for event in lesson.events),
        origins=len(lesson.origins),
        projects=tuple(dict.fromkeys(filter(None, (o.repo or o.project or o.memory_store for o in lesson.origins)))),
        impact=lesson.impact,
        mistakes=lesson.mistakes,
        target=lesson.target,
        status=lesson.status,
        why=", ".join(str(reason) for reason in reasons if reason),
        thin=lesson.thin,
        ready=lesson.ready,
        agent_written=agent_written,
        addressed_by=lesson.addressed_by,
        similar=similar,
    )
