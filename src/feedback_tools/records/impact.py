"""How much a lesson matters."""

from collections.abc import Iterable

from feedback_tools.base.states import Word


class Impact(Word):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


IMPACTS = tuple(Impact)  # the least first


def highest(ratings: Iterable[str | None]) -> Impact | None:
    """None if nothing was rated."""
    return max((Impact(rating) for rating in ratings if rating), key=IMPACTS.index, default=None)
