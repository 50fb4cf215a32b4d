"""Searching stores for events, a candidate a lesson."""

from dataclasses import dataclass
from typing import NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.records import trailer
from feedback_tools.records.lessons import Lesson
from feedback_tools.search import fulltext, words
from feedback_tools.search.fulltext import Filters, Hit
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store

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


class _StoreHit(NamedTuple):
    hit: Hit
    catalog: Catalog


def retrieve(env: Env, query: str, stores: list[Store], filters: Filters, limit: int) -> Retrieved:
    total = 0
    found: list[_StoreHit] = []
    for store in stores:
        catalog = Catalog(env, store)
        env.progress(f"Searching {store.name}")
        hits = fulltext.search(catalog, query, filters, limit)
        total += hits.total
        found += [_StoreHit(hit, catalog) for hit in hits.best]
    found.sort(key=lambda each: each.hit, reverse=True)
    candidates = []
    for hit, catalog in found[:limit]:
        if lesson := catalog.lesson(hit.lesson):
            candidates.append(_candidate(catalog, lesson, query))
    return Retrieved(total, tuple(candidates))


def _best_paragraph(body: str, query: str) -> str:
    asked = set(words.words(query)) - words.STOP_WORDS
    paragraphs = trailer.lesson_text(body).split("\n\n")
    return max(paragraphs, key=lambda paragraph: len(asked.intersection(words.words(paragraph))))


def _candidate(catalog: Catalog, lesson: Lesson, query: str) -> Candidate:
    event = lesson.shown
    path, body = catalog.file_of(event.id)
    return Candidate(
        id=event.id,
        path=str(path),
        kb_name=catalog.store.name,
        summary=event.summary,
        snippet=one_line(_best_paragraph(body, query), _SNIPPET),
        tags=lesson.tags,
        impact=lesson.impact,
        captured_at=event.captured_at,
        repo=event.origin.repo,
        occurrences=len(lesson.origins),
        addressed_by=lesson.addressed_by,
    )
