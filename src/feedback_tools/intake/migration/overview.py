"""The plan as it is put up for approval."""

from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redaction
from feedback_tools.base.text import one_line
from feedback_tools.intake.batch.destinations import Destinations, Filled
from feedback_tools.intake.migration import plan
from feedback_tools.intake.migration.items import Decision, Item, Match, Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.routes import Routes, counts, new_lessons
from feedback_tools.intake.migration.unbriefed import unbriefed
from feedback_tools.memories.memory import Skipped
from feedback_tools.records.events import Impact
from feedback_tools.store.registry import ShortIds


@dataclass(frozen=True)
class Line:
    id: str
    path: str
    project: str
    store: str  # the first, if the projects that use it have several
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
    items: tuple[Line, ...]
    skipped: tuple[Skipped, ...]
    unreadable: tuple[str, ...]
    warnings: tuple[str, ...]
    undecided: int
    retained_before: int
    redacted: int
    lessons_in_store: int
    briefed: bool
    subagents_briefed: bool
    unbriefed: int  # lessons that the agent, or its subagents, would no longer see at start


def overview(env: Env, pending: Plan) -> Overview:
    stores = Destinations(env, pending.store)
    routes = pending.routes(stores)
    captured = [item for item in pending.items if routes[item.id].route is Route.CAPTURE]
    summaries = _summaries(pending, routes, stores)
    event_ids = ShortIds.of_events(env)
    host = hosts.with_memories(env)
    return Overview(
        plan=str(plan.path_of(env)),
        digest=pending.digest,
        config=str(host.config),
        store=pending.store,
        stores=new_lessons(stores, captured),
        counts=counts(routes),
        pages=len(pending.pages),
        items=tuple(
            _line(env, stores, item, routes[item.id], _reason(item, routes, event_ids), summaries)
            for item in pending.items
        ),
        skipped=pending.skipped,
        unreadable=pending.unreadable,
        warnings=pending.warnings,
        undecided=len(pending.undecided()),
        retained_before=pending.retained_before,
        redacted=sum(item.all_secrets for item in captured),
        lessons_in_store=len(stores.catalog(stores.addressed).ranked()),
        briefed=host.hooks.briefs(),
        subagents_briefed=host.hooks.briefs_subagents(),
        unbriefed=unbriefed(env, pending, routes, stores, briefed=host.hooks.briefs_subagents()),
    )


def _summaries(pending: Plan, routes: Routes, stores: Destinations) -> dict[str, str]:
    """By id: of each item, and of each event that a duplicate names."""
    summaries = {item.id: routes[item.id].summary or item.summary for item in pending.items}
    originals = {decision.duplicate_of for decision in routes.values() if decision.duplicate_of}
    for original in originals - summaries.keys():
        if (catalog := stores.catalog_with(original)) and (lesson := catalog.lesson(original)):
            summaries[original] = lesson.shown.summary
    return summaries


def _reason(item: Item, routes: Routes, event_ids: ShortIds) -> str:
    decision = routes[item.id]
    if decision.reason:
        return decision.reason
    if original := decision.duplicate_of:
        return f"a duplicate of {original if original in routes else event_ids.short(original)}"
    return "decided in review"


def _line(
    env: Env, stores: Destinations, item: Item, decision: Decision, reason: str, summaries: dict[str, str]
) -> Line:
    source, original = item.source, decision.duplicate_of
    usual = {str(hosts.memories(env).usual_folder(slug)) for slug in source.slugs}
    return Line(
        id=item.id,
        path=item.path,
        project=source.label,
        store=stores.of_memories([source])[0].name,
        real_folder=None if usual == {source.folder} else source.folder,
        name=item.name,
        summary=one_line(summaries[item.id]),
        route=decision.route,
        reason=one_line(reason),
        decided=item.decision is not None,
        impact=decision.impact,
        mistake=decision.mistake,
        target=decision.target,
        lesson=decision.lesson,
        duplicate_of=original,
        duplicate_summary=summaries.get(original or ""),
        redacted=item.all_secrets,
        redactions=item.redactions,
        similar=item.similar,
    )
