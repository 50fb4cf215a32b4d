"""A migration: the route that each feedback memory takes, and the run that carries it out."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redaction
from feedback_tools.base.text import Word
from feedback_tools.hosts import delivery
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake import batch
from feedback_tools.intake.batch import Batch, Decided, Decision, Decisions, Entry, Item, Plan, Route
from feedback_tools.intake.destinations import Destinations, Filled, Original
from feedback_tools.lessons import words
from feedback_tools.memories import index, memory
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.memories.memory import Memory, Skipped
from feedback_tools.records import events
from feedback_tools.records.events import Draft, SummaryFrom
from feedback_tools.records.lessons import without_file_name
from feedback_tools.records.projects import Origin
from feedback_tools.runs import carry_out, indexes, journal
from feedback_tools.runs.changing import Changes, changing
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import CHANGED_NOTE, Fate, Outcome, Removal, Retain

RETAINED_BEFORE = Decision(Route.RETAIN, "it was retained in an earlier migration")
A_SUBAGENTS = Decision(Route.RETAIN, "it is one subagent's own, and a brief goes to every agent")
RETRACTED = Decision(Route.RETAIN, "its lesson was retracted; delete it if it is wrong here too")
TRACKED = Decision(Route.RETAIN, "it is tracked in the project's repository")
COPY_OF_A_RULE = Decision(Route.DELETE, "an exact copy of a rule that every project loads")


class MatchKind(Word):
    EVENT = "event"
    MEMORY = "memory"
    GUIDANCE = "guidance"


@dataclass(frozen=True)
class Match:
    kind: MatchKind
    ref: str
    summary: str
    percent: int  # how alike


@dataclass(frozen=True)
class MemoryItem(Item):
    """A memory, with its text redacted."""

    path: str
    source: MemoryStore
    sha256: str
    name: str
    summary: str
    body: str
    fingerprint: str
    secrets: int
    proposal: Decision
    similar: tuple[Match, ...] = ()
    entry_secrets: int = 0  # in its entry in the index
    redactions: tuple[Redaction, ...] = ()  # of both; an older plan has only the counts

    @property
    def chosen(self) -> Decision:
        return self.decision or self.proposal

    def entry_among(self, entries_by_file: dict[str, list[str]]) -> str | None:
        """All that the index says of it."""
        path = Path(self.path)
        entries = entries_by_file.get(index.key_of(path, Path(self.source.folder)), [])
        return " / ".join(without_file_name(entry, path) for entry in entries) or None


@dataclass(frozen=True)
class Excerpt:
    """What a review page shows of an item: all of it, unless its body is longer than a page."""

    item: str
    start: int
    end: int


MigrationPlan = Plan[MemoryItem, Excerpt]


def _is_sound(plan: MigrationPlan) -> bool:
    paged = {excerpt.item for excerpt in chain.from_iterable(plan.pages)}
    return (
        paged <= {item.id for item in plan.items}
        and all(item.proposal.route in MIGRATION.routes for item in plan.items)
        and all(Path(item.path).is_relative_to(item.source.folder) and "\0" not in item.path for item in plan.items)
    )


def _route_faults(entry: Entry) -> Iterator[str]:
    if "duplicateOf" in entry and entry.get("route") != Route.DELETE:
        yield "`duplicateOf` goes only with `route: delete`"


def _digested(plan: MigrationPlan) -> str:
    def spelt(decision: Decision | None) -> str:
        if decision is None:
            return "None"
        fields = ", ".join(f"{name}={value!a}" for name, value in decision.digested(always=8).items())
        return f"Decision({fields})"

    decided = ", ".join(f"({item.id!a}, {spelt(item.decision)})" for item in plan.items)
    return f"({plan.id!a}, [{decided}])"


MIGRATION: Batch[MemoryItem, Excerpt] = Batch(
    command="migrate",
    file="plan.json",
    stored_as=MigrationPlan,
    is_sound=_is_sound,
    routes=(Route.CAPTURE, Route.RETAIN, Route.DELETE),
    options=batch.LESSON_KEYS,
    route_faults=_route_faults,
    digested=_digested,
)


@dataclass(frozen=True)
class DecidedMemories(Decided):
    undecided_ids: list[str]


def decide(env: Env, source: str, *, edited: str | None = None) -> DecidedMemories:
    """Read decisions into the pending plan. `edited` is its digest, if the source is the whole plan from an editor."""
    with state.locked(env):
        pending = MIGRATION.load(env, approved=edited)
        stores = Destinations(env, pending.store)
        redact = redactor(env, (item.source for item in pending.items))
        shown = routes_of(env, pending, stores) if edited else None
        plan = MIGRATION.with_written_decisions(env, pending, source, redact, shown)
        MIGRATION.save(env, plan)
    undecided = [item.id for item in plan.items if item.decision is None]
    counts = MIGRATION.counts(routes_of(env, plan, stores))
    return DecidedMemories(counts, len(undecided), redact.count, undecided)


# Routes: no lesson is captured twice, and no memory yields to what would not take its place.

StandsFor = Callable[[str, MemoryItem], bool]  # whether this item or event may take the memory's place


def routes_of(env: Env, plan: MigrationPlan, stores: Destinations) -> Decisions:
    """The route that each item would take now."""
    sources = {item.id: item.source for item in plan.items}

    def stands_for(original: str, item: MemoryItem) -> bool:
        if original in sources:
            origins = stores.origins_of(sources[original])
            return _stand_for(stores, [Original(original, stores.store_for(each), each) for each in origins], item)
        # Applying leaves a memory alone whose original has gone.
        return not stores.catalog_with(original) or _stand_for(stores, stores.originals(original), item)

    routes = settle(plan.items, stands_for)
    proposed = [item for item in plan.items if item.decision is None and item.proposal == COPY_OF_A_RULE]
    for item_id in {item.id for item in proposed} - copies_of_rules(env, stores, proposed):
        routes[item_id] = Decision(Route.RETAIN, "the rule that it copies would no longer take its place")
    return routes


def settle(items: Sequence[MemoryItem], stands_for: StandsFor = lambda _original, _item: True) -> Decisions:
    """Each item's decision, else its proposal; of exact copies, only one is captured."""
    routes = {item.id: _own_route(item, stands_for) for item in items}
    routes.update(_copies(items, routes, stands_for))
    for item_id, decision in routes.items():
        named = routes.get(decision.duplicate_of or "")
        if named and named.duplicate_of:  # a duplicate of a duplicate belongs to that one's original
            routes[item_id] = replace(decision, duplicate_of=named.duplicate_of)
    for decision in list(routes.values()):
        if decision.everywhere and decision.duplicate_of in routes:
            routes[decision.duplicate_of] = replace(routes[decision.duplicate_of], everywhere=True)
    return routes


def _own_route(item: MemoryItem, stands_for: StandsFor) -> Decision:
    """What the store has already is never captured again, and no memory yields to an original that it would lose."""
    chosen, copied = item.chosen, item.proposal.duplicate_of
    if chosen.duplicate_of and not stands_for(chosen.duplicate_of, item):
        reason = "its original would not reach its project, or not be sent with it"
        chosen = replace(chosen, route=Route.CAPTURE, reason=reason, duplicate_of=None)
    if chosen.route is Route.CAPTURE and copied and stands_for(copied, item):
        return replace(item.proposal, mistake=chosen.mistake, everywhere=chosen.everywhere)
    return chosen


def _copies(items: Sequence[MemoryItem], routes: Decisions, stands_for: StandsFor) -> Decisions:
    """New routes for the items whose very text another item will bring to the store."""
    comparable = [item for item in items if not item.secrets]  # two texts may differ only in a secret
    captures = [item for item in comparable if routes[item.id].route is Route.CAPTURE]
    # A guess to retain yields too, or the next run would find it an exact copy of the new event.
    guesses = list(filter(_is_retained_by_guess, comparable))
    originals: dict[str, list[str]] = {}  # by fingerprint
    copies = {}
    for item in _best_original_first(captures, routes) + guesses:
        same = originals.setdefault(item.fingerprint, [])
        if original := next((each for each in same if stands_for(each, item)), None):
            copy = Decision(Route.DELETE, f"an exact copy of {original}", duplicate_of=original)
            copies[item.id] = replace(copy, mistake=routes[item.id].mistake, everywhere=routes[item.id].everywhere)
        elif routes[item.id].route is Route.CAPTURE:
            same.append(item.id)
    return copies


def _is_retained_by_guess(item: MemoryItem) -> bool:
    if item.decision or item.source.subagent or item.proposal in (RETAINED_BEFORE, TRACKED):
        return False
    return item.proposal.route is Route.RETAIN


def _best_original_first(captures: list[MemoryItem], routes: Decisions) -> list[MemoryItem]:
    """A decided one, else one that a duplicate names, else the first."""
    named = {decision.duplicate_of for decision in routes.values()}
    return sorted(captures, key=lambda item: (item.decision is None, item.id not in named))


def _stand_for(stores: Destinations, originals: list[Original], item: MemoryItem) -> bool:
    """Whether these events serve every project that uses the memory."""
    return all(stores.standing_for(origin, originals) for origin in stores.origins_of(item.source))


def stored_copy(stores: Destinations, item: MemoryItem) -> str | None:
    """The lesson that has this very text, if it may take the memory's place."""
    if item.secrets:  # two texts may differ only in a secret
        return None
    catalog = stores.catalog_for(stores.origins_of(item.source)[0])
    lesson = catalog.exact_match(item.fingerprint) or catalog.by_current_words.get(item.fingerprint)
    return lesson if _stand_for(stores, stores.originals(lesson), item) else None


def copies_of_rules(env: Env, stores: Destinations, items: Sequence[MemoryItem]) -> set[str]:
    """The ids of the memories whose very text is a rule that every session loads, and that may take their place."""
    if not items:
        return set()
    loaded = {events.fingerprint(text, "") for text in delivery.loaded_texts(env)}
    loaded |= {events.fingerprint(rule.text, "") for rule in delivery.needing_the_brief(env) if not rule.scope.paths}
    alike = [item for item in items if item.fingerprint in loaded and not item.secrets]
    return {item.id for item in alike if _rule_stands_for(env, stores, item)}


def _rule_stands_for(env: Env, stores: Destinations, item: MemoryItem) -> bool:
    """A loaded rule that is not ours is a file of the user's own, which no store holds back or confines."""
    ours = [rule for rule in delivery.rules_in_force(env) if events.fingerprint(rule.text, "") == item.fingerprint]
    return not ours or all(
        any(stores.rule_stands_for(origin, rule) for rule in ours) for origin in stores.origins_of(item.source)
    )


def new_lessons(stores: Destinations, captured: Iterable[MemoryItem]) -> tuple[Filled, ...]:
    """A memory that several projects use counts once in each of their stores."""
    firsts: list[Origin] = []
    for item in captured:
        firsts += {stores.store_for(origin): origin for origin in reversed(stores.origins_of(item.source))}.values()
    return stores.filled(firsts)


# Applying a plan, as one run.


class Ending(Word):
    """How an item's migration ended."""

    CAPTURED = "captured"
    RETAINED = "retained"
    DELETED = "deleted"
    STALE = "stale"
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    id: str
    path: str
    route: Route
    outcome: Ending
    event: str | None
    note: str | None
    store: str


@dataclass(frozen=True)
class Applied:
    config: str
    store: str
    captured: int = 0
    retained: int = 0
    deleted: int = 0
    stale: int = 0
    failed: int = 0
    results: Sequence[Result] = ()
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    run: str | None = None
    stores: tuple[Filled, ...] = ()
    redacted: int = 0
    mentions: Sequence[Mention] = ()
    synced: bool | None = None
    warnings: tuple[str, ...] = ()  # of a plan that nobody was shown
    declined: bool = False


def apply_pending(env: Env, approved: str | None) -> Applied:
    with changing(env) as changes:
        pending = MIGRATION.load(env, approved=approved, applied_too=True)
        todo = replace(pending, items=() if pending.applied else pending.items)
        applied = apply_plan(env, changes, todo, Destinations(env, pending.store))
        if not applied.failed and not pending.applied:  # after a failure it stays pending, decisions and all
            MIGRATION.save(env, replace(pending, applied=True))
    return replace(applied, synced=changes.synced)


def apply_plan(env: Env, changes: Changes, plan: MigrationPlan, stores: Destinations) -> Applied:
    for store in stores.of_memories(item.source for item in plan.items):
        store.require_writable()
    run = _StepBuilder(env, plan, stores, dict(changes.outcomes))
    captures_first = sorted(plan.items, key=lambda item: run.routes[item.id].route is not Route.CAPTURE)
    for count, item in enumerate(captures_first):
        env.progress(f"Checking {count} of {len(plan.items)}")
        if item.path not in run.outcomes:
            run.add(item)
    removals = tuple(run.removals.values())
    steps = replace(stores.steps_to_write([record for each in removals for record in each.records]), removals=removals)
    retains = sorted(run.retains - journal.retained(env), key=lambda retain: retain.path)
    changes.make("migrate", run.summary(), steps, tuple(retains))
    outcomes = run.outcomes | changes.outcomes
    results = [_result(stores, item, run.routes[item.id].route, outcomes[item.path]) for item in plan.items]
    captured = [item for item, result in zip(plan.items, results, strict=True) if result.outcome is Ending.CAPTURED]
    tally = Counter(result.outcome for result in results)
    return Applied(
        config=str(hosts.with_memories(env).config),
        store=plan.store,
        captured=len(captured),
        retained=tally[Ending.RETAINED],
        deleted=tally[Ending.DELETED],
        stale=tally[Ending.STALE],
        failed=tally[Ending.FAILED],
        results=results,
        skipped=plan.skipped,
        unreadable=plan.unreadable,
        run=changes.run,
        stores=new_lessons(stores, captured),
        redacted=run.redact.count + sum(item.secrets for item in captured),
        mentions=changes.mentions,
    )


def _result(stores: Destinations, item: MemoryItem, route: Route, outcome: Outcome) -> Result:
    endings = {
        Fate.REMOVED: Ending.CAPTURED if route is Route.CAPTURE else Ending.DELETED,
        Fate.RETAINED: Ending.RETAINED,
        Fate.GONE: Ending.STALE,
        Fate.STALE: Ending.STALE,
        Fate.FAILED: Ending.FAILED,
    }
    store = stores.of_memories([item.source])[0]
    return Result(item.id, item.path, route, endings[outcome.status], outcome.event, outcome.note, store.name)


class _StepBuilder:
    """Checks each item against its file and the store as they are now, and gives it a step or an outcome."""

    def __init__(self, env: Env, plan: MigrationPlan, stores: Destinations, outcomes: dict[str, Outcome]) -> None:
        self._env, self._stores = env, stores
        self.routes = routes_of(env, plan, stores)
        self.outcomes = outcomes  # by path, as are the removals
        self.removals: dict[str, Removal] = {}
        self.retains: set[Retain] = set()
        self.redact = redactor(env, (item.source for item in plan.items))
        self._paths = {item.id: item.path for item in plan.items}
        self._events: dict[str, list[Original]] = {}  # that each memory's records are or name, by its path
        self._entries_in = cache(indexes.entries_in)
        self._require_editable = cache(carry_out.require_editable)

    def add(self, item: MemoryItem) -> None:
        """An original must be added before its duplicates."""
        decision = self.routes[item.id]
        if decision.route is Route.CAPTURE and (lesson := stored_copy(self._stores, item)):  # it came after the plan
            decision = self.routes[item.id] = replace(decision, route=Route.DELETE, duplicate_of=lesson)
        try:
            step = self._step(item, decision)
        except (OSError, Problem) as error:
            step = Outcome(Fate.FAILED, self._env.explain(error))
        if isinstance(step, Removal):
            self.removals[item.path] = step
        else:
            self.outcomes[item.path] = step

    def summary(self) -> str:
        removed = [self.routes[item_id].route for item_id, path in self._paths.items() if path in self.removals]
        retained = sum(outcome.status is Fate.RETAINED for outcome in self.outcomes.values())
        return f"{removed.count(Route.CAPTURE)} captured, {retained} retained, {removed.count(Route.DELETE)} deleted"

    def _step(self, item: MemoryItem, decision: Decision) -> Removal | Outcome:
        path, folder = Path(item.path), Path(item.source.folder)
        if not os.path.exists(path):
            return Outcome(Fate.GONE, "it was already gone")
        if path.stat().st_size > files.MAX_BYTES or files.digest(data := files.read(path)) != item.sha256:
            return Outcome(Fate.STALE, CHANGED_NOTE)
        if decision.route is Route.RETAIN:
            if item.decision:  # a guess is not remembered
                self.retains.add(Retain(item.path, item.sha256))
            return Outcome(Fate.RETAINED)
        self._require_editable(folder)
        found = memory.parse(path, data)
        removal = carry_out.removal_of(path, folder, item.sha256, found.name)
        if decision.route is Route.DELETE and not decision.duplicate_of:
            return removal
        return self._with_records(removal, item, decision, found)

    def _with_records(self, removal: Removal, item: MemoryItem, decision: Decision, found: Memory) -> Removal | Outcome:
        """An origin is a seen-again mark where an event can stand for it, and else an event."""
        originals: list[Original] = []
        if decision.duplicate_of:
            originals += self._events_of(decision.duplicate_of)
            if not originals:
                return self._without_original(decision.duplicate_of)
            path = self._paths.get(decision.duplicate_of)
            removal = replace(removal, needs=path if path in self.removals else None)
        entry = item.entry_among(self._entries_in(Path(item.source.folder)))
        stated = clock.restamp(found.modified)
        written = stated or clock.stamp_of_file(removal.modified_ns)
        records, named = [], []
        for origin in self._stores.origins_of(item.source):
            dated = origin._replace(at=written, estimated=not stated, session=found.session)
            draft = _draft(item, decision, dated, entry)
            original = self._stores.standing_for(origin, originals)
            if original and decision.everywhere and self._is_local(original):  # which no mark can change
                _, record = self._stores.new_event(original.store, replace(draft, repeats=original.id), self.redact)
            elif original:
                record = self._stores.seen_again(original, draft, item.summary, self.redact)
            else:
                original, record = self._stores.new_event(self._stores.store_for(origin), draft, self.redact)
                original = original._replace(origin=origin)
                originals.append(original)
            records.append(record)
            named.append(original)
        self._events[item.path] = named
        return replace(removal, records=tuple(records), event=named[0].id)

    def _is_local(self, original: Original) -> bool:
        stored = self._stores.catalog(original.store).lesson(original.id)
        return stored is not None and not stored.everywhere

    def _events_of(self, original: str) -> list[Original]:
        """Those that a duplicate may belong to."""
        path = self._paths.get(original)
        if path is None:
            return self._stores.originals(original)
        outcome = self.outcomes.get(path)
        if outcome and outcome.status is Fate.REMOVED:  # by a stopped run, which has just been finished
            return self._stores.originals(outcome.event)
        return self._events.get(path, [])

    def _without_original(self, original: str) -> Outcome:
        name = self._paths.get(original, original)
        failed = name in self.outcomes and self.outcomes[name].status is Fate.FAILED
        return Outcome(Fate.FAILED if failed else Fate.STALE, f"its original, {name}, is not in the store")


def _draft(item: MemoryItem, decision: Decision, origin: Origin, entry: str | None) -> Draft:
    known = {*words.words(f"{Path(item.path).name} {item.name} {item.summary} {item.body}"), *words.STOP_WORDS}
    draft = Draft(
        summary=item.summary,
        body=item.body,
        origin=origin,
        fingerprint=item.fingerprint,
        index_entry=None if known.issuperset(words.words(entry or "")) else entry,
        listed_as=entry,
        summary_from=SummaryFrom.MEMORY if decision.summary in (None, "", item.summary) else SummaryFrom.REVIEW,
    )
    return decision.added_to(draft)
