"""How a migration's plan is put to its judge: as review pages, as lines to approve, and as text to edit."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redaction
from feedback_tools.base.text import one_line, printable, printable_json
from feedback_tools.hosts.projects import found_again
from feedback_tools.intake import batch
from feedback_tools.intake.batch import PAGE_ROOM, Decision, Decisions, Page, Route
from feedback_tools.intake.destinations import Destinations, Filled
from feedback_tools.intake.habits import Habits, Said, habits_among
from feedback_tools.intake.migration import (
    MIGRATION,
    Excerpt,
    Match,
    MatchKind,
    MemoryItem,
    MigrationPlan,
    new_lessons,
    routes_of,
)
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.memories.memory import Skipped
from feedback_tools.records.lessons import memory_line
from feedback_tools.records.projects import Project
from feedback_tools.records.relapses import Status
from feedback_tools.rules import brief
from feedback_tools.rules.brief import Holdings, Source
from feedback_tools.runs import indexes
from feedback_tools.store.catalog import Heading
from feedback_tools.store.folder import Store
from feedback_tools.store.registry import ShortIds

_REASON = 100
_REASON_ROOM = 2 * _REASON  # kept free for each item, so that no decision moves it to another page
_SHORT_REASON = 60
_LEAD = 280  # a memory mostly begins with its rule, and then the story behind it
_SHORT_SUMMARY = 100
_STRONG = 20  # percent
_CHUNK = 2_000
_MATCHES_SHOWN = 3
_WORTH_A_PLACE = 15  # percent; an event or guidance this close is shown even when three memories are closer


@dataclass(frozen=True)
class Reviewed:
    id: str
    path: str
    project: str
    name: str
    description: str
    body: str
    continued: bool
    route: Route
    reason: str | None
    similar: tuple[Match, ...]


def review_page(env: Env, number: int, ids: Sequence[str], *, short: bool) -> Page[Reviewed]:
    """A page of the named memories, whole; without any, of all, whole or as their leads and strong matches."""
    plan = MIGRATION.load(env)
    items: Sequence[MemoryItem] = plan.items
    pages, routes = plan.pages, routes_of(env, plan, Destinations(env, plan.store))
    if ids:
        items = MIGRATION.items_named(plan, ids, "memory")
        pages = paginate(items)
    elif short:
        items = list(map(_shortened, items))
        pages = paginate(items, _SHORT_REASON)
        routes = {item.id: _hint(item, routes[item.id]) for item in items}
    by_id = {item.id: item for item in items}
    shown = [_reviewed(by_id[each.item], each, routes[each.item]) for each in batch.parts_on_page(pages, number)]
    return Page(number, len(pages), shown)


def _shortened(item: MemoryItem) -> MemoryItem:
    strong = [match for match in item.similar if match.percent >= _STRONG]
    similar = tuple(replace(match, summary=one_line(match.summary, _SHORT_SUMMARY)) for match in strong)
    return replace(item, summary=one_line(item.summary, _LEAD), body=one_line(item.body, _LEAD), similar=similar)


def _hint(item: MemoryItem, decision: Decision) -> Decision:
    """The route, with a reason only where that is news to the reader: a proposal not to capture."""
    if item.decision or decision.route is Route.CAPTURE:
        return Decision(decision.route)
    return Decision(decision.route, one_line(decision.reason or "", _SHORT_REASON))


def paginate(items: Sequence[MemoryItem], reason_room: int = _REASON_ROOM) -> tuple[tuple[Excerpt, ...], ...]:
    """Fill pages in order. A row of alike memories is not split if a page can hold it."""
    blocks: list[tuple[list[Excerpt], int]] = []
    for row in _rows_of_alike(items):
        sizes = dict(sized for item in row for sized in _excerpts(item, reason_room))
        if sum(sizes.values()) <= PAGE_ROOM:
            blocks.append((list(sizes), sum(sizes.values())))
        else:
            blocks += [([excerpt], size) for excerpt, size in sizes.items()]
    return tuple(tuple(chain.from_iterable(page)) for page in batch.fill_pages(blocks))


def _rows_of_alike(items: Sequence[MemoryItem]) -> list[list[MemoryItem]]:
    """Joins the closest pairs first, so that those end up nearest to each other."""
    row_of = {item.id: [item] for item in items}
    pairs = [(match.percent, item.id, match.ref) for item in items for match in item.similar if match.ref in row_of]
    for percent, one, other in sorted(pairs, reverse=True):
        shorter, longer = sorted((row_of[one], row_of[other]), key=len)
        if percent >= _STRONG and shorter is not longer:
            longer += shorter
            row_of |= {item.id: longer for item in shorter}
    return list({row[0].id: row for row in row_of.values()}.values())


def _excerpts(item: MemoryItem, reason_room: int) -> Iterator[tuple[Excerpt, int]]:
    """Each with the characters that it takes, as JSON or as text."""
    bare = _reviewed(item, Excerpt(item.id, 0, 0), Decision(Route.CAPTURE))
    frame = _printed_size(asdict(bare)) + reason_room
    start, size = 0, frame
    for offset in range(0, len(item.body), _CHUNK):
        chunk = _printed_size(item.body[offset : offset + _CHUNK])
        if size + chunk > PAGE_ROOM and offset > start:
            yield Excerpt(item.id, start, offset), size
            start, size = offset, frame
        size += chunk
    yield Excerpt(item.id, start, len(item.body)), size


def _printed_size(value: object) -> int:
    printed = printable_json(value)
    return len(printed) + printed.count("\\n")


def _reviewed(item: MemoryItem, excerpt: Excerpt, decision: Decision) -> Reviewed:
    return Reviewed(
        id=item.id,
        path=item.path,
        project=item.source.label,
        name=item.name,
        description=item.summary,
        body=item.body[excerpt.start : excerpt.end],
        continued=excerpt.start > 0,
        route=decision.route,
        reason=decision.reason and one_line(printable(decision.reason), _REASON),
        similar=_worth_showing(item.similar),
    )


def _worth_showing(matches: tuple[Match, ...]) -> tuple[Match, ...]:
    """The closest of each kind, then the closest of the rest. They are shown closest first."""
    ranked = sorted(matches, key=lambda match: -match.percent)
    closest = {match.kind: match for match in reversed(ranked) if match.percent >= _WORTH_A_PLACE}
    shown = sorted(ranked, key=lambda match: match not in closest.values())[:_MATCHES_SHOWN]
    return tuple(match for match in ranked if match in shown)


# The plan as it is put up for approval.


@dataclass(frozen=True, kw_only=True)
class Line(Decision):
    id: str
    path: str
    name: str
    project: str
    store: str  # the first, if the projects that use it have several
    real_folder: str | None  # where that is not the usual one: a deletion behind a link may travel
    duplicate_summary: str | None
    redacted: int
    redactions: tuple[Redaction, ...]
    similar: tuple[Match, ...]


@dataclass(frozen=True)
class Overview:
    plan: str
    digest: str
    config: str
    store: str
    stores: tuple[Filled, ...]
    counts: dict[Route, int]
    pages: int
    items: list[Line]
    skipped: tuple[Skipped, ...]
    unreadable: tuple[str, ...]
    warnings: tuple[str, ...]
    undecided: int
    retained_before: int
    redacted: int
    lessons_in_store: int
    briefed: bool
    subagents_briefed: bool
    unbriefed: int
    habits: Habits
    without_project: int  # of the new lessons


def overview(env: Env, plan: MigrationPlan) -> Overview:
    stores, host, event_ids = Destinations(env, plan.store), hosts.with_memories(env), ShortIds.of_events(env)
    routes = routes_of(env, plan, stores)
    summaries = {item.id: routes[item.id].summary or item.summary for item in plan.items}
    lines = [_line(env, stores, item, routes[item.id], summaries, event_ids) for item in plan.items]
    local = [item for item in plan.items if routes[item.id].route is Route.CAPTURE and not routes[item.id].everywhere]
    return Overview(
        plan=str(MIGRATION.path(env)),
        digest=MIGRATION.digest(plan),
        config=str(host.config),
        store=plan.store,
        stores=new_lessons(stores, [item for item in plan.items if routes[item.id].route is Route.CAPTURE]),
        counts=MIGRATION.counts(routes),
        pages=len(plan.pages),
        items=lines,
        skipped=plan.skipped,
        unreadable=plan.unreadable,
        warnings=plan.warnings,
        undecided=len(plan.items) - len(plan.decisions),
        retained_before=plan.retained_before,
        redacted=sum(each.redacted for each in lines if each.route is Route.CAPTURE),
        lessons_in_store=len(stores.catalog(stores.addressed).headings()),
        briefed=host.hooks.briefs(),
        subagents_briefed=host.hooks.briefs_subagents(),
        without_project=sum(all(map(stores.is_lost, stores.origins_of(item.source))) for item in local),
        unbriefed=_unbriefed(env, plan, routes, stores, briefed=host.hooks.briefs_subagents()),
        habits=habits_among(env, stores, _said(plan, routes, stores)),
    )


def _said(plan: MigrationPlan, routes: Decisions, stores: Destinations) -> list[Said]:
    """What will be there afterwards, as a lesson or a retained memory, each with its duplicates."""
    entries_in = cache(indexes.entries_in)
    alike: dict[str, list[MemoryItem]] = defaultdict(list)
    for item in sorted(plan.items, key=lambda item: bool(routes[item.id].duplicate_of)):
        if routes[item.id].route is not Route.DELETE or routes[item.id].duplicate_of:
            alike[routes[item.id].duplicate_of or item.id].append(item)
    found = []
    for original, items in alike.items():
        first, catalog = items[0], None if original in routes else stores.catalog_with(original)
        stored = catalog.heading(original) if catalog else None
        entry = first.entry_among(entries_in(Path(first.source.folder)))
        line = stored.line if stored else routes[first.id].summary or memory_line(first.summary, entry)
        origins = [origin for item in items for origin in stores.origins_of(item.source)]
        decisions = [routes[item.id] for item in items if routes[item.id].route is not Route.RETAIN]
        found.append(Said(stored.id if stored else original, line, first.body, origins, decisions))
    return found


def _line(
    env: Env, stores: Destinations, item: MemoryItem, decision: Decision, summaries: dict[str, str], event_ids: ShortIds
) -> Line:
    source = item.source
    reason, original_summary = "decided in review", None
    if original := decision.duplicate_of:
        reason = f"a duplicate of {original if original in summaries else event_ids.short(original)}"
        catalog = None if original in summaries else stores.catalog_with(original)
        lesson = catalog.lesson(original) if catalog else None
        original_summary = lesson.shown.summary if lesson else summaries.get(original)
    usual = {str(hosts.memories(env).usual_folder(slug)) for slug in source.slugs}
    return Line(
        **vars(replace(decision, summary=one_line(summaries[item.id]), reason=one_line(decision.reason or reason))),
        id=item.id,
        path=item.path,
        name=item.name,
        project=source.label,
        store=stores.of_memories([source])[0].name,
        real_folder=None if usual == {source.folder} else source.folder,
        duplicate_summary=original_summary,
        redacted=item.secrets + item.entry_secrets,
        redactions=item.redactions,
        similar=item.similar,
    )


def _unbriefed(env: Env, pending: MigrationPlan, routes: Decisions, stores: Destinations, *, briefed: bool) -> int:
    """How many lessons the agent may no longer see at start. `briefed` says whether anything gives the brief."""
    held = brief.holdings(env, hosts.with_memories(env))
    lost: set[str] = set()
    arriving: dict[Project, dict[str, Heading]] = defaultdict(dict)
    for memory_store, lessons in _leaving(pending, routes, stores, held).items():
        filled = stores.of_memories([memory_store])
        projects = found_again(env, memory_store, stores.repositories.of) if briefed else []
        if not projects or not all(any(store.reaches(project) for store in filled) for project in projects):
            lost.update(lessons)
        for project in projects:
            arriving[project].update(lessons)
    for project, lessons in arriving.items():
        lost |= _crowded_out(held, project, lessons)
    return len(lost)


def _source_of(held: Holdings, store: Store) -> Source | None:
    return next((source for source in held.stores if source.catalog.store.path == store.path), None)


def _leaving(
    pending: MigrationPlan, routes: Decisions, stores: Destinations, held: Holdings
) -> dict[MemoryStore, dict[str, Heading]]:
    """The lessons that leave each memory store and that only a brief can bring back, by id."""
    entries_in = cache(indexes.entries_in)
    leaving: dict[MemoryStore, dict[str, Heading]] = defaultdict(dict)
    for item in pending.items:
        decision = routes[item.id]
        if decision.route is not Route.CAPTURE and not decision.duplicate_of:
            continue
        original = decision.duplicate_of or item.id
        destination = _source_of(held, stores.of_memories([item.source])[0])
        stored = destination.catalog.heading(original) if destination else None
        if destination and stored and destination.hides(stored):
            continue
        entry = item.entry_among(entries_in(Path(item.source.folder)))
        line = decision.summary or memory_line(item.summary, entry)
        lesson = stored or Heading(original, line, Status.OPEN, rank=0, settled=False)
        leaving[item.source].setdefault(lesson.id, lesson._replace(from_here=True))
    return leaving


def _crowded_out(held: Holdings, project: Project, new: dict[str, Heading]) -> set[str]:
    found = brief.reach(held, project)
    before, room = found.lessons, brief.room_for_lessons(found)
    after = brief.ranked({**new, **{lesson.id: lesson for lesson in before}}.values())
    return (_shown(before, room) | new.keys()) - _shown(after, room)


def _shown(lessons: Sequence[Heading], room: int) -> set[str]:
    ids = ShortIds(lesson.id for lesson in lessons)
    return {lesson.id for lesson in lessons[: len(brief.fitted(lessons, ids, room))]}


# The plan as decisions that a person can edit.


def editable(env: Env, plan: MigrationPlan) -> str:
    blocks = [f"# Change a route to {', '.join(MIGRATION.routes)}. Other keys: {', '.join(MIGRATION.options)}.\n"]
    routes, event_ids = routes_of(env, plan, Destinations(env, plan.store)), ShortIds.of_events(env)
    for item in plan.items:
        entry = {batch.spelt_key(key): value for key, value in vars(routes[item.id]).items()}
        if (original := entry["duplicateOf"]) and original not in routes:
            entry["duplicateOf"] = event_ids.short(original)
        indented = yamltext.dump({"id": item.id, **entry}).replace("\n", "\n  ").rstrip()
        about = "".join(map(_comment, _about(item, event_ids)))
        blocks.append(f"{about}- {indented}\n")
    return "\n".join(blocks)


def _about(item: MemoryItem, event_ids: ShortIds) -> Iterator[str]:
    """Enough to route a memory by: what it says, and what is most like it."""
    yield one_line(f"{item.source.label}: {item.summary}", 200)
    if (lead := one_line(item.body, _LEAD)) != item.summary:
        yield lead
    if nearest := max(item.similar, key=lambda match: match.percent, default=None):
        ref = event_ids.short(nearest.ref) if nearest.kind is MatchKind.EVENT else nearest.ref
        yield f"Nearest: {nearest.kind} {ref} ({nearest.percent}%): {nearest.summary}"


def _comment(text: str) -> str:
    lines = textwrap.wrap(printable(one_line(text)), 78, subsequent_indent="  ", break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)
