"""The plan: the proposed route of every feedback memory, and the decisions made since."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.intake.batch.destinations import Destinations, Original
from feedback_tools.intake.batch.pending import PlanFile
from feedback_tools.intake.migration.items import Decision, Excerpt, Item
from feedback_tools.intake.migration.routes import Routes, settle, stand_for
from feedback_tools.memories.memory import Skipped


@dataclass(frozen=True)
class Plan:
    id: str
    store: str
    items: tuple[Item, ...]
    pages: tuple[tuple[Excerpt, ...], ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unreadable: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    retained_before: int = 0
    set_aside: dict[str, Decision] = field(default_factory=dict)  # for items outside this plan's scope
    applied: bool = False

    @property
    def digest(self) -> str:
        """Changes with any decision, and with every new plan."""
        decided = ", ".join(f"({item.id!a}, {_digested(item.decision)})" for item in self.items)
        return files.digest(f"({self.id!a}, [{decided}])".encode())[:12]

    def routes(self, stores: Destinations) -> Routes:
        sources = {item.id: item.source for item in self.items}

        def stands_for(original: str, item: Item) -> bool:
            if original in sources:
                origins = stores.origins_of(sources[original])
                return stand_for(stores, [Original(original, stores.store_for(each), each) for each in origins], item)
            # `apply` leaves a memory alone whose original has gone.
            return not stores.catalog_with(original) or stand_for(stores, stores.originals(original), item)

        return settle(self.items, stands_for)

    def undecided(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.items if item.decision is None)


def _digested(decision: Decision | None) -> str:
    """This text must never change: a digest that one release showed is given back to the next."""
    if decision is None:
        return "None"
    impact = decision.impact.value if decision.impact else None
    return (
        f"Decision(route={decision.route.value!a}, reason={decision.reason!a}, impact={impact!a}, "
        f"mistake={decision.mistake!a}, target={decision.target!a}, summary={decision.summary!a}, "
        f"lesson={decision.lesson!a}, duplicate_of={decision.duplicate_of!a})"
    )


def _is_sound(plan: Plan) -> bool:
    ids = {item.id for item in plan.items}
    paged = {excerpt.item for excerpt in chain.from_iterable(plan.pages)}
    return paged <= ids and all(map(_lies_in_its_store, plan.items))


def _lies_in_its_store(item: Item) -> bool:
    return Path(item.path).is_relative_to(item.source.folder) and "\0" not in item.path


_FILE = PlanFile("migrate", "plan.json", Plan, _is_sound)
path_of, save, load, require_digest = _FILE.path_of, _FILE.save, _FILE.load, _FILE.require_digest
