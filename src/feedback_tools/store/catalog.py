"""Questions about a store, answered from the search cache."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from feedback_tools.base.env import Env
from feedback_tools.records import events, lessons
from feedback_tools.records.impact import IMPACTS
from feedback_tools.records.lessons import Lesson, Record
from feedback_tools.search import words
from feedback_tools.store import cache
from feedback_tools.store.folder import Store

T = TypeVar("T")
_HAS_FACET = "id IN (SELECT lesson FROM facets WHERE kind = ? AND value = ?)"


@dataclass(frozen=True)
class Filters:
    tags: tuple[str, ...] = ()
    skill: str | None = None
    min_impact: str | None = None
    since: str | None = None


class Place(NamedTuple):
    """A project, as origins name it."""

    repo: str | None
    path: str | None
    memory_stores: tuple[str | None, ...]


class Heading(NamedTuple):
    id: str
    summary: str
    status: str
    rank: int


class Wording(NamedTuple):
    lesson: str
    event: str
    summary: str
    text: str


class Catalog:
    """A store as it is at the moment of opening."""

    def __init__(self, env: Env, store: Store) -> None:
        self.store = store
        self._env = env
        self._database = cache.opened(env, store)
        self.problems = [
            f"{cache.path_in(store, os.fsdecode(name))}: {why}"
            for name, why in self._rows("SELECT name, problem FROM files WHERE problem IS NOT NULL")
        ]
        for problem in self.problems:
            env.warn(f"skipped {problem}")

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()

    def lesson(self, event_id: str) -> Lesson | None:
        """The living lesson that this event is part of."""
        found = lessons.derive(self.linked(event_id))
        return next((lesson for lesson in found if any(event.id == event_id for event in lesson.events)), None)

    def ranked(self, *, addressed_too: bool) -> list[str]:
        """The ids of the feedback lessons, the most important first."""
        query = "SELECT id FROM lessons WHERE feedback AND (? OR status != 'addressed') ORDER BY rank DESC, id"
        return [lesson_id for (lesson_id,) in self._rows(query, addressed_too)]

    def linked(self, record_id: str) -> list[Record]:
        return list(self._ask(lambda database: cache.linked(database, record_id, set())).values())

    def exact_match(self, fingerprint: str) -> str | None:
        """The living feedback lesson that has this very text."""
        found = self._rows(f"SELECT id FROM lessons WHERE feedback AND {_HAS_FACET}", "fingerprint", fingerprint)
        return str(found[0][0]) if found else None

    def file_of(self, event_id: str) -> tuple[Path, str]:
        """An event's path and body."""
        name, body = self._rows("SELECT name, body FROM files JOIN bodies USING (number) WHERE id = ?", event_id)[0]
        return cache.path_in(self.store, os.fsdecode(name)), body

    def wordings(self) -> Iterator[Wording]:
        """Every current wording of every living feedback lesson."""
        query = """SELECT lesson, files.id, json_extract(record, '$[2]'), substr(body, 1, 6000) FROM searched
            JOIN lessons ON lessons.id = lesson JOIN files USING (number) JOIN bodies USING (number)
            WHERE feedback ORDER BY files.id"""
        return (
            Wording(lesson, event, summary, events.lesson_text(body))
            for lesson, event, summary, body in self._rows(query)
        )

    def search(self, query: str, filters: Filters, limit: int) -> tuple[int, list[tuple[float, str]]]:
        """How many lessons match, and the best with their scores. Without a query, the newest."""
        facets = [("tag", tag.casefold()) for tag in filters.tags]
        facets += [("target", f"skill:{filters.skill}")] if filters.skill else []
        where = " AND ".join(["impact >= ?", "captured_at >= ?", *[_HAS_FACET] * len(facets)])
        values = [IMPACTS.index(filters.min_impact) if filters.min_impact else -1, (filters.since or "")[:19]]
        values += [part for facet in facets for part in facet]
        if not query.strip():
            scored = f"SELECT julianday(captured_at) AS score, id FROM lessons WHERE {where}"
        elif match := words.match_query(query):
            # The LIMIT keeps SQLite from flattening the subquery, in which alone bm25 can be called.
            scored = f"""SELECT max(relevance) AS score, id
                FROM (SELECT rowid AS number, -bm25(texts, 3, 1) AS relevance FROM texts WHERE texts MATCH ? LIMIT -1)
                CROSS JOIN searched USING (number) CROSS JOIN lessons ON id = lesson WHERE {where} GROUP BY id"""
            values.insert(0, match)
        else:
            return 0, []

        def best(database: sqlite3.Connection) -> list[Any]:
            cache.index_words(database)
            ordered = f"SELECT count(*) OVER (), * FROM ({scored}) ORDER BY score DESC, id DESC LIMIT ?"
            return database.execute(ordered, (*values, limit)).fetchall()

        self._env.progress(f"Searching {self.store.name}")
        rows = self._ask(best)
        return rows[0][0] if rows else 0, [(score, lesson_id) for _, score, lesson_id in rows]

    def seen_in(self, place: Place) -> list[Heading]:
        """The feedback lessons with an origin in a project: by its remote, else its path, else its memory store."""
        facets = [("repo", place.repo.casefold()) if place.repo else ("path-of-repo", place.path)]
        facets += [("path", place.path), *(("memory-store", slug) for slug in place.memory_stores)]
        lookups = " UNION ".join(["SELECT lesson FROM facets WHERE kind = ? AND value = ?"] * len(facets))
        query = f"SELECT id, summary, status, rank FROM lessons WHERE feedback AND id IN ({lookups})"
        return [Heading(*row) for row in self._rows(query, *(part for facet in facets for part in facet))]

    def count_ready(self) -> int:
        return int(self._rows("SELECT count(*) FROM lessons WHERE feedback AND ready")[0][0])

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._ask(lambda database: database.execute(query, values).fetchall())

    def _ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return question(self._database)
        except (sqlite3.DatabaseError, json.JSONDecodeError):  # damage in a page that opening did not touch
            self._database.close()
            self._database = cache.opened(self._env, self.store, afresh=True)
            return question(self._database)
