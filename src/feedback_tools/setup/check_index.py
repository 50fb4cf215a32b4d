"""Checks of one memory store's index."""

import os
import re

from feedback_tools.base import files
from feedback_tools.base.text import one_line, tidy
from feedback_tools.hosts.protocol import IndexLimit
from feedback_tools.memories import index
from feedback_tools.memories.entries import Index
from feedback_tools.memories.memory import Contents, Memory
from feedback_tools.memories.references import Names
from feedback_tools.memories.stores import INDEX, MemoryStore
from feedback_tools.runs.journal import Listing, Removal
from feedback_tools.setup.findings import Findings, some

_FIX = "feedback-tools doctor --fix"
_COMMANDS = re.compile(r"(?i)\b(?:never|always|don['’]?t|do not|avoid|prefer|must)\b")
_INSTRUCTS = re.compile(rf"{_COMMANDS.pattern}|\b(?:should|instead|before|ask)\b")
_FEEDBACK_HEADING = re.compile(r"(?i)feedback|preference|correction|lesson|rule")
_QUOTED_LENGTH = 60


def examine(contents: Contents, label: str, limit: IndexLimit, found: Findings) -> None:
    store = contents.store
    titles = index.titles_in(contents)
    saved = files.read_if_present(store.index)
    data = saved or b""
    parsed = index.parsed(data, Names(store.path, titles))
    missing = [file for file in _listed_files(parsed) if file not in titles and not _exists(store, file)]
    last_words = _last_words(parsed, missing)

    _report_length(len(parsed.lines), len(data), limit, label, found)
    _report_dangling(store, [file for file in missing if file not in last_words], label, found)
    _report_unlisted(store, _unlisted(contents, parsed), label, found, has_index=saved is not None)
    _report_lessons(parsed, last_words, label, found)


def _report_length(lines: int, size: int, limit: IndexLimit, label: str, found: Findings) -> None:
    if lines > limit.lines or size > limit.size:
        message = (
            f"{label} has an index of {lines} lines and {size:,} bytes, past the host's "
            f"limit of {limit.lines} lines or {limit.size:,} bytes"
        )
        found.warn("index-too-long", message, "migrate its feedback memories, and shorten its entries")


def _report_dangling(store: MemoryStore, dangling: list[str], label: str, found: Findings) -> None:
    if dangling:
        found.warn("dangling-entries", f"{label} has entries that point at nothing: {some(dangling)}", _FIX)
        found.removals += [Removal(str(store.path / file), str(store.path)) for file in dangling]


def _report_unlisted(
    store: MemoryStore, unlisted: dict[str, Memory], label: str, found: Findings, *, has_index: bool
) -> None:
    if not unlisted:
        return
    message = f"{label} has memories that no entry lists: {some(list(unlisted))}"
    if not has_index:
        found.warn("unlisted-memories", message, f"create an empty {INDEX} there, then run {_FIX}")
        return
    found.warn("unlisted-memories", message, _FIX)
    for key, memory in unlisted.items():
        entry = index.entry_for(key, memory.name or key, memory.description)
        found.listings.append(Listing(str(store.path), key, entry))


def _report_lessons(parsed: Index, last_words: dict[str, str], label: str, found: Findings) -> None:
    lessons = [f'"{one_line(said, _QUOTED_LENGTH)}", whose {file} is gone' for file, said in last_words.items()]
    lessons += _lessons_without_a_file(parsed)
    if lessons:
        message = f"{label} has lessons that live only in its index: {some(lessons)}"
        found.warn("index-only-lessons", message, "record those that generalize with /capture-feedback")


def _listed_files(parsed: Index) -> list[str]:
    """Each once, from the entries that are surely entries."""
    listed = []
    for entry in parsed.entries:
        if entry.certain:
            listed += [part.file for part in entry.parts if part.file]
    return list(dict.fromkeys(listed))


def _exists(store: MemoryStore, file: str) -> bool:
    """A link may also be written from the project's root, as to its docs."""
    return any(os.path.lexists(os.path.join(start, file)) for start in (store.folder, *store.projects))


def _last_words(parsed: Index, missing: list[str]) -> dict[str, str]:
    """By file. Without its file, an entry that instructs is all that is left of a lesson."""
    words = index.entry_words(parsed)
    said_of = {file: " ".join(words[file]) for file in missing}
    return {file: said for file, said in said_of.items() if _COMMANDS.search(said)}


def _unlisted(contents: Contents, parsed: Index) -> dict[str, Memory]:
    """The typed memories that no line names, by the key that an entry would use."""
    named: set[str | None] = set()
    for number in range(len(parsed.lines)):
        named.update(reference.file for reference in parsed.references_on(number))
    typed = {index.key_of(memory.path, contents.store.path): memory for memory in contents.memories if memory.type}
    return {key: memory for key, memory in typed.items() if key not in named}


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
