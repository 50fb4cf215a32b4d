"""Editing an index: entries go or come back, and every other byte stays."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from pathlib import Path

from feedback_tools.base import markdown
from feedback_tools.base.text import Encoding, one_line, split_lines, tidy
from feedback_tools.memories import references
from feedback_tools.memories.entries import Entry, Index
from feedback_tools.memories.memory import Contents
from feedback_tools.memories.references import Names


def key_of(path: Path, folder: Path) -> str:
    return references.key(str(path)[len(str(folder)) + 1 :].replace(os.sep, "/"))


def titles_in(contents: Contents) -> dict[str, str | None]:
    """Every file that an entry could name, with its frontmatter `name`."""
    folder = contents.store.path
    skipped = {key_of(Path(file.path), folder): None for file in contents.skipped}
    return {**skipped, **{key_of(memory.path, folder): memory.name for memory in contents.memories}}


def parsed(data: bytes, names: Names) -> Index:
    return Index(Encoding.of(data).decode(data), names)


def entry_words(index: Index) -> dict[str, list[str]]:
    """What the index says of each file."""
    words: dict[str, list[str]] = {}
    for entry in index.entries:
        for part in entry.parts:
            words.setdefault(part.file, []).append(tidy(index.words_of(entry, part)))
    return words


def without(data: bytes, names: Names, gone: Collection[str]) -> tuple[bytes, set[str]]:
    """The index less these files' entries, and those of the files that had one."""
    index = parsed(data, names)
    lines = list(index.lines)
    listed = {part.file for entry in index.entries for part in entry.parts}
    for entry in index.entries:
        if any(part.file in gone for part in entry.parts):
            rest = _rest_of(entry, gone) or _rescued(index, entry, {*listed, *gone})
            for number in (*entry.lines, *(() if rest else entry.details)):
                lines[number] = ""
            lines[entry.lines.start] = rest
    remaining = "".join(line for number, line in enumerate(lines) if number not in index.definitions).casefold()
    for number, definition in index.definitions.items():
        unused = f"[{definition[1].casefold()}]" not in remaining
        if unused and not index.inert[number] and names.linked(definition[2]) in gone:
            lines[number] = ""
    _drop_emptied_headings(index, lines)
    return Encoding.of(data).encode("".join(lines)), listed.intersection(gone)


def _rest_of(entry: Entry, gone: Collection[str]) -> str:
    parts, text = entry.parts, entry.text
    kept = [number for number, part in enumerate(parts) if part.file not in gone]
    if not kept:
        return ""
    separators = [text[parts[number].end : parts[number + 1].start] for number in kept[:-1]]
    shares = [text[parts[number].start : parts[number].end] for number in kept]
    middle = "".join(share + separator for share, separator in zip(shares, [*separators, ""], strict=True))
    return text[: parts[0].start] + middle + text[parts[-1].end :]


def _rescued(index: Index, entry: Entry, accounted_for: set[str]) -> str:
    """What must stay of an entry that goes, because it is all that lists some other memory."""
    text, first = entry.text, entry.parts[0]
    for other in index.names.references(text, index.urls):
        if other.start >= first.reference.end and other.file not in accounted_for and index.names.exists(other.file):
            if text.lstrip().startswith("|"):
                return text[: first.start] + text[first.reference.end :]
            return text[: first.start] + text[other.start :]
    return ""


def _drop_emptied_headings(index: Index, lines: list[str]) -> None:
    """Innermost first. The title, which heads the whole file, is not a section and stays."""
    headings = [number for number, level in enumerate(index.levels) if level]
    if headings and index.levels[headings[0]] == 1 and index.levels.count(1) == 1:
        headings = headings[1:]
    for heading in reversed(headings):
        level = index.levels[heading]
        start = heading + (1 if index.lines[heading].lstrip().startswith("#") else 2)
        end = next((n for n in range(start, len(lines)) if 0 < index.levels[n] <= level), len(lines))
        had_content = any(line.strip() for line in index.lines[start:end])
        if had_content and not any(line.strip() for line in lines[start:end]):
            lines[heading:end] = [""] * (end - heading)


def with_entries(data: bytes, entries: Iterable[str]) -> bytes:
    encoding = Encoding.of(data)
    text = encoding.decode(data)
    end = _line_end(text)
    added = "".join(entry + end for entry in entries)
    if encoding.codec == "cp1252":
        added = added.encode("cp1252", "xmlcharrefreplace").decode("cp1252")
    return encoding.encode(_ended(text, end) + added) if added else data


def entry_for(file: str, title: str, hook: str | None) -> str:
    url = re.sub(r"[ ()<>#%?]", lambda char: f"%{ord(char[0]):02X}", file)
    title = one_line(re.sub(r"[\[\]\\]", " ", title), 80)
    return f"- [{title}]({url})" + (f" — {one_line(hook, 150)}" if hook else "")


def revert(current: bytes, before: bytes, after: bytes) -> tuple[bytes, list[str]]:
    """Take back the edit from `before` to `after` in a file that may have changed since.

    Also gives the lines that could not be put back, because the text that replaced them has changed too.
    """
    if current in (after, before):
        return before, []
    encoding = Encoding.of(current)
    end = _line_end(encoding.decode(current))
    lines = split_lines(encoding.decode(current))
    old, edited, now = (_bare_lines(data) for data in (before, after, current))
    old_at, edited_at = _positions(old, now), _positions(edited, now)
    missing = Counter(old) - Counter(now)
    renamed = any(line.startswith("##") for line in Counter(now) - Counter(old))
    wanted: set[int] = set()
    conflicts = []
    for action, old_start, old_end, start, stop in SequenceMatcher(None, old, edited).get_opcodes():
        lost = [n for n in range(old_start, old_end) if missing[old[n]] and old[n].strip()]
        if action == "equal" or (old_start < old_end and not lost):
            continue
        for replacement in range(start, stop):
            if replacement in edited_at:
                lines[edited_at[replacement]] = ""
            elif lost:
                shared = set(edited[replacement].split())
                lost.remove(closest := max(lost, key=lambda n: len(shared.intersection(old[n].split()))))
                conflicts.append(old[closest])
        # A later run may have taken the heading that these entries were under.
        heading = next((n for n in range(old_start, -1, -1) if lost and old[n].startswith("##")), None)
        lost += [heading] if heading is not None and missing[old[heading]] and not renamed else []
        wanted.update(lost, (n for n in range(old_start, old_end) if lost and not old[n].strip() and missing[old[n]]))
    inserts: dict[int, list[str]] = {}
    anchor = min(old_at.values(), default=0)
    for number, line in enumerate(old):
        if number in wanted:
            inserts.setdefault(anchor, []).append(line + end)
        elif number in old_at:
            anchor = old_at[number] + 1
    merged = ""
    for number, line in enumerate([*lines, ""]):
        merged = (_ended(merged, end) + "".join(inserts[number]) if inserts.get(number) else merged) + line
    try:
        return encoding.encode(merged), conflicts
    except UnicodeEncodeError:
        return current, conflicts + [line.rstrip() for added in inserts.values() for line in added]


def mentions(text: str, names: Names, gone: Collection[str]) -> list[tuple[int, str]]:
    """The line numbers at which prose still names a file that is gone, with that file."""
    lines = split_lines(text)
    return [
        (number, file)
        for number, (line, in_fence) in enumerate(zip(lines, markdown.fenced(lines), strict=True), start=1)
        if not in_fence and ("[" in line or ".md" in line.lower())
        for file in dict.fromkeys(reference.file for reference in names.references(line))
        if file is not None and file in gone
    ]


def _positions(lines: list[str], now: list[str]) -> dict[int, int]:
    """Where each line that is still there has moved to."""
    return {a + n: b + n for a, b, size in SequenceMatcher(None, lines, now).get_matching_blocks() for n in range(size)}


def _bare_lines(data: bytes) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(Encoding.of(data).decode(data))]


def _line_end(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def _ended(text: str, end: str) -> str:
    return text + end if text and text[-1] not in "\r\n" else text
