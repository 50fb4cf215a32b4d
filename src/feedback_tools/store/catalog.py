"""Questions about a store, answered from the search cache."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from feedback_tools.base.env import Env
from feedback_tools.records import events, lessons
from feedback_tools.records.lessons import Lesson, Record, Status
from feedback_tools.store import cache, facets
from feedback_tools.store.facets import By, Facet
from feedback_tools.store.folder import Store

T = TypeVar("T")


class Place(NamedTuple):
    """A project, as origins name it."""

    repo: str | None
    path: str | None
    memory_stores: tuple[str | None, ...]


class Heading(NamedTuple):
    id: str
    summary: str
    status: Status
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
        for lesson in lessons.derive(self.linked(event_id)):
            if any(event.id == event_id for event in lesson.events):
                return lesson
        return None

    def ranked(self, *, addressed_too: bool) -> list[str]:
        """The ids of the feedback lessons, the most important first."""
        query = "SELECT id FROM lessons WHERE feedback AND (? OR status != ?) ORDER BY rank DESC, id"
        return [lesson_id for (lesson_id,) in self._rows(query, addressed_too, Status.ADDRESSED)]

    def linked(self, record_id: str) -> list[Record]:
        return list(self.ask(lambda database: cache.linked(database, record_id, set())).values())

    def exact_match(self, fingerprint: str) -> str | None:
        """The living feedback lesson that has this very text."""
        query = f"SELECT id FROM lessons WHERE feedback AND id IN ({facets.LESSONS_WITH})"
        found = self._rows(query, By.FINGERPRINT, fingerprint)
        return str(found[0][0]) if found else None

    def file_of(self, event_id: str) -> tuple[Path, str]:
        """An event's path and body."""
        name, body = self._rows("SELECT name, body FROM files JOIN bodies USING (number) WHERE id = ?", event_id)[0]
        return cache.path_in(self.store, os.fsdecode(name)), body

    def wordings(self) -> Iterator[Wording]:
        """Every current wording of every living feedback lesson."""
        query = """SELECT lesson, files.id, bodies.summary, substr(body, 1, 6000) FROM searched
            JOIN lessons ON lessons.id = lesson JOIN files USING (number) JOIN bodies USING (number)
            WHERE feedback ORDER BY files.id"""
        return (
            Wording(lesson, event, summary, events.lesson_text(body))
            for lesson, event, summary, body in self._rows(query)
        )

    def seen_in(self, place: Place) -> list[Heading]:
        """The feedback lessons with an origin in a project: by its remote, else its path, else its memory store."""
        wanted = [Facet(By.MEMORY_STORE, slug) for slug in place.memory_stores]
        wanted.append(Facet(By.PATH, place.path))
        if place.repo:
            wanted.append(Facet(By.REPO, place.repo.casefold()))
        else:
            wanted.append(Facet(By.PATH_OF_REPO, place.path))
        lookups = " UNION ".join([facets.LESSONS_WITH] * len(wanted))
        query = f"SELECT id, summary, status, rank FROM lessons WHERE feedback AND id IN ({lookups})"
        rows = self._rows(query, *facets.parameters(wanted))
        return [Heading(lesson_id, summary, Status(status), rank) for lesson_id, summary, status, rank in rows]

    def count_ready(self) -> int:
        return int(self._rows("SELECT count(*) FROM lessons WHERE feedback AND ready")[0][0])

    def ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        """Put a question to the cache's database. If that proves damaged, it is rebuilt and asked again."""
        try:
            return question(self._database)
        except sqlite3.DatabaseError:  # damage in a page that opening did not touch
            self._database.close()
            self._database = cache.opened(self._env, self.store, afresh=True)
            return question(self._database)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self.ask(lambda database: database.execute(query, values).fetchall())
