"""Retracting lessons, and with them the rules that rest on nothing else."""

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons.changes import Change, Changed, run
from feedback_tools.records import marks
from feedback_tools.records.lessons import Lesson
from feedback_tools.rules import delivery, stored
from feedback_tools.runs import journal
from feedback_tools.store.catalog import Catalog


def retract(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        going = {event.id for lesson in lessons for event in lesson.events}
        retired = [
            rule.name
            for rule in stored.read_all(env, catalog.store).values()
            if rule and going & set(rule.lessons) and not any(map(catalog.lesson, set(rule.lessons) - going))
        ]
        paths = [stored.path_of(catalog.store, name) for name in retired]
        for copy in (delivery.path_of(env, catalog.store, name) for name in retired):
            if delivery.is_ours(copy):
                paths.append(copy)
            else:
                env.warn(f"kept {copy}, which you have edited. Delete it to stop it loading.")
        summary = f"retracted {counted(len(lessons), 'lesson')}" + "".join(f", retired rule {n}" for n in retired)
        new = [marks.new(marks.Kind.RETRACTED, lesson.records) for lesson in lessons]
        return Change(summary, new, [journal.rewrite(path, None) for path in paths])

    return run(env, "retract", ids, store_name, Redactor(env.home), decide)[0]
