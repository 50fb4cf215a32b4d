"""Retracting lessons, and with them the rules that rest on nothing else."""

from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons.changes import Change, Changed, run, sent_among
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind
from feedback_tools.rules import guarded
from feedback_tools.rules.retire import resting_only_on, retirement
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog


@dataclass(frozen=True)
class Retracted(Changed):
    sent: tuple[str, ...]  # the lessons that a remote already has


def retract(env: Env, ids: tuple[str, ...], store_name: str | None) -> Retracted:
    sent: list[str] = []

    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        sent.extend(sent_among(env, lessons, registry.present(env)))  # it may have been sent before it was moved
        retractions = [catalog.new_mark(Kind.RETRACTED, lesson.records) for lesson in lessons]
        change = Change(f"retracted {counted(len(lessons), 'lesson')}", retractions)
        for name in resting_only_on(env, catalog, lessons):
            if guarded.is_guarded(env, catalog.store, name):
                env.warn(f"the rule {name} stays, since it has a guard that asks or denies.")
            else:
                change = change.and_then(retirement(env, catalog, name))
        return change

    changed, _ = run(env, "retract", ids, store_name, Redactor(env.home), decide)
    return Retracted(**vars(changed), sent=tuple(sent))
