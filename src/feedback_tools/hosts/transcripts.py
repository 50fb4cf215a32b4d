"""What is the same for every host's transcripts: reading JSON Lines, and telling turns and calls from moments.

A host's `transcript` module has two functions of a path. `conversation` gives the prompts that a person typed, and
the agent's words. `activity` gives calls, results, stops and compactions. Mining and replay each pay only for one.
"""

import codecs
import errno
import io
import json
import string
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from feedback_tools.base import files
from feedback_tools.base.text import tidy
from feedback_tools.guards.moment import Kind, Moment

Shape = TypeVar("Shape")
CONTEXT_CHARS = 1500  # how much of the agent's words a turn keeps, on either side
_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_BUFFER_BYTES = 1 << 18
_OBJECT = msgspec.json.Decoder(dict[str, Any])


@dataclass(frozen=True)
class Turn:
    """Words that a person typed."""

    key: str  # the same in each transcript that repeats this turn, as resumed and forked sessions do
    line: int  # from 1
    at: str
    session: str
    cwd: str | None
    text: str
    before: str = ""  # the end of what the agent had said, asked or tried
    after: str = ""  # the start of its answer
    imported: bool = False
    relayed: bool = False


def turns_in(conversation: Iterable[Moment]) -> list[Turn]:
    """Each prompt, with the agent's words around it. A call's text is a question, and a result's is a rejected call."""
    turns: list[Turn] = []
    said, answered = "", 0
    for each in conversation:
        if each.kind is Kind.PROMPT:
            place = each.key, each.line, each.at, each.session, each.folder
            turns.append(Turn(*place, each.text, end_of(said), imported=each.imported, relayed=each.relayed))
        elif each.kind is Kind.RESULT:
            said += f"\n[Rejected: {each.text}]"
        elif each.kind is Kind.CALL:
            said = each.text
        elif each.text:
            said = each.text
            turns[answered:] = [replace(turn, after=start_of(said)) for turn in turns[answered:]]
            answered = len(turns)
    return turns


def calls_in(activity: Iterable[Moment]) -> list[Moment]:
    """Each call once, with what its result shows, among the stops, compactions and results that came late."""
    by_key: dict[str, Moment] = {}
    by_id: dict[str, Moment] = {}
    for moment in activity:
        if moment.kind is Kind.RESULT and moment.key:
            by_key.setdefault(moment.key, moment)
        elif moment.kind is not Kind.RESULT:
            by_id[moment.id] = by_key.setdefault(moment.key, moment)
        elif moment.id and moment.id in by_id:
            call = by_id[moment.id]
            call.outcome, call.edits = moment.outcome, moment.edits or call.edits
            call.text = moment.text if call.command else ""
    return list(by_key.values())


def start_of(said: str, most: int = CONTEXT_CHARS) -> str:
    """A word that the cut would split goes whole, since redaction would not know half a secret."""
    return said.strip() if len(said) <= most else said[:most].rstrip(_WORD_CHARACTERS).strip()


def end_of(said: str, most: int = CONTEXT_CHARS) -> str:
    return said.strip() if len(said) <= most else said[-most:].lstrip(_WORD_CHARACTERS).strip()


def json_lines(path: Path, shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
    """The lines of this shape, numbered from 1, of a file that may still be written to. Raises OSError.

    Fields that the shape does not name cost next to nothing.
    """
    decoder = msgspec.json.Decoder(shape)
    understood = broken = False
    with io.BufferedReader(files.open_regular(path), _BUFFER_BYTES) as file:
        if file.peek().startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        for number, line in enumerate(_decompressed(file) if path.suffix == ".zst" else file, 1):
            if (value := decoded(line, decoder)) is not None:
                understood = True
                yield number, value
            elif line.endswith(b"\n") and not line.isspace():
                broken = True
    if broken and not understood:
        raise OSError(errno.EINVAL, "none of its lines is a transcript's JSON, in UTF-8", str(path))


def _decompressed(file: io.BufferedIOBase) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(file) as lines:
            yield from lines
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(errno.EINVAL, "its compressed data is damaged or cut short") from error


def decoded(line: str | bytes | msgspec.Raw, decoder: msgspec.json.Decoder[Shape]) -> Shape | None:
    """None for a line that is broken, half written or of another shape."""
    try:
        return decoder.decode(line)
    except (msgspec.ValidationError, RecursionError):
        return None
    except (ValueError, msgspec.DecodeError):
        pass
    try:  # clients also write half an emoji, stray bytes, bare control characters and NaN
        written = line if isinstance(line, str) else bytes(line).decode(errors="replace")
        value = json.loads(written, strict=False, parse_constant=lambda _: None)
        return decoder.decode(tidy(json.dumps(value, ensure_ascii=False)))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def object_in(text: str | msgspec.Raw) -> dict[str, Any]:
    """Empty unless the text is a JSON object."""
    return decoded(text, _OBJECT) or {}
