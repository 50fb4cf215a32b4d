"""The shape of an index as Markdown: its headings, its indentation, and the lines that say nothing."""

import re

from feedback_tools.base import markdown
from feedback_tools.base.text import split_lines

BULLET = re.compile(r"[ \t\xa0]*(?:> ?)*(?:[-*+•–]|\d{1,9}[.)])(?:[ \t\xa0]+(?:\[[ xX]\] )?|(?=\[))")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")


class Outline:
    """Lines are numbered from 0, and keep their line ends."""

    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.inert = _inert(self.lines)
        self.levels = [self._heading_level(number) for number in range(len(self.lines))]  # 0 for no heading

    def is_blank(self, number: int) -> bool:
        return not self.lines[number].strip()

    def is_body(self, number: int) -> bool:
        """Whether the line is outside every heading, fence and comment."""
        return not self.levels[number] and not self.inert[number]

    def is_indented_under(self, first: int, number: int) -> bool:
        return self.is_body(number) and _indent(self.lines[number]) > _indent(self.lines[first])

    def section_headings(self) -> list[int]:
        """Every heading but the title, which heads the whole file."""
        headings = [number for number, level in enumerate(self.levels) if level]
        has_title = self.levels.count(1) == 1 and self.levels[headings[0]] == 1
        return headings[1:] if has_title else headings

    def section_under(self, heading: int) -> slice:
        """The lines below a heading, with its subsections."""
        is_underlined = not self.lines[heading].lstrip().startswith("#")
        start = heading + (2 if is_underlined else 1)
        for number in range(start, len(self.lines)):
            if 0 < self.levels[number] <= self.levels[heading]:
                return slice(start, number)
        return slice(start, len(self.lines))

    def _heading_level(self, number: int) -> int:
        if self.inert[number]:
            return 0
        if heading := _HEADING.match(self.lines[number].rstrip()):
            return len(heading[1])
        if not self._is_underlined_heading(number):
            return 0
        return 1 if "=" in self.lines[number + 1] else 2

    def _is_underlined_heading(self, number: int) -> bool:
        line = self.lines[number]
        if number + 1 == len(self.lines) or not _UNDERLINE.fullmatch(self.lines[number + 1].strip()):
            return False
        starts_paragraph = number == 0 or self.is_blank(number - 1)
        return starts_paragraph and line[0].isalnum() and not BULLET.match(line.rstrip())


def marker_end(text: str) -> int:
    """Where a list item's own words begin; 0 for any other text."""
    bullet = BULLET.match(text)
    return bullet.end() if bullet else 0


def is_table_row(text: str) -> bool:
    return text.lstrip().startswith("|")


def _inert(lines: list[str]) -> list[bool]:
    """For each line, whether it is in a code fence or an HTML comment."""
    inert = []
    in_comment = False
    for line, in_fence in zip(lines, markdown.fenced(lines), strict=True):
        if not in_fence and line.lstrip().startswith("<!--"):
            in_comment = True
        inert.append(in_fence or in_comment)
        if "-->" in line:
            in_comment = False
    return inert


def _indent(line: str) -> int:
    margin = line.removesuffix(line.lstrip())
    return len(margin.expandtabs(4))
