"""The route that each item will take, so that no lesson is captured twice."""

from collections.abc import Sequence
from dataclasses import replace

from feedback_tools.intake.migration.items import RETAINED_BEFORE, TRACKED, Decision, Item, Route

Routes = dict[str, Decision]  # by item id


def settle(items: Sequence[Item]) -> Routes:
    """Each item's decision, else its proposal; of exact copies, only one is captured."""
    routes = {item.id: _own_route(item) for item in items}
    routes.update(_copies(items, routes))
    _point_past_duplicates(routes)
    return routes


def _own_route(item: Item) -> Decision:
    """What the store has already is never captured again."""
    if item.chosen.route is Route.CAPTURE and item.proposal.duplicate_of:
        return replace(item.proposal, mistake=item.chosen.mistake)
    return item.chosen


def _copies(items: Sequence[Item], routes: Routes) -> Routes:
    """New routes for the items whose very text another item will bring to the store."""
    comparable = [item for item in items if not item.secrets]  # two texts may differ only in a secret
    captures = [item for item in comparable if routes[item.id].route is Route.CAPTURE]
    # A guess to retain yields too, or the next run would find it an exact copy of the new event.
    guesses = list(filter(_is_retained_by_guess, comparable))
    originals = _originals(captures, routes)
    copies = {}
    for item in captures + guesses:
        original = originals.get(item.fingerprint, item.id)
        if original != item.id:
            reason = f"an exact copy of {original}"
            copies[item.id] = Decision(Route.DELETE, reason, mistake=routes[item.id].mistake, duplicate_of=original)
    return copies


def _is_retained_by_guess(item: Item) -> bool:
    if item.decision or item.source.subagent or item.proposal in (RETAINED_BEFORE, TRACKED):
        return False
    return item.proposal.route is Route.RETAIN


def _originals(captures: list[Item], routes: Routes) -> dict[str, str]:
    """For each fingerprint, the item to capture: a decided one, else one that a duplicate names, else the first."""
    named = {decision.duplicate_of for decision in routes.values()}
    originals: dict[str, str] = {}
    for item in sorted(captures, key=lambda item: (item.decision is None, item.id not in named)):
        originals.setdefault(item.fingerprint, item.id)
    return originals


def _point_past_duplicates(routes: Routes) -> None:
    """A duplicate of a duplicate belongs to that one's original."""
    for item_id, decision in routes.items():
        if decision.duplicate_of not in routes:
            continue
        if original := routes[decision.duplicate_of].duplicate_of:
            routes[item_id] = replace(decision, duplicate_of=original)
