"""Reading an index: which text is the entry of which memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from feedback_tools.base import markdown
from feedback_tools.base.text import one_line, split_lines
from feedback_tools.memories.references import DEFINITION, Names, Reference

BULLET = re.compile(r"[ \t\xa0]*(?:> ?)*(?:[-*+•–]|\d{1,9}[.)])(?:[ \t\xa0]+(?:\[[ xX]\] )?|(?=\[))")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_ONLY_DECORATION = re.compile(r"[\W_]*")
_LABEL = re.compile(r"[^\n:：,]{0,60}[:：][*_\s]*")
_HOOK = re.compile(r"\)?\s*(?:[—–:：(（→|]|--? )")
_STRONG_SEPARATOR = re.compile(r"\s?(?:[·•]|\s\||<br ?/?>)\s*$")
_WEAK_SEPARATOR = re.compile(r"(?:,? (?:and|or|&|\+|/)\s|[,;，、；]|\.\s)\s*$")
_NO_HOOK = re.compile(r"\s*(?:\([^()]*\))?\s*")
_MOST_REFERENCES = 500


@dataclass(frozen=True)
class Part:
    """One memory's share of an entry, as offsets into the entry's text."""

    file: str  # empty for a link that leads elsewhere
    start: int
    end: int
    reference: Reference


@dataclass(frozen=True)
class Entry:
    lines: range
    text: str
    parts: tuple[Part, ...]
    details: tuple[int, ...]  # the lines below it that belong to it and to no other entry
    certain: bool  # False for a bullet of prose with a name in it, which is an entry only if there is no other


class Index:
    def __init__(self, text: str, names: Names) -> None:
        self.lines = split_lines(text)
        self.names = names
        self.inert = _inert(self.lines)
        self.levels = [self._heading_level(number) for number in range(len(self.lines))]
        self.definitions = {
            number: found for number, line in enumerate(self.lines) if (found := DEFINITION.match(line.rstrip()))
        }
        self.urls = {found[1].casefold(): found[2] for found in self.definitions.values()}
        self.bullets: list[range] = []  # every list item, entry or not
        self.entries = self._read_entries()

    def words_of(self, entry: Entry, part: Part) -> str:
        """What the entry says, without its marker and the link's target."""
        start, end = (part.start, part.end) if len(entry.parts) > 1 else (_marker_end(entry.text), len(entry.text))
        link = part.reference
        own = entry.text[start : link.start] + link.title + entry.text[link.end : end]
        return one_line(own + " ".join(self.lines[number] for number in entry.details)).strip("|#—–-: ")

    def references_on(self, number: int) -> list[Reference]:
        return [] if self.inert[number] else self.names.references(self.lines[number], self.urls)

    def _read_entries(self) -> list[Entry]:
        found: list[tuple[range, str, tuple[Part, ...], bool]] = []
        number = 0
        while number < len(self.lines):
            lines = range(number, self._end_of_wrapping(number))
            if not self.inert[number] and number not in self.definitions:
                text = "".join(self.lines[number : lines.stop])
                self.bullets += [lines] if BULLET.match(text) else []
                parts, certain = _parts(text, self.names.references(text, self.urls), self._follows_prose(number))
                found += [(lines, text, parts, certain)] if parts else []
            number = lines.stop
        listed = {part.file for _, _, parts, certain in found if certain for part in parts}
        found = [each for each in found if each[3] or each[2][0].file not in listed]
        starts = {lines.start for lines, *_ in found}
        return [
            Entry(lines, text, parts, tuple(self._details(lines, starts)), sure) for lines, text, parts, sure in found
        ]

    def _end_of_wrapping(self, first: int) -> int:
        end = first + 1
        if self.lines[first].strip() and not self.levels[first] and not self.inert[first]:
            while self._is_below(first, end) and self.lines[end].strip() and not self._starts_item(end):
                end += 1
        return end

    def _starts_item(self, number: int) -> bool:
        line = self.lines[number]
        first = next(iter(self.references_on(number)), None)
        return bool(BULLET.match(line) or (first and not line[: first.start].strip() and _HOOK.match(line, first.end)))

    def _details(self, lines: range, entry_starts: set[int]) -> Iterator[int]:
        blanks: list[int] = []
        for number in range(lines.stop, len(self.lines)):
            if not self.lines[number].strip():
                blanks.append(number)
                continue
            under_heading = self.levels[lines.start] and not (self.levels[number] or self.inert[number])
            if number in entry_starts or not (under_heading or self._is_below(lines.start, number)):
                return
            yield from (*blanks, number)
            blanks = []

    def _is_below(self, first: int, number: int) -> bool:
        if number >= len(self.lines) or self.inert[number] or self.levels[number]:
            return False
        return _indent(self.lines[number]) > _indent(self.lines[first])

    def _follows_prose(self, number: int) -> bool:
        """Whether the line may be the middle of a wrapped sentence."""
        above = self.lines[number - 1].strip() if number else ""
        return (
            above[-1:].isalpha()
            and not BULLET.match(self.lines[number])
            and not self.levels[number - 1]
            and not self.references_on(number - 1)
        )

    def _heading_level(self, number: int) -> int:
        line = self.lines[number].rstrip()
        if self.inert[number] or not line:
            return 0
        if heading := _HEADING.match(line):
            return len(heading[1])
        below = self.lines[number + 1].strip() if number + 1 < len(self.lines) else ""
        underlined = re.fullmatch(r"={3,}|-{3,}", below) and line[0].isalnum() and not BULLET.match(line)
        alone = number == 0 or not self.lines[number - 1].strip()
        return (1 if below[0] == "=" else 2) if underlined and alone else 0


def _inert(lines: list[str]) -> list[bool]:
    """Lines in code fences and HTML comments."""
    inert, in_comment = [], False
    for line, in_fence in zip(lines, markdown.fenced(lines), strict=True):
        in_comment = in_comment or (not in_fence and line.lstrip().startswith("<!--"))
        inert.append(in_fence or in_comment)
        in_comment = in_comment and "-->" not in line
    return inert


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _marker_end(text: str) -> int:
    bullet = BULLET.match(text)
    return bullet.end() if bullet else 0


def _parts(text: str, references: list[Reference], follows_prose: bool) -> tuple[tuple[Part, ...], bool]:
    """What a line lists, and whether it is certainly an entry."""
    start = _marker_end(text)
    is_row = text.lstrip().startswith("|")
    references = [_with_emphasis(text, reference) for reference in references if reference.start >= start]
    if not any(reference.file for reference in references) or len(references) > _MOST_REFERENCES:
        return (), False
    if not _ONLY_DECORATION.fullmatch(text, start, references[0].start):
        references = list(dropwhile(lambda reference: reference.file is None, references))
    first = references[0]
    before, after = text[start : first.start], text[first.end :]
    limit = len(text.rstrip())
    if is_row and (cell_end := re.search(r"(?<!\\)\|", after)):
        limit = first.end + len(after[: cell_end.start()].rstrip())
    parts = _listed(text, [reference for reference in references if reference.end <= limit] or [first], limit)
    leads = bool(_ONLY_DECORATION.fullmatch(before))
    labelled = not leads and bool(_LABEL.fullmatch(before))
    several = len(parts) > 1
    stands_alone = several or bool(_ONLY_DECORATION.fullmatch(after) or _HOOK.match(after))
    if not start and not is_row:
        # Outside a list, a sentence can end with "see: file.md" or begin with "file.md explains".
        is_entry = stands_alone and (leads or (labelled and len(before.split()) <= 3))
        return parts if is_entry and (_HOOK.match(after) or not follows_prose) else (), leads or several
    starts_cell = is_row and before.rstrip().endswith("|")
    if (leads and first.is_link) or starts_cell or (stands_alone and (leads or labelled or several)):
        return parts, True
    return parts if leads or stands_alone or first.is_link or is_row else (), False


def _listed(text: str, references: list[Reference], limit: int) -> tuple[Part, ...]:
    """Split a line among the references that it lists side by side; the others are mentions within a hook."""
    members, ends = [references[0]], []
    for previous, reference in pairwise(references):
        gap, after = text[previous.end : reference.start], text[reference.end : limit]
        tail = max(len(gap) - 40, 0)
        strong = _STRONG_SEPARATOR.search(gap, tail)
        separator = strong or _WEAK_SEPARATOR.search(gap, tail)
        end = previous.end + len(gap[: separator.start() if separator else None].rstrip())
        hook = text[members[-1].end : end]
        # After a hook, a comma may be part of a sentence, unless what follows has a hook of its own.
        side_by_side = strong or _NO_HOOK.fullmatch(hook) or (separator and _HOOK.match(after))
        if side_by_side and reference.file != members[-1].file and hook.count("(") <= hook.count(")"):
            ends.append(end)
            members.append(reference)
    # Where no earlier member has a hook of its own, what follows the last is about them all.
    shared_tail = ends and all(end == member.end for end, member in zip(ends, members, strict=False))
    ends.append(members[-1].end if shared_tail else limit)
    return tuple(Part(m.file or "", m.start, end, m) for m, end in zip(members, ends, strict=True))


def _with_emphasis(text: str, reference: Reference) -> Reference:
    start, end = reference.start, reference.end
    while start and text[start - 1] in "*_~" and text[start - 1] == text[end : end + 1]:
        start, end = start - 1, end + 1
    return reference._replace(start=start, end=end)
