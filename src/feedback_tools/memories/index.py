"""Editing an index: entries go or come back, and every other byte stays."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from feedback_tools.base import files, markdown
from feedback_tools.base.text import as_saved, line_end_of, one_line, split_lines, tidy
from feedback_tools.memories import references
from feedback_tools.memories.entries import Entry, Index
from feedback_tools.memories.folder import INDEX
from feedback_tools.memories.memory import Contents
from feedback_tools.memories.outline import is_table_row
from feedback_tools.memories.references import Names


def key_of(path: Path | str, folder: Path) -> str:
    """How the index in this folder names a file."""
    return references.key(os.path.relpath(path, folder).replace(os.sep, "/"))


def rekeyed(file: str, folder: Path, other: Path) -> str:
    """How the other folder's index names a file of this one's."""
    return key_of(f"{folder}/{file}", other)


def names_in(contents: Contents, folder: Path, gone: Mapping[str, str | None] | None = None) -> Names:
    """Every file that the index in this folder could name. `gone` adds paths, each with its frontmatter `name`."""
    titles = dict(gone or {})
    titles.update((file.path, None) for file in contents.skipped)
    titles.update((str(memory.path), memory.name) for memory in contents.memories)
    return Names(folder, {key_of(path, folder): title for path, title in titles.items()})


def read_all(contents: Contents, gone: Mapping[str, str | None] | None = None) -> dict[Path, Index]:
    """A memory store's indexes, by folder."""
    found = {}
    for folder in contents.index_folders:
        if data := files.read_if_present(folder / INDEX):
            found[folder] = parsed(data, names_in(contents, folder, gone))
    return found


def words_in(indexes: Mapping[Path, Index], root: Path) -> dict[str, list[str]]:
    """What all these indexes say of each file, by its key from the root."""
    words: dict[str, list[str]] = {}
    for folder, index in indexes.items():
        for file, said in entry_words(index).items():
            words.setdefault(rekeyed(file, folder, root), []).extend(said)
    return words


def parsed(data: bytes, names: Names) -> Index:
    return Index(as_saved(data).text, names)


def entry_words(index: Index) -> dict[str, list[str]]:
    """What the index says of each file."""
    words: dict[str, list[str]] = {}
    for entry in index.entries:
        for share in entry.parts:
            words.setdefault(share.file, []).append(tidy(index.words_of(entry, share)))
    return words


def without(data: bytes, names: Names, gone: Collection[str]) -> tuple[bytes, set[str]]:
    """The index less these files' entries, and those of the files that had one."""
    saved = as_saved(data)
    index = Index(saved.text, names)
    listed = {file for entry in index.entries for file in entry.files}
    lines = list(index.lines)  # a line that goes is emptied, so that the others keep their numbers
    for entry in index.entries:
        if not entry.files.isdisjoint(gone):
            rest = _other_shares(entry, gone) or _sole_listing(index, entry, listed.union(gone))
            for number in entry.lines if rest else (*entry.lines, *entry.details):  # details stay while any of it does
                lines[number] = ""
            lines[entry.lines.start] = rest
    _drop_unused_definitions(index, lines, gone)
    _drop_emptied_headings(index, lines)
    return saved.encode("".join(lines)), listed.intersection(gone)


def _other_shares(entry: Entry, gone: Collection[str]) -> str:
    """The entry with only the memories that stay; empty if none does."""
    shares, text = entry.parts, entry.text
    kept = [number for number, share in enumerate(shares) if share.file not in gone]
    if not kept:
        return ""
    rest = text[: shares[0].start]
    for number in kept[:-1]:
        rest += text[shares[number].start : shares[number + 1].start]  # with the separator after it
    last = shares[kept[-1]]
    return rest + text[last.start : last.end] + text[shares[-1].end :]


def _sole_listing(index: Index, entry: Entry, accounted_for: set[str]) -> str:
    """What must stay of an entry that goes, because it is all that lists some other memory."""
    text, own = entry.text, entry.parts[0].reference
    for other in index.names.references(text, index.urls):
        is_unlisted = index.names.exists(other.file) and other.file not in accounted_for
        if is_unlisted and other.start >= own.end:
            resume = own.end if is_table_row(text) else other.start  # a row keeps all its cells
            return text[: own.start] + text[resume:]
    return ""


def _drop_unused_definitions(index: Index, lines: list[str], gone: Collection[str]) -> None:
    remaining = "".join(line for number, line in enumerate(lines) if number not in index.definitions).casefold()
    for number, (label, url) in index.definitions.items():
        if index.inert[number] or f"[{label}]" in remaining:
            continue
        if index.names.linked(url) in gone:
            lines[number] = ""


def _drop_emptied_headings(index: Index, lines: list[str]) -> None:
    """Innermost first, since a section is empty once its subsections have gone."""
    for heading in reversed(index.section_headings()):
        section = index.section_under(heading)
        if "".join(index.lines[section]).strip() and not "".join(lines[section]).strip():
            lines[heading : section.stop] = [""] * (section.stop - heading)


def with_entries(data: bytes, entries: Iterable[str]) -> bytes:
    saved = as_saved(data)
    end = line_end_of(saved.text)
    added = "".join(entry + end for entry in entries)
    if saved.codec == "cp1252":
        added = added.encode("cp1252", "xmlcharrefreplace").decode("cp1252")
    return saved.encode(_ended(saved.text, end) + added) if added else data


def _ended(text: str, end: str) -> str:
    """The text, ready for another line."""
    if not text or text.endswith(("\r", "\n")):
        return text
    return text + end


def entry_for(file: str, title: str, hook: str | None) -> str:
    url = re.sub(r"[ ()<>#%?]", lambda char: f"%{ord(char[0]):02X}", file)
    title = one_line(re.sub(r"[\[\]\\]", " ", title), 80)
    return f"- [{title}]({url})" + (f" — {one_line(hook, 150)}" if hook else "")


def mentions(text: str, names: Names, gone: Collection[str]) -> list[tuple[int, str]]:
    """The line numbers at which prose still names a file that is gone, with that file."""
    lines = split_lines(text)
    found = []
    for number, (line, in_fence) in enumerate(zip(lines, markdown.fenced(lines), strict=True), start=1):
        may_name_one = "[" in line or ".md" in line.lower()  # most lines are spared the slower search
        if may_name_one and not in_fence:
            named = dict.fromkeys(reference.file for reference in names.references(line))
            found += [(number, file) for file in named if file and file in gone]
    return found


class Reverted(NamedTuple):
    data: bytes
    conflicts: list[str]  # lines that could not be put back, as when the text that replaced them has changed too


def revert(current: bytes, before: bytes, after: bytes) -> Reverted:
    """Take back the edit from `before` to `after`, keeping whatever else has happened to `current`."""
    if current in (after, before):
        return Reverted(before, [])
    reversal = _Reversal(old=_bare_lines(before), edited=_bare_lines(after), now=_bare_lines(current))
    returning = reversal.returning_lines()
    saved = as_saved(current)
    text = _merged(saved.text, reversal.leaving, returning)
    try:
        return Reverted(saved.encode(text), reversal.conflicts)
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
            merged = _ended(merged, end) + restored + end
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
    return [line.rstrip("\r\n") for line in split_lines(as_saved(data).text)]
