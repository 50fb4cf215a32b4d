"""The search cache: a SQLite copy of a store's records and of the lessons derived from them.

The files are the truth. Each use compares every file's size and times, reads those that differ, and derives again
only the lessons that they are linked to.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word, tidy
from feedback_tools.records import events, lessons, marks
from feedback_tools.records.events import IMPACTS, Event, Impact
from feedback_tools.records.lessons import Lesson, Record
from feedback_tools.records.marks import Mark
from feedback_tools.records.projects import keys_of
from feedback_tools.store import folder
from feedback_tools.store.folder import Store

# What a lesson can be looked up by in the cache.


LESSONS_WITH = "SELECT lesson FROM facets WHERE kind = ? AND value = ?"
LESSONS_WITH_ANY = "SELECT lesson FROM facets WHERE kind = ?"


class By(Word):
    TAG = "tag"
    FINGERPRINT = "fingerprint"
    EVENT = "event"
    TARGET = "target"
    PLACE = "place"  # any name of a project that it came from
    EVERYWHERE = "everywhere"
    INHERITED = "inherited"  # the fields of each, as JSON
    RULE = "rule"  # the name of one that addressed it


class Facet(NamedTuple):
    kind: By
    value: str | None


def of_lesson(lesson: Lesson) -> set[Facet]:
    values: dict[By, Iterable[str]] = {
        By.TAG: [tag.casefold() for tag in lesson.tags],
        By.FINGERPRINT: lesson.fingerprints,
        By.EVENT: [event.id for event in lesson.events],
        By.TARGET: _targets(lesson),
        By.PLACE: [key for sighting in lesson.sightings for key in keys_of(sighting.origin)],
        By.EVERYWHERE: [""] if lesson.everywhere else [],
        By.INHERITED: [json.dumps(each.fields()) for each in lesson.inherited],
        By.RULE: [fix.rule for fix in lesson.fixes if fix.rule],
    }
    return {Facet(kind, value) for kind in By for value in values[kind]}


def _targets(lesson: Lesson) -> Iterator[str]:
    for event in lesson.events:
        if event.id not in lesson.current:
            continue
        if event.target:
            yield event.target
        if event.skill:
            yield f"skill:{event.skill}"


def parameters(facets: list[Facet]) -> list[str | None]:
    """For a query that holds LESSONS_WITH once a facet."""
    values: list[str | None] = []
    for facet in facets:
        values += facet
    return values


_VERSION = 7  # raise it when the schema, a record's fields, or what is derived changes
_RECORD_TYPES: dict[str, type[Record]] = {"Event": Event, "Mark": Mark}  # by the `kind` column
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    number INTEGER PRIMARY KEY, name BLOB UNIQUE, stamp INTEGER, problem TEXT, id TEXT, kind TEXT, record TEXT
);
CREATE INDEX IF NOT EXISTS files_stamps ON files (stamp);
CREATE INDEX IF NOT EXISTS files_ids ON files (id);
CREATE INDEX IF NOT EXISTS files_problems ON files (problem) WHERE problem IS NOT NULL;
CREATE TABLE IF NOT EXISTS bodies (number INTEGER PRIMARY KEY, summary TEXT, labels TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS links (key TEXT, number INTEGER, PRIMARY KEY (key, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS searched (number INTEGER PRIMARY KEY, lesson TEXT);
CREATE TABLE IF NOT EXISTS lessons (
    id TEXT PRIMARY KEY, shown INTEGER, status TEXT, rank INTEGER, ready INTEGER, feedback INTEGER, impact INTEGER,
    captured_at TEXT, summary TEXT, settled INTEGER, line TEXT, borrowed INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sightings (
    lesson TEXT, number INTEGER, place TEXT, line TEXT, PRIMARY KEY (lesson, number)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS facets (kind TEXT, value TEXT, lesson TEXT, PRIMARY KEY (kind, value, lesson)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS facets_lessons ON facets (lesson);
"""


def path_of(env: Env, store: Store) -> Path:
    # A new kind of mark starts a new cache, since the old one remembers such marks as unreadable.
    kinds = crc32(" ".join(marks.Kind).encode())
    return env.cache / f"search-{_VERSION}.{kinds:08x}-{_key_of(store)}.sqlite"


def opened(env: Env, store: Store, *, afresh: bool = False) -> sqlite3.Connection:
    """Up to date. A damaged cache is rebuilt, and where none can be kept, one in memory serves."""
    on_disk = folder.of_store(store)
    path = path_of(env, store)
    if not on_disk and not path.exists():
        return _refreshed(env, store, ":memory:", on_disk)
    for discard in (afresh, True):
        try:
            files.make_folder(env.cache, 0o700)
            if discard:
                path.unlink(missing_ok=True)
            if not path.exists():
                _remove_other_versions(env, store)
            return _refreshed(env, store, path, on_disk)
        except (OSError, sqlite3.Error) as error:
            if "locked" in str(error):
                break
    return _refreshed(env, store, ":memory:", on_disk)


def linked(database: sqlite3.Connection, key: str, visited: set[str]) -> dict[int, Record]:
    """Every record that a chain of ids and fingerprints connects to this one."""
    query = "SELECT number, kind, record FROM links JOIN files USING (number) WHERE key = ?"
    found: dict[int, Record] = {}
    keys = [tidy(key)]
    while keys:
        key = keys.pop()
        if key in visited:
            continue
        visited.add(key)
        for number, kind, stored in database.execute(query, (key,)):
            if number not in found:
                found[number] = _record_from(kind, stored)
                keys += lessons.links(found[number])
    return found


def records(database: sqlite3.Connection) -> list[Record]:
    return [_record_from(*row) for row in database.execute("SELECT kind, record FROM files WHERE record IS NOT NULL")]


def fixes(database: sqlite3.Connection) -> dict[str, Mark]:
    """By file name, the marks that addressed a lesson."""
    rows = database.execute("SELECT name, record FROM files WHERE kind = 'Mark' AND record LIKE '%\"addressed%'")
    found = {os.fsdecode(name): _record_from("Mark", stored) for name, stored in rows}
    return {name: mark for name, mark in found.items() if isinstance(mark, Mark) and mark.kind.addresses}


def impact_level(impact: str | None) -> int:
    """As the `impact` column holds it: a lesson without one is below all others."""
    return IMPACTS.index(Impact(impact)) if impact else -1


def _key_of(store: Store) -> str:
    return files.digest(os.fsencode(files.real(store.path)))[:16]


def _remove_other_versions(env: Env, store: Store) -> None:
    """Nothing updates them, so they would keep the words of events that are later removed."""
    for other in env.cache.glob(f"search-*-{_key_of(store)}.sqlite"):
        if other != path_of(env, store):
            other.unlink(missing_ok=True)


def _record_from(kind: str, stored: str) -> Record:
    import msgspec  # slow to load, and many commands read no whole record

    try:
        # Not msgspec's own decoder: a name that is not UTF-8 must come back as it was.
        record: Record = msgspec.convert(json.loads(stored), _RECORD_TYPES[kind])
    except (KeyError, ValueError, msgspec.ValidationError) as error:
        raise sqlite3.DatabaseError("a cached record is damaged") from error
    return record


def _refreshed(env: Env, store: Store, path: Path | str, on_disk: dict[int, str]) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=20, isolation_level=None)
    try:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'facets_lessons'").fetchone():
            database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        if _cached_stamps(database) != on_disk.keys():
            database.execute("PRAGMA secure_delete = ON")
            database.execute("PRAGMA cache_size = -30000")
            database.execute("BEGIN IMMEDIATE")
            _update(env, store, database, on_disk)
            database.execute("COMMIT")
    except BaseException:
        database.close()
        raise
    return database


def _cached_stamps(database: sqlite3.Connection) -> set[int]:
    return {stamp for (stamp,) in database.execute("SELECT stamp FROM files")}


def _update(env: Env, store: Store, database: sqlite3.Connection, on_disk: dict[int, str]) -> None:
    cached = _cached_stamps(database)
    touched: set[str] = set()
    for stamp in cached - on_disk.keys():
        touched.update(_forget(database, stamp))
    if touched:
        _forget_briefs(env)
    fresh = sorted((name, stamp) for stamp, name in on_disk.items() if stamp not in cached)
    redact = Redactor(env.home)
    for count, (name, stamp) in enumerate(fresh):
        env.progress(f"Indexing {store.name}: {count} of {len(fresh)}")
        touched.update(_remember(database, store, name, stamp, redact))
    visited: set[str] = set()
    for key in sorted(touched):
        records = linked(database, key, visited)
        if cached:  # else nothing has been derived yet
            for number, record in records.items():
                _forget_derived(database, number, record.id)
        _derive(database, records)


def _forget(database: sqlite3.Connection, stamp: int) -> Iterable[str]:
    query = "SELECT number, id, kind, record FROM files WHERE stamp = ?"
    number, record_id, kind, stored = database.execute(query, (stamp,)).fetchone()
    keys = lessons.links(_record_from(kind, stored)) if stored else set()
    database.executemany("DELETE FROM links WHERE key = ? AND number = ?", [(key, number) for key in keys])
    _forget_derived(database, number, record_id)
    for table in ("files", "bodies"):
        database.execute(f"DELETE FROM {table} WHERE rowid = ?", (number,))
    return keys


def _forget_briefs(env: Env) -> None:
    """They may hold the words of a record that is gone."""
    for brief in env.briefs.glob("*.json"):
        brief.unlink(missing_ok=True)


def _forget_derived(database: sqlite3.Connection, number: int, record_id: str | None) -> None:
    if database.execute("DELETE FROM lessons WHERE id = ?", (record_id,)).rowcount:
        database.execute("DELETE FROM facets WHERE lesson = ?", (record_id,))
        database.execute("DELETE FROM sightings WHERE lesson = ?", (record_id,))
    database.execute("DELETE FROM searched WHERE number = ?", (number,))


def _remember(database: sqlite3.Connection, store: Store, name: str, stamp: int, redact: Redactor) -> Iterable[str]:
    try:
        record, body = _read(path_in(store, name), redact)
    except (OSError, ValueError, Problem) as error:
        unreadable = (os.fsencode(name), stamp, cause(error))
        database.execute("INSERT INTO files (name, stamp, problem) VALUES (?, ?, ?)", unreadable)
        return ()
    row = (os.fsencode(name), stamp, record.id, type(record).__name__, json.dumps(record))
    number = database.execute("INSERT INTO files (name, stamp, id, kind, record) VALUES (?, ?, ?, ?, ?)", row).lastrowid
    database.executemany("INSERT INTO links VALUES (?, ?)", [(key, number) for key in lessons.links(record)])
    if isinstance(record, Event):
        database.execute("INSERT INTO bodies VALUES (?, ?, ?, ?)", (number, record.summary, _labels(record), body))
    return (record.id,)


def _read(path: Path, redact: Redactor) -> tuple[Record, str]:
    """The record and its body. A mark has none."""
    data = files.read(path, events.MAX_FILE_BYTES)
    if path.name.endswith(".md"):
        return events.parse(path, data, redact)
    return marks.parse(path, data), ""


def _labels(event: Event) -> str:
    """The tags and target that tell an event from others."""
    telling = [tag for tag in event.tags if tag != "feedback"]
    return " ".join([*telling, event.target or ""])


def path_in(store: Store, name: str) -> Path:
    return (store.events if name.endswith(".md") else store.marks) / name


def _derive(database: sqlite3.Connection, records: dict[int, Record]) -> None:
    if not records:
        return
    number_of = {record.id: number for number, record in records.items()}
    for lesson in lessons.derive(list(records.values())):
        _remember_lesson(database, lesson, number_of)
        for order, sighting in enumerate(lesson.sightings):
            place = json.dumps(sighting.origin._replace(at="", session=None))
            line = lessons.of_sighting(records[number_of[sighting.record]], lesson.shown)
            database.execute("INSERT INTO sightings VALUES (?, ?, ?, ?)", (lesson.id, order, place, line))


def _remember_lesson(database: sqlite3.Connection, lesson: Lesson, number_of: dict[str, int]) -> None:
    row = {
        "id": lesson.id,
        "shown": number_of[lesson.shown.id],
        "status": lesson.status.value,
        "rank": lesson.rank,
        "ready": lesson.ready,
        "feedback": "feedback" in lesson.tags,
        "impact": impact_level(lesson.impact),
        "captured_at": max(lesson.events[-1].captured_at, lesson.sightings[-1].origin.at),
        "summary": lesson.shown.summary,
        "settled": lesson.settled,
        "line": lessons.of_event(lesson.shown),
        "borrowed": lessons.is_a_memorys(lesson.shown),
    }
    columns = ", ".join(f":{name}" for name in row)
    database.execute(f"INSERT INTO lessons VALUES ({columns})", row)
    searched = [(number_of[event_id], lesson.id) for event_id in lesson.current]
    database.executemany("INSERT INTO searched VALUES (?, ?)", searched)
    lookups = [(facet.kind.value, facet.value, lesson.id) for facet in of_lesson(lesson)]
    database.executemany("INSERT INTO facets VALUES (?, ?, ?)", lookups)
