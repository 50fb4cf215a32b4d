"""A block of ours in someone's Markdown file, such as AGENTS.md. Every byte outside it is kept."""

import re
from pathlib import Path

from feedback_tools.base import markdown
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Encoding, split_lines

BEGIN = "<!-- feedback-tools:begin -->"
END = "<!-- feedback-tools:end -->"
_NOTE = "<!-- Written by feedback-tools. Edits inside this block are overwritten. -->"


def with_block(path: Path, data: bytes, text: str) -> bytes:
    """The file's data with this text as its block, at the end if it had none. Empty text removes the block."""
    encoding = Encoding.of(data)
    content = encoding.decode(data)
    if not encoding.legible or "\0" in content:
        raise _refusal(path, "it is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8.")
    try:
        return encoding.encode(_edited(path, content, text))
    except UnicodeEncodeError:
        raise _refusal(path, "its encoding lacks a character of the block", "Save it as UTF-8.") from None


def text_in(content: str) -> str:
    """What stands between the marks. Empty without them."""
    return content.partition(BEGIN)[2].partition(END)[0]


def _edited(path: Path, content: str, text: str) -> str:
    lines = split_lines(content)
    line_end = re.search(r"\r\n?|\n", content)
    newline = line_end[0] if line_end else "\n"
    block = _block(text).replace("\n", newline) if text else ""
    if place := _place_of_block(path, lines):
        above, below = "".join(lines[: place.start]), "".join(lines[place.stop :])
        if not block and (not below or above.endswith(newline * 2)):
            above = above.removesuffix(newline)  # which came with the block
        return above + block + below
    if not block:
        return content
    if markdown.open_fence(content):
        raise _refusal(path, "it ends inside a code fence", "Close the fence.")
    return content + newline + block if content else block


def _block(text: str) -> str:
    for mark in (BEGIN, END):
        text = text.replace(mark, mark.replace("<", "&lt;"))
    return f"{BEGIN}\n{_NOTE}\n\n{markdown.closed(text)}\n\n{END}\n"


def _place_of_block(path: Path, lines: list[str]) -> range | None:
    """A mark in a code fence is only an example."""
    marks = [
        number
        for number, in_fence in enumerate(markdown.fenced(lines))
        if not in_fence and lines[number].strip() in (BEGIN, END)
    ]
    if not marks:
        return None
    if [lines[number].strip() for number in marks] != [BEGIN, END]:
        raise _refusal(path, f"the marks from line {marks[0] + 1} on are not one pair", f"Keep one {BEGIN} and {END}.")
    return range(marks[0], marks[1] + 1)


def _refusal(path: Path, cause: str, step: str) -> Problem:
    return Problem("damaged-file", f"cannot keep a block in {path}: {cause}. Nothing was changed.", step)
