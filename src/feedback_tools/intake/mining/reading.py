"""Every host's typed turns, redacted and scored. A transcript is read again only when it has changed."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from feedback_tools import __version__, hosts
from feedback_tools.base import files, parallel
from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.transcripts import end_of
from feedback_tools.intake.mining.excerpts import BEFORE_CHARS, TEXT_CHARS, ends_of, tail_on_one_line
from feedback_tools.intake.mining.items import Occurrence
from feedback_tools.intake.mining.review import size_on_a_page
from feedback_tools.memories.memory import Skipped

_CACHE = "turns.json"
_MAX_CACHE_BYTES = 256 << 20
_BYTES_WORTH_SPREADING = 50 << 20


class ScoredTurn(msgspec.Struct):
    words: str  # a digest of the whole text, which a repeat shares
    text: str
    before: str
    score: float
    size_on_a_page: int
    occurrence: Occurrence


class Transcript(msgspec.Struct):
    size: int
    modified_ns: int
    turns: list[ScoredTurn]


class _Cache(msgspec.Struct):
    release: str  # another may read, redact or score differently
    transcripts: dict[str, Transcript]


class Reading(NamedTuple):
    transcripts: list[Transcript]
    skipped: tuple[Skipped, ...]


class _Unread(NamedTuple):
    host: Host
    path: Path
    size: int
    modified_ns: int  # from before the reading, so that a line which is added meanwhile is found next time


def read_all(env: Env) -> Reading:
    """The cache is left with only the transcripts that exist, so it keeps no words longer than their host does."""
    cached = _load_cache(env)
    found: dict[str, Transcript | Skipped] = {}
    unread = []
    for host in hosts.every(env.detached()):
        for path in host.transcripts.files():
            try:
                status = path.stat()
            except OSError as error:
                found[str(path)] = Skipped.unreadable(path, error)
                continue
            known = cached.get(str(path))
            if known and (known.size, known.modified_ns) == (status.st_size, status.st_mtime_ns):
                found[str(path)] = known
            else:
                unread.append(_Unread(host, path, status.st_size, status.st_mtime_ns))
    found |= _read_each(env, unread)
    readable, skipped = _sorted_out(found)
    if readable != cached:
        _save_cache(env, readable)
    return Reading(list(readable.values()), tuple(skipped))


def _sorted_out(found: dict[str, Transcript | Skipped]) -> tuple[dict[str, Transcript], list[Skipped]]:
    """Both in the order of their paths."""
    readable, skipped = {}, []
    for path, each in sorted(found.items()):
        if isinstance(each, Transcript):
            readable[path] = each
        else:
            skipped.append(each)
    return readable, skipped


def _read_each(env: Env, unread: list[_Unread]) -> dict[str, Transcript | Skipped]:
    is_much = sum(each.size for each in unread) > _BYTES_WORTH_SPREADING
    results = parallel.spread(_read, unread) if is_much else map(_read, unread)
    by_path = {}
    for count, (each, result) in enumerate(zip(unread, results, strict=True), 1):
        env.progress(f"Reading transcript {count} of {len(unread)}")
        by_path[str(each.path)] = result
    return by_path


def _read(unread: _Unread) -> Transcript | Skipped:
    try:
        return Transcript(unread.size, unread.modified_ns, list(_scored_turns(unread.host, unread.path)))
    except OSError as error:
        return Skipped.unreadable(unread.path, error)


def _scored_turns(host: Host, path: Path) -> Iterator[ScoredTurn]:
    # Both are slow to load, and a run with nothing new needs neither.
    from feedback_tools.base.redaction import Redactor
    from feedback_tools.intake.mining.cues import score

    redact = Redactor(host.env.home)
    for turn in host.transcripts.turns(path):
        whole = redact(turn.text)
        said = end_of(turn.before, 2 * BEFORE_CHARS)  # more than is kept, so as to hold a secret's label
        text, before = ends_of(whole, TEXT_CHARS), tail_on_one_line(redact(said), BEFORE_CHARS)
        yield ScoredTurn(
            words=files.digest(one_line(whole).encode()),
            text=text,
            before=before,
            score=score(whole),
            size_on_a_page=size_on_a_page(text, before, turn.cwd),
            occurrence=Occurrence(turn.key, str(path), turn.line, host.name, turn.session, turn.at, turn.cwd),
        )


def _load_cache(env: Env) -> dict[str, Transcript]:
    try:
        cache = msgspec.json.decode(files.read(env.cache / _CACHE, _MAX_CACHE_BYTES), type=_Cache)
    except (OSError, ValueError, msgspec.DecodeError):
        return {}
    return cache.transcripts if cache.release == __version__ else {}


def _save_cache(env: Env, transcripts: dict[str, Transcript]) -> None:
    with suppress(OSError, UnicodeEncodeError):  # without a cache the next run is only slower
        files.write(env.cache / _CACHE, msgspec.json.encode(_Cache(__version__, transcripts)), 0o600)
