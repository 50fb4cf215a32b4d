"""How many lessons the agent would no longer see at start, once a plan is applied."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.hosts.projects import found_again
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.migration import records
from feedback_tools.intake.migration.items import Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.routes import Routes
from feedback_tools.memories.memory import MemoryStore
from feedback_tools.records.lessons import of_memory
from feedback_tools.records.projects import Project
from feedback_tools.records.relapses import Status
from feedback_tools.rules import brief
from feedback_tools.rules.brief import Holdings, Source
from feedback_tools.runs import indexes
from feedback_tools.store.catalog import Heading
from feedback_tools.store.folder import Store
from feedback_tools.store.registry import ShortIds


def unbriefed(env: Env, pending: Plan, routes: Routes, stores: Destinations, *, briefed: bool) -> int:
    """Counts whatever it cannot show will be found again. `briefed` says whether anything gives the brief."""
    held = brief.holdings(env, hosts.with_memories(env))
    lost: set[str] = set()
    arriving: dict[Project, dict[str, Heading]] = defaultdict(dict)
    for memory_store, lessons in _leaving(pending, routes, stores, held).items():
        filled = stores.of_memories([memory_store])
        projects = found_again(env, memory_store) if briefed else []
        if not projects or not all(any(store.reaches(project) for store in filled) for project in projects):
            lost.update(lessons)
        for project in projects:
            arriving[project].update(lessons)
    for project, lessons in arriving.items():
        lost |= _crowded_out(held, project, lessons)
    return len(lost)


def _source_of(held: Holdings, store: Store) -> Source | None:
    return next((source for source in held.stores if source.catalog.store.path == store.path), None)


def _leaving(
    pending: Plan, routes: Routes, stores: Destinations, held: Holdings
) -> dict[MemoryStore, dict[str, Heading]]:
    """The lessons that leave each memory store and that only a brief can bring back, by id."""
    entries_in = cache(indexes.entries_in)
    leaving: dict[MemoryStore, dict[str, Heading]] = defaultdict(dict)
    for item in pending.items:
        decision = routes[item.id]
        if decision.route is not Route.CAPTURE and not decision.duplicate_of:
            continue
        original = decision.duplicate_of or item.id
        destination = _source_of(held, stores.of_memories([item.source])[0])
        stored = destination.catalog.heading(original) if destination else None
        if destination and stored and destination.hides(stored):
            continue
        entry = records.entry_of(item, entries_in(Path(item.source.folder)))
        line = decision.summary or of_memory(item.summary, entry)
        lesson = stored or Heading(original, line, Status.OPEN, rank=0, settled=False)
        leaving[item.source].setdefault(lesson.id, lesson)
    return leaving


def _crowded_out(held: Holdings, project: Project, new: dict[str, Heading]) -> set[str]:
    found = brief.reach(held, project)
    before, room = found.lessons, brief.room_for_lessons(found)
    after = brief.ranked({**new, **{lesson.id: lesson for lesson in before}}.values())
    return (_shown(before, room) | new.keys()) - _shown(after, room)


def _shown(lessons: Sequence[Heading], room: int) -> set[str]:
    ids = ShortIds(lesson.id for lesson in lessons)
    return {lesson.id for lesson in lessons[: len(brief.fitted(lessons, ids, room))]}
