"""The one answer to "what reaches this project?": the lessons to brief, and the rules in force."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.host import Host
from feedback_tools.records.lessons import Status
from feedback_tools.records.projects import Project
from feedback_tools.records.rules import Rule, distinct, fitting_brief, worded
from feedback_tools.rules import delivery, stored
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Heading
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Reach:
    lessons: tuple[Heading, ...]  # the most important first
    loaded_rules: tuple[Rule, ...]  # by the host itself
    briefed_rules: tuple[Rule, ...]  # those for some repositories, which no host can tell apart
    omitted_rules: tuple[Rule, ...]  # the brief has no room for them

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.loaded_rules + self.briefed_rules


@dataclass(frozen=True)
class Source:
    """A store's lessons."""

    catalog: Catalog
    listed: frozenset[str]  # the events that its rules list today, accepted or not
    covered: frozenset[str] = frozenset()  # the lessons that the agent is told by a rule

    def covered_by(self, rules: Iterable[Rule]) -> "Source":
        """A rule that has left the store covers nothing, though it loads until the next sync."""
        events = self.listed & _listed_by(rules)
        return Source(self.catalog, self.listed, self.covered | self.catalog.lessons_of(events))

    def lessons_for(self, project: Project) -> list[Heading]:
        if not self.catalog.store.reaches(project):
            return []
        return [lesson for lesson in self.catalog.seen_in(project) if not self.hides(lesson)]

    def hides(self, lesson: Heading) -> bool:
        """A mark that names a rule hides nothing: the rule may be gone."""
        if self.catalog.store.team:  # its events are other people's words, which no sync has shown
            return True
        if lesson.status == Status.RELAPSED:
            return False
        return lesson.settled or lesson.id in self.covered


@dataclass(frozen=True)
class Holdings:
    """What this machine has for a host. Read once, to ask about any number of projects."""

    stores: tuple[Source, ...]
    loaded_rules: tuple[Rule, ...]
    repository_rules: tuple[Rule, ...]


def reach(env: Env, project: Project, host: Host) -> Reach:
    return reach_from(holdings(env, host), project)


def holdings(env: Env, host: Host) -> Holdings:
    """An accepted rule holds even while its store cannot be read."""
    rules: list[Rule] = []
    with or_warn(env):
        rules = [each.rule for each in delivery.loaded_by(env, host)]
    everywhere = [rule for rule in rules if not rule.is_for_some_repos]
    loaded = tuple(rule for rule in rules if rule.is_copied)
    return Holdings(sources(env, everywhere), loaded, tuple(rule for rule in rules if rule.is_for_some_repos))


def sources(env: Env, covering: Sequence[Rule]) -> tuple[Source, ...]:
    """The stores that can be read, for an agent that is given these rules."""
    found = []
    with or_warn(env):
        for store in {store.path: store for store in registry.present(env)}.values():
            with or_warn(env):
                found.append(_source(env, store).covered_by(covering))
    return tuple(found)


def reach_from(held: Holdings, project: Project) -> Reach:
    applying = [rule for rule in held.repository_rules if rule.applies_in(project)]
    to_brief = distinct(rule for rule in applying if rule.is_briefed)
    briefed = fitting_brief(to_brief)
    covering = _told(applying, briefed)
    return Reach(
        lessons=ranked(each for source in held.stores for each in source.covered_by(covering).lessons_for(project)),
        loaded_rules=tuple(distinct(held.loaded_rules)),
        briefed_rules=tuple(briefed),
        omitted_rules=tuple(rule for rule in to_brief if rule not in briefed),
    )


def _told(applying: list[Rule], briefed: Sequence[Rule]) -> list[Rule]:
    """Those whose words the agent gets: by a reminder, or in the brief, perhaps under another rule's name."""
    said = set(map(worded, briefed))
    return [rule for rule in applying if rule.only_reminds or worded(rule) in said]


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


def _source(env: Env, store: Store) -> Source:
    rules: list[Rule] = []
    with or_warn(env):
        rules = list(filter(None, stored.read_all(env, store).values()))
    return Source(Catalog(env, store), _listed_by(rules))


def _listed_by(rules: Iterable[Rule]) -> frozenset[str]:
    return frozenset(event for rule in rules for event in rule.lessons)
