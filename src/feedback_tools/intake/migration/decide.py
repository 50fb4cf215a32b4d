"""Reading decisions into the plan: all of them, or none with every fault named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line
from feedback_tools.intake.migration import decision_text, plan
from feedback_tools.intake.migration.decision_text import Fields
from feedback_tools.intake.migration.items import Decision, Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.routes import Routes
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.short_ids import ShortIds

_MOST_NAMED = 200


@dataclass(frozen=True)
class Decided:
    counts: dict[Route, int]
    undecided: int
    undecided_ids: tuple[str, ...]
    redacted: int


def decide(env: Env, source: str, *, edited: Plan | None = None) -> Decided:
    """`edited` is the plan from which `editable` made the source. What was left as proposed there stays a proposal."""
    entries = decision_text.parse(source)
    with state.locked(env):
        pending = plan.load(env)
        redact = Redactor(env.home, hosts.default(env).other_homes(item.source for item in pending.items))
        decisions, faults = _read(entries, pending, redact, ShortIds.of_events(env))
        if edited:
            plan.require_digest(pending, edited.digest)
            decisions = _edits(decisions, pending.routes())
        decided = _with_decisions(pending, decisions)
        faults += _dangling_duplicates(env, decided)
        if faults:
            raise _refusal(faults)
        plan.save(env, decided)
    undecided = decided.undecided()
    return Decided(decided.counts(), len(undecided), undecided, redact.count)


def _read(entries: list[Any], pending: Plan, redact: Redactor, event_ids: ShortIds) -> tuple[Routes, list[str]]:
    """The sound decisions, and the faults of the others."""
    ids = {item.id for item in pending.items}
    decisions: Routes = {}
    faults: list[str] = []
    for number, entry in enumerate(entries, start=1):
        fields = decision_text.fields_of(entry)
        item_id = fields.get("id", "")
        own_faults = decision_text.faults_of(entry) + _id_faults(item_id, ids, decisions)
        try:
            fields = _with_whole_original(fields, ids, event_ids)
        except Problem as ambiguous:
            own_faults.append(str(ambiguous))
        if own_faults:
            label = one_line(item_id, 40) or f"decision {number}"
            faults += [f"{label}: {fault}" for fault in own_faults]
        else:
            decisions[item_id] = decision_text.decision_of(fields, redact)
    return decisions, faults


def _with_whole_original(fields: Fields, item_ids: set[str], event_ids: ShortIds) -> Fields:
    """`duplicateOf` names an item, or else an event, by an id that may be short and in either case."""
    original = fields.get("duplicateOf")
    if original is None or original in item_ids:
        return fields
    whole = event_ids.whole(original)
    is_unknown_item = original.startswith("m") and whole == original.upper()
    return fields if is_unknown_item else fields | {"duplicateOf": whole}


def _id_faults(item_id: str, ids: set[str], earlier: Routes) -> list[str]:
    if item_id in earlier:
        return ["it is decided twice"]
    if item_id and item_id not in ids:
        return ["the plan has no item with this id"]
    return []


def _edits(decisions: Routes, shown: Routes) -> Routes:
    changed = [item_id for item_id in decisions if decisions[item_id] != shown[item_id]]
    return {item_id: _as_edited(decisions[item_id], shown[item_id]) for item_id in changed}


def _as_edited(new: Decision, old: Decision) -> Decision:
    """The reason for another route no longer holds."""
    if new.route is not old.route and new.reason == old.reason:
        return replace(new, reason=None)
    return new


def _with_decisions(pending: Plan, decisions: Routes) -> Plan:
    items = [replace(item, decision=decisions.get(item.id, item.decision)) for item in pending.items]
    return replace(pending, items=tuple(items))


def _dangling_duplicates(env: Env, decided: Plan) -> Iterator[str]:
    chosen = {item.id: item.chosen for item in decided.items}
    catalog = Catalog(env, registry.resolve(env, decided.store))
    for item in decided.items:
        if item.decision is None or not item.decision.duplicate_of:
            continue
        original = item.decision.duplicate_of
        if fault := _why_no_original(original, chosen, catalog):
            yield f"{item.id}: duplicateOf {original}, which {fault}"


def _why_no_original(reference: str, chosen: Routes, catalog: Catalog) -> str | None:
    other = chosen.get(reference)
    if other is None:
        return None if catalog.lesson(reference) else "is neither an item nor a living event in the store"
    if other.route is Route.CAPTURE:
        return None
    fault = f"is routed to {other.route}, not capture"
    if other.duplicate_of in (None, reference):
        return fault
    return f"{fault}; name {other.duplicate_of} instead"


def _refusal(faults: list[str]) -> Problem:
    named = "".join(f"\n  {fault}" for fault in faults[:_MOST_NAMED])
    step = f"Mend {counted(len(faults), 'fault')} and send them all again:{named}"
    return Problem("invalid-decision", "nothing was recorded.", step)
