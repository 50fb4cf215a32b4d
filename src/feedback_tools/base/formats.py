"""The version of each kind of stored file."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base.errors import Problem


@dataclass(frozen=True)
class Format:
    """Readers pass over keys that they do not know, so a version rises only when that would misread a file."""

    kind: str
    version: int

    def require_known(self, written: object, path: Path) -> None:
        """Raises ValueError when what was written is no version at all."""
        if int(str(written)) > self.version:
            finding = f"{path} has {self.kind} format {written}; this release reads {self.version}."
            raise Problem("newer-format", finding, "Upgrade feedback-tools.")


EVENT = Format("event", 1)
MARK = Format("mark", 1)
RULE = Format("rule", 2)  # a rule without a scope or guards is still written as 1
ACCEPTED_RULE = Format("accepted rule", 1)
PLAN = Format("plan", 1)
JOURNAL = Format("journal", 1)
INSTALL_RECORD = Format("install record", 1)
JUDGED_TURNS = Format("judged turns", 1)
