"""Retiring a rule: it unloads on every machine, and its lessons are open again."""

from collections.abc import Iterator
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.lessons import rule_marks
from feedback_tools.lessons.changes import Change
from feedback_tools.records.lessons import Lesson, Status
from feedback_tools.rules import accepted, delivery, stored
from feedback_tools.runs.changing import changing
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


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
        store = _store_of(env, name, store_name)
        store.require_writable()
        catalog, rule = Catalog(env, store), stored.read_all(env, store).get(name)
        marked = catalog.lessons_of(lesson for mark in catalog.marks_of_rule(name) for lesson in mark.about)
        change = retirement(env, catalog, name)
        changes.make("rules retire", change.summary, change.steps(store, Redactor(env.home)))
    lessons = filter(None, map(Catalog(env, store).lesson, sorted(marked)))
    reopened = tuple(lesson.id for lesson in lessons if lesson.status != Status.ADDRESSED)
    also_in = tuple(each.store for each in accepted.all_of(env) if each.rule.name == name and each.store != store.name)
    return Retired(changes.run, name, store.name, rule.text if rule else None, reopened, also_in)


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
