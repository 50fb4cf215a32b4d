"""A host's JSON files, which are the user's."""

import json
import re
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


def read(path: Path) -> dict[str, Any]:
    """The file's object; empty when there is no file."""
    return parse(path, text.decode(saved(path) or b""))


def peek(path: Path) -> dict[str, Any]:
    """Comments are allowed, and a file that cannot be read is empty."""
    try:
        return parse(path, without_comments(text.decode(saved(path) or b"")))
    except (OSError, Problem):
        return {}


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
