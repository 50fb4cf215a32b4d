"""Tidying lessons in an editor: the list that the user is offered, and the one run that their edits become."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import checkouts, files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line, printable
from feedback_tools.lessons import amending, changes, listing, similarity
from feedback_tools.lessons.changes import Change
from feedback_tools.records.lessons import Lesson, event_line
from feedback_tools.records.projects import Project, project_names
from feedback_tools.records.relapses import Status
from feedback_tools.rules.editing import Retracted, RuleDraft, retraction
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Steps
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.registry import ShortIds

_VERBS = ("keep", "reword", "everywhere", "here", "merge", "drop")
_ALIKE = 0.25
_HELP = """
# k, keep        leave it as it is, unless you change its words
# r, reword      give it the words on its line
# e, everywhere  tell it in every project
# h, here        tell it only in its own projects
# m, merge       make it one with the line above, in that line's words
# d, drop        withdraw it, and any rule that rests only on dropped lessons
#
# Lines may be moved. A lesson whose line you remove is kept.
# To change nothing, empty the file. To take it all back: feedback-tools undo
"""


@dataclass
class _Line:
    number: int
    verb: str
    catalog: Catalog
    lesson: Lesson
    new_words: str | None
    merged: list[Lesson] = field(default_factory=list)  # from the lines below


def draft_for(env: Env, project: Project | None) -> RuleDraft:
    name = f"tidy-{files.digest(ascii(project.folder).encode())[:8]}" if project else "tidy"
    return RuleDraft(env.state / "drafts" / f"{name}.txt")


def _offered_file(draft: RuleDraft) -> Path:
    """It has a line for each lesson on offer: its short id, and how it stood."""
    return draft.path.with_suffix(".offered")


def _standing(lesson: Lesson) -> str:
    return " ".join([lesson.id, *sorted(lesson.records)])


def _words(lesson: Lesson) -> str:
    return printable(one_line(event_line(lesson.shown)))


def offer(env: Env, project: Project | None, draft: RuleDraft) -> bool:
    """Begin the draft with a line a lesson. False if there is no lesson."""
    groups: list[tuple[int, str, list[Lesson]]] = []
    catalogs = [Catalog(env, store) for store in registry.stores_to_read(env, None)]
    for catalog in catalogs:
        headings = listing.Wanted(addressed_too=True, project=project).passing(catalog)
        lessons = list(filter(None, (catalog.lesson(each.id) for each in headings)))
        where = f" (store {catalog.store.name})" if catalogs[1:] else ""
        groups += [(order, reason + where, group) for order, reason, group in _groups(env, catalog, lessons)]
    short, document, offered = ShortIds.of_events(env).short, "", ""
    for _, reason, group in sorted(groups, key=lambda each: each[0]):
        document += f"# {printable(one_line(reason))}\n"
        document += "".join(f"keep {short(each.id)} {_words(each)}\n" for each in group) + "\n"
        offered += "".join(f"{short(each.id)} {_standing(each)}\n" for each in group)
    if groups:
        draft.begin(document + _HELP.lstrip())
        files.write(_offered_file(draft), offered.encode())
    return bool(groups)


def _groups(env: Env, catalog: Catalog, lessons: list[Lesson]) -> Iterator[tuple[int, str, list[Lesson]]]:
    """Each lesson once, with its group's place in the list and its reason."""
    left = {lesson.id: lesson for lesson in lessons}
    lesson_of = {event.id: lesson.id for lesson in lessons for event in lesson.events}
    near = similarity.lessons_near(catalog, [lesson.shown.id for lesson in lessons], _ALIKE)
    for lesson in lessons:
        alike = [lesson_of[each.id] for each in near.get(lesson.shown.id, ()) if lesson_of.get(each.id) in left]
        if alike and lesson.id in left:
            yield 0, "Alike", [left.pop(each) for each in (lesson.id, *alike)]
    by_reason: dict[tuple[int, str], list[Lesson]] = {}
    for lesson in left.values():
        by_reason.setdefault(_reason(env, lesson), []).append(lesson)
    yield from ((*reason, group) for reason, group in by_reason.items())


def _reason(env: Env, lesson: Lesson) -> tuple[int, str]:
    if lesson.status == Status.ADDRESSED:
        return 4, "Addressed already"
    machine = Redactor(env.home)(env.machine)
    is_gone = all(
        each.machine == machine and each.project and not checkouts.is_here(str(env.path(each.project)))
        for each in lesson.origins
    )
    if is_gone and not (lesson.everywhere or lesson.inherited):
        return 1, f"From a project that is gone: {', '.join(project_names(lesson.origins))}"
    return (2, "Never seen again") if len(lesson.origins) == 1 else (3, "Came up more than once")


def discard(draft: RuleDraft) -> None:
    draft.discard()
    files.remove(_offered_file(draft))


def apply(env: Env, draft: RuleDraft) -> Retracted:
    """Make one run of the draft's edits. Raises `invalid-decision`, naming each bad line, before any change."""
    redact, steps = Redactor(env.home), Steps()
    summaries: list[str] = []
    with changing(env) as run:
        catalogs = [Catalog(env, store) for store in registry.stores_to_read(env, None)]
        lines = [line for line in _read(draft, catalogs) if line.verb != "keep" or line.new_words or line.merged]
        for catalog in dict.fromkeys(line.catalog for line in lines):
            store = catalog.store
            store.require_writable()
            for change in _changes(env, catalog, [line for line in lines if line.catalog is catalog]):
                if not (part := change.steps(store, redact)).empty:
                    summaries.append(change.summary)
                    records = (*steps.records, *(replace(each, store=store.name) for each in part.records))
                    steps = replace(part, records=records, rewrites=steps.rewrites + part.rewrites)
        sent = changes.sent_among(env, [line.lesson for line in lines if line.verb == "drop"], registry.present(env))
        summary = ", ".join(summaries) or "nothing changed"
        run.make("lessons tidy", summary, steps)
    discard(draft)
    ids = tuple(lesson.id for line in lines for lesson in (line.lesson, *line.merged))
    return Retracted(run.run, summary, ids, redact.count, sent)


def _changes(env: Env, catalog: Catalog, lines: list[_Line]) -> Iterator[Change]:
    edits = []
    for line in lines:
        if line.verb == "drop":
            continue
        lesson, words = line.lesson, line.new_words
        everywhere = {"everywhere": True, "here": False}.get(line.verb)
        if line.merged:
            group = [lesson, *line.merged]
            yield changes.merging(catalog, group)
            wordings = sorted((event for each in group for event in each.wordings), key=lambda event: event.id)
            if lesson._replace(wordings=tuple(wordings)).shown != lesson.shown:  # another's words would win
                words = words or event_line(lesson.shown)
                lesson = lesson._replace(sightings=tuple(seen for each in group for seen in each.sightings))
        if words or everywhere is not None:
            edits.append((lesson, amending.Edit(words, everywhere=everywhere)))
        edits += [(each, amending.Edit(everywhere=everywhere)) for each in line.merged if everywhere is not None]
    yield amending.amendments(env, catalog, edits)
    yield retraction(env, catalog, [line.lesson for line in lines if line.verb == "drop"])


def _fields(document: str) -> Iterator[tuple[int, str, str, str]]:
    """Each line's number, verb, id and words."""
    for number, line in enumerate(document.split("\n"), 1):
        verb, name, words, *_ = [*line.split(maxsplit=2), "", "", ""]
        if verb and not verb.startswith("#"):
            whole = next((each for each in _VERBS if verb.lower() in (each, each[0])), verb)
            yield number, whole, name.upper(), one_line(words)


def _read(draft: RuleDraft, catalogs: list[Catalog]) -> list[_Line]:
    """The lines, with each that merges folded into the one above."""
    rows = text.decode(files.read_if_present(_offered_file(draft)) or b"").splitlines()
    offered = {name.upper(): stood for name, _, stood in (row.partition(" ") for row in rows)}
    old_words = {name: words for _, _, name, words in _fields(draft.original())}
    lines: list[_Line] = []
    faults, above = [], None
    for number, verb, name, words in _fields(draft.edited() or ""):
        stood, new_words = offered.pop(name, ""), words if words and words != old_words.get(name) else None
        found = _still_as_offered(catalogs, stood)
        line = _Line(number, verb, *found, new_words) if found else None
        fault = None
        if verb not in _VERBS:
            fault = f"'{one_line(verb, 30)}' is none of {', '.join(_VERBS)}"
        elif not stood:
            fault = "its lesson has a line already" if name in old_words else "it has no id from this list"
        elif verb == "reword" and not words:
            fault = "it needs the new words"
        elif not line:
            if verb != "keep" or new_words:
                fault = "its lesson has changed since the list was made, so remove the line"
        elif verb != "merge":
            lines.append(line)
        elif not (fault := _why_not_merged(line, above)) and above:
            above.merged.append(line.lesson)
        above = above if verb == "merge" else line
        if fault:
            faults.append(f"line {number}: {fault}.")
    if faults:
        raise Problem("invalid-decision", "\n".join(["nothing was changed.", *faults]))
    return lines


def _still_as_offered(catalogs: list[Catalog], stood: str) -> tuple[Catalog, Lesson] | None:
    """The lesson that stood so, unless it has changed or gone since."""
    for catalog in catalogs:
        if lesson := catalog.lesson(stood.partition(" ")[0]):
            return (catalog, lesson) if _standing(lesson) == stood else None
    return None


def _why_not_merged(line: _Line, above: _Line | None) -> str | None:
    if not above:
        return "it has no line above to merge into, or that lesson has changed since the list was made"
    if above.verb == "drop":
        return f"it would merge into line {above.number}, which is dropped"
    if above.catalog is not line.catalog:
        return f"it would merge into line {above.number}, which is in another store"
    return f"its new words belong on line {above.number}, into which it merges" if line.new_words else None
