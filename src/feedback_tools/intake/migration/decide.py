"""Reading decisions into the plan: all of them, or none with every fault named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake.batch import checking, entries
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.batch.entries import Fields, Form
from feedback_tools.intake.migration import plan
from feedback_tools.intake.migration.items import ROUTES, Decision, Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.routes import Routes, counts


def _pairing_faults(fields: Fields) -> Iterator[str]:
    if "duplicateOf" in fields and entries.route_of(fields) != Route.DELETE:
        yield "`duplicateOf` goes only with `route: delete`"


FORM = Form(ROUTES, ("mistake",), _pairing_faults)


@dataclass(frozen=True)
class Decided:
    counts: dict[Route, int]
    undecided: int
    undecided_ids: tuple[str, ...]
    redacted: int


def decide(env: Env, source: str, *, edited: Plan | None = None) -> Decided:
    """`edited` is the plan from which `editable` made the source. What was left as proposed there stays a proposal."""
    written = entries.parse(source)
    with state.locked(env):
        pending = plan.load(env)
        stores = Destinations(env, pending.store)
        redact = redactor(env, (item.source for item in pending.items))
        sound, faults = checking.read(env, FORM, written, {item.id for item in pending.items})
        decisions = {item_id: _decision_of(fields, redact) for item_id, fields in sound.items()}
        if edited:
            plan.require_digest(pending, edited.digest)
            decisions = _edits(decisions, pending.routes(stores))
        decided = _with_decisions(pending, decisions)
        stated = {item.id: item.decision for item in decided.items if item.decision}
        chosen = {item.id: item.chosen for item in decided.items}
        faults += checking.dangling_duplicates(stores, stated, chosen)
        checking.require_none(faults)
        plan.save(env, decided)
    undecided = decided.undecided()
    return Decided(counts(decided.routes(stores)), len(undecided), undecided, redact.count)


def _decision_of(fields: Fields, redact: Redactor) -> Decision:
    return entries.with_details(Decision(Route(entries.route_of(fields))), fields, redact)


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
