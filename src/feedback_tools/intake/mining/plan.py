"""The mining plan: the turns that wait to be judged, likeliest lesson first, and the decisions made since."""

import json
from dataclasses import dataclass, field
from itertools import chain

from feedback_tools.base import files
from feedback_tools.intake.batch.pending import PlanFile
from feedback_tools.intake.mining.items import Decision, Item
from feedback_tools.memories.memory import Skipped


@dataclass(frozen=True)
class Plan:
    id: str
    store: str
    items: tuple[Item, ...]
    pages: tuple[tuple[str, ...], ...] = ()  # the ids of the items on each
    reviewed: tuple[int, ...] = ()  # the numbers of the pages that were shown, from 1
    transcripts: int = 0
    skipped: tuple[Skipped, ...] = ()  # transcripts that could not be read
    set_aside: dict[str, Decision] = field(default_factory=dict)  # for items outside this plan's scope
    applied: bool = False

    @property
    def digest(self) -> str:
        """Changes with any decision, with each page that is first shown, and with every new plan."""
        decided = {item.id: vars(item.decision) for item in self.items if item.decision}
        return files.digest(json.dumps([self.id, self.reviewed, decided]).encode())[:12]


def _is_sound(plan: Plan) -> bool:
    return (
        set(chain.from_iterable(plan.pages)) <= {item.id for item in plan.items}
        and all(1 <= number <= len(plan.pages) for number in plan.reviewed)
        and all(item.turns for item in plan.items)
    )


PENDING = PlanFile("mine", "mining-plan.json", Plan, _is_sound)
