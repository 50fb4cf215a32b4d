"""Retiring a rule: it unloads on every machine, and its lessons are open again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.lessons import rule_marks
from feedback_tools.lessons.changes import Change
from feedback_tools.records import rules
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.relapses import Status
from feedback_tools.records.rules import Rule
from feedback_tools.rules import accepted, delivery, stored
from feedback_tools.runs import journal
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Run, RunState, Steps
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store


@dataclass(frozen=True)
class Retired:
    run: str | None
    name: str
    store: str
    text: str | None  # None if it was in conflict, or not valid
    lessons: tuple[str, ...]  # those that are open again
    also_in: tuple[str, ...]  # the other stores from which a rule of this name still loads


def retire(env: Env, name: str, store_name: str | None) -> Retired:
    with changing(env) as changes:
        run = _just_retired(env, name, store_name)
        # A run that was stopped has done the work. Going on could retire a namesake in another store.
        if run and (run.id == changes.run or not _is_left(env, name, store_name)):
            changes.run, changes.asked = run.id, journal.steps_of(env, run)
            store, rule = registry.resolve(env, changes.asked.store_name or DEFAULT), _removed_by(changes.asked, name)
            marked = Catalog(env, store).lessons_of(rule.lessons if rule else ())
        else:
            store = _store_of(env, name, store_name)
            stored.require_meant(store, store_name)
            store.require_writable()
            catalog, rule = Catalog(env, store), stored.read_all(env, store).get(name)
            marked = catalog.lessons_of(lesson for mark in catalog.marks_of_rule(name) for lesson in mark.about)
            change = retirement(env, catalog, name)
            changes.make("rules retire", change.summary, change.steps(store, Redactor(env.home)))
    lessons = filter(None, map(Catalog(env, store).lesson, sorted(marked)))
    reopened = tuple(lesson.id for lesson in lessons if lesson.status != Status.ADDRESSED)
    also_in = tuple(each.store for each in accepted.all_of(env) if each.rule.name == name and each.store != store.name)
    return Retired(changes.run, name, store.name, rule.text if rule else None, reopened, also_in)


def _just_retired(env: Env, name: str, store_name: str | None) -> Run | None:
    """The latest run, if it retired this rule."""
    for run in journal.load_all(env)[-1:]:
        if (run.summary, run.state) == (f"retired rule {name}", RunState.DONE):
            return run if store_name in (None, journal.steps_of(env, run).store_name) else None
    return None


def _is_left(env: Env, name: str, store_name: str | None) -> bool:
    with suppress(Problem):
        return bool(_store_of(env, name, store_name))
    return False


def _removed_by(steps: Steps, name: str) -> Rule | None:
    """None if it was in conflict, or not valid."""
    documents = [each.before for each in steps.rewrites if Path(each.path).is_relative_to(steps.store_path or "")]
    with suppress(Problem, ValueError):
        (document,) = filter(None, documents)
        return rules.parse(name, text.decode(journal.unpacked(document)))
    return None


def _store_of(env: Env, name: str, store_name: str | None) -> Store:
    """A rule that has left its store loads until the next sync, so it can still be retired."""
    try:
        return stored.find(env, name, store_name)
    except Problem:
        for each in accepted.all_of(env):
            if each.rule.name == name and store_name in (None, each.store):
                return registry.resolve(env, each.store)
        raise


def retirement(env: Env, catalog: Catalog, name: str) -> Change:
    """The marks and rewrites that retire a rule, to be made as a run or as part of one."""
    store = catalog.store
    rewrites = [*stored.rewrites(store, name, None), *delivery.rewrites_for(env, store, name, None)]
    return Change(f"retired rule {name}", rule_marks.for_retiring(catalog, name), rewrites)


def resting_only_on(env: Env, catalog: Catalog, lessons: list[Lesson]) -> Iterator[str]:
    """The names of the rules that would have no living lesson without these."""
    going = {lesson.id for lesson in lessons}
    for rule in filter(None, stored.read_all(env, catalog.store).values()):
        behind = {lesson.id for lesson in catalog.lessons_behind(rule)}
        if behind and behind <= going:
            yield rule.name
