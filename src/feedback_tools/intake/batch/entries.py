"""Decisions as a person or a model writes them: a list of entries, in YAML or JSON."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from feedback_tools.base import yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.intake.batch.decision import BaseDecision
from feedback_tools.records import events
from feedback_tools.records.events import IMPACTS, Impact

Fields = dict[str, str]
D = TypeVar("D", bound=BaseDecision)


@dataclass(frozen=True)
class Form:
    """What the entries of one command may hold."""

    routes: tuple[str, ...]
    flags: tuple[str, ...]
    pairing_faults: Callable[[Fields], Iterable[str]]  # keys that do not go with the route

    @property
    def optional_keys(self) -> tuple[str, ...]:
        return ("reason", "impact", *self.flags, "skill", "target", "summary", "lesson", "duplicateOf")

    @property
    def keys(self) -> tuple[str, ...]:
        return ("id", "route", *self.optional_keys)

    def spelt(self, key: str) -> str:
        """As the contract spells it."""
        bare = key.strip().lower().replace("_", "").replace("-", "")
        return next((known for known in self.keys if known.lower() == bare), key)

    def fields_of(self, entry: Any) -> Fields:
        """The keys that have a value."""
        if not isinstance(entry, dict):
            return {}
        texts = {self.spelt(key): str(value).strip() for key, value in entry.items() if value is not None}
        return {key: text for key, text in texts.items() if text}

    def faults_of(self, entry: Any) -> list[str]:
        """What is wrong with an entry, whatever the plan holds."""
        if not isinstance(entry, dict):
            return ["it should be a mapping with `id` and `route`"]
        fields = self.fields_of(entry)
        return [*self._shape_faults(entry, fields), *self._value_faults(fields), *self.pairing_faults(fields)]

    def _shape_faults(self, entry: dict[str, Any], fields: Fields) -> Iterator[str]:
        for key in fields:
            if key not in self.keys:
                yield f"unknown key '{key}'; the keys are {', '.join(self.keys)}"
        for key, value in entry.items():
            if isinstance(value, list | dict):
                yield f"`{key}` should be text; put quotes around it"

    def _value_faults(self, fields: Fields) -> Iterator[str]:
        try:
            events.checked_target(fields.get("target", events.UNDETERMINED))
        except Problem as problem:
            yield str(problem)
        if "id" not in fields:
            yield "it has no `id`"
        if route_of(fields) not in self.routes:
            yield f"route '{route_of(fields)}' is not one of {', '.join(self.routes)}"
        impact = fields.get("impact", Impact.LOW).lower()
        if impact not in IMPACTS:
            yield f"impact '{impact}' is not one of {', '.join(IMPACTS)}"
        for flag in self.flags:
            if yamltext.flag(fields.get(flag)) is None:
                yield f"`{flag}` should be true or false"
        if fields.get("target") not in (None, _target(fields)):
            yield "give `skill` or `target`, not both"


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


def route_of(fields: Fields) -> str:
    return fields.get("route", "").lower()


def with_details(decision: D, fields: Fields, redact: Redactor) -> D:
    """Adds what an entry without faults says beside its route."""
    target = _target(fields)
    return replace(
        decision,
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
