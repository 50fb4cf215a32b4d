"""What a running session has not been told: the lessons and rules that are new, changed or withdrawn."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from feedback_tools.base.env import Env
from feedback_tools.base.text import one_line
from feedback_tools.hosts import delivery
from feedback_tools.records.events import Event
from feedback_tools.records.lessons import event_line
from feedback_tools.records.projects import Project
from feedback_tools.records.rules import Rule, distinct, fitting_brief, worded
from feedback_tools.rules import brief
from feedback_tools.rules.brief import Holdings, Reach
from feedback_tools.store import registry
from feedback_tools.store.catalog import Heading
from feedback_tools.store.registry import ShortIds

_MOST_COUNTED = 500
_MOST_QUOTED = 10


class Told(NamedTuple):
    """What a session knows. Words are kept as checksums, so that a purge leaves none here."""

    folder: str  # where it started
    lessons: dict[str, int]  # by id
    counted: list[str]  # the newest of those that there was no room for, the oldest first
    rules: dict[str, int]  # by store and name
    loaded: dict[str, int]  # the rules that the host itself loaded at its start


def places_of_news(env: Env) -> Iterator[Path]:
    """What changes when a lesson or a rule does. Each comes before those that are found by reading it."""
    yield registry.user_file(env)
    yield env.state / "rules"
    yield from env.state.glob("rules/*")
    with env.or_warn():
        for store in registry.load(env).stores.values():
            yield from (store.events, store.marks, store.newer_marks, store.rules, store.scoped_rules)


def told_by_brief(folder: str, found: Reach, shown: Iterable[str]) -> Told:
    loaded = _checksums(found.loaded_rules)
    rules = _checksums(found.rules + found.omitted_rules)
    return _knowing(Told(folder, {}, [], rules, loaded), found.lessons, set(shown))


def since(env: Env, told: Told, held: Holdings, project: Project, session: str) -> tuple[str, Told]:
    """The news in words, if there is any, and what the session knows once it has heard them."""
    found, ids = brief.reach(held, project), ShortIds.of_events(env)
    # Not those that the host would load, since a rule's copy is written after the rule is put in force.
    in_force = [rule for rule in delivery.rules_in_force(env) if not rule.is_for_some_repos or rule.applies_in(project)]
    rules = distinct(rule for rule in in_force if rule.loads_at_start and rule.text not in held.in_files)
    new_rules = [rule for rule in rules if _checksum(worded(rule)) not in told.rules.values()]
    living = _checksums(in_force)
    gone_rules = [name for name, words in told.rules.items() if name not in living and words not in living.values()]
    gone = _withdrawn(env, told, held, project)
    parts = _withdrawal_lines(gone_rules, gone)

    fitting = fitting_brief(new_rules)
    opening = "Follow these rules of the user's. Each replaces any earlier text of that name."
    parts += brief.rule_lines(fitting, len(new_rules) - len(fitting), opening)

    untold = [lesson for lesson in found.lessons if _is_news(lesson, told)]
    own = {lesson.id for lesson in untold if lesson.id not in told.lessons and _captured_in(session, lesson, held)}
    untold = [lesson for lesson in untold if lesson.id not in own]
    lines = brief.fitted(untold, ids, brief.room_beside(parts))
    parts += brief.lesson_lines(untold, lines, rules)

    standing = {key: words for key, words in told.lessons.items() if key not in gone}
    known = told._replace(lessons=standing, rules=_checksums(rules))
    said = own | {lesson.id for lesson in untold[: len(lines)]}
    opening = "The user's corrections have changed. A line here replaces an earlier one with the same ID."
    return "\n".join([opening, *parts] if parts else []), _knowing(known, found.lessons, said)


def _knowing(told: Told, lessons: Iterable[Heading], said: set[str]) -> Told:
    by_id = {lesson.id: lesson for lesson in lessons}
    known = told.lessons | {key: _checksum(by_id[key].line) for key in said}
    return told._replace(lessons=known, counted=sorted(by_id.keys() - known.keys())[-_MOST_COUNTED:])


def _is_news(lesson: Heading, told: Told) -> bool:
    if lesson.id in told.lessons:
        return told.lessons[lesson.id] != _checksum(lesson.line)
    is_older_than_counted = len(told.counted) == _MOST_COUNTED and lesson.id < told.counted[0]
    return not is_older_than_counted and lesson.id not in told.counted


def _captured_in(session: str, heading: Heading, held: Holdings) -> bool:
    """Whether this session captured it, in the words that it still has."""
    lessons = filter(None, (source.catalog.lesson(heading.id) for source in held.stores))
    return any(lesson.shown.origin.session == session and not lesson.shown.supersedes for lesson in lessons)


def _withdrawn(env: Env, told: Told, held: Holdings, project: Project) -> dict[str, str]:
    """By id, with its words unless they were purged. One that became a rule, or joined another, still holds."""
    catalogs = [source.catalog for source in held.stores]
    all_read = {each.store.path for each in catalogs} >= {each.path for each in registry.load(env).stores.values()}
    holding = {lesson.id for catalog in catalogs for lesson in catalog.seen_in(project)}
    gone = {}
    for key in sorted(told.lessons.keys() - holding):
        if any(catalog.lessons_of([key]) & holding for catalog in catalogs):
            continue
        events = [record for catalog in catalogs for record in catalog.linked(key) if isinstance(record, Event)]
        lines = [event_line(event) for event in events if event.id == key or event.supersedes]
        if lines or all_read:  # a store that is out of reach has withdrawn nothing
            as_told = [line for line in lines if _checksum(line) == told.lessons[key]]
            gone[key] = next(iter(as_told or lines), "")
    return gone


def _withdrawal_lines(rules: list[str], lessons: dict[str, str]) -> list[str]:
    named = [(f"the rule {name.rpartition('/')[2]}", "") for name in rules]
    named += [(f"[{key[-registry.LENGTH :]}]", words) for key, words in lessons.items()]
    lines = [f"- Withdrawn: {one_line(words, 120) or 'what you were told as'} {name}" for name, words in named]
    if rest := [name for name, _ in named[_MOST_QUOTED:]]:
        lines[_MOST_QUOTED:] = [f"- Withdrawn, {len(rest):,} more: {one_line(', '.join(rest), 1000)}"]
    return ["No longer follow these here.", *lines] if lines else []


def _checksums(rules: Iterable[Rule]) -> dict[str, int]:
    return {f"{rule.store}/{rule.name}": _checksum(worded(rule)) for rule in rules}


def _checksum(words: str) -> int:
    return crc32(words.encode("utf-8", "backslashreplace"))
