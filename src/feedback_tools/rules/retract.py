"""Retracting lessons, and with them the rules that rest on nothing else."""

from collections.abc import Iterator

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons.changes import Change, Changed, run
from feedback_tools.records import marks
from feedback_tools.records.lessons import Lesson
from feedback_tools.rules import delivery, stored
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Rewrite
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


def retract(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        summary = f"retracted {counted(len(lessons), 'lesson')}"
        rewrites: list[Rewrite] = []
        for name in _resting_only_on(env, catalog, lessons):
            summary += f", retired rule {name}"
            rewrites += _retirement(env, catalog.store, name)
        return Change(summary, [marks.new(marks.Kind.RETRACTED, lesson.records) for lesson in lessons], rewrites)

    return run(env, "retract", ids, store_name, Redactor(env.home), decide)[0]


def _resting_only_on(env: Env, catalog: Catalog, lessons: list[Lesson]) -> Iterator[str]:
    going = {event.id for lesson in lessons for event in lesson.events}
    for rule in filter(None, stored.read_all(env, catalog.store).values()):
        others = set(rule.lessons) - going
        if going.intersection(rule.lessons) and not any(map(catalog.lesson, others)):
            yield rule.name


def _retirement(env: Env, store: Store, name: str) -> Iterator[Rewrite]:
    yield journal.rewrite(stored.path_of(store, name), None)
    copy = delivery.path_of(env, store, name)
    if delivery.is_ours(copy):
        yield journal.rewrite(copy, None)
    else:
        env.warn(f"kept {copy}, which you have edited. Delete it to stop it loading.")
