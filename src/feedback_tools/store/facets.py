"""What a lesson can be looked up by in the cache."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from feedback_tools.base.states import Word
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.project import keys_of

LESSONS_WITH = "SELECT lesson FROM facets WHERE kind = ? AND value = ?"
LESSONS_WITH_ANY = "SELECT lesson FROM facets WHERE kind = ?"


class By(Word):
    TAG = "tag"
    FINGERPRINT = "fingerprint"
    EVENT = "event"
    TARGET = "target"
    PLACE = "place"  # any name of a project that it came from
    EVERYWHERE = "everywhere"
    INHERITED = "inherited"  # the fields of each, as JSON
    RULE = "rule"  # the name of one that addressed it


class Facet(NamedTuple):
    kind: By
    value: str | None


def of_lesson(lesson: Lesson) -> set[Facet]:
    values: dict[By, Iterable[str]] = {
        By.TAG: [tag.casefold() for tag in lesson.tags],
        By.FINGERPRINT: lesson.fingerprints,
        By.EVENT: [event.id for event in lesson.events],
        By.TARGET: _targets(lesson),
        By.PLACE: [key for sighting in lesson.sightings for key in keys_of(sighting.origin)],
        By.EVERYWHERE: [""] if lesson.everywhere else [],
        By.INHERITED: [json.dumps(each.fields()) for each in lesson.inherited],
        By.RULE: [fix.rule for fix in lesson.fixes if fix.rule],
    }
    return {Facet(kind, value) for kind in By for value in values[kind]}


def _targets(lesson: Lesson) -> Iterator[str]:
    for event in lesson.events:
        if event.id not in lesson.current:
            continue
        if event.target:
            yield event.target
        if event.skill:
            yield f"skill:{event.skill}"


def parameters(facets: list[Facet]) -> list[str | None]:
    """For a query that holds LESSONS_WITH once a facet."""
    values: list[str | None] = []
    for facet in facets:
        values += facet
    return values
