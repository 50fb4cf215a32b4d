"""Splitting a guidance file into its instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import markdown

_FRONTMATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:)(?:.*\n)*?---[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_BULLET = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|[•・])")
_LEADS_IN = re.compile(r"[:\uff1a][*_\s]*$")
# Two words, or as much in a script without spaces. A longer heading may be a rule in itself.
_MERE_TITLE = re.compile(r"[\w/&-]+(?: [\w/&-]+)?|[^`]{0,4}", re.ASCII)


@dataclass(frozen=True)
class Instruction:
    path: Path
    line: int
    last_line: int
    heading: str
    text: str  # its lines as written, below the lead-ins or the table's head that it depends on
    since: str | None = None


def split(path: Path, content: str) -> Iterator[Instruction]:
    """Bullets, paragraphs and rows. A bullet keeps those nested in it, unless it only leads in to them."""
    lines = _FRONTMATTER.sub(lambda header: "\n" * header[0].count("\n"), content).split("\n")
    heading = ""
    leads: list[tuple[int, str]] = []  # each with the indent that a bullet must pass to stand under it
    for first, last in _spans(lines):
        opening, written = lines[first], "\n".join(lines[first : last + 1]).strip()
        is_listed, is_row = _BULLET.match(opening), opening.lstrip().startswith("|")
        depth = _indent(opening) if is_listed or is_row else -1
        leads = [lead for lead in leads if lead[0] < depth]
        if titled := _HEADING.match(opening):
            heading = titled[1].strip()
            if _MERE_TITLE.fullmatch(heading):
                continue
        if any(map(str.isalpha, written)):
            yield Instruction(path, first + 1, last + 1, heading, "\n".join([*(lead for _, lead in leads), written]))
        if is_row and re.fullmatch(r"[\s|:]*-[\s|:-]*", "".join(lines[last + 1 : last + 2])):
            leads.append((depth - 1, written))
        elif _LEADS_IN.search(written) and not is_row:
            leads.append((depth, written if is_listed else lines[last].strip()))


def _spans(lines: list[str]) -> list[tuple[int, int]]:
    """The first and last index of each heading and instruction. Code goes with the words above it."""
    spans: list[tuple[int, int]] = []
    in_code = list(markdown.fenced(lines))
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        first, last = spans[-1] if spans else (0, 0)
        opening = lines[first]
        is_nested = _BULLET.match(opening) and _indent(line) > _indent(opening)
        if not spans or _HEADING.match(opening):
            goes_on = False
        elif in_code[number]:
            goes_on = any(map(str.isalpha, opening)) or in_code[first]
        elif _HEADING.match(line) or "|" in (line.lstrip()[0], opening.lstrip()[0]):
            goes_on = False
        elif _BULLET.match(line):
            goes_on = bool(is_nested and not (first == last and _LEADS_IN.search(opening)))
        else:
            goes_on = bool(is_nested or (last == number - 1 and not _LEADS_IN.search(line)))
        if goes_on:
            spans[-1] = first, number
        else:
            spans.append((number, number))
    return spans


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
