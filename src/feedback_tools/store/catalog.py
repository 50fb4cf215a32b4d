"""Questions about a store, answered from the search cache."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from feedback_tools.base.env import Env
from feedback_tools.records import events, lessons, lines
from feedback_tools.records.inheritance import Inherited
from feedback_tools.records.lessons import Lesson, Record, Status
from feedback_tools.records.origins import Origin
from feedback_tools.records.project import Project
from feedback_tools.store import cache, facets
from feedback_tools.store.facets import By, Facet
from feedback_tools.store.folder import Store

T = TypeVar("T")


class Heading(NamedTuple):
    id: str
    line: str
    status: Status
    rank: int
    settled: bool  # addressed by something other than a rule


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

    def seen_in(self, project: Project) -> list[Heading]:
        """The feedback lessons that hold in a project, each in the words that it had there."""
        wanted = [Facet(By.EVERYWHERE, ""), *(Facet(By.PLACE, key) for key in project.keys())]  # noqa: SIM118
        candidates = " UNION ".join([facets.LESSONS_WITH] * len(wanted) + [facets.LESSONS_WITH_ANY])
        parameters = [*facets.parameters(wanted), By.INHERITED]
        said_here = self._said_in(project, candidates, parameters)
        everywhere = {lesson for (lesson,) in self._rows(facets.LESSONS_WITH, By.EVERYWHERE, "")}
        holding = said_here.keys() | everywhere | self._inheriting(project)
        query = f"SELECT id, line, status, rank, settled, borrowed FROM lessons WHERE feedback AND id IN ({candidates})"
        found = []
        for lesson, line, status, rank, settled, borrowed in self._rows(query, *parameters):
            if lesson in holding:
                said = list(filter(None, said_here.get(lesson, ())))
                worded = lines.joined(said if said and borrowed else [line, *said])
                found.append(Heading(lesson, worded, Status(status), rank, bool(settled)))
        return found

    def _inheriting(self, project: Project) -> set[str]:
        """The lessons that replaced something which reached the project."""
        rows = self._rows("SELECT lesson, value FROM facets WHERE kind = ?", By.INHERITED)
        return {lesson for lesson, fields in rows if Inherited.from_fields(json.loads(fields)).reaches(project)}

    def _said_in(self, project: Project, candidates: str, parameters: list[str | None]) -> dict[str, list[str]]:
        """By lesson, the line of each sighting that lies in the project."""
        rows = self._rows(f"SELECT lesson, place, line FROM sightings WHERE lesson IN ({candidates})", *parameters)
        places = {place for _, place, _ in rows}
        held = {place for place in places if project.holds(Origin(*json.loads(place)))}
        said = defaultdict(list)
        for lesson, place, line in rows:
            if place in held:
                said[lesson].append(line)
        return said

    def heading(self, event_id: str) -> Heading | None:
        """Of the living lesson that this event is part of."""
        query = f"SELECT id, line, status, rank, settled FROM lessons WHERE id IN ({facets.LESSONS_WITH})"
        for lesson, line, status, rank, settled in self._rows(query, By.EVENT, event_id):
            return Heading(lesson, line, Status(status), rank, bool(settled))
        return None

    def lessons_of(self, event_ids: Iterable[str]) -> set[str]:
        return {heading.id for heading in map(self.heading, event_ids) if heading}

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
