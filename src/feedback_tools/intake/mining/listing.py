"""A new plan, as `mine plan` reports it."""

from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.mining.items import Item, Occurrence
from feedback_tools.intake.mining.plan import Plan
from feedback_tools.memories.memory import Skipped


@dataclass(frozen=True)
class Listed:
    """An item, at the first turn in which it was typed."""

    id: str
    path: str
    line: int
    host: str
    session: str | None
    at: str
    project: str | None
    store: str
    text: str
    before: str
    count: int
    repeats: tuple[Occurrence, ...]  # the later turns


@dataclass(frozen=True)
class Listing:
    store: str
    transcripts: int
    pages: int
    decided: int  # items that keep a decision from the plan before
    items: tuple[Listed, ...]
    skipped: tuple[Skipped, ...]


def listing(env: Env, plan: Plan) -> Listing:
    decided = sum(item.decision is not None for item in plan.items)
    stores = Destinations(env, plan.store)
    items = tuple(_listed(item, stores) for item in plan.items)
    return Listing(plan.store, plan.transcripts, len(plan.pages), decided, items, plan.skipped)


def _listed(item: Item, stores: Destinations) -> Listed:
    first = item.turns[0]
    return Listed(
        id=item.id,
        path=first.path,
        line=first.line,
        host=first.host,
        session=first.session,
        at=first.at,
        project=first.project,
        store=stores.store_for(stores.origin_in(first.project)).name,
        text=item.text,
        before=item.before,
        count=len(item.turns),
        repeats=item.turns[1:],
    )
