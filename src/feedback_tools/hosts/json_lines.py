"""Streaming a JSON Lines file that another program is writing."""

import codecs
import errno
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from feedback_tools.base import files

Shape = TypeVar("Shape")
_BUFFER_BYTES = 1 << 18


def _numbered(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each line, undecoded, with its number from 1. Raises OSError."""
    with io.BufferedReader(files.open_regular(path), _BUFFER_BYTES) as file:
        if file.peek().startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        yield from enumerate(file, 1)


def decoded(line: bytes | msgspec.Raw, decoder: msgspec.json.Decoder[Shape]) -> Shape | None:
    """None for a line that is broken, half written or of another shape."""
    try:
        return decoder.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def read(path: Path, shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
    """The lines of this shape, numbered. Fields that the shape does not name cost next to nothing."""
    decoder = msgspec.json.Decoder(shape)
    understood = broken = False
    for number, line in _numbered(path):
        if (value := decoded(line, decoder)) is not None:
            understood = True
            yield number, value
        elif line.endswith(b"\n") and not line.isspace():
            broken = True
    if broken and not understood:
        raise OSError(errno.EINVAL, "none of its lines is a transcript's JSON, in UTF-8", str(path))
