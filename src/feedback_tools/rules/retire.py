"""Retiring a rule: it unloads on every machine, and its lessons are open again."""

from collections.abc import Iterator

from feedback_tools.base.env import Env
from feedback_tools.lessons.changes import Change
from feedback_tools.records.lessons import Lesson
from feedback_tools.rules import delivery, stored
from feedback_tools.runs import journal
from feedback_tools.store.catalog import Catalog


def retirement(env: Env, catalog: Catalog, name: str) -> Change:
    """The marks and rewrites that retire a rule, to be made as a run or as part of one."""
    store = catalog.store
    rewrites = [journal.rewrite(stored.path_of(store, name), None)]
    rewrites += delivery.rewrites_for(env, store, name, None)
    return Change(f"retired rule {name}", [], rewrites)


def resting_only_on(env: Env, catalog: Catalog, lessons: list[Lesson]) -> Iterator[str]:
    """The names of the rules that would have no living lesson without these."""
    going = {event.id for lesson in lessons for event in lesson.events}
    for rule in filter(None, stored.read_all(env, catalog.store).values()):
        others = set(rule.lessons) - going
        if going.intersection(rule.lessons) and not any(map(catalog.lesson, others)):
            yield rule.name
