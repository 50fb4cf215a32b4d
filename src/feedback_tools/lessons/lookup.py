"""Finding the lessons that typed ids name."""

import shlex
from collections.abc import Iterable

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.records.lessons import Lesson
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.short_ids import ShortIds

ByStore = dict[Catalog, list[Lesson]]


def find(env: Env, ids: tuple[str, ...], store_name: str | None) -> tuple[Catalog, list[Lesson]]:
    """The lessons that these event ids name, each once. They must be in one store."""
    named = [registry.resolve(env, store_name)] if store_name else []
    others = [store for store in registry.present(env) if store not in named]
    found = find_among(env, ids, [*named, *others])
    catalog, *more = found
    if more:
        raise _in_several_stores(env, found)
    if named and catalog.store not in named:
        finding = f"store '{named[0].name}' has no such lesson, but '{catalog.store.name}' has."
        raise Problem("no-such-lesson", finding, "Leave out --store.")
    return catalog, found[catalog]


def find_among(env: Env, ids: Iterable[str], stores: list[Store]) -> ByStore:
    """The lessons that these event ids name, each once, under the first of these stores that has it."""
    wanted = list(map(ShortIds.of_events(env).whole, ids))
    found: ByStore = {}
    for store in stores:
        catalog = Catalog(env, store)
        here = {event_id: lesson for event_id in wanted if (lesson := catalog.lesson(event_id))}
        if here:
            found[catalog] = list({lesson.id: lesson for lesson in here.values()}.values())
        wanted = [event_id for event_id in wanted if event_id not in here]
        if not wanted:
            return found
    step = "To see them: feedback-tools lessons list --all"
    raise Problem("no-such-lesson", f"no lesson has the id {wanted[0]}.", step)


def _in_several_stores(env: Env, found: ByStore) -> Problem:
    short = ShortIds.of_events(env).short
    ids = {catalog.store: " ".join(short(lesson.id) for lesson in lessons) for catalog, lessons in found.items()}
    places = "; ".join(f"{each} in '{store.name}'" for store, each in ids.items())
    # A store for some repositories would not tell the others' lessons where they came from.
    target, *others = sorted(ids, key=lambda store: (store.team, store.is_dedicated))
    move = f"feedback-tools lessons move {' '.join(ids[store] for store in others)} --to {shlex.quote(target.name)}"
    step = f"Take one store's at a time, or first bring them together: {move}"
    return Problem("no-such-lesson", f"these lessons are in different stores: {places}.", step, own_line=True)
