"""Reading decisions into the mining plan."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from feedback_tools.base import state, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake.batch import checking, entries
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.batch.entries import Fields, Form
from feedback_tools.intake.mining import findings
from feedback_tools.intake.mining.items import Decision, Route
from feedback_tools.intake.mining.plan import PENDING


def _pairing_faults(fields: Fields) -> Iterator[str]:
    route = entries.route_of(fields)
    if route == Route.CAPTURE and "summary" not in fields and "duplicateOf" not in fields:
        yield "a capture needs a `summary` in your own words, or `duplicateOf`"
    if route == Route.SKIP and "duplicateOf" in fields:
        yield "`duplicateOf` goes only with `route: capture`"


_FORM = Form(tuple(Route), ("mistake", "everywhere"), _pairing_faults)


@dataclass(frozen=True)
class Decided:
    counts: dict[Route, int]
    undecided: int
    redacted: int


def decide(env: Env, source: str) -> Decided:
    written = entries.parse(source)
    redact = redactor(env)
    with state.locked(env):
        pending = PENDING.load(env)
        chosen = {item.id: item.decision for item in pending.items}
        sound, faults = checking.read(env, _FORM, written, set(chosen))
        chosen |= {item_id: _decision_of(fields, redact) for item_id, fields in sound.items()}
        stated = {item_id: decision for item_id, decision in chosen.items() if decision}
        stores = Destinations(env, pending.store)
        faults += checking.dangling_duplicates(stores, stated, chosen)
        checking.require_none(faults)
        items = tuple(replace(item, decision=chosen[item.id]) for item in pending.items)
        decided = replace(pending, items=items)
        checking.require_none(
            [f"{item_id}: {why}" for item_id, why in findings.of(env, decided, stores).unplaced.items()]
        )
        PENDING.save(env, decided)
    taken = Counter(decision.route for decision in stated.values())
    return Decided({route: taken[route] for route in Route}, len(chosen) - len(stated), redact.count)


def _decision_of(fields: Fields, redact: Redactor) -> Decision:
    everywhere = bool(yamltext.flag(fields.get("everywhere")))
    return entries.with_details(Decision(Route(entries.route_of(fields)), everywhere=everywhere), fields, redact)
