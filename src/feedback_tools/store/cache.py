"""The search cache: a SQLite copy of a store's records and of the lessons derived from them.

The files are the truth. Each use compares every file's size and times, reads those that differ, and derives again
only the lessons that they are linked to.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import tidy
from feedback_tools.records import events, lessons, marks
from feedback_tools.records.events import Event
from feedback_tools.records.impact import IMPACTS
from feedback_tools.records.lessons import Lesson, Record
from feedback_tools.records.marks import Mark
from feedback_tools.records.origins import Origin
from feedback_tools.search import words
from feedback_tools.store.folder import Store

_VERSION = 1  # raise it when the schema, or what is derived, changes
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS files (
    number INTEGER PRIMARY KEY, name BLOB UNIQUE, stamp INTEGER, problem TEXT, id TEXT, record TEXT
);
CREATE INDEX IF NOT EXISTS files_stamps ON files (stamp);
CREATE INDEX IF NOT EXISTS files_ids ON files (id);
CREATE INDEX IF NOT EXISTS files_problems ON files (problem) WHERE problem IS NOT NULL;
CREATE TABLE IF NOT EXISTS bodies (number INTEGER PRIMARY KEY, body TEXT);
CREATE TABLE IF NOT EXISTS backlog (number INTEGER PRIMARY KEY, title TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(title, body, tokenize='{words.TOKENIZER}');
CREATE TABLE IF NOT EXISTS links (key TEXT, number INTEGER, PRIMARY KEY (key, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS searched (number INTEGER PRIMARY KEY, lesson TEXT);
CREATE TABLE IF NOT EXISTS lessons (
    id TEXT PRIMARY KEY, shown INTEGER, status TEXT, rank INTEGER, ready INTEGER, feedback INTEGER, impact INTEGER,
    captured_at TEXT, summary TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS facets (kind TEXT, value TEXT, lesson TEXT, PRIMARY KEY (kind, value, lesson)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS facets_lessons ON facets (lesson);
"""


def path_of(env: Env, store: Store) -> Path:
    return env.cache / f"search-{_VERSION}-{files.digest(os.fsencode(files.real(store.path)))[:16]}.sqlite"


def opened(env: Env, store: Store, *, afresh: bool = False) -> sqlite3.Connection:
    """Up to date. A damaged cache is rebuilt, and where none can be kept, one in memory serves."""
    on_disk = _stamps(store)
    path = path_of(env, store)
    for discard in (afresh, True) if on_disk or path.exists() else ():
        try:
            files.make_folder(env.cache, 0o700)
            if discard:
                path.unlink(missing_ok=True)
            return _refreshed(env, store, path, on_disk)
        except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
            if "locked" in str(error):
                break
    return _refreshed(env, store, ":memory:", on_disk)


def index_words(database: sqlite3.Connection) -> None:
    """Bring the full-text index up to date. Only a search needs it, so nothing else waits for it."""
    if database.execute("SELECT 1 FROM backlog").fetchone():
        database.execute("BEGIN IMMEDIATE")
        waiting = database.execute("SELECT number, title, body FROM backlog JOIN bodies USING (number)")
        texts = ((n, words.spaced(title), words.spaced(events.lesson_text(body))) for n, title, body in waiting)
        database.executemany("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", texts)
        database.execute("DELETE FROM backlog")
        database.execute("COMMIT")


def linked(database: sqlite3.Connection, key: str, visited: set[str]) -> dict[int, Record]:
    """Every record that a chain of ids and fingerprints connects to this one."""
    found: dict[int, Record] = {}
    keys = [tidy(key)]
    while keys:
        if (key := keys.pop()) not in visited:
            visited.add(key)
            for number, row in database.execute(
                "SELECT number, record FROM links JOIN files USING (number) WHERE key = ?", (key,)
            ):
                if number not in found:
                    found[number] = record_from(row)
                    keys += lessons.links(found[number])
    return found


def record_from(row: str) -> Record:
    *values, origin = (tuple(value) if isinstance(value, list) else value for value in json.loads(row))
    kind = Event if len(values) + 1 == len(Event._fields) else Mark
    return kind._make([*values, origin and Origin._make(origin)])


def _stamps(store: Store) -> dict[int, str]:
    """Each record's file name by a number that changes whenever the file does."""
    stamps = {}
    for folder, suffix in ((store.events, ".md"), (store.marks, ".yaml")):
        with suppress(FileNotFoundError), _listing(folder) as listing:
            for entry in listing:
                if (name := entry.name).endswith(suffix) and not name.startswith("."):
                    try:
                        status = entry.stat()
                        facts = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
                    except OSError:
                        facts = (0, 0, 0, 0)
                    stamps[hash((crc32(name.encode("utf-8", "surrogatepass")), facts))] = name
    return stamps


@contextmanager
def _listing(folder: Path) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where the system allows, which spares it walking the whole path for every file."""
    with ExitStack() as stack:
        if os.scandir not in os.supports_fd:
            yield stack.enter_context(os.scandir(folder))
            return
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        yield stack.enter_context(os.scandir(descriptor))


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
    fresh = sorted((name, stamp) for stamp, name in on_disk.items() if stamp not in cached)
    redact = Redactor(env.home)
    for count, (name, stamp) in enumerate(fresh):
        env.progress(f"Indexing {store.name}: {count} of {len(fresh)}")
        touched.update(_remember(database, store, name, stamp, redact))
    visited: set[str] = set()
    for key in sorted(touched):
        if records := linked(database, key, visited):
            for number, record in records.items() if cached else ():
                _forget_derived(database, number, record.id)
            _derive(database, records)


def _forget(database: sqlite3.Connection, stamp: int) -> Iterable[str]:
    number, record_id, row = database.execute(
        "SELECT number, id, record FROM files WHERE stamp = ?", (stamp,)
    ).fetchone()
    keys = lessons.links(record_from(row)) if row else set()
    database.executemany("DELETE FROM links WHERE key = ? AND number = ?", [(key, number) for key in keys])
    _forget_derived(database, number, record_id)
    for table in ("files", "bodies", "backlog", "texts"):
        database.execute(f"DELETE FROM {table} WHERE rowid = ?", (number,))
    return keys


def _forget_derived(database: sqlite3.Connection, number: int, record_id: str | None) -> None:
    if database.execute("DELETE FROM lessons WHERE id = ?", (record_id,)).rowcount:
        database.execute("DELETE FROM facets WHERE lesson = ?", (record_id,))
    database.execute("DELETE FROM searched WHERE number = ?", (number,))


def _remember(database: sqlite3.Connection, store: Store, name: str, stamp: int, redact: Redactor) -> Iterable[str]:
    path = path_in(store, name)
    insert = "INSERT INTO files (name, stamp, problem, id, record) VALUES (?, ?, ?, ?, ?)"
    record: Record
    try:
        data = files.read(path, events.MAX_FILE_BYTES)
        record, body = events.parse(path, data, redact) if name.endswith(".md") else (marks.parse(path, data), "")
    except (OSError, ValueError, Problem) as error:
        why = cause(error)
        database.execute(insert, (os.fsencode(name), stamp, why, None, None))
        return ()
    number = database.execute(insert, (os.fsencode(name), stamp, None, record.id, json.dumps(record))).lastrowid
    database.executemany("INSERT INTO links VALUES (?, ?)", [(key, number) for key in lessons.links(record)])
    if isinstance(record, Event):
        title = " ".join((record.summary, *(tag for tag in record.tags if tag != "feedback"), record.target or ""))
        database.execute("INSERT INTO backlog VALUES (?, ?)", (number, title))
        database.execute("INSERT INTO bodies VALUES (?, ?)", (number, body))
    return (record.id,)


def path_in(store: Store, name: str) -> Path:
    return (store.events if name.endswith(".md") else store.marks) / name


def _derive(database: sqlite3.Connection, records: dict[int, Record]) -> None:
    number_of = {record.id: number for number, record in records.items()}
    for lesson in lessons.derive(list(records.values())):
        row = (
            *(lesson.id, number_of[lesson.shown.id], lesson.status, lesson.rank, lesson.ready),
            "feedback" in lesson.tags,
            IMPACTS.index(lesson.impact) if lesson.impact else -1,
            max(lesson.events[-1].captured_at, lesson.sightings[-1].origin.at),
            lesson.shown.summary,
        )
        database.execute("INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        database.executemany("INSERT INTO searched VALUES (?, ?)", [(number_of[e], lesson.id) for e in lesson.current])
        database.executemany("INSERT INTO facets VALUES (?, ?, ?)", [(*f, lesson.id) for f in set(_facets(lesson))])


def _facets(lesson: Lesson) -> Iterator[tuple[str, str]]:
    """What a lesson can be looked up by."""
    yield from (("tag", tag.casefold()) for tag in lesson.tags)
    yield from (("fingerprint", fingerprint) for fingerprint in lesson.fingerprints)
    yield from (("event", event.id) for event in lesson.events)
    yield from (("target", event.target) for event in lesson.events if event.target and event.id in lesson.current)
    for sighting in lesson.sightings:
        origin = sighting.origin
        if origin.repo:
            yield "repo", origin.repo.casefold()
        if origin.project:
            yield "path-of-repo" if origin.repo else "path", origin.project
        elif origin.memory_store:
            yield "memory-store", origin.memory_store
