"""Decisions as a person or a model writes them: a list in YAML or JSON."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from feedback_tools.base import yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line, printable
from feedback_tools.intake.migration import review
from feedback_tools.intake.migration.items import ROUTES, Decision, Item, MatchKind, Route
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.records import events
from feedback_tools.records.impact import IMPACTS, Impact
from feedback_tools.store.short_ids import ShortIds

_OPTIONAL_KEYS = ("reason", "impact", "mistake", "skill", "target", "summary", "lesson", "duplicateOf")
_KEYS = ("id", "route", *_OPTIONAL_KEYS)
_SPELLINGS = {key.lower(): key for key in _KEYS}

Fields = dict[str, str]


def editable(pending: Plan, event_ids: ShortIds) -> str:
    """The plan as decisions, for $EDITOR."""
    blocks = [f"# Change a route to {', '.join(ROUTES)}. Other keys: {', '.join(_OPTIONAL_KEYS)}.\n"]
    routes = pending.routes()
    for item in pending.items:
        fields = {_spelt(key): value for key, value in vars(routes[item.id]).items()}
        if (original := fields["duplicateOf"]) and original not in routes:
            fields["duplicateOf"] = event_ids.short(original)
        indented = yamltext.dump({"id": item.id, **fields}).replace("\n", "\n  ").rstrip()
        about = "".join(map(_comment, _about(item, event_ids)))
        blocks.append(f"{about}- {indented}\n")
    return "\n".join(blocks)


def _about(item: Item, event_ids: ShortIds) -> Iterator[str]:
    """Enough to route a memory by: what it says, and what is most like it."""
    yield one_line(f"{item.source.label}: {item.summary}", 200)
    if (lead := review.lead(item)) != item.summary:
        yield lead
    if nearest := max(item.similar, key=lambda match: match.percent, default=None):
        ref = event_ids.short(nearest.ref) if nearest.kind is MatchKind.EVENT else nearest.ref
        yield f"Nearest: {nearest.kind} {ref} ({nearest.percent}%): {nearest.summary}"


def _comment(text: str) -> str:
    lines = textwrap.wrap(printable(one_line(text)), 78, subsequent_indent="  ", break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)


def parse(source: str) -> list[Any]:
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
        raise Problem(
            "invalid-decision", "expected a list of decisions, each with `id` and `route`, on stdin or in --file."
        )
    return document


def _from_yaml(source: str) -> Any:
    try:
        return yamltext.load(yamltext.with_spaces(source, 2), prose_keys=("summary", "lesson", "reason"))
    except yamltext.BadYaml as error:
        raise Problem(
            "invalid-decision",
            f"the decisions are not valid YAML or JSON: {error}.",
            "Put quotes around a value that holds `: ` or starts with a symbol.",
        ) from None


def fields_of(entry: Any) -> Fields:
    """The keys that have a value, spelt as the contract spells them."""
    if not isinstance(entry, dict):
        return {}
    texts = {_spelt(key): _as_text(value) for key, value in entry.items()}
    return {key: text for key, text in texts.items() if text}


def _spelt(key: str) -> str:
    bare = key.strip().lower().replace("_", "").replace("-", "")
    return _SPELLINGS.get(bare, key)


def _as_text(value: object) -> str:
    return "" if value is None else str(value).strip()


def faults_of(entry: Any) -> list[str]:
    """What is wrong with an entry, whatever the plan holds."""
    if not isinstance(entry, dict):
        return ["it should be a mapping with `id` and `route`"]
    fields = fields_of(entry)
    return [*_shape_faults(entry, fields), *_value_faults(fields), *_pairing_faults(fields)]


def _shape_faults(entry: dict[str, Any], fields: Fields) -> Iterator[str]:
    for key in fields:
        if key not in _KEYS:
            yield f"unknown key '{key}'; the keys are {', '.join(_KEYS)}"
    for key, value in entry.items():
        if isinstance(value, list | dict):
            yield f"`{key}` should be text; put quotes around it"


def _value_faults(fields: Fields) -> Iterator[str]:
    try:
        events.checked_target(fields.get("target", events.UNDETERMINED))
    except Problem as problem:
        yield str(problem)
    if "id" not in fields:
        yield "it has no `id`"
    route = fields.get("route", "").lower()
    if route not in ROUTES:
        yield f"route '{route}' is not one of {', '.join(ROUTES)}"
    impact = fields.get("impact", Impact.LOW).lower()
    if impact not in IMPACTS:
        yield f"impact '{impact}' is not one of {', '.join(IMPACTS)}"
    if yamltext.flag(fields.get("mistake")) is None:
        yield "`mistake` should be true or false"


def _pairing_faults(fields: Fields) -> Iterator[str]:
    if "duplicateOf" in fields and fields.get("route", "").lower() != Route.DELETE:
        yield "`duplicateOf` goes only with `route: delete`"
    if fields.get("target") not in (None, _target(fields)):
        yield "give `skill` or `target`, not both"


def decision_of(fields: Fields, redact: Redactor) -> Decision:
    """For the fields of an entry without faults."""
    target = _target(fields)
    return Decision(
        route=Route(fields["route"].lower()),
        reason=redact.optional(fields.get("reason")),
        impact=Impact(fields["impact"].lower()) if "impact" in fields else None,
        mistake=bool(yamltext.flag(fields.get("mistake"))),
        target=redact(events.checked_target(target)) if target else None,
        summary=redact.optional(fields.get("summary")),
        lesson=redact.optional(fields.get("lesson")),
        duplicate_of=fields.get("duplicateOf"),
    )


def _target(fields: Fields) -> str | None:
    if "skill" in fields:
        return f"skill:{fields['skill']}"
    return fields.get("target")
