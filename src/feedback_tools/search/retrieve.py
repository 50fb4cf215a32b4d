"""Searching stores for events, a candidate a lesson."""

from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.records import events
from feedback_tools.records.lessons import Lesson
from feedback_tools.search import words
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Filters

_SNIPPET = 300


@dataclass(frozen=True)
class Candidate:
    id: str
    path: str
    kb_name: str
    summary: str
    snippet: str
    tags: tuple[str, ...]
    impact: str | None
    captured_at: str
    repo: str | None
    occurrences: int
    addressed_by: tuple[str, ...]


@dataclass(frozen=True)
class Retrieved:
    total: int
    candidates: tuple[Candidate, ...]


def retrieve(env: Env, query: str, store_name: str | None, filters: Filters, limit: int) -> Retrieved:
    """Without a store's name, in all of them."""
    stores = (
        [registry.resolve(env, store_name, with_project=True)]
        if store_name
        else registry.present(env, with_project=True)
    )
    total, found = 0, []
    for catalog in (Catalog(env, store) for store in {store.path: store for store in stores}.values()):
        count, best = catalog.search(query, filters, limit)
        total += count
        found += [(score, lesson_id, catalog) for score, lesson_id in best]
    found.sort(key=lambda each: each[:2], reverse=True)
    chosen = [(catalog, catalog.lesson(lesson_id)) for _, lesson_id, catalog in found[:limit]]
    return Retrieved(total, tuple(_candidate(catalog, lesson, query) for catalog, lesson in chosen if lesson))


def _candidate(catalog: Catalog, lesson: Lesson, query: str) -> Candidate:
    event = lesson.shown
    path, body = catalog.file_of(event.id)
    asked = set(words.words(query)) - words.STOP_WORDS
    paragraph = max(events.lesson_text(body).split("\n\n"), key=lambda each: len(asked.intersection(words.words(each))))
    return Candidate(
        id=event.id,
        path=str(path),
        kb_name=catalog.store.name,
        summary=event.summary,
        snippet=one_line(paragraph, _SNIPPET),
        tags=lesson.tags,
        impact=lesson.impact,
        captured_at=event.captured_at,
        repo=event.origin.repo,
        occurrences=len(lesson.origins),
        addressed_by=lesson.addressed_by,
    )
