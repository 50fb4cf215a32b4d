"""Editing an index: entries go or come back, and every other byte stays."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from feedback_tools.base import files, markdown
from feedback_tools.base.text import Encoding, one_line, split_lines, tidy
from feedback_tools.memories import references
from feedback_tools.memories.entries import Entry, Index
from feedback_tools.memories.line_ends import ended, line_end_of
from feedback_tools.memories.memory import Contents
from feedback_tools.memories.outline import is_table_row
from feedback_tools.memories.references import Names
from feedback_tools.memories.revert import revert as revert
from feedback_tools.memories.stores import INDEX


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
    return Index(Encoding.of(data).decode(data), names)


def entry_words(index: Index) -> dict[str, list[str]]:
    """What the index says of each file."""
    words: dict[str, list[str]] = {}
    for entry in index.entries:
        for share in entry.parts:
            words.setdefault(share.file, []).append(tidy(index.words_of(entry, share)))
    return words


def without(data: bytes, names: Names, gone: Collection[str]) -> tuple[bytes, set[str]]:
    """The index less these files' entries, and those of the files that had one."""
    index = parsed(data, names)
    listed = {file for entry in index.entries for file in entry.files}
    lines = list(index.lines)  # a line that goes is emptied, so that the others keep their numbers
    for entry in index.entries:
        if not entry.files.isdisjoint(gone):
            rest = _other_shares(entry, gone) or _sole_listing(index, entry, listed.union(gone))
            _replace_entry(lines, entry, rest)
    _drop_unused_definitions(index, lines, gone)
    _drop_emptied_headings(index, lines)
    return Encoding.of(data).encode("".join(lines)), listed.intersection(gone)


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


def _replace_entry(lines: list[str], entry: Entry, rest: str) -> None:
    """Its details stay for as long as any of it does."""
    for number in entry.lines:
        lines[number] = ""
    if rest:
        lines[entry.lines.start] = rest
        return
    for number in entry.details:
        lines[number] = ""


def _drop_unused_definitions(index: Index, lines: list[str], gone: Collection[str]) -> None:
    remaining = "".join(line for number, line in enumerate(lines) if number not in index.definitions).casefold()
    for number, definition in index.definitions.items():
        if index.inert[number] or f"[{definition.label}]" in remaining:
            continue
        if index.names.linked(definition.url) in gone:
            lines[number] = ""


def _drop_emptied_headings(index: Index, lines: list[str]) -> None:
    """Innermost first, since a section is empty once its subsections have gone."""
    for heading in reversed(index.section_headings()):
        section = index.section_under(heading)
        if _has_content(index.lines[section]) and not _has_content(lines[section]):
            lines[heading : section.stop] = [""] * (section.stop - heading)


def _has_content(lines: list[str]) -> bool:
    return any(map(str.strip, lines))


def with_entries(data: bytes, entries: Iterable[str]) -> bytes:
    encoding = Encoding.of(data)
    text = encoding.decode(data)
    end = line_end_of(text)
    added = "".join(entry + end for entry in entries)
    if encoding.codec == "cp1252":
        added = added.encode("cp1252", "xmlcharrefreplace").decode("cp1252")
    return encoding.encode(ended(text, end) + added) if added else data


def entry_for(file: str, title: str, hook: str | None) -> str:
    url = re.sub(r"[ ()<>#%?]", lambda char: f"%{ord(char[0]):02X}", file)
    title = one_line(re.sub(r"[\[\]\\]", " ", title), 80)
    return f"- [{title}]({url})" + (f" — {one_line(hook, 150)}" if hook else "")


def mentions(text: str, names: Names, gone: Collection[str]) -> list[tuple[int, str]]:
    """The line numbers at which prose still names a file that is gone, with that file."""
    lines = split_lines(text)
    found = []
    for number, (line, in_fence) in enumerate(zip(lines, markdown.fenced(lines), strict=True), start=1):
        if not in_fence:
            found += [(number, file) for file in _files_named(line, names) if file in gone]
    return found


def _files_named(line: str, names: Names) -> list[str]:
    if "[" not in line and ".md" not in line.lower():  # most lines, which are spared the slower search
        return []
    named = [reference.file for reference in names.references(line) if reference.file is not None]
    return list(dict.fromkeys(named))
