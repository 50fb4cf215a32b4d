"""Checks of one memory store's indexes."""

import os
import re
from functools import cache, partial
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.text import decode, one_line, split_lines, tidy
from feedback_tools.hosts.host import IndexLimit
from feedback_tools.memories import index
from feedback_tools.memories.entries import Index
from feedback_tools.memories.memory import INDEX, Contents, Memory, MemoryStore
from feedback_tools.runs.journal import Listing, Removal
from feedback_tools.setup.findings import Findings, some

_FIX = "feedback-tools doctor --fix"
_MAKE_ROOM = "migrate its feedback memories, and shorten its entries"
_COMMANDS = re.compile(r"(?i)\b(?:never|always|don['’]?t|do not|avoid|prefer|must)\b")
_INSTRUCTS = re.compile(rf"{_COMMANDS.pattern}|\b(?:should|instead|before|ask)\b")
_FEEDBACK_HEADING = re.compile(r"(?i)feedback|preference|correction|lesson|rule")
_QUOTED_LENGTH = 60


def examine(contents: Contents, label: str, limit: IndexLimit, found: Findings) -> None:
    store = contents.store
    indexes = index.read_all(contents)
    missing = _missing_files(store, indexes)
    last_words = _last_words(index.words_in(indexes, store.path), missing)
    dangling = [file for file in missing if file not in last_words]

    _report_length(files.read_if_present(store.index) or b"", limit, label, found)
    _report_dangling(store, dangling, label, found)
    for folder, unlisted in _unlisted(contents, indexes).items():
        fix = _plan_listings(contents, folder, unlisted, dangling, limit, found)
        names = [index.key_of(memory.path, store.path) for memory in unlisted]
        found.warn("unlisted-memories", f"{label} has memories that no entry lists: {some(names)}", fix)
    _report_lessons(store, indexes, last_words, label, found)


def _line_count(data: bytes) -> int:
    return len(split_lines(decode(data)))


def _fits(data: bytes, limit: IndexLimit) -> bool:
    return len(data) <= limit.size and _line_count(data) <= limit.lines


def _report_length(data: bytes, limit: IndexLimit, label: str, found: Findings) -> None:
    if not _fits(data, limit):
        message = (
            f"{label} has an index of {_line_count(data)} lines and {len(data):,} bytes, past the host's "
            f"limit of {limit.lines} lines or {limit.size:,} bytes"
        )
        found.warn("index-too-long", message, _MAKE_ROOM)


def _report_dangling(store: MemoryStore, dangling: list[str], label: str, found: Findings) -> None:
    if dangling:
        found.warn("dangling-entries", f"{label} has entries that point at nothing: {some(dangling)}", _FIX)
        found.removals += [Removal(str(store.path / file), str(store.path)) for file in dangling]


def _plan_listings(
    contents: Contents, folder: Path, unlisted: list[Memory], dangling: list[str], limit: IndexLimit, found: Findings
) -> str:
    """Plan the entries that fit in this folder's index once the dangling ones have gone, and give the next step."""
    saved = files.read_if_present(folder / INDEX)
    if saved is None:
        return f"create an empty {INDEX} there, then run {_FIX}"
    gone = {index.rekeyed(file, contents.store.path, folder) for file in dangling}
    data, _ = index.without(saved, index.names_in(contents, folder), gone)
    fix = _FIX
    for memory in unlisted:
        key = index.key_of(memory.path, folder)
        entry = index.entry_for(key, memory.name or key, memory.description)
        longer = index.with_entries(data, [entry])
        if _fits(longer, limit):
            data = longer
            found.listings.append(Listing(str(folder), key, entry))
        else:
            fix = f"the index has no room for them all: {_MAKE_ROOM}, then run {_FIX}"
    return fix


def _report_lessons(
    store: MemoryStore, indexes: dict[Path, Index], last_words: dict[str, str], label: str, found: Findings
) -> None:
    lessons = [f'"{one_line(said, _QUOTED_LENGTH)}", whose {file} is gone' for file, said in last_words.items()]
    for folder, parsed in indexes.items():
        place = "" if folder == store.path else f"{index.key_of(folder / INDEX, store.path)}, "
        lessons += [place + lesson for lesson in _lessons_without_a_file(parsed)]
    if lessons:
        message = f"{label} has lessons that live only in its index: {some(lessons)}"
        found.warn("index-only-lessons", message, "record those that generalize with /capture-feedback")


def _missing_files(store: MemoryStore, indexes: dict[Path, Index]) -> list[str]:
    """Each once, from the entries that are surely entries. A link may also be written from the project's root."""
    missing = []
    for folder, parsed in indexes.items():
        starts = (str(folder), store.folder, *store.projects)
        for file in _listed_files(parsed):
            if not parsed.names.exists(file) and not any(os.path.lexists(Path(start, file)) for start in starts):
                missing.append(index.rekeyed(file, folder, store.path))
    return list(dict.fromkeys(missing))


def _listed_files(parsed: Index) -> list[str]:
    return [part.file for entry in parsed.entries if entry.certain for part in entry.parts if part.file]


def _last_words(words: dict[str, list[str]], missing: list[str]) -> dict[str, str]:
    """By file. Without its file, an entry that instructs is all that is left of a lesson."""
    said_of = {file: " ".join(words[file]) for file in missing}
    return {file: said for file, said in said_of.items() if _COMMANDS.search(said)}


def _unlisted(contents: Contents, indexes: dict[Path, Index]) -> dict[Path, list[Memory]]:
    """The typed memories that no line names, by the folder of their nearest index."""
    named = _named_files(contents, indexes)
    unlisted: dict[Path, list[Memory]] = {}
    for memory in contents.memories:
        if memory.type and index.key_of(memory.path, contents.store.path) not in named:
            unlisted.setdefault(contents.index_folder_of(memory.path), []).append(memory)
    return unlisted


def _named_files(contents: Contents, indexes: dict[Path, Index]) -> set[str]:
    """What an index names, directly or through a plain page such as a subfolder's README."""
    root = contents.store.path
    named: set[str] = set()
    for folder, parsed in indexes.items():
        named |= _named_in(parsed, folder, root)
    pages = [page for page in contents.memories if not page.type and index.key_of(page.path, root) in named]
    names_in = cache(partial(index.names_in, contents))
    for page in pages:
        folder = page.path.parent
        named |= _named_in(Index(page.body, names_in(folder)), folder, root)
    return named


def _named_in(parsed: Index, folder: Path, root: Path) -> set[str]:
    references = [each for number in range(len(parsed.lines)) for each in parsed.references_on(number)]
    return {index.rekeyed(reference.file, folder, root) for reference in references if reference.file}


def _lessons_without_a_file(parsed: Index) -> list[str]:
    """Lines that name no memory, and either instruct or are bullets under a heading about feedback."""
    in_entries = _lines_of_entries(parsed)
    bullets = {lines.start for lines in parsed.bullets}
    about_feedback = True  # as is what stands above the first heading
    lessons = []
    for number, line in enumerate(parsed.lines):
        if parsed.levels[number]:
            about_feedback = bool(_FEEDBACK_HEADING.search(line))
        elif number not in in_entries and _is_own_prose(parsed, number):
            filed_as_feedback = about_feedback and number in bullets
            if filed_as_feedback or _INSTRUCTS.search(line):
                lessons.append(f'line {number + 1}, "{_without_markup(line)}"')
    return lessons


def _lines_of_entries(parsed: Index) -> set[int]:
    numbers: set[int] = set()
    for entry in parsed.entries:
        numbers.update(entry.lines, entry.details)
    return numbers


def _is_own_prose(parsed: Index, number: int) -> bool:
    is_quotation = parsed.lines[number].startswith(">")
    return not (is_quotation or parsed.inert[number] or parsed.references_on(number))


def _without_markup(line: str) -> str:
    return one_line(tidy(line).replace("**", "").lstrip("-*+ "), _QUOTED_LENGTH)
