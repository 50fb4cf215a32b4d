"""Retracting lessons, and with them the rules that rest on nothing else."""

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons.changes import Change, Changed, run
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind
from feedback_tools.rules import guarded
from feedback_tools.rules.retire import resting_only_on, retirement
from feedback_tools.store.catalog import Catalog


def retract(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        retractions = [catalog.new_mark(Kind.RETRACTED, lesson.records) for lesson in lessons]
        change = Change(f"retracted {counted(len(lessons), 'lesson')}", retractions)
        for name in resting_only_on(env, catalog, lessons):
            if guarded.is_guarded(env, catalog.store, name):
                env.warn(f"the rule {name} stays, since it has a guard that asks or denies.")
            else:
                change = change.and_then(retirement(env, catalog, name))
        return change

    return run(env, "retract", ids, store_name, Redactor(env.home), decide)[0]
