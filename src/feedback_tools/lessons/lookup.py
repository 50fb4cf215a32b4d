"""Finding the lessons that typed ids name."""

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.records.lessons import Lesson
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.short_ids import ShortIds


def find(env: Env, ids: tuple[str, ...], store_name: str | None) -> tuple[Catalog, list[Lesson]]:
    """The lessons that these event ids name, each once. They must be in one store."""
    wanted = list(map(ShortIds.of_events(env).whole, ids))
    catalog = _holding(env, wanted[0], store_name)
    found: dict[str, Lesson] = {}
    for event_id in wanted:
        lesson = catalog.lesson(event_id)
        if lesson is None:
            raise _no_such_lesson(event_id)
        found[lesson.id] = lesson
    return catalog, list(found.values())


def _holding(env: Env, event_id: str, store_name: str | None) -> Catalog:
    stores = [registry.resolve(env, store_name)] if store_name else registry.present(env)
    for store in stores:
        catalog = Catalog(env, store)
        if catalog.lesson(event_id):
            return catalog
    raise _no_such_lesson(event_id)


def _no_such_lesson(event_id: str) -> Problem:
    step = "To see them: feedback-tools lessons list --all"
    return Problem("no-such-lesson", f"no lesson has the id {event_id}.", step)
