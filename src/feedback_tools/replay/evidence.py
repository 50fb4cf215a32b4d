"""What calls and hits add up to: by week, and on either side of a rule's date. Pure."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from math import sqrt
from typing import NamedTuple

from feedback_tools.base.states import Word

_FEWEST_EXPECTED_HITS = 5  # on each side; with fewer, the normal approximation does not hold
_STANDARD_ERRORS = 2  # chance alone goes further about one time in twenty


class Trend(Word):
    TOO_FEW = "too-few"
    FELL = "fell"
    ROSE = "rose"
    UNCLEAR = "unclear"  # the difference is within chance


class Side(NamedTuple):
    """The time before a rule's date, or after it."""

    calls: int
    hits: int

    @property
    def rate(self) -> float | None:
        """Hits in 1,000 calls."""
        return round(1000 * self.hits / self.calls, 2) if self.calls else None


@dataclass(frozen=True)
class Week:
    week: str  # the date of its Monday, in UTC
    calls: int
    hits: int


def week_of(stamp: str) -> str:
    day = date.fromisoformat(stamp[:10])
    return (day - timedelta(days=day.weekday())).isoformat()


def weeks(call_times: list[str], hit_times: list[str]) -> tuple[Week, ...]:
    """Oldest first, and only those in which something happened."""
    calls, hits = Counter(map(week_of, call_times)), Counter(map(week_of, hit_times))
    return tuple(Week(week, calls[week], hits[week]) for week in sorted(calls | hits))


def sides(call_times: list[str], hit_times: list[str], dated: str | None) -> tuple[Side, Side]:
    """All is before a rule that has no date yet."""
    before = Side(_count_before(call_times, dated), _count_before(hit_times, dated))
    return before, Side(len(call_times) - before.calls, len(hit_times) - before.hits)


def _count_before(times: list[str], dated: str | None) -> int:
    return sum(dated is None or time < dated for time in times)


def trend(before: Side, after: Side) -> Trend:
    """If the rule made no difference, each side would have the share of the hits that it has of the calls."""
    hits = before.hits + after.hits
    share = after.calls / max(before.calls + after.calls, 1)
    if hits * min(share, 1 - share) < _FEWEST_EXPECTED_HITS:
        return Trend.TOO_FEW
    excess = after.hits - hits * share
    if abs(excess) < _STANDARD_ERRORS * sqrt(hits * share * (1 - share)):
        return Trend.UNCLEAR
    return Trend.ROSE if excess > 0 else Trend.FELL
