"""The cache: a SQLite copy of a store's records, and of the lessons derived from them.

The files are the truth. Each use compares every file's size and times, reads those that differ, and derives again
only the lessons that they are linked to.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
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

LESSONS_WITH = "SELECT lesson FROM facets WHERE kind = ? AND value = ?"
ANY_PLACE = "*"  # for a lesson that may hold where it did not come from
_VERSION = 9  # raise it when the schema, a record's fields, or what is derived changes
_MANY_FILES = 3000  # from here on, reading them in several processes pays
_MEMORY = ":memory:"
# Only an event has a body. A file that cannot be read has a problem in place of a record.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    number INTEGER PRIMARY KEY, name BLOB, stamp INTEGER, problem TEXT, id TEXT, record TEXT,
    summary TEXT, labels TEXT, body TEXT
);
CREATE INDEX IF NOT EXISTS files_stamps ON files (stamp);
CREATE INDEX IF NOT EXISTS files_ids ON files (id);
CREATE INDEX IF NOT EXISTS files_bodiless ON files (problem) WHERE body IS NULL;
CREATE TABLE IF NOT EXISTS links (key TEXT, number INTEGER, PRIMARY KEY (key, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS lessons (
    id TEXT PRIMARY KEY, line TEXT, status TEXT, rank INTEGER, settled INTEGER, ready INTEGER, feedback INTEGER,
    impact INTEGER, captured_at TEXT, borrowed INTEGER, everywhere INTEGER, sightings TEXT, inherited TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS lessons_ready ON lessons (id) WHERE feedback AND ready;
CREATE TABLE IF NOT EXISTS facets (kind TEXT, value, lesson TEXT, PRIMARY KEY (kind, value, lesson)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS facets_lessons ON facets (lesson);
"""


class By(Word):
    """What a lesson can be looked up by: the kinds of facet."""

    TAG = "tag"
    FINGERPRINT = "fingerprint"
    EVENT = "event"
    WORDING = "wording"  # the file number of an event that no amendment has replaced
    SKILL = "skill"
    PLACE = "place"  # any name of a project that it came from
    RULE = "rule"  # the name of one that addressed it


class _Read(NamedTuple):
    record: Record | None = None
    body: str = ""
    problem: str | None = None


def path_of(env: Env, store: Store) -> Path:
    # A new kind of mark starts a new cache, since the old one remembers such marks as unreadable.
    kinds = crc32(" ".join(marks.Kind).encode())
    key = files.digest(os.fsencode(files.real(store.path)))[:16]
    return env.cache / f"search-{_VERSION}.{kinds:08x}-{key}.sqlite"


def opened(env: Env, store: Store, after: Exception | None = None) -> sqlite3.Connection:
    """Open the cache, up to date. A damaged one is rebuilt, and where none can be kept, one in memory serves.

    `after` is the error that an earlier connection met.
    """
    on_disk, path = folder.of_store(store), path_of(env, store)
    if on_disk or path.exists():
        # Whoever holds the lock is doing our work too, so wait as long as that could take on a busy machine.
        patience = 3 + len(on_disk) / 100
        failure = after
        for _ in range(2):
            if isinstance(failure, sqlite3.OperationalError) and "locked" in str(failure):
                break
            try:
                _prepare(path, discard=bool(failure))
                return _refreshed(env, store, sqlite3.connect(path, timeout=patience, isolation_level=None), on_disk)
            except (OSError, sqlite3.Error) as error:
                failure = error
        if not after:
            with suppress(sqlite3.Error):
                return _refreshed(env, store, _copy_in_memory(path), on_disk)
    return _refreshed(env, store, sqlite3.connect(_MEMORY, isolation_level=None), on_disk)


def _prepare(path: Path, *, discard: bool) -> None:
    """A new cache ends the store's older ones: nothing updates them, so they would keep the words of removed events."""
    files.make_folder(path.parent, 0o700)
    if discard:
        path.unlink(missing_ok=True)
    if not path.exists():
        key = path.name.rpartition("-")[2]
        for older in {*path.parent.glob(f"search-*-{key}"), *path.parent.glob("briefs/*.json")} - {path}:
            older.unlink(missing_ok=True)


def _copy_in_memory(path: Path) -> sqlite3.Connection:
    """A cache that cannot be written still spares us reading most files."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=0, uri=True)) as kept:
        kept.executescript("BEGIN; SELECT 1 FROM files LIMIT 1")  # fails on a lock, for which a backup waits for ever
        copy = sqlite3.connect(_MEMORY, isolation_level=None)
        kept.backup(copy)
    return copy


def _refreshed(env: Env, store: Store, database: sqlite3.Connection, on_disk: dict[int, str]) -> sqlite3.Connection:
    try:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'facets_lessons'").fetchone():
            database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        if _cached_stamps(database) != on_disk.keys():
            database.executescript("PRAGMA secure_delete = ON; PRAGMA cache_size = -30000; BEGIN IMMEDIATE")
            _update(env, store, database)
            database.execute("COMMIT")
    except BaseException:
        database.close()
        raise
    return database


def _cached_stamps(database: sqlite3.Connection) -> set[int]:
    (stamps,) = database.execute("SELECT group_concat(stamp) FROM files").fetchone()  # quicker than a row each
    return set(map(int, stamps.split(","))) if stamps else set()


def _update(env: Env, store: Store, database: sqlite3.Connection) -> None:
    # Listed again under the lock: an older listing would take back what another process has just added.
    on_disk, cached = folder.of_store(store), _cached_stamps(database)
    touched: set[str] = set()
    for stamp in cached - on_disk.keys():
        touched |= _forget(database, stamp)
    fresh = sorted((name, stamp) for stamp, name in on_disk.items() if stamp not in cached)
    records = dict(_remember(env, store, database, fresh))
    if cached:
        touched.update(record.id for record in records.values())
        records = linked(database, touched, records)
        outdated = [(each,) for each in touched | {record.id for record in records.values()}]
        database.executemany("DELETE FROM lessons WHERE id = ?", outdated)
        database.executemany("DELETE FROM facets WHERE lesson = ?", outdated)
    _derive(database, records)


def _forget(database: sqlite3.Connection, stamp: int) -> set[str]:
    """Remove a file's row, and give the keys that it was linked by."""
    number, name, stored = database.execute(
        "SELECT number, name, record FROM files WHERE stamp = ?", [stamp]
    ).fetchone()
    keys = lessons.links(decoded(name, stored)) if stored else set()
    database.executemany("DELETE FROM links WHERE key = ? AND number = ?", [(key, number) for key in keys])
    database.execute("DELETE FROM files WHERE number = ?", [number])
    return keys


def _remember(
    env: Env, store: Store, database: sqlite3.Connection, fresh: list[tuple[str, int]]
) -> Iterator[tuple[int, Record]]:
    """Add a row for each of these files, and give the records by their numbers."""
    read, names = partial(_read, store, Redactor(env.home)), [name for name, _ in fresh]
    found: Iterator[_Read] = map(read, names)
    if len(names) >= _MANY_FILES:
        from feedback_tools.base.parallel import spread

        found = spread(read, names)
    (highest,) = database.execute("SELECT coalesce(max(number), 0) FROM files").fetchone()
    for count, ((name, stamp), (record, body, problem)) in enumerate(zip(fresh, found, strict=True), start=1):
        env.progress(f"Indexing {store.name}: {count} of {len(fresh)}")
        number = highest + count
        row = (number, os.fsencode(name), stamp, problem, record and record.id, record and json.dumps(record))
        texts = (record.summary, _labels(record), body) if isinstance(record, Event) else (None, None, None)
        database.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row + texts)
        if record:
            database.executemany("INSERT INTO links VALUES (?, ?)", [(key, number) for key in lessons.links(record)])
            yield number, record


def _read(store: Store, redact: Redactor, name: str) -> _Read:
    path = path_in(store, name)
    try:
        data = files.read(path, events.MAX_FILE_BYTES)
        return _Read(*events.parse(path, data, redact)) if name.endswith(".md") else _Read(marks.parse(path, data))
    except (OSError, ValueError, Problem) as error:
        return _Read(problem=tidy(cause(error)))


def _labels(event: Event) -> str:
    """The tags and target that tell an event from others."""
    telling = [tag for tag in event.tags if tag != "feedback"]
    return " ".join([*telling, event.target or ""])


def _derive(database: sqlite3.Connection, records: dict[int, Record]) -> None:
    number_of = {record.id: number for number, record in records.items()}
    by_id = {record.id: record for record in records.values()}
    for group in lessons.connected(list(records.values())):
        for lesson in lessons.derive(group):
            row = _lesson_row(lesson, by_id)
            database.execute(f"INSERT INTO lessons VALUES ({', '.join('?' * len(row))})", row)
            facets: list[tuple[object, ...]] = []
            for kind, values in _facets(lesson, number_of).items():
                facets += [(kind.value, value, lesson.id) for value in values if value]
            database.executemany("INSERT OR IGNORE INTO facets VALUES (?, ?, ?)", facets)


def _lesson_row(lesson: Lesson, records: dict[str, Record]) -> tuple[object, ...]:
    sightings = [
        (each.origin.place, lessons.sighting_line(records[each.record], lesson.shown)) for each in lesson.sightings
    ]
    return (
        lesson.id,
        lessons.event_line(lesson.shown),
        lesson.status.value,
        lesson.rank,
        lesson.settled,
        lesson.ready,
        "feedback" in lesson.tags,
        impact_level(lesson.impact),
        max(lesson.events[-1].captured_at, lesson.sightings[-1].origin.at),
        lessons.is_in_a_memorys_words(lesson.shown),
        lesson.everywhere,
        json.dumps(sightings),
        json.dumps([each.fields() for each in lesson.inherited]),
    )


def _facets(lesson: Lesson, number_of: dict[str, int]) -> Mapping[By, Iterable[object]]:
    """The values by which a lesson is looked up. Some are None."""
    places = set().union(*(keys_of(sighting.origin) for sighting in lesson.sightings))
    if lesson.everywhere or lesson.inherited:
        places.add(ANY_PLACE)
    return {
        By.TAG: map(str.casefold, lesson.tags),
        By.FINGERPRINT: lesson.fingerprints,
        By.RULE: [fix.rule for fix in lesson.fixes],
        By.EVENT: [event.id for event in lesson.events],
        By.WORDING: [number_of[event.id] for event in lesson.wordings],
        By.SKILL: [name for event in lesson.wordings for name in (event.skill, events.skill_in(event.target))],
        By.PLACE: places,
    }


def linked(database: sqlite3.Connection, keys: Iterable[str], at_hand: Mapping[int, Record]) -> dict[int, Record]:
    """Every record that a chain of ids and fingerprints connects to these. Those at hand are not decoded again."""
    query = "SELECT number, name, record FROM links JOIN files USING (number) WHERE key = ?"
    found: dict[int, Record] = {}
    seen = set(map(tidy, keys))
    pending = sorted(seen)
    while pending:
        for number, name, stored in database.execute(query, [pending.pop()]):
            if number not in found:
                found[number] = at_hand.get(number) or decoded(name, stored)
                new = lessons.links(found[number]) - seen
                seen |= new
                pending += new
    return found


def decoded(name: bytes, stored: str) -> Record:
    """The record in a row of `files`."""
    import msgspec  # slow to load, and many commands read no whole record

    kind: Any = Event if name.endswith(b".md") else Mark
    try:
        # Not msgspec's own decoder: a name that is not UTF-8 must come back as it was.
        record: Record = msgspec.convert(json.loads(stored), kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise sqlite3.DatabaseError("a cached record is damaged") from error
    return record


def path_in(store: Store, name: str | bytes) -> Path:
    file = os.fsdecode(name)
    return (store.events if file.endswith(".md") else store.marks) / file


def impact_level(impact: str | None) -> int:
    """As the `impact` column holds it: a lesson without one is below all others."""
    return IMPACTS.index(Impact(impact)) if impact else -1
