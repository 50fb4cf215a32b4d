"""How much a lesson matters."""

from feedback_tools.base.states import Word


class Impact(Word):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


IMPACTS = tuple(Impact)  # the least first
