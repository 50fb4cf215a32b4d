"""The route that each item will take, so that no lesson is captured twice."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from feedback_tools.intake.batch.destinations import Destinations, Filled, Original
from feedback_tools.intake.migration.items import RETAINED_BEFORE, TRACKED, Decision, Item, Route
from feedback_tools.records.projects import Origin

Routes = dict[str, Decision]  # by item id
StandsFor = Callable[[str, Item], bool]  # whether this item or event may take the memory's place


def settle(items: Sequence[Item], stands_for: StandsFor = lambda _original, _item: True) -> Routes:
    """Each item's decision, else its proposal; of exact copies, only one is captured."""
    routes = {item.id: _own_route(item, stands_for) for item in items}
    routes.update(_copies(items, routes, stands_for))
    _point_past_duplicates(routes)
    return routes


def _own_route(item: Item, stands_for: StandsFor) -> Decision:
    """What the store has already is never captured again, and no memory yields to an original that it would lose."""
    chosen, copied = item.chosen, item.proposal.duplicate_of
    if chosen.duplicate_of and not stands_for(chosen.duplicate_of, item):
        reason = "its original would not reach its project, or not be sent with it"
        chosen = replace(chosen, route=Route.CAPTURE, reason=reason, duplicate_of=None)
    if chosen.route is Route.CAPTURE and copied and stands_for(copied, item):
        return replace(item.proposal, mistake=chosen.mistake)
    return chosen


def _copies(items: Sequence[Item], routes: Routes, stands_for: StandsFor) -> Routes:
    """New routes for the items whose very text another item will bring to the store."""
    comparable = [item for item in items if not item.secrets]  # two texts may differ only in a secret
    captures = [item for item in comparable if routes[item.id].route is Route.CAPTURE]
    # A guess to retain yields too, or the next run would find it an exact copy of the new event.
    guesses = list(filter(_is_retained_by_guess, comparable))
    originals: dict[str, list[str]] = {}  # by fingerprint
    copies = {}
    for item in _best_original_first(captures, routes) + guesses:
        same = originals.setdefault(item.fingerprint, [])
        if original := next((each for each in same if stands_for(each, item)), None):
            reason = f"an exact copy of {original}"
            copies[item.id] = Decision(Route.DELETE, reason, mistake=routes[item.id].mistake, duplicate_of=original)
        elif routes[item.id].route is Route.CAPTURE:
            same.append(item.id)
    return copies


def _is_retained_by_guess(item: Item) -> bool:
    if item.decision or item.source.subagent or item.proposal in (RETAINED_BEFORE, TRACKED):
        return False
    return item.proposal.route is Route.RETAIN


def _best_original_first(captures: list[Item], routes: Routes) -> list[Item]:
    """A decided one, else one that a duplicate names, else the first."""
    named = {decision.duplicate_of for decision in routes.values()}
    return sorted(captures, key=lambda item: (item.decision is None, item.id not in named))


def counts(routes: Routes) -> dict[Route, int]:
    taken = Counter(decision.route for decision in routes.values())
    return {route: taken[route] for route in Route}


def stand_for(stores: Destinations, originals: list[Original], item: Item) -> bool:
    """Whether these events serve every project that uses the memory."""
    return all(stores.standing_for(origin, originals) for origin in stores.origins_of(item.source))


def stored_copy(stores: Destinations, item: Item) -> str | None:
    """The lesson that has this very text, if it may take the memory's place."""
    if item.secrets:  # two texts may differ only in a secret
        return None
    lesson = stores.catalog_for(stores.origins_of(item.source)[0]).exact_match(item.fingerprint)
    return lesson if stand_for(stores, stores.originals(lesson), item) else None


def new_lessons(stores: Destinations, captured: Iterable[Item]) -> tuple[Filled, ...]:
    """A memory that several projects use counts once in each of their stores."""
    firsts: list[Origin] = []
    for item in captured:
        firsts += {stores.store_for(origin): origin for origin in reversed(stores.origins_of(item.source))}.values()
    return stores.filled(firsts)


def _point_past_duplicates(routes: Routes) -> None:
    """A duplicate of a duplicate belongs to that one's original."""
    for item_id, decision in routes.items():
        if decision.duplicate_of not in routes:
            continue
        if original := routes[decision.duplicate_of].duplicate_of:
            routes[item_id] = replace(decision, duplicate_of=original)
