"""Checking decisions against a plan and its store. All are taken, or none, with every fault named."""

from collections.abc import Iterator, Mapping
from typing import Any

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, one_line
from feedback_tools.intake.batch.decision import BaseDecision
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.batch.entries import Fields, Form
from feedback_tools.store.registry import ShortIds

_MOST_NAMED = 200


def read(env: Env, form: Form, entries: list[Any], item_ids: set[str]) -> tuple[dict[str, Fields], list[str]]:
    """The sound entries by their item's id, and the faults of the others."""
    event_ids = ShortIds.of_events(env)
    sound: dict[str, Fields] = {}
    faults: list[str] = []
    for number, entry in enumerate(entries, start=1):
        fields = form.fields_of(entry)
        item_id = fields.get("id", "")
        own_faults = form.faults_of(entry) + _id_faults(item_id, item_ids, sound)
        try:
            fields = _with_whole_original(fields, item_ids, event_ids)
        except Problem as ambiguous:
            own_faults.append(str(ambiguous))
        if own_faults:
            label = one_line(item_id, 40) or f"decision {number}"
            faults += [f"{label}: {fault}" for fault in own_faults]
        else:
            sound[item_id] = fields
    return sound, faults


def _id_faults(item_id: str, item_ids: set[str], earlier: dict[str, Fields]) -> list[str]:
    if item_id in earlier:
        return ["it is decided twice"]
    if item_id and item_id not in item_ids:
        return ["the plan has no item with this id"]
    return []


def _with_whole_original(fields: Fields, item_ids: set[str], event_ids: ShortIds) -> Fields:
    """`duplicateOf` names an item, or else an event, by an id that may be short and in either case."""
    original = fields.get("duplicateOf")
    if original is None or original in item_ids:
        return fields
    whole = event_ids.whole(original)
    is_unknown_item = whole == original.upper() and any(original[0] == item_id[:1] for item_id in item_ids)
    return fields if is_unknown_item else fields | {"duplicateOf": whole}


def dangling_duplicates(
    stores: Destinations, decisions: Mapping[str, BaseDecision], every_item: Mapping[str, BaseDecision | None]
) -> Iterator[str]:
    """The faults of decisions whose original will not be in the store. `every_item` gives the route of each."""
    for item_id, decision in decisions.items():
        original = decision.duplicate_of
        if original and (fault := _why_no_original(original, every_item, stores)):
            yield f"{item_id}: duplicateOf {original}, which {fault}"


def _why_no_original(reference: str, every_item: Mapping[str, BaseDecision | None], stores: Destinations) -> str | None:
    if reference not in every_item:
        return None if stores.catalog_with(reference) else "is neither an item nor a living event in the store"
    other = every_item[reference]
    if other is None:
        return "has no decision; capture it with a `summary`"
    if other.route != "capture":
        fault = f"is routed to {other.route}, not capture"
    elif other.duplicate_of:
        fault = "is itself a duplicate"
    else:
        return None
    return fault if other.duplicate_of in (None, reference) else f"{fault}; name {other.duplicate_of} instead"


def require_none(faults: list[str]) -> None:
    if faults:
        named = "".join(f"\n  {fault}" for fault in faults[:_MOST_NAMED])
        step = f"Mend {counted(len(faults), 'fault')} and send them all again:{named}"
        raise Problem("invalid-decision", "nothing was recorded.", step)
