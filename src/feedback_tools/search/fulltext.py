"""Searching a store's lessons by their words, through a full-text index in the store's cache."""

import sqlite3
from dataclasses import dataclass
from typing import Any, NamedTuple

from feedback_tools.records import trailer
from feedback_tools.search import words
from feedback_tools.store import facets
from feedback_tools.store.cache import impact_level
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.facets import By, Facet

# The triggers follow the cache's `bodies`. A removed event's words go at once; a new one's wait in the backlog,
# since only a search needs them and nothing else should wait for them.
_SCHEMA = f"""
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(title, body, tokenize='{words.TOKENIZER}');
CREATE TABLE IF NOT EXISTS backlog (number INTEGER PRIMARY KEY);
INSERT OR IGNORE INTO backlog SELECT number FROM bodies EXCEPT SELECT rowid FROM texts;
CREATE TRIGGER IF NOT EXISTS body_added AFTER INSERT ON bodies BEGIN
    INSERT INTO backlog VALUES (new.number);
END;
CREATE TRIGGER IF NOT EXISTS body_removed AFTER DELETE ON bodies BEGIN
    DELETE FROM backlog WHERE number = old.number;
    DELETE FROM texts WHERE rowid = old.number;
END;
"""
_BY_DATE = "SELECT julianday(captured_at) AS score, id FROM lessons WHERE {where}"
# The LIMIT keeps SQLite from flattening the subquery, in which alone bm25 can be called.
_BY_WORDS = """SELECT max(relevance) AS score, id
    FROM (SELECT rowid AS number, -bm25(texts, 3, 1) AS relevance FROM texts WHERE texts MATCH ? LIMIT -1)
    CROSS JOIN searched USING (number) CROSS JOIN lessons ON id = lesson WHERE {where} GROUP BY id"""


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
        ordered = f"SELECT count(*) OVER (), * FROM ({scored}) ORDER BY score DESC, id DESC LIMIT ?"
        return database.execute(ordered, (*values, limit)).fetchall()

    rows = catalog.ask(best_rows)
    total = rows[0][0] if rows else 0
    return Hits(total, [Hit(score, lesson_id) for _, score, lesson_id in rows])


def _condition(filters: Filters) -> tuple[str, list[object]]:
    """SQL on the table of lessons, and its parameters."""
    wanted = [Facet(By.TAG, tag.casefold()) for tag in filters.tags]
    if filters.skill:
        wanted.append(Facet(By.TARGET, f"skill:{filters.skill}"))
    clauses = ["impact >= ?", "captured_at >= ?"] + [f"id IN ({facets.LESSONS_WITH})"] * len(wanted)
    since_second = (filters.since or "")[:19]
    return " AND ".join(clauses), [impact_level(filters.min_impact), since_second, *facets.parameters(wanted)]


def _update_index(database: sqlite3.Connection) -> None:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'body_removed'").fetchone():
        database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
    if not database.execute("SELECT 1 FROM backlog").fetchone():
        return
    database.execute("BEGIN IMMEDIATE")
    waiting = database.execute("SELECT number, summary || ' ' || labels, body FROM backlog JOIN bodies USING (number)")
    texts = ((number, words.spaced(title), words.spaced(trailer.lesson_text(body))) for number, title, body in waiting)
    database.executemany("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", texts)
    database.execute("DELETE FROM backlog")
    database.execute("COMMIT")
