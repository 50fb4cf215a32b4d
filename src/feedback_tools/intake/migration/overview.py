"""The plan as it is put up for approval."""

from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.intake.migration import plan
from feedback_tools.intake.migration.items import Decision, Item, Match, Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.routes import Routes
from feedback_tools.memories.memory import Skipped
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.reach import brief, places
from feedback_tools.records.impact import Impact
from feedback_tools.records.lessons import Status
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Heading, Place


@dataclass(frozen=True)
class Line:
    id: str
    path: str
    project: str
    real_folder: str | None  # where a link leads the memory store, since a deletion there may travel
    name: str
    summary: str
    route: Route
    reason: str
    decided: bool
    impact: Impact | None
    mistake: bool
    target: str | None
    lesson: str | None
    duplicate_of: str | None
    duplicate_summary: str | None
    redacted: int
    similar: tuple[Match, ...]


@dataclass(frozen=True)
class Overview:
    plan: str
    digest: str
    config: str
    store: str
    counts: dict[Route, int]
    pages: int
    items: tuple[Line, ...]
    skipped: tuple[Skipped, ...]
    unreadable: tuple[str, ...]
    warnings: tuple[str, ...]
    undecided: int
    retained_before: int
    redacted: int
    lessons_in_store: int
    briefed: bool
    unbriefed: int  # lessons that the agent would no longer see at start


def overview(env: Env, pending: Plan) -> Overview:
    routes = pending.routes()
    catalog = Catalog(env, registry.resolve(env, pending.store))
    summaries = _summaries(pending, routes, catalog)
    briefed = hosts.default(env).briefs()
    return Overview(
        plan=str(plan.path_of(env)),
        digest=pending.digest,
        config=str(hosts.default(env).config),
        store=pending.store,
        counts=pending.counts(),
        pages=len(pending.pages),
        items=tuple(_line(env, item, routes[item.id], summaries) for item in pending.items),
        skipped=pending.skipped,
        unreadable=pending.unreadable,
        warnings=pending.warnings,
        undecided=len(pending.undecided()),
        retained_before=pending.retained_before,
        redacted=sum(item.all_secrets for item in pending.items if routes[item.id].route is Route.CAPTURE),
        lessons_in_store=len(catalog.ranked(addressed_too=True)),
        briefed=briefed,
        unbriefed=_unbriefed(env, pending, catalog, summaries, briefed),
    )


def _summaries(pending: Plan, routes: Routes, catalog: Catalog) -> dict[str, str]:
    """By id: of each item, and of each event that a duplicate names."""
    summaries = {item.id: routes[item.id].summary or item.summary for item in pending.items}
    originals = {decision.duplicate_of for decision in routes.values() if decision.duplicate_of}
    for original in originals - summaries.keys():
        if lesson := catalog.lesson(original):
            summaries[original] = lesson.shown.summary
    return summaries


def _reason(decision: Decision) -> str:
    if decision.reason:
        return decision.reason
    if decision.duplicate_of:
        return f"a duplicate of {decision.duplicate_of}"
    return "decided in review"


def _line(env: Env, item: Item, decision: Decision, summaries: dict[str, str]) -> Line:
    source, original = item.source, decision.duplicate_of
    usual = {str(hosts.default(env).usual_memory_folder(slug)) for slug in source.slugs}
    return Line(
        id=item.id,
        path=item.path,
        project=source.label,
        real_folder=None if usual == {source.folder} else source.folder,
        name=item.name,
        summary=one_line(summaries[item.id]),
        route=decision.route,
        reason=one_line(_reason(decision)),
        decided=item.decision is not None,
        impact=decision.impact,
        mistake=decision.mistake,
        target=decision.target,
        lesson=decision.lesson,
        duplicate_of=original,
        duplicate_summary=summaries.get(original or ""),
        redacted=item.all_secrets,
        similar=item.similar,
    )


def _unbriefed(env: Env, pending: Plan, catalog: Catalog, summaries: dict[str, str], briefed: bool) -> int:
    """Tries each project's brief with the lessons that would leave its memory."""
    routes = pending.routes()
    leaving: dict[MemoryStore, dict[str, Heading]] = {}
    for item in pending.items:
        decision = routes[item.id]
        key = decision.duplicate_of or item.id
        stored = catalog.lesson(key) if decision.duplicate_of else None
        if (decision.route is Route.CAPTURE or decision.duplicate_of) and not (
            stored and stored.status == Status.ADDRESSED
        ):
            key = stored.id if stored else key.ljust(26)
            summary = summaries.get(decision.duplicate_of or item.id, "")
            leaving.setdefault(item.source, {})[key] = Heading(key, summary, Status.OPEN, 0)
    never: set[str] = set()
    crowded_out = 0
    for source, new in leaving.items():
        if not briefed or source.subagent or not source.slugs:
            never.update(new)
            continue
        origin = places.origins_of(env, source)[0]
        place = Place(origin.repo, origin.project, (origin.memory_store,))
        there = [heading for heading in catalog.seen_in(place) if heading.status != Status.ADDRESSED]
        after = list({**new, **{heading.id: heading for heading in there}}.values())
        crowded_out += max(len(after) - len(brief.fitted(after)) - len(there) + len(brief.fitted(there)), 0)
    return len(never) + crowded_out
