"""What is wrong in the memory stores, with the steps that mend what can safely be mended."""

from dataclasses import dataclass, field

from feedback_tools.runs.journal import Listing, Removal
from feedback_tools.setup.checks import Check, warning

_MOST_NAMED = 10


@dataclass
class Findings:
    checks: list[Check] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)

    def warn(self, name: str, message: str, fix: str) -> None:
        self.checks.append(warning(name, message, fix))


def some(names: list[str]) -> str:
    more = f"; and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return "; ".join(names[:_MOST_NAMED]) + more
