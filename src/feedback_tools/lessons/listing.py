"""Finding, listing and showing lessons."""

import math
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.lessons import similarity
from feedback_tools.lessons.similarity import NearLesson
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.projects import Origin, Project, project_names
from feedback_tools.records.relapses import Status
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Heading
from feedback_tools.store.folder import Store
from feedback_tools.store.registry import ShortIds, stores_to_read

PAGE = 60
_MOST_COMPARED = 500
_SUGGESTS_MERGE = 0.16
ByStore = dict[Catalog, list[Lesson]]


def find(env: Env, ids: tuple[str, ...], store_name: str | None) -> tuple[Catalog, list[Lesson]]:
    """The lessons that these event ids name, each once. They must be in one store."""
    named = [registry.resolve(env, store_name)] if store_name else []
    others = [store for store in registry.present(env) if store not in named]
    found = find_among(env, ids, [*named, *others])
    catalog, *more = found
    if more:
        raise _in_several_stores(env, found)
    if named and catalog.store not in named:
        finding = f"store '{named[0].name}' has no such lesson, but '{catalog.store.name}' has."
        raise Problem("no-such-lesson", finding, "Leave out --store.")
    return catalog, found[catalog]


def find_among(env: Env, ids: Iterable[str], stores: list[Store]) -> ByStore:
    """The lessons that these event ids name, each once, under the first of these stores that has it."""
    wanted = list(map(ShortIds.of_events(env).whole, ids))
    found: ByStore = {}
    for store in stores:
        catalog = Catalog(env, store)
        here = {event_id: lesson for event_id in wanted if (lesson := catalog.lesson(event_id))}
        if here:
            found[catalog] = list({lesson.id: lesson for lesson in here.values()}.values())
        wanted = [event_id for event_id in wanted if event_id not in here]
        if not wanted:
            return found
    step = "To see them: feedback-tools lessons list --all"
    raise Problem("no-such-lesson", f"no lesson has the id {wanted[0]}.", step)


def _in_several_stores(env: Env, found: ByStore) -> Problem:
    short = ShortIds.of_events(env).short
    ids = {catalog.store: " ".join(short(lesson.id) for lesson in lessons) for catalog, lessons in found.items()}
    places = "; ".join(f"{each} in '{store.name}'" for store, each in ids.items())
    # A store for some repositories would not tell the others' lessons where they came from.
    target, *others = sorted(ids, key=lambda store: (store.team, store.is_dedicated))
    move = f"feedback-tools lessons move {' '.join(ids[store] for store in others)} --to {shlex.quote(target.name)}"
    step = f"Take one store's at a time, or first bring them together: {move}"
    return Problem("no-such-lesson", f"these lessons are in different stores: {places}.", step, own_line=True)


@dataclass(frozen=True)
class Ranked:
    id: str
    summary: str
    events: tuple[str, ...]
    origins: int
    projects: tuple[str, ...]
    everywhere: bool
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
    deferred: bool
    store: str


@dataclass(frozen=True)
class Wanted:
    addressed_too: bool = False
    only_ready: bool = False
    project: Project | None = None

    def passing(self, catalog: Catalog) -> list[Heading]:
        found = [each for each in catalog.headings() if self.addressed_too or each.status != Status.ADDRESSED]
        if self.only_ready:
            found = [each for each in found if each.ready]
        if self.project:
            holding = {heading.id for heading in catalog.seen_in(self.project)}
            found = [each for each in found if each.id in holding]
        return found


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
    elsewhere: tuple[OtherStore, ...]  # where feedback lies, if these stores have none to list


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


def rank(env: Env, store_name: str | None, wanted: Wanted, page: int | None, *, all_kbs: bool = False) -> Ranking:
    """Without a store's name, the lessons of several stores in one order."""
    stores = stores_to_read(env, store_name, all_kbs=all_kbs)
    catalogs = [Catalog(env, stores[0])] if len(stores) == 1 else list(_readable_catalogs(env, stores))
    listed = [(catalog, heading) for catalog in catalogs for heading in wanted.passing(catalog)]
    listed.sort(key=lambda each: -each[1].rank)
    pages = max(math.ceil(len(listed) / PAGE), 1) if page else 1
    if page and page > pages:
        raise Problem("invalid-args", f"there is no page {page}. The list has {counted(pages, 'page')}.")
    env.progress("Comparing lessons")
    lessons = _in_full(listed[(page - 1) * PAGE : page * PAGE] if page else listed)
    elsewhere = () if listed or all_kbs else tuple(_other_stores(env, stores, wanted))
    return Ranking(lessons, len(listed), page or 1, pages, elsewhere)


def every_lesson(env: Env) -> list[Ranked]:
    """Of every store, in order, and without the slow search for similar ones."""
    catalogs = _readable_catalogs(env, registry.present(env))
    listed = [(catalog, heading) for catalog in catalogs for heading in catalog.headings()]
    listed.sort(key=lambda each: -each[1].rank)
    return [_ranked(catalog, lesson, ()) for catalog, heading in listed if (lesson := catalog.lesson(heading.id))]


def _in_full(listed: list[tuple[Catalog, Heading]]) -> tuple[Ranked, ...]:
    ids: dict[Catalog, list[str]] = {}
    for catalog, heading in listed:
        ids.setdefault(catalog, []).append(heading.id)
    ranked = {catalog: _compared(catalog, own) for catalog, own in ids.items()}
    return tuple(filter(None, (ranked[catalog].get(heading.id) for catalog, heading in listed)))


def _compared(catalog: Catalog, ids: list[str]) -> dict[str, Ranked]:
    lessons = list(filter(None, map(catalog.lesson, ids)))
    compared = [lesson.shown.id for lesson in lessons[:_MOST_COMPARED]]
    similar = similarity.lessons_near(catalog, compared, _SUGGESTS_MERGE)
    return {lesson.id: _ranked(catalog, lesson, similar.get(lesson.shown.id, ())[:2]) for lesson in lessons}


def _readable_catalogs(env: Env, stores: list[Store]) -> Iterator[Catalog]:
    for store in stores:
        try:
            yield Catalog(env, store)
        except (OSError, Problem) as error:
            env.warn(env.explain(error))


def _other_stores(env: Env, listed: list[Store], wanted: Wanted) -> Iterator[OtherStore]:
    folders = {store.path for store in listed}
    for catalog in _readable_catalogs(env, [store for store in registry.present(env) if store.path not in folders]):
        if found := wanted.passing(catalog):
            yield OtherStore(catalog.store.name, len(found))


def show(env: Env, lesson_id: str, store_name: str | None) -> Shown:
    catalog, (lesson,) = find(env, (lesson_id,), store_name)
    shown = []
    for event in (each for each in lesson.events if not each.same_words):
        path, body = catalog.file_of(event.id)
        current, migrated = event.id in lesson.current, bool(event.origin.memory_store)
        shown.append(ShownEvent(event.id, str(path), event.captured_at, event.summary, body, current, migrated))
    similar = similarity.lessons_near(catalog, [lesson.shown.id]).get(lesson.shown.id, ())
    return Shown(_ranked(catalog, lesson, similar), tuple(shown), lesson.origins, similar)


def _ranked(catalog: Catalog, lesson: Lesson, similar: tuple[NearLesson, ...]) -> Ranked:
    return Ranked(
        id=lesson.id,
        summary=lesson.shown.summary,
        events=tuple(event.id for event in lesson.events),
        origins=len(lesson.origins),
        projects=project_names([*lesson.origins, *(each.place for each in lesson.inherited if each.place)]),
        everywhere=lesson.everywhere,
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
        deferred=_is_put_off(lesson),
        store=catalog.store.name,
    )


def _is_put_off(lesson: Lesson) -> bool:
    return lesson.deferred and lesson.status != Status.ADDRESSED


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
    if lesson.status == Status.OPEN and lesson.fixes:
        yield f"came up outside the scope of {by}"
    if _is_put_off(lesson):
        yield "deferred until it comes up again"
    yield _evidence(lesson)
    if lesson.impact:
        yield f"{lesson.impact} impact"
    if lesson.mistakes:
        yield counted(lesson.mistakes, "mistake")
    if _is_agent_written(lesson):
        yield "agent-written"


def _evidence(lesson: Lesson) -> str:
    """It is called thin only where that is what holds the lesson back."""
    if not lesson.thin:
        return counted(len(lesson.origins), "origin")
    if lesson.ready or lesson.deferred or lesson.status == Status.ADDRESSED:
        return "seen once"
    return "seen once: thin evidence"
