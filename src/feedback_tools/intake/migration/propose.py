"""Making a plan from the memories on this machine."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake.migration import matches, plan, records, review, signals
from feedback_tools.intake.migration.plan import CAPTURE, DELETE, RETAIN, Decision, Item, Plan
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Memory
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.records import events
from feedback_tools.rules import delivery
from feedback_tools.runs import changing, indexes, journal
from feedback_tools.runs.journal import Retain
from feedback_tools.store import registry, remote
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.git import Git

_MAY_MISS = "duplicates from other machines may be missed"


@dataclass(frozen=True)
class Request:
    scope: Selection
    store: str
    offline: bool = False
    include_retained: bool = False


def make_plan(env: Env, request: Request) -> Plan:
    """Write the pending plan, with near matches and review pages."""
    warnings = update_store(env, request)
    with state.locked(env):
        for run in changing.unfinished(env):
            warnings += (f"run {run.id} was stopped, and will be finished first. To drop it: feedback-tools undo",)
        catalog = Catalog(env, registry.resolve(env, request.store))
        made = draft(env, request, catalog, warnings)
        made = replace(made, items=matches.attach(env, catalog, tuple(_with_entry_secrets(env, made.items))))
        made = replace(made, pages=review.paginate(made.items))
        plan.save(env, made)
    return made


def update_store(env: Env, request: Request) -> tuple[str, ...]:
    """Check the store and pull from its remote. Gives a warning when the store may be behind."""
    store = registry.resolve(env, request.store)
    store.require_writable()
    if request.offline:
        return (f"store '{store.name}' was not updated (--offline), so {_MAY_MISS}.",)
    git = Git(env, store.path, remote.PULL_SECONDS)
    try:
        if remote.name_of(git) is None:
            join = f"feedback-tools store add {store.name} --remote URL"
            return (f"store '{store.name}' has no remote, so {_MAY_MISS}. To join one: {join}",)
        remote.pull(git)
    except (OSError, Problem) as error:
        return (f"store '{store.name}' was unreachable or did not merge, so {_MAY_MISS}. {env.explain(error)}",)
    return ()


def draft(env: Env, request: Request, catalog: Catalog, warnings: tuple[str, ...]) -> Plan:
    surveyed = selection.survey(env, request.scope)
    retained = journal.retained(env)
    found = [(contents.store, each) for contents in surveyed for each in contents.feedback]
    before = {each.path for _, each in found if Retain(str(each.path), each.sha256) in retained}
    found = [(store, each) for store, each in found if request.include_retained or each.path not in before]
    loaded = {events.fingerprint(text, "") for text in delivery.loaded_texts(env)}
    items: list[Item] = []
    for item_id, (store, each) in zip(_ids([each for _, each in found]), found, strict=True):
        env.progress(f"Proposing routes: {len(items)} of {len(found)}")
        item = _item(env, item_id, store, each)
        items.append(replace(item, proposal=_proposal(item, catalog, loaded, each.path in before)))
    earlier = _earlier_decisions(env, catalog.store.name)
    return Plan(
        id=clock.new_id(),
        store=catalog.store.name,
        items=_decided(items, earlier, catalog),
        set_aside={key: earlier[key] for key in sorted(earlier.keys() - {item.id for item in items})},
        skipped=memory.skipped_in(surveyed),
        unreadable=memory.unreadable_stores(surveyed),
        warnings=warnings,
        retained_before=0 if request.include_retained else len(before),
    )


def _ids(memories: list[Memory]) -> list[str]:
    digests = [files.digest(ascii((str(each.path), each.sha256)).encode()) for each in memories]
    short = Counter(digest[:7] for digest in digests)
    return ["m" + digest[: 7 if short[digest[:7]] == 1 else 14] for digest in digests]


def _item(env: Env, item_id: str, store: MemoryStore, found: Memory) -> Item:
    redact = Redactor(env.home)
    body, description = redact(found.body), redact.optional(found.description)
    name = one_line(redact(found.name or found.path.stem), 200)
    summary = one_line(description or (name if found.name or not body else body.partition("\n")[0]))
    if len(summary) > events.MAX_SUMMARY:
        summary, body = one_line(summary, events.MAX_SUMMARY), f"{description or ''}\n\n{body}".lstrip("\n")
    body = body or summary
    fingerprint = events.fingerprint(body, summary)
    return Item(
        item_id,
        str(found.path),
        store,
        found.sha256,
        name,
        summary,
        body,
        fingerprint,
        redact.count,
        Decision(CAPTURE),
    )


def _proposal(item: Item, catalog: Catalog, loaded_rules: set[str], retained_before: bool) -> Decision:
    if retained_before:
        return plan.RETAINED_BEFORE
    if item.source.subagent:
        return plan.A_SUBAGENTS
    if not item.secrets:  # two texts may differ only in a secret
        if lesson := catalog.exact_match(item.fingerprint):
            return Decision(DELETE, f"an exact copy of event {lesson}", duplicate_of=lesson)
        if item.fingerprint in loaded_rules:
            return Decision(DELETE, "an exact copy of a rule that every project loads")
    if sign := signals.local_sign(item.source, item.summary, item.body):
        return Decision(RETAIN, sign)
    return Decision(CAPTURE, "nothing ties it to one project or machine")


def _earlier_decisions(env: Env, store_name: str) -> dict[str, Decision]:
    try:
        pending = plan.load(env)
    except Problem as problem:
        if problem.code == "newer-format":
            raise
        if problem.code != "no-plan":
            env.warn(f"ignoring the damaged plan {plan.path_of(env)}, and any decisions in it")
        return {}
    decided = {item.id: item.decision for item in pending.items if item.decision}
    return pending.set_aside | decided if pending.store == store_name else {}


def _decided(items: list[Item], earlier: dict[str, Decision], catalog: Catalog) -> tuple[Item, ...]:
    """Decisions outlive a second plan, except for a duplicate whose original is no longer there."""
    captured = {item.id for item in items if earlier.get(item.id, item.proposal).route == CAPTURE}

    def kept(decision: Decision | None) -> Decision | None:
        original = decision and decision.duplicate_of
        return None if original and original not in captured and not catalog.lesson(original) else decision

    return tuple(replace(item, decision=kept(earlier.get(item.id))) for item in items)


def _with_entry_secrets(env: Env, items: tuple[Item, ...]) -> Iterator[Item]:
    entries_in = cache(indexes.entries_in)
    for item in items:
        folder, redact = Path(item.source.folder), Redactor(env.home)
        with suppress(OSError):  # `apply` reports an index that cannot be read
            redact(records.only_in_entries(item, entries_in(folder)) or "")
        yield replace(item, entry_secrets=redact.count)
