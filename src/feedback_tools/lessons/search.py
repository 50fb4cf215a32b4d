"""Searching stores by words, through a full-text index in each store's cache."""

import sqlite3
from dataclasses import dataclass
from typing import Any, NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.lessons import words
from feedback_tools.records import events
from feedback_tools.records.lessons import Lesson
from feedback_tools.store import cache
from feedback_tools.store.cache import By, impact_level
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store

# A removed event's words go at once. A new one's are added by the next search, since nothing else should wait for them.
_SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(title, body, tokenize='{tokenizer}');
CREATE TRIGGER IF NOT EXISTS file_removed AFTER DELETE ON files BEGIN
    DELETE FROM texts WHERE rowid = old.number;
END;
"""
_NOT_INDEXED = """SELECT number, summary || ' ' || labels, body FROM files
    WHERE body IS NOT NULL AND number > coalesce((SELECT rowid FROM texts ORDER BY rowid DESC LIMIT 1), 0)"""
_SNIPPET = 300
_BY_DATE = "SELECT * FROM (SELECT julianday(captured_at) AS score, id AS lesson FROM lessons) WHERE {where}"
# The LIMIT keeps SQLite from flattening the subquery, in which alone bm25 can be called.
# Here and in a condition, + steers it to look each facet up by its number.
_BY_WORDS = """SELECT max(relevance) AS score, lesson
    FROM (SELECT rowid AS number, -bm25(texts, 3, 1) AS relevance FROM texts WHERE texts MATCH ? LIMIT -1)
    CROSS JOIN facets ON kind = 'wording' AND value = +number WHERE {where} GROUP BY lesson"""


@dataclass(frozen=True)
class Filters:
    tags: tuple[str, ...] = ()
    skill: str | None = None
    min_impact: str | None = None
    since: str | None = None


class Hit(NamedTuple):
    score: float
    lesson: str


class Hits(NamedTuple):
    total: int
    best: list[Hit]


def search(catalog: Catalog, query: str, filters: Filters, limit: int) -> Hits:
    """Without a query, the best are the newest."""
    words.require_full_text()
    where, values = _condition(filters)
    if not query.strip():
        scored = _BY_DATE.format(where=where)
    elif match := words.match_query(query):
        scored = _BY_WORDS.format(where=where)
        values = [match, *values]
    else:
        return Hits(0, [])

    def best_rows(database: sqlite3.Connection) -> list[Any]:
        _update_index(database)
        ordered = f"SELECT count(*) OVER (), * FROM ({scored}) ORDER BY score DESC, lesson DESC LIMIT ?"
        return database.execute(ordered, (*values, limit)).fetchall()

    rows = catalog.ask(best_rows)
    total = rows[0][0] if rows else 0
    return Hits(total, [Hit(score, lesson_id) for _, score, lesson_id in rows])


def _condition(filters: Filters) -> tuple[str, list[object]]:
    """SQL on the column `lesson`, and its parameters."""
    among: list[tuple[str, list[object]]] = [(cache.LESSONS_WITH, [By.TAG, tag.casefold()]) for tag in filters.tags]
    if filters.skill:
        among.append((cache.LESSONS_WITH, [By.SKILL, filters.skill]))
    if filters.min_impact:
        among.append(("SELECT id FROM lessons WHERE impact >= ?", [impact_level(filters.min_impact)]))
    if filters.since:
        among.append(("SELECT id FROM lessons WHERE captured_at >= ?", [filters.since[:19]]))
    where = " AND ".join(f"+lesson IN ({query})" for query, _ in among)
    return where or "1", [value for _, values in among for value in values]


def _update_index(database: sqlite3.Connection) -> None:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'file_removed'").fetchone():
        database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA.format(tokenizer=words.TOKENIZER)} COMMIT;")
    if not database.execute(f"{_NOT_INDEXED} LIMIT 1").fetchall():
        return
    database.execute("BEGIN IMMEDIATE")
    waiting = database.execute(_NOT_INDEXED)
    texts = ((number, words.spaced(title), words.spaced(events.lesson_text(body))) for number, title, body in waiting)
    database.executemany("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", texts)
    database.execute("COMMIT")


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


def retrieve(env: Env, query: str, stores: list[Store], filters: Filters, limit: int) -> Retrieved:
    total = 0
    found: list[tuple[Hit, Catalog]] = []
    for store in stores:
        catalog = Catalog(env, store)
        env.progress(f"Searching {store.name}")
        hits = search(catalog, query, filters, limit)
        total += hits.total
        found += [(hit, catalog) for hit in hits.best]
    found.sort(key=lambda each: each[0], reverse=True)
    candidates = []
    for hit, catalog in found[:limit]:
        if lesson := catalog.lesson(hit.lesson):
            candidates.append(_candidate(catalog, lesson, query))
    return Retrieved(total, tuple(candidates))


def _best_paragraph(body: str, query: str) -> str:
    asked = set(words.words(query)) - words.STOP_WORDS
    paragraphs = events.lesson_text(body).split("\n\n")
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
