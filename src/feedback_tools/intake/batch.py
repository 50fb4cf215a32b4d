"""A batch: many items put to a judge at once. A command makes a plan, shows it by pages, takes decisions, applies it.

The field names of `Decision`, `Item` and `Plan` are the keys of the stored plans.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from feedback_tools.base import files, state, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word, counted, one_line
from feedback_tools.intake.destinations import Destinations
from feedback_tools.memories.memory import Skipped
from feedback_tools.records import events
from feedback_tools.records.events import Impact
from feedback_tools.store.registry import ShortIds

PAGE_LIMIT = 25_000  # characters, which an agent can read whole
PAGE_ROOM = PAGE_LIMIT - 400  # for the items; the rest is for the page's own lines
_SHORT_ID = 7
_LONG_ID = 14  # for items whose short ids would be the same
_MOST_FAULTS = 200

Entry = dict[str, Any]  # a decision as a person or a model wrote it


class Route(Word):
    CAPTURE = "capture"
    RETAIN = "retain"
    DELETE = "delete"
    SKIP = "skip"
    GUARD = "guard"


@dataclass(frozen=True)
class Decision:
    """What is to become of an item. A new field goes last, since digests follow this order."""

    route: Route
    reason: str | None = None
    impact: Impact | None = None
    mistake: bool = False
    target: str | None = None
    summary: str | None = None
    lesson: str | None = None
    duplicate_of: str | None = None  # an item's id or an event's
    everywhere: bool = False
    rule: str | None = None  # the name of the rule that an instruction is to become
    guards: tuple[Entry, ...] = ()

    def digested(self, always: int) -> dict[str, Any]:
        """Its first fields, and the later ones that are set, so that a new field changes no stored plan's digest."""
        fields = enumerate(msgspec.to_builtins(self).items())
        return {name: value for position, (name, value) in fields if position < always or value}

    def added_to(self, draft: events.Draft) -> events.Draft:
        return replace(
            draft,
            summary=self.summary or draft.summary,
            body=self.lesson or draft.body,
            tags=("feedback", "mistake") if self.mistake else ("feedback",),
            impact=self.impact,
            target=self.target or events.UNDETERMINED,
            everywhere=self.everywhere,
        )


Decisions = dict[str, Decision]  # by item id


@dataclass(frozen=True)
class Item:
    id: str
    decision: Decision | None = field(default=None, kw_only=True)

    @property
    def chosen(self) -> Decision | None:
        """What holds for it so far."""
        return self.decision


ItemT = TypeVar("ItemT", bound=Item)
PartT = TypeVar("PartT")  # what a page lists: an item's id, or a piece of an item


@dataclass(frozen=True)
class Plan(Generic[ItemT, PartT]):
    id: str
    store: str
    items: tuple[ItemT, ...]
    pages: tuple[tuple[PartT, ...], ...] = ()
    reviewed: tuple[int, ...] = ()  # the numbers of the pages that count as judged, from 1
    skimmed: tuple[str, ...] = ()  # the ids of the items that count as judged since a short page showed them
    set_aside: Decisions = field(default_factory=dict)  # earlier decisions, which wait for a plan in which they hold
    applied: bool = False
    # What was met on the way to the items:
    retained_before: int = 0
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def decisions(self) -> Decisions:
        return {item.id: item.decision for item in self.items if item.decision}

    def with_decisions(self, decisions: Decisions) -> "Plan[ItemT, PartT]":
        items = [replace(item, decision=decisions[item.id]) if item.id in decisions else item for item in self.items]
        return replace(self, items=tuple(items))


@dataclass(frozen=True)
class Page(Generic[PartT]):
    page: int | None  # None where items were asked for by id, and not paged
    pages: int
    items: Sequence[PartT]


@dataclass(frozen=True)
class Decided:
    counts: dict[Route, int]
    undecided: int
    redacted: int


def _decisions_as_json(plan: Plan[Any, Any]) -> str:
    decisions = {item_id: decision.digested(always=9) for item_id, decision in plan.decisions.items()}
    return json.dumps([plan.id, plan.reviewed, decisions, *plan.skimmed])


@dataclass(frozen=True)
class Batch(Generic[ItemT, PartT]):
    """One command's kind of plan. Each has a file of its own, so none disturbs another."""

    command: str
    file: str  # in the state folder
    stored_as: type[Plan[ItemT, PartT]]
    is_sound: Callable[[Plan[ItemT, PartT]], bool]
    routes: tuple[Route, ...]
    options: tuple[str, ...]  # the keys that an entry may have beside `id` and `route`
    route_faults: Callable[[Entry], Iterable[str]]  # names the keys that do not go with an entry's route
    # This text must never change: a digest that one release showed is given back to the next.
    digested: Callable[[Plan[ItemT, PartT]], str] = _decisions_as_json

    def path(self, env: Env) -> Path:
        return env.state / self.file

    def save(self, env: Env, plan: Plan[ItemT, PartT]) -> None:
        state.save(self.path(env), plan, state.PLAN)

    def load(self, env: Env, *, approved: str | None = None, applied_too: bool = False) -> Plan[ItemT, PartT]:
        """The pending plan, which must have the `approved` digest if one is given."""
        path, command = self.path(env), f"feedback-tools {self.command}"
        make_another = f"Make a new one: {command} plan"
        plan = state.load(path, self.stored_as, state.PLAN, make_another) if path.exists() else None
        if plan is None or (plan.applied and not applied_too):
            raise Problem("no-plan", "there is no pending plan.", f"To make one: {command} plan")
        routes = {decision.route for decision in (plan.set_aside | plan.decisions).values()}
        if not routes.issubset(self.routes) or not self.is_sound(plan):
            raise Problem("damaged-file", f"cannot read {path}: it is damaged.", make_another)
        if approved is not None and approved.strip() != self.digest(plan):
            finding = "the pending plan is not the one that was approved, so nothing was changed."
            raise Problem("plan-changed", finding, f"Look at it again: {command} show")
        return plan

    def digest(self, plan: Plan[ItemT, PartT]) -> str:
        """Changes with any decision, with each page that comes to count as judged, and with every new plan."""
        return files.digest(self.digested(plan).encode())[:12]

    def counts(self, decisions: Decisions) -> dict[Route, int]:
        taken = Counter(decision.route for decision in decisions.values())
        return {route: taken[route] for route in self.routes}

    def with_earlier_decisions(self, env: Env, plan: Plan[ItemT, PartT], stores: Destinations) -> Plan[ItemT, PartT]:
        """Carry the pending plan's decisions into a new one. Those that lack their item or their original wait."""
        earlier = self._pending_decisions(env, plan.store)
        chosen = {item.id: earlier.get(item.id, item.chosen) for item in plan.items}
        kept, waiting = {}, {}
        for item_id, decision in earlier.items():
            if item_id in chosen and not _why_no_original(decision, chosen, stores):
                kept[item_id] = decision
            else:
                waiting[item_id] = decision
        return replace(plan.with_decisions(kept), set_aside=waiting)

    def _pending_decisions(self, env: Env, store: str) -> Decisions:
        try:
            pending = self.load(env)
        except Problem as problem:
            if problem.code == "newer-format":
                raise
            if problem.code != "no-plan":
                env.warn(f"ignoring the damaged plan {self.path(env)}, and any decisions in it")
            return {}
        return pending.set_aside | pending.decisions if pending.store == store else {}

    def items_named(self, plan: Plan[ItemT, PartT], ids: Collection[str], noun: str) -> list[ItemT]:
        items = {item.id: item for item in plan.items}
        if unknown := [each for each in ids if each not in items]:
            finding = f"the plan has no {noun} {one_line(', '.join(unknown), 200)}."
            raise Problem("invalid-args", finding, f"The ids are on its pages: feedback-tools {self.command} review")
        return [items[each] for each in dict.fromkeys(ids)]

    def with_written_decisions(
        self,
        env: Env,
        plan: Plan[ItemT, PartT],
        source: str,
        redact: Redactor,
        shown: Decisions | None = None,
        more_faults: Callable[[Plan[ItemT, PartT]], Iterable[str]] = lambda _: (),
    ) -> Plan[ItemT, PartT]:
        """Add the decisions in a YAML or JSON list, or refuse them all. `shown` is the list before it was edited."""
        ids, event_ids = {item.id for item in plan.items}, ShortIds.of_events(env)
        decisions: Decisions = {}
        faults: list[str] = []
        for number, written in enumerate(parse_entries(source), start=1):
            entry, own_faults = self._checked_entry(written, lambda name: _whole_id(name, ids, event_ids))
            item_id = entry.pop("id", "")
            if item_id in decisions:
                own_faults.append("it is decided twice")
            if item_id and item_id not in ids:
                own_faults.append("the plan has no item with this id")
            label = one_line(item_id, 40) or f"decision {number}"
            faults += [f"{label}: {fault}" for fault in own_faults]
            if not own_faults:
                decisions[item_id] = _decision_from(entry, redact)
        plan = plan.with_decisions(_edits(decisions, shown) if shown else decisions)
        refuse_faults([*faults, *_dangling_duplicates(plan, Destinations(env, plan.store)), *more_faults(plan)])
        return plan

    def _checked_entry(self, written: Any, whole_id: Callable[[str], str]) -> tuple[Entry, list[str]]:
        """The keys that have a sound value, and what is wrong with the entry whatever the plan holds."""
        if not isinstance(written, dict):
            return {}, ["it should be a mapping with `id` and `route`"]
        given = _tidied(written)
        entry, faults = {}, []
        for key, value in given.items():
            try:
                entry[key] = self._checked_value(key, value, whole_id)
            except msgspec.ValidationError as error:
                step = "start each guard with `- `" if key == "guards" else "if it is text, put quotes around it"
                faults.append(f"`{key}`: {error}; {step}")
            except Problem as problem:
                faults.append(str(problem))
        faults += [f"it has no `{key}`" for key in ("id", "route") if key not in given]
        if "skill" in entry and entry.get("target") not in (None, f"skill:{entry['skill']}"):
            faults.append("give `skill` or `target`, not both")
        return entry, [*faults, *self.route_faults(given | entry)]

    def _checked_value(self, key: str, value: Any, whole_id: Callable[[str], str]) -> Any:
        keys = ("id", "route", *self.options)
        if key not in keys:
            raise Problem("invalid-decision", f"unknown key '{key}'; the keys are {', '.join(keys)}")
        if _SHAPES[key] is bool:
            if (flag := yamltext.flag(value)) is None:
                raise Problem("invalid-decision", f"`{key}` should be true or false")
            return flag
        value = msgspec.convert(value, _SHAPES[key])
        if words := {"route": self.routes, "impact": tuple(Impact)}.get(key):
            if value.lower() not in words:
                raise Problem("invalid-decision", f"{key} '{value}' is not one of {', '.join(words)}")
            return value.lower()
        if key == "target":
            events.checked_target(value)
        return whole_id(value) if key == "duplicateOf" else value


# Items and pages.


def item_ids(letter: str, digests: Collection[str], short: int = _SHORT_ID) -> list[str]:
    """One for each digest, so that an item keeps its id from one plan to the next."""
    sharing = Counter(digest[:short] for digest in digests)
    return [letter + digest[: short if sharing[digest[:short]] == 1 else _LONG_ID] for digest in digests]


def fill_pages(sized: Iterable[tuple[PartT, int]]) -> tuple[tuple[PartT, ...], ...]:
    """Deal out the parts in order. Each comes with the characters that it takes."""
    pages: list[list[PartT]] = []
    room = 0
    for part, size in sized:
        if size > room:
            pages.append([])
            room = PAGE_ROOM
        pages[-1].append(part)
        room -= size
    return tuple(map(tuple, pages))


def parts_on_page(pages: tuple[tuple[PartT, ...], ...], number: int) -> tuple[PartT, ...]:
    """The first page is always there, even if it is empty."""
    if number > max(len(pages), 1):
        raise Problem("invalid-args", f"there is no page {number}.", f"The review has {counted(len(pages), 'page')}.")
    return pages[number - 1] if pages else ()


# Decisions as they are written. All are taken, or none, with every fault named.

LESSON_KEYS = ("reason", "impact", "mistake", "skill", "target", "summary", "lesson", "duplicateOf", "everywhere")
_PROSE = ("summary", "lesson", "reason")
_SHAPES: dict[str, Any] = dict.fromkeys(("id", "route", "name", *LESSON_KEYS), str)
_SHAPES |= {"mistake": bool, "everywhere": bool, "guards": list[Entry]}
_SPELLINGS = {key.lower(): key for key in _SHAPES}


def parse_entries(source: str) -> list[Any]:
    """The entries of the list, each as yet unchecked."""
    if fenced := re.fullmatch(r"(?s)```\w*(\n.*\n)```", source.strip()):  # as a model hands it over
        source = fenced[1]
    try:
        document = json.loads(source)
    except (ValueError, RecursionError):
        document = _from_yaml(source)
    if isinstance(document, dict):
        document = document.get("decisions", [document])
    if not isinstance(document, list):
        finding = "expected a list of decisions, each with `id` and `route`, on stdin or in --file."
        raise Problem("invalid-decision", finding)
    return document


def _from_yaml(source: str) -> Any:
    try:
        return yamltext.load(yamltext.with_spaces(source, 2), prose_keys=_PROSE)
    except yamltext.BadYaml as error:
        step = "Put quotes around a value that holds `: ` or starts with a symbol."
        raise Problem("invalid-decision", f"the decisions are not valid YAML or JSON: {error}.", step) from None


def spelt_key(key: str) -> str:
    """As the docs spell it."""
    return _SPELLINGS.get(re.sub("[_-]", "", key.strip().lower()), key)


def _tidied(written: Entry) -> Entry:
    """The keys that have a value. A number counts as text, as it does in YAML."""
    entry: Entry = {}
    for key, value in written.items():
        if isinstance(value, list | dict):
            entry[spelt_key(key)] = value
        elif value is not None and str(value).strip():
            entry[spelt_key(key)] = str(value).strip()
    return entry


def _whole_id(original: str, ids: set[str], event_ids: ShortIds) -> str:
    """`duplicateOf` names an item, or else an event, by an id that may be short and in either case."""
    if original in ids:
        return original
    whole = event_ids.whole(original)
    is_unknown_item = whole == original.upper() and any(original[0] == item_id[:1] for item_id in ids)
    return original if is_unknown_item else whole


def _decision_from(entry: Entry, redact: Redactor) -> Decision:
    fields = entry | {key: redact(entry[key]) for key in _PROSE if key in entry}
    if target := f"skill:{entry['skill']}" if "skill" in entry else entry.get("target"):
        fields["target"] = redact(events.checked_target(target))
    return msgspec.convert(fields | {"duplicate_of": entry.get("duplicateOf"), "rule": entry.get("name")}, Decision)


def _edits(decisions: Decisions, shown: Decisions) -> Decisions:
    """What was left as it was shown stays a proposal, and the reason for another route no longer holds."""
    edits = {}
    for item_id, new in decisions.items():
        old = shown[item_id]
        if new.route is not old.route and new.reason == old.reason:
            edits[item_id] = replace(new, reason=None)
        elif new != old:
            edits[item_id] = new
    return edits


def _dangling_duplicates(plan: Plan[Any, Any], stores: Destinations) -> Iterator[str]:
    """The faults of the decisions whose original will not be in the store."""
    chosen = {item.id: item.chosen for item in plan.items}
    for item_id, decision in plan.decisions.items():
        if fault := _why_no_original(decision, chosen, stores):
            yield f"{item_id}: duplicateOf {decision.duplicate_of}, which {fault}"


def _why_no_original(decision: Decision, chosen: Mapping[str, Decision | None], stores: Destinations) -> str | None:
    original = decision.duplicate_of
    if original is None:
        return None
    if original not in chosen:
        return None if stores.catalog_with(original) else "is neither an item nor a living event in the store"
    other = chosen[original]
    if other is None:
        return "has no decision; capture it with a `summary`"
    instead = "" if other.duplicate_of in (None, original) else f"; name {other.duplicate_of} instead"
    if other.route is not Route.CAPTURE:
        return f"is routed to {other.route}, not capture{instead}"
    return f"is itself a duplicate{instead}" if other.duplicate_of else None


def refuse_faults(faults: list[str]) -> None:
    if faults:
        named = "".join(f"\n  {fault}" for fault in faults[:_MOST_FAULTS])
        step = f"Mend {counted(len(faults), 'fault')} and send them all again:{named}"
        raise Problem("invalid-decision", "nothing was recorded.", step)
