"""Text as search terms, the same for the search cache and for similarity."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from itertools import pairwise

from feedback_tools.base.errors import Problem

TOKENIZER = "porter unicode61 remove_diacritics 2"
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+"
_MOST_QUERY_WORDS = 200
_WORD = re.compile(r"[^\W_]{1,40}")
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be because been being but by can could d did do does doing for from had
        has have he her here his how i if in into is it its just ll m may me might my of on or our re s she should so
        some such t than that the their them then there these they this those to too us ve very was we were what when
        where which while who why will with would you your""",
    )
)


def spaced(text: str) -> str:
    """Scripts without spaces become overlapping pairs of characters."""
    return text if text.isascii() else re.sub(_UNSPACED, _in_pairs, text)


def _in_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def words(text: str) -> list[str]:
    return _WORD.findall(spaced(text).lower())


def match_query(query: str) -> str:
    """Any of the query's words. Each is quoted, so no text is read as FTS syntax."""
    every = list(dict.fromkeys(words(query)))
    telling = [word for word in every if word not in STOP_WORDS] or every
    return " OR ".join(map(_term, telling[:_MOST_QUERY_WORDS]))


def _term(word: str) -> str:
    starts_a_pair = len(word) == 1 and not word.isascii()  # and is indexed only so
    return f'"{word}"*' if starts_a_pair else f'"{word}"'


def require_full_text() -> None:
    """Python's SQLite may be built without FTS5, or be too old for our tokenizer."""
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute(f"CREATE VIRTUAL TABLE trial USING fts5(word, tokenize='{TOKENIZER}')")
        except sqlite3.OperationalError as error:
            raise Problem(
                "sqlite-unsupported",
                f"searching needs SQLite 3.27 or later with FTS5, and Python's is {sqlite3.sqlite_version}: {error}.",
                "Install feedback-tools with another Python, such as one from `uv python install`.",
            ) from None


def stems(vocabulary: Iterable[str]) -> dict[str, str]:
    """The stem of every word, from SQLite's stemmer, in one pass."""
    require_full_text()
    listed = list(vocabulary)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, content='', tokenize='{TOKENIZER}')")
        database.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(words, instance)")
        database.executemany("INSERT INTO words(rowid, word) VALUES (?, ?)", enumerate(listed))
        return {listed[number]: stem for stem, number in database.execute("SELECT term, doc FROM terms")}
