"""Every host's typed turns, redacted and scored. A transcript is read again only when it has changed."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from feedback_tools import __version__, hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import cause
from feedback_tools.base.text import one_line
from feedback_tools.hosts.protocol import Host
from feedback_tools.intake.mining.excerpts import BEFORE_CHARS, TEXT_CHARS, end_of, ends_of
from feedback_tools.intake.mining.items import Occurrence
from feedback_tools.intake.mining.review import size_on_a_page
from feedback_tools.memories.memory import Skipped

_CACHE = "turns.json"
_MAX_CACHE_BYTES = 256 << 20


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


def read_all(env: Env) -> Reading:
    """The cache is left with only the transcripts that exist, so it keeps no words longer than their host does."""
    cached = _load_cache(env)
    found = [(host, path) for host in hosts.with_transcripts(env) for path in host.transcripts()]
    transcripts: dict[str, Transcript] = {}
    skipped = []
    for count, (host, path) in enumerate(found, 1):
        env.progress(f"Reading transcript {count} of {len(found)}")
        try:
            transcripts[str(path)] = _current(env, host, path, cached.get(str(path)))
        except OSError as error:
            skipped.append(Skipped.because(path, f"cannot be read: {cause(error)}"))
    if transcripts != cached:
        _save_cache(env, transcripts)
    return Reading(list(transcripts.values()), tuple(skipped))


def _current(env: Env, host: Host, path: Path, cached: Transcript | None) -> Transcript:
    status = path.stat()  # before the reading, so that a line which is added meanwhile is found next time
    if cached and (cached.size, cached.modified_ns) == (status.st_size, status.st_mtime_ns):
        return cached
    return Transcript(status.st_size, status.st_mtime_ns, list(_scored_turns(env, host, path)))


def _scored_turns(env: Env, host: Host, path: Path) -> Iterator[ScoredTurn]:
    # Both are slow to load, and a run with nothing new needs neither.
    from feedback_tools.base.redaction import Redactor
    from feedback_tools.intake.mining.cues import score

    redact = Redactor(env.home)
    for turn in host.turns(path):
        whole = redact(turn.text)
        text, before = ends_of(whole, TEXT_CHARS), end_of(redact(turn.before), BEFORE_CHARS)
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
