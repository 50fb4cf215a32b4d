"""Writing what only the brief brings back into each project's memories, for a user who is leaving."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, files, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line
from feedback_tools.hosts.host import IndexLimit
from feedback_tools.hosts.projects import project_at
from feedback_tools.memories import index
from feedback_tools.memories.folder import INDEX
from feedback_tools.records import events
from feedback_tools.records.lessons import Lesson, event_line
from feedback_tools.records.projects import Origin, Project, project_names
from feedback_tools.rules import brief
from feedback_tools.rules.sources import said_by_files
from feedback_tools.runs import indexes, journal
from feedback_tools.runs.carry_out import require_editable
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Listing, Rewrite, Steps, packed
from feedback_tools.store.catalog import Catalog


@dataclass(frozen=True)
class Unplaced:
    """A lesson that reaches no project on this machine."""

    id: str
    summary: str
    projects: tuple[str, ...]


@dataclass
class Restored:
    run: str | None = None
    memories: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)  # those for whose entries the index has no room
    unplaced: list[Unplaced] = field(default_factory=list)


@dataclass(frozen=True)
class _Note:
    """A memory to be."""

    source: str  # a lesson's id or a rule's name, by which a second restoring knows it
    summary: str
    body: str
    old_name: str | None = None
    origin: Origin | None = None
    hook: str | None = None  # for its entry, which may have said more than the memory

    @property
    def label(self) -> str:
        return yamltext.dump({"restoredFrom": self.source})

    def text(self, name: str) -> str:
        """It has the correction's own session and date, so that a migration does not take it for a new one."""
        header = {"name": name, "description": self.summary, "type": "feedback"}
        if self.origin:
            header |= {"originSessionId": self.origin.session or "", "modified": self.origin.at}
        return f"---\n{yamltext.dump(header)}{self.label}---\n\n{self.body}\n"


def restore(env: Env) -> Restored:
    """One run, which only adds."""
    host, memories, result = hosts.with_memories(env), hosts.memories(env), Restored()
    with changing(env) as changes:
        held, old_names = brief.holdings(env, host), _old_names(env)
        lessons = {
            lesson.id: (source.catalog, lesson)
            for source in held.stores
            for heading in source.catalog.headings()
            if not source.hides(heading) and (lesson := source.catalog.lesson(heading.id))
        }
        notes: dict[Path, dict[str, _Note]] = {}
        placed: set[str] = set()
        for root in _project_folders(env, (lesson for _, lesson in lessons.values())):
            project = project_at(env, root)
            found = brief.reach(held._replace(in_files=frozenset(said_by_files(host, root, list(held.rules)))), project)
            rules = found.briefed_rules + found.omitted_rules
            here = [
                _Note(f"rule:{rule.name}", one_line(rule.text, 150), rule.text, f"{rule.name}.md") for rule in rules
            ]
            here += [_note_of(*lessons[each.id], project, old_names) for each in found.lessons if each.id in lessons]
            notes.setdefault(files.real(memories.folder_loaded_in(root)), {}).update(
                (note.source + note.body, note) for note in here
            )
            placed.update(each.id for source in held.stores for each in source.catalog.seen_in(project))
            if here and not memories.is_on_in(root):
                env.warn(f"auto memory is off in {env.tilde(root)}. Turn it on, or the agent will not read these.")
        parts = [_steps_in(folder, own.values(), memories.index_limit, result) for folder, own in notes.items() if own]
        steps = Steps(
            rewrites=tuple(step for part in parts for step in part.rewrites),
            listings=tuple(step for part in parts for step in part.listings),
        )
        changes.make("uninstall --restore", f"wrote back {counted(len(result.memories), 'memory', 'memories')}", steps)
    result.run = changes.run
    unplaced = [lesson for _, lesson in lessons.values() if lesson.id not in placed]
    result.unplaced = [Unplaced(each.id, each.shown.summary, project_names(each.origins)) for each in unplaced]
    return result


def _project_folders(env: Env, lessons: Iterable[Lesson]) -> list[Path]:
    """The roots of those on this machine that the host or a lesson knows of."""
    memories = hosts.memories(env)
    paths = memories.known_projects().union(*(store.projects for store in memories.stores()))
    for lesson in lessons:
        places = [*lesson.origins, *(each.place for each in lesson.inherited if each.place)]
        paths.update(str(env.path(each.project)) for each in places if each.project and _is_rooted(each.project))
    return sorted({checkouts.root_of(Path(path)) for path in paths if checkouts.is_here(path)})


def _is_rooted(path: str) -> bool:
    """Another system's path would pass for a relative one."""
    return path.partition("/")[0] == "~" or os.path.isabs(path)


def _old_names(env: Env) -> dict[str | None, str]:
    """The file names of the memories that were migrated on this machine, by their events."""
    names: dict[str | None, str] = {}
    for run in journal.load_all(env):
        if run.command.startswith("migrate"):
            with env.or_warn():
                for removal in journal.steps_of(env, run).removals:
                    names.setdefault(removal.event, Path(removal.path).name)
    return names


def _note_of(catalog: Catalog, lesson: Lesson, project: Project, old_names: dict[str | None, str]) -> _Note:
    """In the words that the lesson had in this project, unless it has been given new ones."""
    own = [each for each in lesson.wordings if project.holds(each.origin) and not lesson.shown.supersedes]
    event = own[0] if own else lesson.shown
    name = next((old_names[each.id] for each in (event, *lesson.events) if each.id in old_names), None)
    origin = next((each for each in lesson.origins if project.holds(each)), lesson.origins[0])
    return _Note(
        lesson.id, event.summary, events.lesson_text(catalog.file_of(event.id)[1]), name, origin, event_line(event)
    )


def _steps_in(folder: Path, notes: Iterable[_Note], limit: IndexLimit, result: Restored) -> Steps:
    """Add the memories that this folder lacks, and as many entries as the host would load."""
    present = indexes.survivors_in(folder).memories
    texts = b"".join(files.read(each.path) for each in present).replace(b"\r", b"")
    said = {events.fingerprint(each.body, each.description or "") for each in present}
    taken = {INDEX.casefold(), *(path.name.casefold() for path in folder.glob("*"))}
    before = files.read_if_present(folder / INDEX)
    listed, rewrites, listings = before or b"", [], []
    for note in notes:
        if note.label.encode() in texts or events.fingerprint(note.body, note.summary) in said:
            continue
        name = next(each for each in _file_names(note) if each.casefold() not in taken)
        taken.add(name.casefold())
        path = folder / name
        rewrites.append(Rewrite(str(path), None, packed(note.text(path.stem).encode())))
        result.memories.append(str(path))
        entry = index.entry_for(name, path.stem, note.hook or note.summary)
        longer = index.with_entries(listed, [entry])
        if len(longer.splitlines()) > limit.lines or len(longer) > limit.size:
            result.unlisted.append(str(path))
        else:
            listed = longer
            listings.append(Listing(str(folder), index.key_of(path, folder), entry))
    if not listings:
        return Steps(rewrites=tuple(rewrites))
    if before is None:
        return Steps(rewrites=(*rewrites, Rewrite(str(folder / INDEX), None, packed(listed))))
    require_editable(folder)
    return Steps(rewrites=tuple(rewrites), listings=tuple(listings))


def _file_names(note: _Note) -> Iterator[str]:
    """The best first, without end."""
    words = re.findall(r"[a-z0-9]+", note.summary.lower())[:6]
    best = note.old_name or "_".join(["feedback", *words])[:60] + ".md"
    yield best
    yield from (f"{Path(best).stem}_{number}.md" for number in count(2))
