"""The one answer to "what reaches this project?": the lessons to brief, and the rules in force."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.protocol import Host
from feedback_tools.records.lessons import Status
from feedback_tools.records.project import Project
from feedback_tools.records.rules import Rule
from feedback_tools.rules import delivery
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Heading


@dataclass(frozen=True)
class Reach:
    lessons: tuple[Heading, ...]  # the most important first
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class Source:
    """A store, with those of its rules that a host loads on this machine."""

    catalog: Catalog
    rules: tuple[Rule, ...]
    covered: frozenset[str]  # the lessons that those rules list

    def hides(self, lesson: Heading) -> bool:
        """A mark that names a rule hides nothing: the rule may be gone."""
        if lesson.status == Status.RELAPSED:
            return False
        return lesson.settled or lesson.id in self.covered


def reach(env: Env, project: Project, host: Host) -> Reach:
    return reach_from(sources(env, host), project)


def sources(env: Env, host: Host) -> list[Source]:
    """Read once, to ask about any number of projects."""
    found = []
    with or_warn(env):
        for store in {store.path: store for store in registry.present(env)}.values():
            with or_warn(env):
                found.append(_source(env, Catalog(env, store), host))
    return found


def reach_from(stores: Sequence[Source], project: Project) -> Reach:
    lessons: list[Heading] = []
    rules: list[Rule] = []
    for source in stores:
        lessons += [lesson for lesson in source.catalog.seen_in(project) if not source.hides(lesson)]
        rules += source.rules
    return Reach(ranked(lessons), tuple(rules))


def ranked(lessons: Iterable[Heading]) -> tuple[Heading, ...]:
    """Among equals, the newer first."""
    return tuple(sorted(lessons, key=lambda lesson: (lesson.rank, lesson.id), reverse=True))


@contextmanager
def or_warn(env: Env) -> Iterator[None]:
    """A store that cannot be read costs a warning, never the session's start."""
    try:
        yield
    except (OSError, Problem) as error:
        env.warn(env.explain(error))


def _source(env: Env, catalog: Catalog, host: Host) -> Source:
    rules: list[Rule] = []
    with or_warn(env):
        rules = [each.rule for each in delivery.loaded_by(env, host) if each.store == catalog.store.name]
    listed = [event for rule in rules for event in rule.lessons]
    return Source(catalog, tuple(rules), frozenset(catalog.lessons_of(listed)))
