"""The mining plan: the turns that wait to be judged, likeliest lesson first, and the decisions made since."""

from dataclasses import dataclass

from feedback_tools.intake.mining.items import Item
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
    applied: bool = False
