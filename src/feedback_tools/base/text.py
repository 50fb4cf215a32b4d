"""Text: from bytes, into lines, and safely onto a terminal."""

import codecs
import json
import re
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

_READ = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Expected, so that they are not taken for Windows-1252, but not read: a few words cannot tell them apart.
_REFUSED = ("cp932", "gb18030", "cp949", "big5hkscs", "cp1251")
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e"
_INVISIBLE = (  # the rest of Unicode's default-ignorable characters, but for the joiners
    r"\xad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u2060-\u206f\u3164\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Emoji and some scripts need a joiner or two. After ASCII, or in a longer run, they can only hide something.
_JOINER = r"[\u200c\u200d\ufe00-\ufe0f]"
_UNSEEN = rf"[{_CONTROLS}{_INVISIBLE}]|(?<![^\x00-\x7f]){_JOINER}+(?!\u20e3)|{_JOINER}{{3,}}"


class Word(str, Enum):
    """A state that is stored and printed as its word. It stands in for StrEnum, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)


def decode(data: bytes, errors: str = "replace") -> str:
    """The text of our own files, stdin, JSON or YAML, with LF line ends. These are Unicode, so nothing is guessed."""
    return tidy(data.decode(json.detect_encoding(data), errors))


class SavedText(NamedTuple):
    """A file that a person saved, in whatever encoding. `encode(text)` gives back its very bytes."""

    text: str
    codec: str = "utf-8"
    bom: bytes = b""
    legible: bool = True  # if not, its ASCII can still be edited, but its other bytes mean nothing to us

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, "surrogateescape")


def as_saved(data: bytes) -> SavedText:
    """Read Markdown that people save. chardet is slow to load, so this is not for a hook, a brief or stdin."""
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_READ + _REFUSED, compat_names=False)
    name = found["encoding"] or "utf-8"  # it has no name for text with many control characters
    if name in _READ:
        with suppress(UnicodeDecodeError):
            return saved_in(name, data)
    return SavedText(data.decode("utf-8", "surrogateescape"), legible=False)


def decode_saved(data: bytes) -> str:
    """As `as_saved`, for reading alone: valid Unicode with LF line ends."""
    return tidy(as_saved(data).text)


def saved_in(encoding: str, data: bytes) -> SavedText:
    """Read in a known encoding. Raises UnicodeDecodeError."""
    order = "le" if data.startswith(codecs.BOM_LE) else "be"  # Python would write back this machine's
    for_writing = {"ascii": "utf-8", "utf-8-sig": "utf-8", "utf-16": f"utf-16-{order}", "utf-32": f"utf-32-{order}"}
    codec = for_writing.get(encoding, encoding)
    text = data.decode(codec)
    bom = "\ufeff".encode(codec) if text.startswith("\ufeff") else b""
    return SavedText(text.removeprefix("\ufeff"), codec, bom)


def tidy(text: str) -> str:
    """LF line ends, and no undecoded bytes such as arguments hold in an ASCII locale."""
    if not text.isascii():
        text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)  # halves of a pair, which JSON can spell
        text = text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_end_of(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def printable(text: str) -> str:
    """Control and invisible characters spelt out, so that text cannot drive a terminal or say more than it shows."""
    if text.isascii() and text.isprintable():
        return text
    return re.sub(_UNSEEN, lambda unseen: "".join(map(_spelt_out, unseen[0])), text)


def _spelt_out(character: str) -> str:
    return f"\\u{ord(character):04x}" if character <= "\uffff" else f"\\U{ord(character):08x}"


def printable_json(value: object) -> str:
    """The same characters in JSON's own escapes, so that a program reads back the very text."""
    text = json.dumps(value, ensure_ascii=False)
    if text.isascii() and text.isprintable():
        return text
    return re.sub(_UNSEEN, lambda unseen: json.dumps(unseen[0])[1:-1], text)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
