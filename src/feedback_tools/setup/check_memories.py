"""Checks of the memory stores, with the steps that mend what can safely be mended."""

import os
import re
from dataclasses import dataclass, field

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import cause
from feedback_tools.base.text import counted, one_line, tidy
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories import index
from feedback_tools.memories.entries import Index
from feedback_tools.memories.memory import Contents
from feedback_tools.memories.references import Names
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Listing, Removal, Retain
from feedback_tools.setup.checks import FAIL, OK, WARN, Check

HOST_LINES, HOST_BYTES = 200, 25_000
_FIX = "feedback-tools doctor --fix"
_COMMANDS = re.compile(r"(?i)\b(?:never|always|don['’]?t|do not|avoid|prefer|must)\b")
_INSTRUCTS = re.compile(rf"{_COMMANDS.pattern}|\b(?:should|instead|before|ask)\b")
_FEEDBACK_HEADING = re.compile(r"(?i)feedback|preference|correction|lesson|rule")
_MOST_NAMED = 10


@dataclass
class Findings:
    checks: list[Check] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)

    def warn(self, name: str, message: str, fix: str) -> None:
        self.checks.append(Check(name, WARN, message, fix))


def examine(env: Env) -> Findings:
    surveyed, found = selection.survey(env, Selection()), Findings()
    for contents in surveyed:
        label = env.tilde(contents.store.path)
        for reason in dict.fromkeys(skipped.reason for skipped in contents.skipped):
            names = [
                os.path.relpath(each.path, contents.store.path) for each in contents.skipped if each.reason == reason
            ]
            finding, _, fix = reason.partition("; ")
            message = f"in {label}, {_some(names)}: {finding}" if names != ["."] else f"{label}: {finding}"
            found.checks.append(Check("unreadable", WARN if contents.readable else FAIL, message, fix or "mend it"))
        if contents.readable:
            _examine_project(contents, label, found)
            try:
                _examine_index(contents, label, found)
            except OSError as error:
                found.checks.append(Check("index", FAIL, f"{contents.store.index}: {cause(error)}", "mend the file"))
    retained = journal.retained(env)
    waiting = [
        m for c in surveyed if not c.store.subagent for m in c.feedback if Retain(str(m.path), m.sha256) not in retained
    ]
    if waiting:
        message = f"{counted(len(waiting), 'feedback memory has', 'feedback memories have')} piled up"
        found.warn("feedback-memories", message, "/migrate-feedback-memories, or feedback-tools migrate")
    if not found.checks:
        message = f"{counted(len(surveyed), 'memory store')} under {env.tilde(hosts.default(env).config)}, all in order"
        found.checks.append(Check("memories", OK, message))
    return found


def _examine_project(contents: Contents, label: str, found: Findings) -> None:
    store = contents.store
    if len(store.projects) > max(len(store.slugs), 1):
        message = f"{label} is shared by projects with like names: {', '.join(store.projects)}"
        found.warn("shared-store", message, "give one of them its own autoMemoryDirectory")
    elif store.project and contents.memories and not os.path.exists(store.project):
        fix = f"feedback-tools migrate --memory-store={store.name}, then move or delete the rest"
        found.warn("project-gone", f"{label} belongs to {store.project}, which is gone", fix)


def _examine_index(contents: Contents, label: str, found: Findings) -> None:
    store, titles = contents.store, index.titles_in(contents)
    data = files.read_if_present(store.index)
    parsed = index.parsed(data or b"", Names(store.path, titles))
    if len(parsed.lines) > HOST_LINES or len(data or b"") > HOST_BYTES:
        message = (
            f"{label} has an index of {len(parsed.lines)} lines and {len(data or b''):,} bytes, past the host's "
            f"limit of {HOST_LINES} lines or {HOST_BYTES:,} bytes"
        )
        found.warn("index-too-long", message, "migrate its feedback memories, and shorten its entries")
    words = index.entry_words(parsed)
    dangling = _dangling(store, parsed, titles)
    # Without its file, an entry that instructs is all that is left of a lesson.
    last_words = {file: said for file in dangling if _COMMANDS.search(said := " ".join(words[file]))}
    if dangling := [file for file in dangling if file not in last_words]:
        found.warn("dangling-entries", f"{label} has entries that point at nothing: {_some(dangling)}", _FIX)
        found.removals += [Removal(str(store.path / file), str(store.path)) for file in dangling]
    named = {reference.file for number in range(len(parsed.lines)) for reference in parsed.references_on(number)}
    unlisted = {key: m for m in contents.memories if m.type and (key := index.key_of(m.path, store.path)) not in named}
    if unlisted:
        fix = _FIX if data is not None else f"create an empty MEMORY.md there, then run {_FIX}"
        found.warn("unlisted-memories", f"{label} has memories that no entry lists: {_some(list(unlisted))}", fix)
    for key, each in unlisted.items() if data is not None else ():
        found.listings.append(Listing(str(store.path), key, index.entry_for(key, each.name or key, each.description)))
    orphans = [f'"{one_line(said, 60)}", whose {file} is gone' for file, said in last_words.items()]
    if lines := orphans + _lessons_without_a_file(parsed):
        message = f"{label} has lessons that live only in its index: {_some(lines)}"
        found.warn("index-only-lessons", message, "record those that generalize with /capture-feedback")


def _dangling(store: MemoryStore, parsed: Index, titles: dict[str, str | None]) -> list[str]:
    listed = dict.fromkeys(part.file for entry in parsed.entries if entry.certain for part in entry.parts if part.file)
    # A link may also be written from the project's root, as to its docs.
    starts = [str(store.path), *store.projects]
    return [f for f in listed if f not in titles and not any(os.path.lexists(os.path.join(s, f)) for s in starts)]


def _lessons_without_a_file(parsed: Index) -> list[str]:
    """Lines that name no memory, and either instruct or are bullets under a heading about feedback."""
    taken = {number for entry in parsed.entries for number in (*entry.lines, *entry.details)}
    bullets = {lines.start for lines in parsed.bullets}
    heading, lessons = "", []
    for number, line in enumerate(parsed.lines):
        if parsed.levels[number]:
            heading = line
        elif not (number in taken or parsed.inert[number] or parsed.references_on(number) or line.startswith(">")):
            filed_as_feedback = number in bullets and (not heading or _FEEDBACK_HEADING.search(heading))
            if filed_as_feedback or _INSTRUCTS.search(line):
                lessons.append(f'line {number + 1}, "{one_line(tidy(line).replace("**", "").lstrip("-*+ "), 60)}"')
    return lessons


def _some(names: list[str]) -> str:
    more = f"; and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return "; ".join(names[:_MOST_NAMED]) + more
