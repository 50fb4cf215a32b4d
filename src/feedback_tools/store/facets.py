"""What a lesson can be looked up by in the cache."""

from collections.abc import Iterator
from typing import NamedTuple

from feedback_tools.base.states import Word
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.origins import Origin

LESSONS_WITH = "SELECT lesson FROM facets WHERE kind = ? AND value = ?"


class By(Word):
    TAG = "tag"
    FINGERPRINT = "fingerprint"
    EVENT = "event"
    TARGET = "target"
    REPO = "repo"
    PATH = "path"  # of a project without a remote
    PATH_OF_REPO = "path-of-repo"
    MEMORY_STORE = "memory-store"  # whose project is unknown


class Facet(NamedTuple):
    kind: By
    value: str | None


def of_lesson(lesson: Lesson) -> set[Facet]:
    found = {Facet(By.TAG, tag.casefold()) for tag in lesson.tags}
    found |= {Facet(By.FINGERPRINT, fingerprint) for fingerprint in lesson.fingerprints}
    for event in lesson.events:
        found.add(Facet(By.EVENT, event.id))
        if event.target and event.id in lesson.current:
            found.add(Facet(By.TARGET, event.target))
    for sighting in lesson.sightings:
        found.update(_of_origin(sighting.origin))
    return found


def parameters(facets: list[Facet]) -> list[str | None]:
    """For a query that holds LESSONS_WITH once a facet."""
    values: list[str | None] = []
    for facet in facets:
        values += facet
    return values


def _of_origin(origin: Origin) -> Iterator[Facet]:
    if origin.repo:
        yield Facet(By.REPO, origin.repo.casefold())
    if origin.project:
        yield Facet(By.PATH_OF_REPO if origin.repo else By.PATH, origin.project)
    elif origin.memory_store:
        yield Facet(By.MEMORY_STORE, origin.memory_store)
