"""Bytes to text, however the file was saved."""

import codecs
import json
import re
from enum import Enum
from typing import NamedTuple

# The base of every closed set of states.


class Word(str, Enum):
    """A state that is stored and printed as its word. It stands in for StrEnum, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)


_READ = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_REFUSED = ("cp932", "gb18030", "cp949")  # named, so that they are not taken for Windows-1252
# Runs of bytes that no Western word has. chardet cannot tell from a few words, and a misread memory would be deleted.
_UNLIKE_WESTERN = rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|(?:[\x80-\xff][@-~]){6}|(?<!\S)[\xc0-\xff]{2}(?!\S)"
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e"
_INVISIBLE = (  # the rest of Unicode's default-ignorable characters, but for the joiners
    r"\xad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u2060-\u206f\u3164\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Emoji and some scripts need a joiner or two. After ASCII, or in a longer run, they can only hide something.
_JOINER = r"[\u200c\u200d\ufe00-\ufe0f]"
_UNSEEN = rf"[{_CONTROLS}{_INVISIBLE}]|(?<![^\x00-\x7f]){_JOINER}+(?!\u20e3)|{_JOINER}{{3,}}"
_SURROGATE = "[\ud800-\udfff]"


class Encoding(NamedTuple):
    """How a file was saved. Decoding and encoding again gives the same bytes."""

    codec: str = "utf-8"
    bom: bytes = b""
    legible: bool = True  # if not, its ASCII can still be edited, but its other bytes mean nothing to us

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        name = _name_of_encoding(data)
        if name not in _READ or (name == "cp1252" and re.search(_UNLIKE_WESTERN, data)):
            return cls(legible=False)
        codec = _with_byte_order(name, data)
        bom = "\ufeff".encode(codec, "ignore")
        encoding = cls(codec, bom if data.startswith(bom) else b"")
        try:
            encoding.decode(data)
        except UnicodeDecodeError:  # cut off in the middle of a character
            return cls(legible=False)
        return encoding

    def decode(self, data: bytes) -> str:
        return data.removeprefix(self.bom).decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self._errors)

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self.codec in ("utf-8", "cp1252") else "surrogatepass"


def _name_of_encoding(data: bytes) -> str | None:
    # UTF-8 needs no guess. That keeps chardet's slow import off a hook's path, and a stray byte from garbling all.
    readable = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(readable.encode())
    if stray_bytes <= len(readable) - len(readable.encode("ascii", "ignore")) and 0 not in data[:4]:
        return "utf-8"
    import chardet

    return chardet.detect(data, include_encodings=_READ + _REFUSED, compat_names=False)["encoding"]


def _with_byte_order(name: str, data: bytes) -> str:
    """Python's BOM-reading codecs would write this machine's order back, and not the file's."""
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if data.startswith(codecs.BOM_LE) else f"{name}-be"
    return name.removesuffix("-sig")


def is_legible(data: bytes) -> bool:
    """False for torn UTF-16, and for encodings such as Shift JIS or GBK."""
    return Encoding.of(data).legible


def decode(data: bytes) -> str:
    """The text for reading: valid Unicode with LF line ends."""
    return tidy(Encoding.of(data).decode(data))


def tidy(text: str) -> str:
    """LF line ends, and no undecoded bytes such as arguments hold in an ASCII locale."""
    if not _is_unicode(text):
        text = re.sub("[\udc80-\udcff]+", lambda run: _redecode(run[0].encode("utf-8", "surrogateescape")), text)
        text = re.sub(_SURROGATE, "\ufffd", text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _redecode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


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
