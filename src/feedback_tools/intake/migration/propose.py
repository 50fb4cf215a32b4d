"""Making a plan from the memories on this machine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from feedback_tools import hosts
from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor, first_release
from feedback_tools.base.text import one_line
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.batch.item_ids import item_ids
from feedback_tools.intake.migration import matches, plan, records, review, signals, whereabouts
from feedback_tools.intake.migration.items import (
    A_SUBAGENTS,
    RETAINED_BEFORE,
    RETRACTED,
    TRACKED,
    Decision,
    Item,
    Route,
)
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.routes import stored_copy
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Contents, Memory, MemoryStore
from feedback_tools.records import events
from feedback_tools.rules import delivery
from feedback_tools.runs import changing, indexes, journal
from feedback_tools.runs.journal import Retain
from feedback_tools.store import sync
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.registry import ShortIds

_MAY_MISS = "duplicates from other machines may be missed"


@dataclass(frozen=True)
class Request:
    scope: Selection
    store: str
    offline: bool = False
    include_retained: bool = False


class _StoredMemory(NamedTuple):
    store: MemoryStore
    memory: Memory


def make_plan(env: Env, request: Request) -> Plan:
    """Write the pending plan, with near matches and review pages."""
    warnings = update_stores(env, request)
    with state.locked(env):
        for run in changing.unfinished(env):
            short = changing.short_id(env, run)
            warnings += (f"run {short} was stopped, and will be finished first. To drop it: feedback-tools undo",)
        stores = Destinations(env, request.store)
        made = draft(env, request, stores, warnings)
        catalogs = [stores.catalog(store) for store in stores.of_memories(item.source for item in made.items)]
        made = replace(made, items=matches.attach(env, catalogs, tuple(_with_entry_secrets(env, made.items))))
        made = replace(made, pages=review.paginate(made.items))
        plan.save(env, made)
    return made


def update_stores(env: Env, request: Request) -> tuple[str, ...]:
    """Check each store that the plan would fill, and pull from its remote. Gives a warning where one may be behind."""
    stores = Destinations(env, request.store)
    sources = [each.store for each in selection.survey(env, request.scope) if each.feedback] if stores.may_route else []
    filled = stores.of_memories(sources)
    return tuple(warning for store in filled for warning in _update(env, store, offline=request.offline))


def _update(env: Env, store: Store, *, offline: bool) -> tuple[str, ...]:
    store.require_writable()
    if offline:
        return (f"store '{store.name}' was not updated (--offline), so {_MAY_MISS}.",)
    git = Git(env, store.path, sync.PULL_SECONDS)
    try:
        if sync.name_of(git) is None:
            join = f"feedback-tools store add {store.name} --remote URL"
            return (f"store '{store.name}' has no remote, so {_MAY_MISS}. To join one: {join}",)
        sync.pull(git)
    except (OSError, Problem) as error:
        return (f"store '{store.name}' was unreachable or did not merge, so {_MAY_MISS}. {env.explain(error)}",)
    return ()


def draft(env: Env, request: Request, stores: Destinations, warnings: tuple[str, ...]) -> Plan:
    surveyed = selection.survey(env, request.scope)
    found = list(_feedback_in(surveyed))
    retained = _retained_before(env, found)
    if not request.include_retained:
        found = [each for each in found if each.memory.path not in retained]
    sources = list(dict.fromkeys(each.store for each in found))
    tracked = [source for source in sources if whereabouts.is_tracked(env, source)]
    warnings += whereabouts.warnings(env, sources, tracked, stores.addressed)
    staying = {each.memory.path: TRACKED for each in found if each.store in tracked}
    items = _proposed(env, found, stores, staying | dict.fromkeys(retained, RETAINED_BEFORE))
    earlier = _earlier_decisions(env, stores.addressed.name)
    return Plan(
        id=clock.new_id(),
        store=stores.addressed.name,
        items=_decided(items, earlier, stores),
        set_aside=_set_aside(items, earlier),
        skipped=memory.skipped_in(surveyed),
        unreadable=memory.unreadable_stores(surveyed),
        warnings=warnings,
        retained_before=0 if request.include_retained else len(retained),
    )


def _feedback_in(surveyed: Iterable[Contents]) -> Iterator[_StoredMemory]:
    for contents in surveyed:
        for each in contents.feedback:
            yield _StoredMemory(contents.store, each)


def _retained_before(env: Env, found: list[_StoredMemory]) -> set[Path]:
    """Those that an earlier migration retained, and that have not changed since."""
    retained = journal.retained(env)
    return {each.path for _, each in found if Retain(str(each.path), each.sha256) in retained}


def _proposed(env: Env, found: list[_StoredMemory], stores: Destinations, staying: dict[Path, Decision]) -> list[Item]:
    """`staying` has the proposals that do not depend on what a memory says."""
    event_ids = ShortIds.of_events(env)
    loaded_rules = {events.fingerprint(text, "") for text in delivery.loaded_texts(env)}
    ids = _ids([each.memory for each in found])
    homes = hosts.memories(env).other_homes(each.store for each in found)
    items: list[Item] = []
    for item_id, each in zip(ids, found, strict=True):
        env.progress(f"Proposing routes: {len(items)} of {len(found)}")
        item = _item(item_id, each.store, each.memory, Redactor(env.home, homes))
        catalog = stores.catalog_for(stores.origins_of(each.store)[0])
        item = replace(item, fingerprint=_known_fingerprint(env, each.memory, item.fingerprint, catalog))
        proposal = staying.get(each.memory.path) or _proposal(item, stores, loaded_rules, event_ids)
        items.append(replace(item, proposal=proposal))
    return items


def _ids(memories: list[Memory]) -> list[str]:
    digests = [files.digest(ascii((str(each.path), each.sha256)).encode()) for each in memories]
    return item_ids("m", digests)


def _wording(found: Memory, redact: Callable[[str], str]) -> tuple[str, str, str]:
    """Its name, summary and body."""
    body = redact(found.body)
    description = redact(found.description or "")
    name = one_line(redact(found.name or found.path.stem), 200)
    summary = one_line(description or _title(name, body, named=bool(found.name)))
    if len(summary) > events.MAX_SUMMARY:  # what is cut from a description lives on in the body
        summary = one_line(summary, events.MAX_SUMMARY)
        body = f"{description}\n\n{body}".lstrip("\n")
    return name, summary, body or summary


def _known_fingerprint(env: Env, found: Memory, current: str, catalog: Catalog) -> str:
    """The first release redacted differently, so the store may know this memory by the fingerprint that it gave."""
    _, summary, body = _wording(found, partial(first_release.redacted, home=env.home))
    former = events.fingerprint(body, summary)
    if former != current and catalog.linked(former) and not catalog.linked(current):
        return former
    return current


def _item(item_id: str, store: MemoryStore, found: Memory, redact: Redactor) -> Item:
    name, summary, body = _wording(found, redact)
    return Item(
        id=item_id,
        path=str(found.path),
        source=store,
        sha256=found.sha256,
        name=name,
        summary=summary,
        body=body,
        fingerprint=events.fingerprint(body, summary),
        secrets=redact.count,
        redactions=tuple(redact.found),
        proposal=Decision(Route.CAPTURE),
    )


def _title(name: str, body: str, *, named: bool) -> str:
    """For a memory without a description. Its first line says more than the name of its file."""
    if named or not body:
        return name
    return body.partition("\n")[0]


def _proposal(item: Item, stores: Destinations, loaded_rules: set[str], event_ids: ShortIds) -> Decision:
    if item.source.subagent:
        return A_SUBAGENTS
    if lesson := stored_copy(stores, item):
        return Decision(Route.DELETE, f"an exact copy of event {event_ids.short(lesson)}", duplicate_of=lesson)
    if not item.secrets and item.fingerprint in loaded_rules:  # two texts may differ only in a secret
        return Decision(Route.DELETE, "an exact copy of a rule that every project loads")
    if any(
        stores.catalog(store).was_retracted(item.fingerprint)
        for store in {stores.addressed, *stores.of_memories([item.source])}
    ):
        return RETRACTED
    if sign := signals.local_sign(item.source, item.summary, item.body):
        return Decision(Route.RETAIN, sign)
    return Decision(Route.CAPTURE, "nothing ties it to one project or machine")


def _earlier_decisions(env: Env, store_name: str) -> dict[str, Decision]:
    try:
        pending = plan.load(env)
    except Problem as problem:
        if problem.code == "newer-format":
            raise
        if problem.code != "no-plan":
            env.warn(f"ignoring the damaged plan {plan.path_of(env)}, and any decisions in it")
        return {}
    if pending.store != store_name:
        return {}
    return pending.set_aside | {item.id: item.decision for item in pending.items if item.decision}


def _decided(items: list[Item], earlier: dict[str, Decision], stores: Destinations) -> tuple[Item, ...]:
    """Decisions outlive a second plan, except for a duplicate whose original is no longer there."""
    captured = {item.id for item in items if earlier.get(item.id, item.proposal).route is Route.CAPTURE}

    def kept(decision: Decision | None) -> Decision | None:
        if decision is None or not decision.duplicate_of:
            return decision
        if decision.duplicate_of in captured or stores.catalog_with(decision.duplicate_of):
            return decision
        return None

    return tuple(replace(item, decision=kept(earlier.get(item.id))) for item in items)


def _set_aside(items: list[Item], earlier: dict[str, Decision]) -> dict[str, Decision]:
    outside = earlier.keys() - {item.id for item in items}
    return {item_id: earlier[item_id] for item_id in sorted(outside)}


def _with_entry_secrets(env: Env, items: tuple[Item, ...]) -> Iterator[Item]:
    entries_in = cache(indexes.entries_in)
    homes = hosts.memories(env).other_homes(item.source for item in items)
    for item in items:
        folder, redact = Path(item.source.folder), Redactor(env.home, homes)
        with suppress(OSError):  # `apply` reports an index that cannot be read
            redact(records.entry_of(item, entries_in(folder)) or "")
        yield replace(item, entry_secrets=redact.count, redactions=(*item.redactions, *redact.found))
