"""Bytes to text, however the file was saved."""

import codecs
import json
import re
from typing import NamedTuple

_BOMS = {
    "utf-32-le": codecs.BOM_UTF32_LE,  # before UTF-16's, with which it begins
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}
_WESTERN = "cp1252"
_NOT_READ = ("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949")
_MERE_CHANCE = 0.02  # chardet's confidence when a byte or two, as in “x”, happen to fit another encoding
# Bytes that Windows-1252 lacks, and runs of them that no Western word has. A few words are too little for chardet.
_UNLIKE_WESTERN = rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|(?:[\x80-\xff][@-~]){6}|(?<!\S)[\xc0-\xff]{2}(?!\S)"
_SURROGATE = "[\ud800-\udfff]"


class Encoding(NamedTuple):
    """How a file was saved. Decoding and encoding again gives the same bytes."""

    codec: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        encoding = _declared(data)
        if encoding and encoding._fits(data):
            return encoding
        return cls() if _is_mostly_utf8(data) else cls(_WESTERN)

    def decode(self, data: bytes) -> str:
        return data.removeprefix(self.bom).decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self._errors)

    def _fits(self, data: bytes) -> bool:
        try:
            self.decode(data)
        except UnicodeDecodeError:
            return False
        return True

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self.codec in ("utf-8", _WESTERN) else "surrogatepass"


def _declared(data: bytes) -> Encoding | None:
    """What the first bytes say: a BOM, or the zeros of UTF-16, whose order chardet mistakes in a short file."""
    for codec, bom in _BOMS.items():
        if data.startswith(bom):
            return Encoding(codec, bom)
    if data[:8].count(0) == 4:
        return Encoding(json.detect_encoding(data))
    return None


def _is_mostly_utf8(data: bytes) -> bool:
    """UTF-8 with a few stray bytes stays UTF-8, where chardet would garble all the rest of it."""
    readable = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(readable.encode())
    beyond_ascii = len(readable) - len(readable.encode("ascii", "ignore"))
    return stray_bytes <= beyond_ascii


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
    encoding = Encoding.of(data)
    if not encoding.bom and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    return encoding.codec != _WESTERN or _is_western(data)


def _is_western(data: bytes) -> bool:
    if re.search(_UNLIKE_WESTERN, data):
        return False
    import chardet  # slow to import, and never needed for Unicode

    guess = chardet.detect(data, include_encodings=(_WESTERN, *_NOT_READ), compat_names=False)
    return guess["encoding"] not in _NOT_READ or guess["confidence"] < _MERE_CHANCE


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
