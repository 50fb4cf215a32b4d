"""Moving lessons to another store, and with them the rules that rest on nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons import listing
from feedback_tools.lessons.changes import sent_among
from feedback_tools.lessons.listing import ByStore
from feedback_tools.records import marks
from feedback_tools.records.lessons import Lesson, Record, retracted_ids
from feedback_tools.records.marks import MOVED, Kind, Mark
from feedback_tools.records.projects import Origin
from feedback_tools.records.rules import Rule
from feedback_tools.rules import checks, stored
from feedback_tools.rules.editing import resting_only_on, rule_rewrites
from feedback_tools.runs import journal
from feedback_tools.runs.changing import changing, short_id
from feedback_tools.runs.journal import NewRecord, Rewrite, Run, RunState, Steps
from feedback_tools.store import owners, registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store

_COMMAND = "lessons move"


@dataclass(frozen=True)
class Unreached:
    """A lesson that holds in places which the new store does not reach."""

    id: str
    summary: str
    places: tuple[str, ...]


@dataclass(frozen=True)
class Moved:
    run: str | None
    summary: str
    store: str
    lessons: tuple[str, ...]
    rules: tuple[str, ...]
    repos: tuple[str, ...]  # the only ones that these now reach; empty for all
    sent: tuple[str, ...]  # the lessons that their old store's remote already has
    unreached: tuple[Unreached, ...]  # moved all the same, since they were named
    left: tuple[Unreached, ...]  # not named, and so not moved


def move(env: Env, ids: tuple[str, ...], to: str) -> Moved:
    """Without ids, the lessons that come from the store's repositories and from nowhere else."""
    with changing(env) as changes:
        target = _target(env, to, by_repos=not ids)
        found = _candidates(env, ids, target)
        unreached = _unreached(env, target, found)
        found = found if ids else _without(found, {each.id for each in unreached})
        moved = tuple(lesson.id for lessons in found.values() for lesson in lessons)
        sent = tuple(each for source, lessons in found.items() for each in sent_among(env, lessons, [source.store]))
        summary = f"moved {counted(len(moved), 'lesson')} to {target.name}"
        rules: dict[str, Rule] = {}
        if found:
            steps, rules = _steps(env, found, Catalog(env, registry.ready_to_write(env, target)))
            changes.make(_COMMAND, summary, steps)
    return Moved(
        run=changes.run,
        summary=summary,
        store=target.name,
        lessons=moved,
        rules=tuple(rules),
        repos=target.repos if target.is_dedicated else (),
        sent=sent,
        unreached=unreached if ids else (),
        left=() if ids else unreached,
    )


def require_undoable(env: Env, run: Run) -> None:
    """Refuses a move whose lessons have moved again. Taking it back could leave them in no store."""
    if run.command != _COMMAND:
        return
    for later in reversed(journal.load_all(env)):
        stands = later.id > run.id and later.command == _COMMAND and later.state != RunState.UNDONE
        if stands and _records_moved_by(env, later) & _records_moved_by(env, run):
            step = f"Undo that first: feedback-tools undo {short_id(env, later)}"
            raise Problem("undo-conflict", "its lessons have been moved again since, so nothing was undone.", step)


def _records_moved_by(env: Env, run: Run) -> set[str]:
    leaving = [record for record in journal.steps_of(env, run).records if record.store]
    return {each for record in leaving for each in marks.parse(Path(record.path), record.text.encode()).about}


def _target(env: Env, name: str, *, by_repos: bool) -> Store:
    store = registry.resolve(env, name)
    _require_personal(store)
    if by_repos and not store.is_dedicated:
        finding = f"store '{store.name}' is not for particular repositories."
        raise Problem("invalid-args", finding, "Give the ids of the lessons to move.")
    return store


def _require_personal(store: Store) -> None:
    if store.team:
        finding = f"'{store.name}' is a team's store, which colleagues read, so no lesson is moved to or from it."
        step = f"To give them a rule: feedback-tools rules share NAME --to {store.name}"
        raise Problem("team-store", finding, step, own_line=True)


def _candidates(env: Env, ids: tuple[str, ...], target: Store) -> ByStore:
    """The lessons in other stores that are named, or else that came up in one of the target's repositories."""
    others = [store for store in registry.present(env) if store.path != target.path]
    if ids:
        named = listing.find_among(env, ids, [*others, target])
        return {source: lessons for source, lessons in named.items() if source.store != target}
    sources = [Catalog(env, store) for store in others if not (store.team or store.readonly)]
    return {source: list(_from_repos_of(env, target, source)) for source in sources}


def _from_repos_of(env: Env, target: Store, source: Catalog) -> Iterator[Lesson]:
    for lesson in filter(None, (source.lesson(heading.id) for heading in source.headings())):
        if any(_reaches(env, target, sighting.origin) for sighting in lesson.sightings):
            yield lesson


def _unreached(env: Env, target: Store, found: ByStore) -> tuple[Unreached, ...]:
    unreached = {}
    for lesson in chain.from_iterable(found.values()):
        if places := _places_outside(env, target, lesson):
            unreached[lesson.id] = Unreached(lesson.id, lesson.shown.summary, places)
    return tuple(unreached.values())


def _without(found: ByStore, ids: set[str]) -> ByStore:
    kept = {source: [lesson for lesson in lessons if lesson.id not in ids] for source, lessons in found.items()}
    return {source: lessons for source, lessons in kept.items() if lessons}


def _reaches(env: Env, store: Store, origin: Origin) -> bool:
    return store.reaches(owners.project_of(env, origin, store.repos))


def _places_outside(env: Env, store: Store, lesson: Lesson) -> tuple[str, ...]:
    """Where the lesson holds, and the store would not tell it."""
    if not store.is_dedicated:
        return ()
    if lesson.everywhere:
        return ("every other project",)
    origins = [each.origin for each in lesson.sightings] + [each.place for each in lesson.inherited if each.place]
    places = [_place_of(origin) for origin in origins if not _reaches(env, store, origin)]
    places += [glob for each in lesson.inherited for glob in each.repos if glob not in store.repos]
    return tuple(dict.fromkeys(places))


def _place_of(origin: Origin) -> str:
    return origin.remote or origin.repo or origin.project or origin.memory_store or "an unknown project"


def _steps(env: Env, found: ByStore, target: Catalog) -> tuple[Steps, dict[str, Rule]]:
    """Each thing arrives before it leaves, so that a stopped run loses nothing. Also gives the rules that move."""
    rules: dict[str, Rule] = {}
    leaving: list[Rewrite] = []
    departures: list[NewRecord] = []
    for source, lessons in found.items():
        _require_personal(source.store)
        source.store.require_writable()
        for rule in _rules_going_with(env, source, lessons):
            rules[rule.name] = _joined(env, target, rule, rules.get(rule.name))
            leaving += rule_rewrites(env, source.store, rule.name, None)
        for lesson in lessons:
            departures.append(_marking(env, source.store, source.new_mark(Kind.RETRACTED, lesson.records, MOVED)))
    records, rewrites = _copies(found, target)
    records += [_marking(env, target.store, mark) for mark in _marks_on_arrival(found, target, rules)]
    for name, rule in rules.items():
        rewrites += rule_rewrites(env, target.store, name, rule)
    store = target.store
    return Steps(store.name, str(store.path), rewrites=(*rewrites, *leaving), records=(*records, *departures)), rules


def _marking(env: Env, store: Store, mark: Mark) -> NewRecord:
    return replace(NewRecord.of_mark(mark, Redactor(env.home)), store=store.name)


def _records_of(catalog: Catalog, lesson: Lesson) -> list[Record]:
    """Its events, and the marks about them. Retractions stay behind, since each store has its own."""
    events = {event.id for event in lesson.events}
    linked = [each for each in catalog.linked(lesson.id) if isinstance(each, Mark) and each.kind != Kind.RETRACTED]
    return [*lesson.events, *(mark for mark in linked if mark.id in lesson.records or events.intersection(mark.about))]


def _copies(found: ByStore, target: Catalog) -> tuple[list[NewRecord], list[Rewrite]]:
    """The records that the target lacks, and those that were edited since it last had them."""
    texts = {}
    for source, lessons in found.items():
        for record in (record for lesson in lessons for record in _records_of(source, lesson)):
            path = _path_of(source, record)
            texts[path.relative_to(source.store.path).as_posix()] = text.decode(files.read(path))
    folder = target.store.path
    new = [NewRecord(name, each) for name, each in texts.items() if not (folder / name).exists()]
    known = [journal.rewrite(folder / name, each) for name, each in texts.items() if (folder / name).exists()]
    return new, [step for step in known if step.before != step.after]


def _path_of(catalog: Catalog, record: Record) -> Path:
    if isinstance(record, Mark):
        return catalog.store.path_of_mark(record.id)
    return catalog.file_of(record.id)[0]


def _marks_on_arrival(found: ByStore, target: Catalog, rules: dict[str, Rule]) -> Iterator[Mark]:
    """The retractions by which each record counts in the target just if it did in its old store."""
    arriving: dict[str, Record] = {}
    withdrawn: set[str] = set()
    for source, lessons in found.items():
        for lesson in lessons:
            records = {record.id: record for record in _records_of(source, lesson)}
            arriving |= records
            withdrawn |= records.keys() & retracted_ids(source.linked(lesson.id))
            withdrawn |= _marks_of_namesakes(target, lesson, rules)
    living = arriving.keys() - withdrawn
    in_the_way = _retractions_against(living, arriving, _linked_in(target, arriving))
    withdrawn |= {name for mark in in_the_way for name in mark.about} - living
    for about in filter(None, (withdrawn, {mark.id for mark in in_the_way})):
        yield target.new_mark(Kind.RETRACTED, tuple(sorted(about)), MOVED)


def _linked_in(target: Catalog, arriving: dict[str, Record]) -> dict[str, Record]:
    """What the target already has about these records, or about their texts."""
    keys = {*arriving, *filter(None, (record.fingerprint for record in arriving.values()))}
    return {record.id: record for key in keys for record in target.linked(key)}


def _retractions_against(living: set[str], arriving: dict[str, Record], there: dict[str, Record]) -> list[Mark]:
    """The target's retractions that are in force and would withdraw one of the living records."""
    retractions = [each for each in there.values() if isinstance(each, Mark) and each.kind == Kind.RETRACTED]
    rest = [each for each in (there | arriving).values() if each not in retractions]
    lifted = retracted_ids(list(there.values()))
    return [mark for mark in retractions if mark.id not in lifted and living & retracted_ids([*rest, mark])]


def _marks_of_namesakes(target: Catalog, lesson: Lesson, moving: dict[str, Rule]) -> set[str]:
    """Those that would say that the target's rule addressed the lesson, where it only has the same name."""

    def is_namesake(name: str) -> bool:
        versions = stored.versions(target.store, name)
        return name not in moving and any(set(rule.lessons).isdisjoint(lesson.records) for rule in versions)

    return {fix.mark.id for fix in lesson.fixes if fix.mark and fix.rule and is_namesake(fix.rule)}


def _rules_going_with(env: Env, source: Catalog, lessons: list[Lesson]) -> Iterator[Rule]:
    for name in source.store.rule_conflicts():
        if any(fix.rule == name for lesson in lessons for fix in lesson.fixes):
            raise stored.conflict(source.store, name)
    rules = stored.read_all(env, source.store)
    for name in resting_only_on(filter(None, rules.values()), source, lessons):
        checks.require_replaceable(env, source, name)
        yield from filter(None, [rules[name]])


def _joined(env: Env, target: Catalog, rule: Rule, also_moving: Rule | None) -> Rule:
    """With the lessons of an identical rule in the target. A different one of that name is never replaced."""
    namesakes = [*stored.versions(target.store, rule.name), *filter(None, [also_moving])]
    if not all(map(rule.says_the_same_as, namesakes)):
        raise Problem(
            "rule-conflict",
            f"store '{target.store.name}' would have two different rules '{rule.name}', so nothing was moved.",
            f"Retire one, or give both the same text. To read them: feedback-tools rules show {rule.name} --store NAME",
            own_line=True,
        )
    checks.require_replaceable(env, target, rule.name, rule)
    return replace(rule, lessons=tuple(sorted(set(rule.lessons).union(*(each.lessons for each in namesakes)))))
