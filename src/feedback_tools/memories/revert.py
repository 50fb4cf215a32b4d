"""Taking back an edit to an index that may have changed since."""

from collections import Counter
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

from feedback_tools.base.text import Encoding, split_lines
from feedback_tools.memories.line_ends import ended, line_end_of


class Reverted(NamedTuple):
    data: bytes
    conflicts: list[str]  # lines that could not be put back, as when the text that replaced them has changed too


def revert(current: bytes, before: bytes, after: bytes) -> Reverted:
    """Take back the edit from `before` to `after`, keeping whatever else has happened to `current`."""
    if current in (after, before):
        return Reverted(before, [])
    reversal = _Reversal(old=_bare_lines(before), edited=_bare_lines(after), now=_bare_lines(current))
    returning = reversal.returning_lines()
    encoding = Encoding.of(current)
    text = _merged(encoding.decode(current), reversal.leaving, returning)
    try:
        return Reverted(encoding.encode(text), reversal.conflicts)
    except UnicodeEncodeError:
        unwritable = [line.rstrip() for line in chain.from_iterable(returning.values())]
        return Reverted(current, reversal.conflicts + unwritable)


class _Reversal:
    """Which lines must leave and which return, given the file before the edit, just after it, and now."""

    def __init__(self, old: list[str], edited: list[str], now: list[str]) -> None:
        self.leaving: set[int] = set()  # numbers in `now`
        self.conflicts: list[str] = []
        self._returning: set[int] = set()  # numbers in `old`
        self._old = old
        self._edited = edited
        self._old_at = _positions(old, now)
        self._edited_at = _positions(edited, now)
        self._missing = Counter(old) - Counter(now)
        self._has_new_heading = any(map(_is_section_heading, Counter(now) - Counter(old)))
        for action, old_start, old_end, start, end in SequenceMatcher(None, old, edited).get_opcodes():
            if action != "equal":
                self._take_back(removed=range(old_start, old_end), added=range(start, end))

    def returning_lines(self) -> dict[int, list[str]]:
        """By the present line that they go above. Each follows the nearest earlier line that is still there."""
        lines: dict[int, list[str]] = {}
        place = min(self._old_at.values(), default=0)
        for number, line in enumerate(self._old):
            if number in self._returning:
                lines.setdefault(place, []).append(line)
            elif number in self._old_at:
                place = self._old_at[number] + 1
        return lines

    def _take_back(self, removed: range, added: range) -> None:
        absent = [number for number in removed if self._is_missing(number)]
        lost = [number for number in absent if self._old[number].strip()]
        if removed and not lost:
            return  # someone has put them back already
        blanks = set(absent) - set(lost)
        if restorable := self._withdraw(added, lost):
            self._returning.update(restorable, blanks)
            self._restore_heading_above(removed.start)

    def _withdraw(self, added: range, lost: list[int]) -> list[int]:
        """Take out what the edit wrote, and give the lost lines that can return.

        A written line that has changed since stays, so the lost line most like it is a conflict.
        """
        restorable = list(lost)
        for number in added:
            if number in self._edited_at:
                self.leaving.add(self._edited_at[number])
            elif restorable:
                original = self._most_like(self._edited[number], restorable)
                restorable.remove(original)
                self.conflicts.append(self._old[original])
        return restorable

    def _most_like(self, line: str, candidates: list[int]) -> int:
        words = set(line.split())
        return max(candidates, key=lambda number: len(words.intersection(self._old[number].split())))

    def _restore_heading_above(self, first: int) -> None:
        """A later run may have taken the heading of these entries. A new heading may be that one, renamed."""
        if self._has_new_heading:
            return
        for number in range(first, -1, -1):
            if _is_section_heading(self._old[number]):
                if self._is_missing(number):
                    self._returning.add(number)
                return

    def _is_missing(self, number: int) -> bool:
        return self._old[number] in self._missing


def _merged(text: str, leaving: set[int], returning: dict[int, list[str]]) -> str:
    end = line_end_of(text)
    merged = ""
    for number, line in enumerate([*split_lines(text), ""]):
        for restored in returning.get(number, []):
            merged = ended(merged, end) + restored + end
        if number not in leaving:
            merged += line
    return merged


def _is_section_heading(line: str) -> bool:
    return line.startswith("##")


def _positions(lines: list[str], now: list[str]) -> dict[int, int]:
    """Where each line that is still there has moved to."""
    positions = {}
    for was_at, is_at, size in SequenceMatcher(None, lines, now).get_matching_blocks():
        for offset in range(size):
            positions[was_at + offset] = is_at + offset
    return positions


def _bare_lines(data: bytes) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(Encoding.of(data).decode(data))]
