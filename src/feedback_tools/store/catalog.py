"""Questions about a store, answered from the cache."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from feedback_tools.base import clock, files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records import events, lessons, marks, rules
from feedback_tools.records.events import Event
from feedback_tools.records.lessons import Lesson, Record
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.projects import Inherited, Origin, Project, Scope
from feedback_tools.records.relapses import Status
from feedback_tools.records.rules import Rule
from feedback_tools.store import cache
from feedback_tools.store.cache import By
from feedback_tools.store.folder import Store

T = TypeVar("T")
_HEADING = "id, line, status, rank, settled, ready"  # its columns


class Heading(NamedTuple):
    """As much of a lesson as it takes to rank and brief it."""

    id: str
    line: str
    status: Status
    rank: int
    settled: bool  # addressed by something other than a rule
    ready: bool = False
    from_here: bool = False  # it came from the project that was asked about, or was given to it
    migrated: bool = False  # only an agent's memories said it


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
            f"{cache.path_in(store, name)}: {why}"
            for name, why in self._rows("SELECT name, problem FROM files WHERE body IS NULL AND problem IS NOT NULL")
        ]
        for problem in self.problems:
            env.warn(f"skipped {problem}")

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()

    def lesson(self, event_id: str) -> Lesson | None:
        """The living lesson that this event is part of."""
        lesson = self._as_marked(event_id)
        if lesson is None:
            return None
        lesson = lesson.with_rules(self.rule_names)
        return lesson.with_scopes(self._scopes) if lesson.status == Status.RELAPSED else lesson

    def _as_marked(self, event_id: str) -> Lesson | None:
        for lesson in lessons.derive(self.linked(event_id)):
            if any(event.id == event_id for event in lesson.events):
                return lesson
        return None

    def headings(self) -> list[Heading]:
        """Of the feedback lessons, the most important first."""
        found = map(self._heading, self._rows(f"SELECT {_HEADING} FROM lessons WHERE feedback"))
        return sorted(found, key=lambda each: (-each.rank, each.id))

    @cached_property
    def rule_names(self) -> set[str]:
        return set(self.store.rule_files())

    @cached_property
    def _scopes(self) -> dict[str, Scope]:
        """By name. What cannot be read is left for the reader of rules to report."""
        scopes = {}
        for name, (path, *_) in self.store.rule_files().items():
            with suppress(OSError, ValueError, Problem):
                scopes[name] = rules.parse(name, text.decode(files.read(path))).scope
        return {name: scope.spelt(Redactor(self._env.home).folder) for name, scope in scopes.items() if scope.repos}

    @cached_property
    def _reopened(self) -> dict[str, Lesson]:
        """The lessons whose rule is gone, or may not reach where they came up again. The cache knows only the marks."""
        query = "SELECT lesson, value, status FROM facets JOIN lessons ON lessons.id = lesson WHERE kind = ?"
        doubtful = {
            lesson_id
            for lesson_id, rule, status in self._rows(query, By.RULE)
            if rule not in self.rule_names or (status == Status.RELAPSED and rule in self._scopes)
        }
        return {lesson.id: lesson for lesson in map(self.lesson, doubtful) if lesson}

    def marks_of_rule(self, name: str) -> list[Mark]:
        """Those in force that say that this rule addressed a lesson."""
        found = []
        for (lesson_id,) in self._rows(cache.LESSONS_WITH, By.RULE, name):
            if lesson := self._as_marked(lesson_id):
                found += [fix.mark for fix in lesson.fixes if fix.mark and fix.rule == name]
        return found

    @cached_property
    def newest_id(self) -> str | None:
        return self.store.newest_id()

    def new_mark(self, kind: Kind, about: tuple[str, ...], by: str | None = None) -> Mark:
        return marks.new(kind, about, by, after=self.newest_id)

    def fixes_dated_after(self, at: str, arrived_by: str | None = None) -> tuple[str, ...]:
        """Those that a correction made `at` must name, since the clocks would put it before them."""
        ahead = [(mark, arrived) for mark, arrived in self._fixes if mark.at >= at]
        return tuple(sorted({mark.first_id for mark, arrived in ahead if not arrived_by or arrived < arrived_by}))

    @cached_property
    def _fixes(self) -> list[tuple[Mark, str]]:
        """Each with the time at which it reached this machine, by this machine's clock."""
        found = []
        for name, mark in self._decoded("body IS NULL AND record LIKE '%\"addressed%'"):
            if isinstance(mark, Mark) and mark.kind.addresses:
                with suppress(OSError):  # an undo has just removed it
                    found.append((mark, clock.stamp_of_file(cache.path_in(self.store, name).stat().st_mtime_ns)))
        return found

    def lessons_behind(self, rule: Rule) -> list[Lesson]:
        """The living lessons that the rule rests on, each once."""
        found = {}
        for event_id in rule.lessons:
            lesson = self.lesson(event_id)
            if lesson and lesson.supports(rule.name, event_id):
                found[lesson.id] = lesson
        return list(found.values())

    def upholds(self, rule: Rule) -> bool:
        """False once every lesson behind the rule is retracted, perhaps on another machine. A guarded one stays."""

        def known(event_id: str) -> bool:
            return any(isinstance(record, Event) and record.id == event_id for record in self.linked(event_id))

        if rule.is_guarded or not rule.lessons or self.lessons_behind(rule):
            return True
        return not all(map(known, rule.lessons))

    def linked(self, *record_ids: str) -> list[Record]:
        """These records, and all that a chain of ids and fingerprints connects to them."""
        return list(self.ask(lambda database: cache.linked(database, record_ids, {})).values())

    def record_ids(self) -> set[str]:
        return {record_id for (record_id,) in self._rows("SELECT id FROM files WHERE id IS NOT NULL")}

    def records(self) -> list[Record]:
        return [record for _, record in self._decoded("record IS NOT NULL")]

    def _decoded(self, condition: str) -> list[tuple[bytes, Record]]:
        """Records with the names of their files."""
        query = f"SELECT name, record FROM files WHERE {condition}"
        return self.ask(lambda database: [(row[0], cache.decoded(*row)) for row in database.execute(query)])

    def exact_match(self, fingerprint: str) -> str | None:
        """The living feedback lesson that has this very text."""
        query = f"SELECT id FROM lessons WHERE feedback AND id IN ({cache.LESSONS_WITH})"
        found = self._rows(query, By.FINGERPRINT, fingerprint)
        return str(found[0][0]) if found else None

    @cached_property
    def by_current_words(self) -> dict[str, str]:
        """Lessons by the fingerprint of what they say now. A rewording is stored under that of the old words."""
        return {events.fingerprint(each.text, each.summary): each.lesson for each in self.wordings()}

    def was_retracted(self, fingerprint: str) -> bool:
        """Whether the user withdrew a record with this very text."""
        records = self.linked(fingerprint)
        gone = lessons.retracted_by_the_user(records)
        return any(record.fingerprint == fingerprint and record.id in gone for record in records)

    def file_of(self, event_id: str) -> tuple[Path, str]:
        """An event's path and body."""
        name, body = self._rows("SELECT name, body FROM files WHERE id = ? AND body IS NOT NULL", event_id)[0]
        return cache.path_in(self.store, name), body

    def wordings(self) -> Iterator[Wording]:
        """Every current wording of every living feedback lesson."""
        query = """SELECT lesson, files.id, summary, substr(body, 1, 6000) FROM facets
            JOIN lessons ON lessons.id = lesson JOIN files ON number = value
            WHERE kind = ? AND feedback ORDER BY files.id"""
        for lesson, event, summary, body in self._rows(query, By.WORDING):
            yield Wording(lesson, event, summary, events.lesson_text(body))

    def seen_in(self, project: Project) -> list[Heading]:
        """The feedback lessons that hold in a project, each in the words that it had there."""
        if not self.store.reaches(project):
            return []
        keys = {cache.ANY_PLACE} | project.keys()
        query = f"""SELECT {_HEADING}, borrowed, everywhere, sightings, inherited FROM lessons WHERE feedback
            AND id IN (SELECT lesson FROM facets WHERE kind = ? AND value IN ({", ".join("?" * len(keys))}))"""
        lines_here = lru_cache(None)(lambda sightings: _lines_said_in(project, sightings))
        all_migrated = lru_cache(None)(lambda seen: all(Origin(*place).memory_store for place, _ in json.loads(seen)))
        found = []
        for *columns, borrowed, everywhere, sightings, inherited in self._rows(query, By.PLACE, *keys):
            here = lines_here(sightings)
            is_own = bool(here) or _inherits(project, inherited)
            if is_own or everywhere:
                heading, said = self._heading(columns), list(filter(None, here))
                line = lessons.joined(said if said and borrowed else [heading.line, *said])
                found.append(heading._replace(line=line, from_here=is_own, migrated=all_migrated(sightings)))
        return found

    def places_of_local(self) -> list[list[Origin]]:
        """For each feedback lesson that is not addressed and holds only where it came up, those places."""
        query = "SELECT sightings, inherited FROM lessons WHERE feedback AND NOT everywhere AND status != ?"
        places = lru_cache(None)(lambda sightings: [Origin(*place) for place, _ in json.loads(sightings)])
        return [places(seen) for seen, inherited in self._rows(query, Status.ADDRESSED) if not json.loads(inherited)]

    def heading(self, event_id: str) -> Heading | None:
        """Of the living lesson that this event is part of."""
        rows = self._rows(f"SELECT {_HEADING} FROM lessons WHERE id IN ({cache.LESSONS_WITH})", By.EVENT, event_id)
        return self._heading(rows[0]) if rows else None

    def _heading(self, columns: Sequence[Any]) -> Heading:
        lesson_id, line, status, rank, settled, ready = columns
        if lesson := self._reopened.get(lesson_id):
            status, rank, ready = lesson.status, lesson.rank, lesson.ready
        return Heading(lesson_id, line, Status(status), rank, bool(settled), bool(ready))

    def lessons_of(self, event_ids: Iterable[str]) -> set[str]:
        return {heading.id for heading in map(self.heading, event_ids) if heading}

    def count_ready(self) -> int:
        cached = {lesson_id for (lesson_id,) in self._rows("SELECT id FROM lessons WHERE feedback AND ready")}
        reopened = [lesson for lesson in self._reopened.values() if lesson.ready and "feedback" in lesson.tags]
        return len(cached - self._reopened.keys()) + len(reopened)

    def ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        """Put a question to the cache's database. If that proves damaged, it is rebuilt and asked again."""
        try:
            return question(self._database)
        except sqlite3.DatabaseError as error:  # a lock, or damage in a page that opening did not touch
            self._database.close()
            self._database = cache.opened(self._env, self.store, after=error)
            return question(self._database)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self.ask(lambda database: database.execute(query, values).fetchall())


def _lines_said_in(project: Project, sightings: str) -> list[str]:
    """The line of each sighting that lies in the project. Most are empty."""
    return [line for place, line in json.loads(sightings) if project.holds(Origin(*place))]


def _inherits(project: Project, inherited: str) -> bool:
    """Whether a lesson replaced something that reached the project."""
    return any(Inherited.from_fields(fields).reaches(project) for fields in json.loads(inherited))
