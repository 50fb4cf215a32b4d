"""Telling code from prose in Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator

from feedback_tools.base.text import split_lines

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,4})(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)")


def fenced(lines: Iterable[str]) -> Iterator[bool]:
    """For each line, whether it belongs to a code fence."""
    opening = ""
    for line in lines:
        before, opening = opening, _open_after(line, opening)
        yield bool(before or opening)


def open_fence(text: str) -> str:
    """The fence that the text opens and does not close, if any."""
    opening = ""
    for line in split_lines(text):
        opening = _open_after(line, opening)
    return opening


def closed(text: str) -> str:
    """So that what follows the text is not taken for its code."""
    fence = open_fence(text)
    return f"{text}\n{fence}" if fence else text


def _open_after(line: str, opening: str) -> str:
    fence = _fence_on(line)
    if not opening:
        return fence
    return "" if fence.startswith(opening) and line.strip() == fence else opening


def _fence_on(line: str) -> str:
    """The run of backticks or tildes that makes the line a fence; empty for any other line."""
    found = _FENCE.match(line)
    return found[1] if found else ""


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, each piece with whether it is code."""
    lines = split_lines(text)
    for line, in_fence in zip(lines, fenced(lines), strict=True):
        if in_fence:
            yield line, True
        else:
            yield from _pieces_of_line(line)


def _pieces_of_line(line: str) -> Iterator[tuple[str, bool]]:
    start = 0
    for span in _CODE_SPAN.finditer(line):
        yield line[start : span.start()], False
        yield span[0], True
        start = span.end()
    yield line[start:], False


def change_prose(text: str, change: Callable[[str], str]) -> str:
    return "".join(piece if is_code else change(piece) for piece, is_code in pieces(text))


def prose(text: str) -> str:
    return "".join(" " if is_code else piece for piece, is_code in pieces(text))
