"""A host's JSON files, which are the user's."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from feedback_tools.base import files, text
from feedback_tools.base.errors import Problem

_MAX_BYTES = 64 << 20
_STRING = r'("(?:[^"\\]|\\.)*"?)'
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TRAILING_COMMA = r",(?=\s*[]}])"


def saved(path: Path) -> bytes | None:
    return files.read_if_present(path, _MAX_BYTES)


def whole_text(path: Path, data: bytes | None) -> str:
    """For writing back, which would lose a byte that was not understood."""
    try:
        return text.decode(data or b"", "strict")
    except UnicodeDecodeError:
        raise Problem("invalid-settings", f"{path} is not UTF-8.", "Save it as UTF-8, then try again.") from None


def read(path: Path) -> dict[str, Any]:
    """The file's object, which is shared and must not be changed. Empty when there is no file."""
    return _parsed(path, saved(path), lenient=False)


def peek(path: Path) -> dict[str, Any]:
    """Comments are allowed, and a file that cannot be read is empty."""
    try:
        return _parsed(path, saved(path), lenient=True)
    except (OSError, Problem):
        return {}


@lru_cache(maxsize=16)
def _parsed(path: Path, data: bytes | None, *, lenient: bool) -> dict[str, Any]:
    """Kept by content, so that it is right after anyone's write."""
    source = text.decode(data or b"")
    return parse(path, without_comments(source) if lenient else source)


def value_at(document: Any, *keys: str) -> Any:
    """None where the document has another shape."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def list_at(document: Any, *keys: str) -> list[Any]:
    value = value_at(document, *keys)
    return value if isinstance(value, list) else []


def parse(path: Path, source: str) -> dict[str, Any]:
    try:
        value = json.loads(source.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise Problem("invalid-settings", f"{path} is not valid JSON: {error}.", "Mend it, then try again.") from None
    if not isinstance(value, dict):
        raise Problem("invalid-settings", f"{path} should hold a JSON object.", "Mend it, then try again.")
    return value


def without_comments(source: str) -> str:
    """Also without trailing commas, which the editors that allow comments allow too."""
    for extra in (_COMMENT, _TRAILING_COMMA):
        source = re.sub(f"{_STRING}|{extra}", r"\1", source, flags=re.DOTALL)
    return source


def in_the_style_of(source: str, document: dict[str, Any]) -> bytes:
    """With the source's indent, line ends and final newline."""
    indented = re.search(r'\n([ \t]+)"', source)
    written = json.dumps(document, indent=indented[1] if indented else "  ", ensure_ascii=False)
    if source.endswith("\n") or not source:
        written += "\n"
    if "\r\n" in source:
        written = written.replace("\n", "\r\n")
    return written.encode("utf-8", "backslashreplace")
