"""What reaches a project, and the brief that tells an agent of it: its open lessons, and its repository's rules."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.hosts import delivery, projects
from feedback_tools.hosts.host import Host
from feedback_tools.records.projects import Project
from feedback_tools.records.relapses import Status
from feedback_tools.records.rules import Rule, distinct, fitting_brief, in_brief, worded
from feedback_tools.rules import arrivals, stored
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Heading
from feedback_tools.store.folder import DEFAULT
from feedback_tools.store.registry import ShortIds

LIMIT = 9000
_FOR_LINES = LIMIT - 1000  # the rest is for the lessons' opening, their headings and the closing lines
_WIDTHS = range(60, 2001, 10)
_FOR_HABITS = 3800  # with their headings, at most 4,000
_OPENING = (
    "Follow these recorded corrections. What the user said in this project wins over a habit or an unguarded rule, "
    "and newer over older. In full, with dates: feedback-tools lessons show ID"
)
_HEADINGS = {  # by whether a lesson is from elsewhere, and whether it was migrated
    (False, False): (),
    (False, True): ("An agent's old notes. The user's rules and corrections win over them:",),
    (True, False): ("Habits from elsewhere. This project's own instructions (AGENTS.md, CLAUDE.md) win over them:",),
    (True, True): (
        "An agent's old notes from elsewhere. This project's instructions and the user's rules and words win:",
    ),
}


class Source(NamedTuple):
    """A store's lessons."""

    catalog: Catalog
    listed: frozenset[str]  # the events that its rules list today, accepted or not
    covered: frozenset[str] = frozenset()  # the lessons that the agent is told by a rule

    def covered_by(self, rules: Iterable[Rule]) -> "Source":
        """A rule that has left the store covers nothing, though it loads until the next sync."""
        events = self.listed & {event for rule in rules for event in rule.lessons}
        return self._replace(covered=self.covered | self.catalog.lessons_of(events))

    def lessons_for(self, project: Project) -> list[Heading]:
        return [lesson for lesson in self.catalog.seen_in(project) if not self.hides(lesson)]

    def hides(self, lesson: Heading) -> bool:
        """A mark that names a rule hides nothing: the rule may be gone."""
        if self.catalog.store.team:  # its events are other people's words, which no sync has shown
            return True
        if lesson.status == Status.RELAPSED:
            return False
        return lesson.settled or lesson.id in self.covered


class Holdings(NamedTuple):
    """What this machine has for a host. Read once, to ask about any number of projects, unless for one folder."""

    stores: tuple[Source, ...]
    rules: tuple[Rule, ...]
    in_files: frozenset[str] = frozenset()  # the texts of rules that the host reads in the user's own files


class Reach(NamedTuple):
    lessons: tuple[Heading, ...]  # the most important first
    loaded_rules: tuple[Rule, ...]  # by the host itself
    briefed_rules: tuple[Rule, ...]  # those for some repositories, which no host can tell apart
    omitted_rules: tuple[Rule, ...]  # the brief has no room for them

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.loaded_rules + self.briefed_rules


@dataclass(frozen=True)
class Brief:
    text: str
    lessons: tuple[str, ...]
    omitted: int
    nudged: bool  # it says that lessons are ready to be refined


def holdings(env: Env, host: Host, folder: Path | None = None) -> Holdings:
    """Read the host's rules and the stores. An accepted rule holds even while its store cannot be read."""
    rules: list[Rule] = []
    in_files: frozenset[str] = frozenset()
    with env.or_warn():
        rules = delivery.loaded_by(env, host)
        if folder and any(rule.source for rule in rules):
            from feedback_tools.rules.sources import said_by_files

            in_files = frozenset(said_by_files(host, folder, rules))
    return Holdings(sources(env, [rule for rule in rules if not rule.is_for_some_repos]), tuple(rules), in_files)


def sources(env: Env, covering: Sequence[Rule]) -> tuple[Source, ...]:
    """The stores that can be read, for an agent that is given these rules."""
    found = []
    with env.or_warn():
        for store in {store.path: store for store in registry.present(env)}.values():
            listed: frozenset[str] = frozenset()
            with env.or_warn():
                listed = frozenset(event for rule in stored.usable(env, store) for event in rule.lessons)
            with env.or_warn():
                found.append(Source(Catalog(env, store), listed).covered_by(covering))
    return tuple(found)


def reach(held: Holdings, project: Project) -> Reach:
    """Decide which rules and lessons an agent gets in a project. A lesson is left out where a rule says it."""
    applying = [rule for rule in held.rules if (rule.is_for_some_repos or rule.is_briefed) and rule.applies_in(project)]
    in_files = [rule for rule in applying if rule.text in held.in_files]
    to_brief = distinct(rule for rule in applying if rule.is_briefed and rule not in in_files)
    briefed = fitting_brief(to_brief)
    told = _told(applying, briefed) + in_files
    return Reach(
        lessons=ranked(each for source in held.stores for each in source.covered_by(told).lessons_for(project)),
        loaded_rules=tuple(distinct(rule for rule in held.rules if rule.is_copied)),
        briefed_rules=tuple(briefed),
        omitted_rules=tuple(rule for rule in to_brief if rule not in briefed),
    )


def _told(applying: list[Rule], briefed: Sequence[Rule]) -> list[Rule]:
    """The rules whose words the agent gets: by a reminder, or in the brief, perhaps under another rule's name."""
    said = set(map(worded, briefed))
    return [rule for rule in applying if not rule.loads_at_start or worded(rule) in said]


def ranked(lessons: Iterable[Heading]) -> tuple[Heading, ...]:
    """The project's own first, then the most important, and among equals the newer."""
    return tuple(sorted(lessons, key=lambda lesson: (lesson.from_here, lesson.rank, lesson.id), reverse=True))


def reach_at(env: Env, held: Holdings, folder: Path) -> Reach:
    with env.or_warn():
        return reach(held, projects.project_at(env, folder))
    return Reach((), (), (), ())


def brief(env: Env, folder: Path, host: Host | None = None) -> Brief:
    held = holdings(env, host or hosts.with_memories(env), folder)
    return brief_of(env, held, reach_at(env, held, folder), lambda: True)


def brief_of(env: Env, held: Holdings, found: Reach, may_nudge: Callable[[], bool]) -> Brief:
    """Word what reaches a project. `may_nudge` is asked only when lessons are ready to be refined."""
    lines = fitted(found.lessons, ShortIds.of_events(env), room_for_lessons(found))
    parts = rule_lines(found.briefed_rules, len(found.omitted_rules))
    parts += lesson_lines(found.lessons, lines, found.rules + found.omitted_rules)
    omitted = len(found.lessons) - len(lines)
    chores, nudge = _unseen_rules(env, held), _ready_lessons(env, held)
    if nudged := bool(nudge) and may_nudge():
        chores += nudge
    if chores:
        parts.append(f"Waiting for the user: {'; '.join(chores)}.")
    return Brief("\n".join(parts), tuple(lesson.id for lesson in found.lessons[: len(lines)]), omitted, nudged)


def rule_lines(
    rules: Sequence[Rule], omitted: int, opening: str = "Follow the user's rules for this repository."
) -> list[str]:
    lines = list(map(in_brief, rules))
    if omitted:
        lines.append(f"No room here for {counted(omitted, 'rule')}. Read: feedback-tools rules list --project . --json")
    return [opening, *lines] if lines else []


def lesson_lines(lessons: Sequence[Heading], lines: list[str], rules: Iterable[Rule]) -> list[str]:
    """The fitted lines under headings that say what wins, and a count of the lessons that have none."""
    parts = [_OPENING] if lines else []
    if lines and (guarded := ", ".join(rule.name for rule in rules if rule.is_guarded)):
        parts[0] += f"\nGuarded rules win over every line below: {one_line(guarded, 150)}"
    for kind, heading in _HEADINGS.items():
        pairs = zip(lessons, lines, strict=False)
        if section := [line for lesson, line in pairs if (not lesson.from_here, lesson.migrated) == kind]:
            parts += [*heading, *section]
    if omitted := len(lessons) - len(lines):
        parts.append(f"And {omitted:,} more: feedback-tools lessons list")
    return parts


def room_for_lessons(found: Reach) -> int:
    return room_beside(rule_lines(found.briefed_rules, len(found.omitted_rules)))


def room_beside(lines: Iterable[str], room: int = _FOR_LINES) -> int:
    return room - sum(len(line) + 1 for line in lines)


def fitted(lessons: Sequence[Heading], ids: ShortIds, room: int = _FOR_LINES) -> list[str]:
    """A line for each of the first ranked lessons. Those from elsewhere get only what the project's own leave."""
    own = [lesson for lesson in lessons if lesson.from_here]
    lines = _squeezed(own, ids, room)
    if len(lines) < len(own):
        return lines
    return lines + _squeezed(lessons[len(own) :], ids, min(room_beside(lines, room), _FOR_HABITS))


def _squeezed(lessons: Sequence[Heading], ids: ShortIds, room: int) -> list[str]:
    """The longest lines get shorter, by no more than they must, before any is left out."""

    def lines_at(width: int) -> list[str]:
        return list(_lines_that_fit(lessons, ids, width, room))

    roomy = bisect_right(_WIDTHS, False, key=lambda width: len(lines_at(width)) < len(lessons))
    return lines_at(_WIDTHS[max(roomy - 1, 0)])


def _lines_that_fit(lessons: Sequence[Heading], ids: ShortIds, width: int, room: int) -> Iterator[str]:
    for lesson in lessons:
        again = "(relapsed) " if lesson.status == Status.RELAPSED else ""
        line = f"- {again}{one_line(printable(lesson.line), width)} [{ids.short(lesson.id)}]"
        room -= len(line) + 1
        if room < 0:
            return
        yield line


def _unseen_rules(env: Env, held: Holdings) -> list[str]:
    count = 0
    for source in held.stores:
        with env.or_warn():
            count += len(arrivals.unseen(env, source.catalog))
    return [f"{counted(count, 'unseen rule')} (feedback-tools store sync)"] if count else []


def _ready_lessons(env: Env, held: Holdings) -> list[str]:
    ready = []
    for source in held.stores:
        store = source.catalog.store
        with env.or_warn():
            if not store.team and (count := source.catalog.count_ready()):
                where = "" if store.name == DEFAULT else f" in store {store.name[:30]}"
                ready.append(counted(count, "lesson") + where)
    return [f"{', '.join(ready[:3])} ready for /refine-guidance"] if ready else []
