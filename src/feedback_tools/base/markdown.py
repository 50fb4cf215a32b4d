"""Markdown that agents load: telling code from prose, disarming its imports, and keeping our block in a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from feedback_tools.base.errors import Problem
from feedback_tools.base.text import as_saved, line_end_of, split_lines

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,4})(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)")

_SIGN = r"(?<![A-Za-z0-9])@"
_IMPORT = re.compile(rf"{_SIGN}[^\s`]+")
_PACKAGE = r"\w[\w/-]*(?:[.@]\^?\w[\w/-]*){0,8}[`'\")|,.;:]*(?!\S)"  # as a path, it stays in the copy's folder
_IMPORT_FROM_OUTSIDE = re.compile(rf"{_SIGN}(?!{_PACKAGE})[^\s`]+")
_UNCLEAR_CODE = re.compile(r"(?m)\\`|(?<!^)(?<!`)``|^``(?!`)|<[^<>\n]*`|\]\([^()\n]*`|^\|.*`|^[ \t>]+~~~|<!--")
_CODE_OR_SIGN = re.compile(r"(?P<ticks>`+)[\s\S]*?(?P=ticks)|(?<!\S)@(?=[./~A-Za-z])")

BEGIN = "<!-- feedback-tools:begin -->"
END = "<!-- feedback-tools:end -->"
_NOTE = "<!-- Written by feedback-tools. Edits inside this block are overwritten. -->"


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
    found = _FENCE.match(line)
    fence = found[1] if found else ""
    if not opening:
        return fence
    return "" if fence.startswith(opening) and line.strip() == fence else opening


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


def disarmed(rule: str) -> str:
    """The host pulls in any file that a rule names as @path, outside backticks."""
    quoted = change_prose(rule, lambda prose: _IMPORT.sub(r"`\g<0>`", prose))
    if "`" not in prose(quoted) and not _UNCLEAR_CODE.search(quoted):
        return quoted
    # The host may pair these backticks differently, so a look-alike takes the place of the sign.
    # In code, a package's name keeps it: the command must work, and no file of the user's can be meant.
    in_prose = change_prose(rule, lambda prose: _IMPORT.sub(_with_look_alike, prose))
    return _IMPORT_FROM_OUTSIDE.sub(_with_look_alike, in_prose)


def disarmed_below(above: str, text: str) -> str:
    """For a host that pairs backticks through a whole file, so that a stray one above turns our code into prose."""
    whole = _CODE_OR_SIGN.sub(lambda found: found[0] if found["ticks"] else _with_look_alike(found), above + text)
    return whole[len(above) :]


def _with_look_alike(found: re.Match[str]) -> str:
    return found[0].replace("@", "＠")


def with_block(path: Path, data: bytes, text: str) -> bytes:
    """The file's data with this text as its block, at the end if it had none. Empty text removes the block.

    Every byte outside the block is kept.
    """
    saved = as_saved(data)
    if not saved.legible or "\0" in saved.text:
        raise _refusal(path, "it is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8.")
    try:
        return saved.encode(_edited(path, saved.text, text))
    except UnicodeEncodeError:
        raise _refusal(path, "its encoding lacks a character of the block", "Save it as UTF-8.") from None


def text_in(content: str) -> str:
    """What stands between the marks. Empty without them."""
    return content.partition(BEGIN)[2].partition(END)[0]


def without_block(content: str) -> str:
    """With empty lines in place of our block, so that the others keep their numbers."""
    lines, inside = content.split("\n"), False
    for number, in_fence in enumerate(list(fenced(lines))):
        mark = "" if in_fence else lines[number].strip()
        if inside or (mark == BEGIN and END in map(str.strip, lines[number:])):
            lines[number], inside = "", mark != END
    return "\n".join(lines)


def _edited(path: Path, content: str, text: str) -> str:
    lines = split_lines(content)
    newline = line_end_of(content)
    block = _block(text).replace("\n", newline) if text else ""
    if place := _place_of_block(path, lines):
        above, below = "".join(lines[: place.start]), "".join(lines[place.stop :])
        if not block and (not below or above.endswith(newline * 2)):
            above = above.removesuffix(newline)  # which came with the block
        return above + block + below
    if not block:
        return content
    if open_fence(content):
        raise _refusal(path, "it ends inside a code fence", "Close the fence.")
    return content + newline + block if content else block


def _block(text: str) -> str:
    for mark in (BEGIN, END):
        text = text.replace(mark, mark.replace("<", "&lt;"))
    return f"{BEGIN}\n{_NOTE}\n\n{closed(text)}\n\n{END}\n"


def _place_of_block(path: Path, lines: list[str]) -> range | None:
    """A mark in a code fence is only an example."""
    marks = [
        number
        for number, in_fence in enumerate(fenced(lines))
        if not in_fence and lines[number].strip() in (BEGIN, END)
    ]
    if not marks:
        return None
    if [lines[number].strip() for number in marks] != [BEGIN, END]:
        raise _refusal(path, f"the marks from line {marks[0] + 1} on are not one pair", f"Keep one {BEGIN} and {END}.")
    return range(marks[0], marks[1] + 1)


def _refusal(path: Path, cause: str, step: str) -> Problem:
    return Problem("damaged-file", f"cannot keep a block in {path}: {cause}. Nothing was changed.", step)
