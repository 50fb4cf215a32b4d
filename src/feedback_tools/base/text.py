"""Bytes to text, however the file was saved."""

import codecs
import re
from typing import NamedTuple

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SURROGATE = "[\ud800-\udfff]"


class Encoding(NamedTuple):
    """How a file was saved. Decoding and encoding again gives the same bytes."""

    codec: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        marked = [cls(codec, bom) for bom, codec in _BOMS if data.startswith(bom)]
        for encoding in [*marked, *_unmarked_utf16(data)]:
            try:
                encoding.decode(data)
            except UnicodeDecodeError:
                continue
            return encoding
        # UTF-8 with a few stray bytes stays UTF-8; a file with mostly such bytes came from a Windows editor.
        text = cls().decode(data)
        if _is_unicode(text):
            return cls()
        strays, beyond_ascii = len(re.findall(_SURROGATE, text)), len(text) - len(text.encode("ascii", "ignore"))
        return cls("cp1252" if strays * 2 > beyond_ascii else "utf-8")

    def decode(self, data: bytes) -> str:
        return data.removeprefix(self.bom).decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self._errors)

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self.codec in ("utf-8", "cp1252") else "surrogatepass"


def _unmarked_utf16(data: bytes) -> list[Encoding]:
    start = data[:8]
    if len(start) < 8 or start.count(0) != 4:
        return []
    return [Encoding(codec) for codec, high in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])) if not any(high)]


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


def is_legible(data: bytes) -> bool:
    """False for torn UTF-16, and for encodings such as Shift JIS or GBK, of which Windows-1252 would make nonsense."""
    if data.isascii():
        return True
    encoding = Encoding.of(data)
    if not encoding.bom and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    unlike_western = rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|(?:[\x80-\xff][@-~]){6}|(?<!\S)[\xc0-\xff]{2}(?!\S)"
    return encoding.codec != "cp1252" or not re.search(unlike_western, data)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def printable(text: str) -> str:
    """Control characters spelt out, so that text cannot drive a terminal or reorder what is shown."""
    if text.isprintable():
        return text
    controls = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda control: f"\\u{ord(control[0]):04x}", text)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
