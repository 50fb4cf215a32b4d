"""OpenCode's sessions as moments. They lie in an SQLite database, which is only read. A line is a part's position."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from feedback_tools.base import clock
from feedback_tools.guards.moment import Kind, Moment, Outcome, field_in, text_in
from feedback_tools.hosts.opencode.hooks import call_of, outcome_of, typed
from feedback_tools.hosts.transcripts import object_in

_PARTS = """
    SELECT message.time_created, message.data, part.data FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_ERRORS = {
    "The user rejected permission": Outcome.REJECTED,
    "The user has specified a rule": Outcome.STOPPED,
    "The user's rule ": Outcome.STOPPED,
    "The call was refused.": Outcome.STOPPED,
    "Tool execution aborted": Outcome.INTERRUPTED,
}
_FEEDBACK = "with the following feedback:"


def _rows(path: Path, query: str, *values: str) -> list[Any]:
    """From the database that the path leads through. Raises OSError."""
    database = next(each for each in (path, *path.parents) if each.suffix == ".db").resolve()
    # Without a log no client has it open, and a reader that took locks would leave a log behind.
    access = "mode=ro" if Path(f"{database}-wal").exists() else "mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?{access}", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            return connection.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(errno.EINVAL, str(error), str(database)) from error


def sessions_in(database: Path) -> list[Path]:
    """A database that cannot be read stands for itself, so that whoever reads it names it."""
    try:
        sessions = _rows(database, "SELECT id, parent_id FROM session ORDER BY time_created")
    except OSError:
        return [database]
    tops: dict[str, str] = {}
    for session, parent in sessions:
        tops[session] = tops.get(parent, parent) or session
    return [database / top if top == session else database / top / session for session, top in tops.items()]


def version(path: Path) -> tuple[int, int]:
    query = "SELECT count(*), coalesce(max(time_updated), 0) FROM part WHERE session_id = ?"
    [(parts, changed_ms)] = _rows(path, query, path.name)
    return parts, changed_ms * 10**6


def places(path: Path) -> Iterator[tuple[str, str]]:
    """Its sessions name no repository."""
    for (folder,) in _rows(path, "SELECT directory FROM session WHERE id = ?", path.name):
        yield folder, ""


class _Part(NamedTuple):
    path: Path
    folder: str | None
    line: int
    at: str
    message: dict[str, Any]
    fields: dict[str, Any]

    @property
    def words(self) -> str:
        """Without those that the client adds, and its summaries."""
        is_added = self.fields.get("synthetic") or self.fields.get("ignored") or self.message.get("summary") is True
        return text_in(self.fields, "text") if self.fields.get("type") == "text" and not is_added else ""

    def placed(self, moment: Moment) -> Moment:
        """A fork copies messages under new ids, with their old times."""
        moment.key = f"{self.at} {moment.id or crc32(ascii((moment.kind.value, moment.text)).encode())}"
        moment.line, moment.at, moment.folder = self.line, self.at, moment.folder or self.folder
        moment.session, moment.agent = _session_and_agent(self.path)
        return moment


def _session_and_agent(path: Path) -> tuple[str, str]:
    return (path.name, "") if path.parent.suffix == ".db" else (path.parent.name, path.name)


def _parts(path: Path) -> Iterator[_Part]:
    folder = next((folder for folder, _ in places(path)), None)
    for line, (saved_ms, message_json, part_json) in enumerate(_rows(path, _PARTS, path.name), 1):
        with suppress(TypeError, ValueError, OverflowError, OSError):
            message = object_in(message_json)
            made_ms = field_in(message.get("time"), "created") or saved_ms
            made = datetime.fromtimestamp(float(str(made_ms)) / 1000, timezone.utc)
            yield _Part(path, folder, line, clock.stamp(made), message, object_in(part_json))


def conversation(path: Path) -> Iterator[Moment]:
    if _session_and_agent(path)[1]:
        return
    for part in _parts(path):
        error = text_in(part.fields.get("state"), "error")
        if part.message.get("role") == "user":
            if words := typed(part.words):
                yield part.placed(Moment(Kind.PROMPT, words))
        elif part.words:
            yield Moment(Kind.WORDS, part.words)
        elif error.startswith("The user rejected permission"):
            call = _call(part)
            yield Moment(Kind.RESULT, call.command or text_in(part.fields, "tool"))
            if reason := error.partition(_FEEDBACK)[2].strip():
                yield part.placed(Moment(Kind.PROMPT, reason))


def activity(path: Path) -> Iterator[Moment]:
    for part in _parts(path):
        if part.fields.get("type") == "tool":
            yield part.placed(_call(part))
        elif part.fields.get("type") == "compaction":
            yield part.placed(Moment(Kind.COMPACTION))
        elif part.words and part.message.get("finish") == "stop" and not _session_and_agent(path)[1]:
            yield part.placed(Moment(Kind.STOP, part.words))


def _call(part: _Part) -> Moment:
    state = part.fields.get("state")
    call = call_of(text_in(part.fields, "tool"), field_in(state, "input"), text_in(part.fields, "callID"), part.folder)
    if error := text_in(state, "error"):
        call.outcome = next((outcome for sign, outcome in _ERRORS.items() if sign in error[:80]), Outcome.FAILED)
    elif text_in(state, "status") == "completed":
        call.outcome = outcome_of(field_in(state, "metadata")) if call.command else Outcome.RAN
        call.text = text_in(state, "output") if call.command else ""
    if "Write" in call.tools and field_in(field_in(state, "metadata"), "exists"):
        call.edits = tuple((path, "") for path, _ in call.edits)  # which of its lines were new is not recorded
    return call
