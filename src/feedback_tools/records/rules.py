"""A rule, and its place in a store."""

import re
from dataclasses import dataclass, field

from feedback_tools.records.scope import Scope

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
RULE_PATH = re.compile(rf"rules/(?:scoped/)?{NAME.pattern}(?:\.conflict-\w+)?\.md")


@dataclass(frozen=True)
class Rule:
    name: str
    text: str
    lessons: tuple[str, ...] = ()
    scope: Scope = field(default_factory=Scope)
    since: str | None = None  # when it was made; a rule of the first release does not say

    def says_the_same_as(self, other: "Rule") -> bool:
        return (self.text, self.scope) == (other.text, other.scope)
