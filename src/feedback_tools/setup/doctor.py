"""`doctor`: the checks of the set-up, those of the memory stores, and mending what is safe to mend."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause
from feedback_tools.base.text import counted, decode, one_line, split_lines, tidy
from feedback_tools.guards import log
from feedback_tools.hosts import delivery, selection
from feedback_tools.hosts.host import IndexLimit
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories import index
from feedback_tools.memories.entries import Index
from feedback_tools.memories.folder import INDEX, MemoryStore
from feedback_tools.memories.memory import Contents, Memory
from feedback_tools.runs import carry_out, journal
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Listing, Removal, Retain, Steps
from feedback_tools.setup.checks import FIX, SET_UP, Check, Health, failed, passed, warning

_MOST_NAMED = 10
_MAKE_ROOM = "migrate its feedback memories, and shorten its entries"
_COMMANDS = re.compile(r"(?i)\b(?:never|always|don['’]?t|do not|avoid|prefer|must)\b")
_INSTRUCTS = re.compile(rf"{_COMMANDS.pattern}|\b(?:should|instead|before|ask)\b")
_FEEDBACK_HEADING = re.compile(r"(?i)feedback|preference|correction|lesson|rule")
_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class Diagnosis:
    config: str
    checks: tuple[Check, ...]
    run: str | None = None
    fixed: str | None = None
    host_folders: tuple[str, ...] = ()


@dataclass
class Findings:
    """What is wrong in the memory stores, with the steps that mend it."""

    checks: list[Check] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)

    def warn(self, name: str, message: str, fix: str) -> None:
        self.checks.append(warning(name, message, fix))


def doctor(env: Env, *, fix: bool) -> Diagnosis:
    run, fixed = _mend(env) if fix else (None, None)
    quiet = replace(env, warn=lambda _: None)  # what would be a warning is a finding here
    checks: list[Check] = []
    for name, check in (SET_UP | {"memories": lambda env: _examine(env).checks}).items():
        try:
            checks += check(quiet)
        except (OSError, Problem) as error:
            checks.append(failed(name, env.problem(error)))
    folders = tuple(str(host.config) for host in delivery.served_hosts(quiet))
    return Diagnosis(str(hosts.with_memories(env).config), tuple(checks), run, fixed, folders)


def _mend(env: Env) -> tuple[str | None, str | None]:
    """Gives the run, and what it did to the indexes."""
    with changing(env) as changes:
        delivery.write_outputs(env)
        log.dismiss_failures(delivery.folder_of_guard_hook(env))
        found = _examine(env)
        folders_of = {step: {step.folder, str(Path(step.path).parent)} for step in found.removals}
        editable = _editable(env, {step.folder for step in found.listings}.union(*folders_of.values()))
        removals = tuple(step for step, folders in folders_of.items() if folders <= editable)
        listings = tuple(step for step in found.listings if step.folder in editable)
        summary = f"removed {counted(len(removals), 'entry', 'entries')}, added {len(listings)}"
        changes.make("doctor --fix", summary, Steps(removals=removals, listings=listings))
    return changes.run, summary if removals or listings else None


def _editable(env: Env, folders: set[str]) -> set[str]:
    """Each of the others costs a warning."""
    editable = set()
    for folder in folders:
        try:
            carry_out.require_editable(Path(folder))
        except OSError as error:
            env.warn(env.explain(error))
        else:
            editable.add(folder)
    return editable


def _examine(env: Env) -> Findings:
    host = hosts.memories(env)
    surveyed = selection.survey(env, Selection())
    found = Findings()
    for contents in surveyed:
        _examine_store(env, contents, found)
    if waiting := _count_waiting(env, surveyed):
        message = f"{counted(waiting, 'feedback memory has', 'feedback memories have')} piled up"
        found.warn("feedback-memories", message, "/migrate-feedback-memories, or feedback-tools migrate")
    if not found.checks:
        message = f"{counted(len(surveyed), 'memory store')} under {env.tilde(host.config)}, all in order"
        found.checks.append(passed("memories", message))
    return found


def _examine_store(env: Env, contents: Contents, found: Findings) -> None:
    label = env.tilde(contents.store.path)
    _examine_skipped(contents, label, found)
    if not contents.readable:
        return
    _examine_project(env, contents, label, found)
    try:
        _examine_indexes(contents, label, hosts.memories(env).index_limit, found)
    except OSError as error:
        found.checks.append(Check("index", Health.FAIL, f"{contents.store.index}: {cause(error)}", "mend the file"))


def _examine_skipped(contents: Contents, label: str, found: Findings) -> None:
    """Files that were skipped for the same reason make one finding."""
    names_by_reason: dict[tuple[str, str | None], list[str]] = {}
    for skipped in contents.skipped:
        name = os.path.relpath(skipped.path, contents.store.path)
        names_by_reason.setdefault((skipped.finding or skipped.reason, skipped.fix), []).append(name)
    health = Health.WARN if contents.readable else Health.FAIL
    for (finding, fix), names in names_by_reason.items():
        place = label if names == [os.curdir] else f"in {label}, {_some(names)}"
        found.checks.append(Check("unreadable", health, f"{place}: {finding}", fix or "mend it"))


def _examine_project(env: Env, contents: Contents, label: str, found: Findings) -> None:
    store = contents.store
    if len(store.projects) > max(len(store.slugs), 1):
        message = f"{label} is shared by projects with like names: {', '.join(store.projects)}"
        found.warn("shared-store", message, hosts.memories(env).separate_stores_step)
    elif store.project and contents.memories and not os.path.exists(store.project):
        fix = f"feedback-tools migrate --memory-store={store.name}, then move or delete the rest"
        found.warn("project-gone", f"{label} belongs to {store.project}, which is gone", fix)


def _count_waiting(env: Env, surveyed: list[Contents]) -> int:
    """The feedback memories that a migration would take up."""
    retained = journal.retained(env)
    feedback = [memory for contents in surveyed if not contents.store.subagent for memory in contents.feedback]
    return sum(Retain(str(memory.path), memory.sha256) not in retained for memory in feedback)


def _examine_indexes(contents: Contents, label: str, limit: IndexLimit, found: Findings) -> None:
    store = contents.store
    indexes = index.read_all(contents)
    missing = _missing_files(store, indexes)
    last_words = _last_words(index.words_in(indexes, store.path), missing)
    dangling = [file for file in missing if file not in last_words]

    if not _fits(data := files.read_if_present(store.index) or b"", limit):
        size = f"an index of {_line_count(data)} lines and {len(data):,} bytes"
        message = f"{label} has {size}, past the host's limit of {limit.lines} lines or {limit.size:,} bytes"
        found.warn("index-too-long", message, _MAKE_ROOM)
    if dangling:
        found.warn("dangling-entries", f"{label} has entries that point at nothing: {_some(dangling)}", FIX)
        found.removals += [Removal(str(store.path / file), str(store.path)) for file in dangling]
    for folder, unlisted in _unlisted(contents, indexes).items():
        fix = _plan_listings(contents, folder, unlisted, dangling, limit, found)
        names = [index.key_of(memory.path, store.path) for memory in unlisted]
        found.warn("unlisted-memories", f"{label} has memories that no entry lists: {_some(names)}", fix)
    _report_lessons(store, indexes, last_words, label, found)


def _line_count(data: bytes) -> int:
    return len(split_lines(decode(data)))


def _fits(data: bytes, limit: IndexLimit) -> bool:
    return len(data) <= limit.size and _line_count(data) <= limit.lines


def _plan_listings(
    contents: Contents, folder: Path, unlisted: list[Memory], dangling: list[str], limit: IndexLimit, found: Findings
) -> str:
    """Plan the entries that fit in this folder's index once the dangling ones have gone, and give the next step."""
    saved = files.read_if_present(folder / INDEX)
    if saved is None:
        return f"create an empty {INDEX} there, then run {FIX}"
    gone = {index.rekeyed(file, contents.store.path, folder) for file in dangling}
    data, _ = index.without(saved, index.names_in(contents, folder), gone)
    fix = FIX
    for memory in unlisted:
        key = index.key_of(memory.path, folder)
        entry = index.entry_for(key, memory.name or key, memory.description)
        longer = index.with_entries(data, [entry])
        if _fits(longer, limit):
            data = longer
            found.listings.append(Listing(str(folder), key, entry))
        else:
            fix = f"the index has no room for them all: {_MAKE_ROOM}, then run {FIX}"
    return fix


def _report_lessons(
    store: MemoryStore, indexes: dict[Path, Index], last_words: dict[str, str], label: str, found: Findings
) -> None:
    lessons = [f'"{one_line(said, _QUOTED_LENGTH)}", whose {file} is gone' for file, said in last_words.items()]
    for folder, parsed in indexes.items():
        place = "" if folder == store.path else f"{index.key_of(folder / INDEX, store.path)}, "
        lessons += [place + lesson for lesson in _lessons_without_a_file(parsed)]
    if lessons:
        message = f"{label} has lessons that live only in its index: {_some(lessons)}"
        found.warn("index-only-lessons", message, "record those that generalize with /capture-feedback")


def _missing_files(store: MemoryStore, indexes: dict[Path, Index]) -> list[str]:
    """Each once, from the entries that are surely entries. A link may also be written from the project's root."""
    missing = []
    for folder, parsed in indexes.items():
        starts = (str(folder), store.folder, *store.projects)
        listed = [part.file for entry in parsed.entries if entry.certain for part in entry.parts]
        for file in filter(None, listed):
            if not parsed.names.exists(file) and not any(os.path.lexists(Path(start, file)) for start in starts):
                missing.append(index.rekeyed(file, folder, store.path))
    return list(dict.fromkeys(missing))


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
    in_entries = {number for entry in parsed.entries for number in (*entry.lines, *entry.details)}
    bullets = {lines.start for lines in parsed.bullets}
    about_feedback = True  # as is what stands above the first heading
    lessons = []
    for number, line in enumerate(parsed.lines):
        if parsed.levels[number]:
            about_feedback = bool(_FEEDBACK_HEADING.search(line))
        elif number not in in_entries and _is_own_prose(parsed, number):
            filed_as_feedback = about_feedback and number in bullets
            if filed_as_feedback or _INSTRUCTS.search(line):
                words = one_line(tidy(line).replace("**", "").lstrip("-*+ "), _QUOTED_LENGTH)
                lessons.append(f'line {number + 1}, "{words}"')
    return lessons


def _is_own_prose(parsed: Index, number: int) -> bool:
    is_quotation = parsed.lines[number].startswith(">")
    return not (is_quotation or parsed.inert[number] or parsed.references_on(number))


def _some(names: list[str]) -> str:
    more = f"; and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return "; ".join(names[:_MOST_NAMED]) + more
