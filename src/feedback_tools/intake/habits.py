"""The habits in a plan: what they add to every session, and what another project says that may contradict them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.intake.batch import Decision
from feedback_tools.intake.destinations import Destinations
from feedback_tools.lessons import similarity
from feedback_tools.records.events import highest
from feedback_tools.records.lessons import points
from feedback_tools.records.projects import Origin, Project, project_names, redacted_origin
from feedback_tools.records.relapses import Status
from feedback_tools.rules import brief
from feedback_tools.store import registry
from feedback_tools.store.catalog import Heading
from feedback_tools.store.registry import ShortIds

_CLOSE = 0.12
_MOST_COMPARED = 20


class Said(NamedTuple):
    """A lesson or a memory, with all that a plan decides about it and its duplicates."""

    id: str  # an item's, or a stored lesson's
    line: str
    text: str
    origins: Sequence[Origin]
    decisions: Sequence[Decision] = ()


@dataclass(frozen=True)
class Closest:
    id: str
    line: str
    projects: tuple[str, ...]


@dataclass(frozen=True)
class Habit:
    id: str
    line: str
    fits: bool
    closest: Closest | None  # of another project


@dataclass(frozen=True)
class Habits:
    lessons: tuple[Habit, ...] = ()
    characters: int = 0  # that they add to the brief of a new project
    left_out: int = 0  # of these and the earlier habits, those for which it has no room


def habits_among(env: Env, stores: Destinations, planned: Sequence[Said]) -> Habits:
    """Those that will be told in every project. A store for some repositories tells none there."""
    new = [each for each in planned if any(decision.everywhere for decision in each.decisions)]
    new = [each for each in new if not all(stores.store_for(origin).is_dedicated for origin in each.origins)]
    if not new:
        return Habits()
    earlier = [each for source in brief.sources(env, ()) for each in source.lessons_for(Project(""))]
    after = brief.ranked({each.id: each for each in [*map(_heading, new), *earlier]}.values())
    ids = ShortIds(each.id for each in after)
    lines_before, lines = (brief.fitted(each, ids) for each in (brief.ranked(earlier), after))
    fitting = {each.id for each in after[: len(lines)]}
    closest = _closest(env, stores, new, [*planned, *_stored(env, stores)])
    return Habits(
        lessons=tuple(Habit(each.id, each.line, each.id in fitting, closest.get(each.id)) for each in new),
        characters=max(sum(len(line) + 1 for line in lines) - sum(len(line) + 1 for line in lines_before), 0),
        left_out=len(after) - len(lines),
    )


def _heading(said: Said) -> Heading:
    mistakes, impact = sum(each.mistake for each in said.decisions), highest(each.impact for each in said.decisions)
    return Heading(said.id, said.line, Status.OPEN, points(len(said.decisions), mistakes, impact), settled=False)


def _stored(env: Env, stores: Destinations) -> Iterator[Said]:
    """Without their origins, which are slow to read."""
    for store in registry.present(env):
        if not store.team:
            yield from (Said(each.lesson, each.summary, each.text, ()) for each in stores.catalog(store).wordings())


def _projects(env: Env, stores: Destinations, said: Said) -> tuple[str, ...]:
    origins = [*said.origins, *(each.origin for each in stores.originals(said.id))]
    return project_names(redacted_origin(origin, Redactor(env.home)) for origin in origins)


def _closest(env: Env, stores: Destinations, habits: list[Said], everything: list[Said]) -> dict[str, Closest]:
    vectors = similarity.vectors((each.line, each.text) for each in everything)
    neighbours, found = similarity.Neighbours(vectors), {}
    for habit in habits:
        for number, _ in neighbours.nearest(vectors[everything.index(habit)], _MOST_COMPARED, _CLOSE):
            other = everything[number]
            projects = _projects(env, stores, other)
            if other.id != habit.id and not set(projects) <= set(_projects(env, stores, habit)):
                found[habit.id] = Closest(other.id, one_line(other.line, 160), projects)
                break
    return found
