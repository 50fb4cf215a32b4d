"""Reading decisions into the plan: all of them, or none with every fault named."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from feedback_tools.base import state, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.intake.migration import plan
from feedback_tools.intake.migration.plan import CAPTURE, DELETE, ROUTES, Decision, Plan
from feedback_tools.records import events
from feedback_tools.records.impact import IMPACTS
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog

_KEYS = ("id", "route", "reason", "impact", "mistake", "skill", "target", "summary", "lesson", "duplicateOf")
_MOST_NAMED = 200


@dataclass(frozen=True)
class Decided:
    counts: dict[str, int]
    undecided: int
    undecided_ids: tuple[str, ...]
    redacted: int


def decide(env: Env, source: str, *, edited: Plan | None = None) -> Decided:
    """`edited` is the plan from which `editable` made the source. What was left as proposed there stays a proposal."""
    listed, redact = _parse(source), Redactor(env.home)
    with state.locked(env):
        pending = plan.load(env)
        if edited:
            plan.require_digest(pending, edited.digest)
        routes = pending.routes()
        decisions: dict[str, Decision] = {}
        faults: list[str] = []
        for number, raw in enumerate(listed, start=1):
            fields = _fields(raw)
            item_id = fields.get("id", "")
            own = _faults(raw, fields)
            own += [] if item_id in routes or not item_id else ["the plan has no item with this id"]
            own += ["it is decided twice"] if item_id in decisions else []
            faults += [f"{one_line(item_id, 40) or f'decision {number}'}: {fault}" for fault in own]
            if not own:
                decisions[item_id] = _decision(fields, redact)
        if edited:
            decisions = {key: _as_edited(new, routes[key]) for key, new in decisions.items() if new != routes[key]}
        decided = replace(
            pending, items=tuple(replace(i, decision=decisions.get(i.id, i.decision)) for i in pending.items)
        )
        faults += _dangling_duplicates(env, decided)
        if faults:
            named = "".join(f"\n  {fault}" for fault in faults[:_MOST_NAMED])
            raise Problem(
                "invalid-decision",
                f"nothing was recorded. Mend {counted(len(faults), 'fault')} and send them all again:{named}",
            )
        plan.save(env, decided)
    undecided = tuple(item.id for item in decided.items if item.decision is None)
    return Decided(decided.counts(), len(undecided), undecided, redact.count)


def editable(pending: Plan) -> str:
    """The plan as decisions, for $EDITOR."""
    blocks = [f"# Change a route to {', '.join(ROUTES)}. Other keys: {', '.join(_KEYS[2:])}.\n"]
    routes = pending.routes()
    for item in pending.items:
        fields = {"id": item.id, **{_camel(key): value for key, value in vars(routes[item.id]).items()}}
        about = printable(one_line(f"{item.source.label}: {item.summary}", 200))
        blocks.append(f"# {about}\n- " + yamltext.dump(fields).replace("\n", "\n  ").rstrip() + "\n")
    return "\n".join(blocks)


def _camel(key: str) -> str:
    return key.replace("_of", "Of")


def _as_edited(new: Decision, old: Decision) -> Decision:
    """The reason for another route no longer holds."""
    return replace(new, reason=None) if new.route != old.route and new.reason == old.reason else new


def _parse(source: str) -> list[Any]:
    if fenced := re.fullmatch(r"(?s)```\w*(\n.*\n)```", source.strip()):  # as a model hands it over
        source = fenced[1]
    try:
        document = json.loads(source)
    except (ValueError, RecursionError):
        try:
            document = yamltext.load(yamltext.with_spaces(source, 2), prose_keys=("summary", "lesson", "reason"))
        except yamltext.BadYaml as error:
            hint = "Put quotes around a value that holds `: ` or starts with a symbol."
            raise Problem("invalid-decision", f"the decisions are not valid YAML or JSON: {error}. {hint}") from None
    if isinstance(document, dict):
        document = document.get("decisions", [document])
    if not isinstance(document, list):
        raise Problem(
            "invalid-decision", "expected a list of decisions, each with `id` and `route`, on stdin or in --file."
        )
    return document


def _fields(raw: Any) -> dict[str, str]:
    """The keys that have a value, spelt as the contract spells them."""
    spelling = {key.lower(): key for key in _KEYS}
    pairs: Iterable[tuple[str, Any]] = raw.items() if isinstance(raw, dict) else ()
    fields = {spelling.get(key.strip().lower().replace("_", "").replace("-", ""), key): value for key, value in pairs}
    return {key: str(value).strip() for key, value in fields.items() if value is not None and str(value).strip()}


def _faults(raw: Any, fields: dict[str, str]) -> list[str]:
    if not isinstance(raw, dict):
        return ["it should be a mapping with `id` and `route`"]
    route, impact = fields.get("route", "").lower(), fields.get("impact", "low").lower()
    faults = [f"unknown key '{key}'; the keys are {', '.join(_KEYS)}" for key in fields if key not in _KEYS]
    faults += [f"`{key}` should be text; put quotes around it" for key, v in raw.items() if isinstance(v, list | dict)]
    checks = {
        "it has no `id`": "id" in fields,
        f"route '{route}' is not one of {', '.join(ROUTES)}": route in ROUTES,
        f"impact '{impact}' is not one of {', '.join(IMPACTS)}": impact in IMPACTS,
        "`mistake` should be true or false": yamltext.flag(fields.get("mistake")) is not None,
        "`duplicateOf` goes only with `route: delete`": "duplicateOf" not in fields or route == DELETE,
        "give `skill` or `target`, not both": "skill" not in fields
        or fields.get("target") in (None, f"skill:{fields['skill']}"),
    }
    try:
        events.checked_target(fields.get("target", events.UNDETERMINED))
    except Problem as problem:
        faults.append(str(problem))
    return faults + [fault for fault, holds in checks.items() if not holds]


def _decision(fields: dict[str, str], redact: Redactor) -> Decision:
    target = f"skill:{fields['skill']}" if "skill" in fields else fields.get("target")
    original = fields.get("duplicateOf")
    return Decision(
        route=fields["route"].lower(),
        reason=redact.optional(fields.get("reason")),
        impact=fields.get("impact", "").lower() or None,
        mistake=bool(yamltext.flag(fields.get("mistake"))),
        target=target and redact(events.checked_target(target)),
        summary=redact.optional(fields.get("summary")),
        lesson=redact.optional(fields.get("lesson")),
        duplicate_of=original and (original if original.startswith("m") else original.upper()),
    )


def _dangling_duplicates(env: Env, decided: Plan) -> list[str]:
    chosen = {item.id: item.chosen for item in decided.items}
    catalog = Catalog(env, registry.resolve(env, decided.store))
    faults = []
    for item in decided.items:
        original = item.decision and item.decision.duplicate_of
        if original in chosen and (other := chosen[original or ""]).route != CAPTURE:
            instead = f"; name {other.duplicate_of} instead" if other.duplicate_of not in (None, original) else ""
            faults.append(f"{item.id}: duplicateOf {original}, which is routed to {other.route}, not capture{instead}")
        elif original and original not in chosen and not catalog.lesson(original):
            faults.append(
                f"{item.id}: duplicateOf {original}, which is neither an item nor a living event in the store"
            )
    return faults
