"""A guard: the part of a rule that a program can check. Also the file from which the hook reads them all.

The values of this package are plain classes, since importing dataclasses or typing would slow every call.
"""

from __future__ import annotations

import json
from fnmatch import fnmatchcase
from functools import cache

from feedback_tools.guards.moment import Kind, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

COMPILED_FILE = "guards.json"  # in the state folder
TRIGGERS = ("command", "edit", "tool", "stop")
CONDITIONS = ("with", "without", "matches", "lacks", "branch", "unless-ran", "after")
WATCH, REMIND, ASK, DENY = ACTIONS = ("watch", "remind", "ask", "deny")  # gentlest first


class Guard:
    def __init__(
        self,
        written: Mapping[str, object],
        rule: str = "",
        says: str = "",
        repos: Sequence[str] = (),
        paths: Sequence[str] = (),
        store_repos: Sequence[str] = (),
    ) -> None:
        """`written` is a valid entry of a document's `guards`. The rest are its rule's name, text and scope."""
        self.written = written
        self.rule = rule
        self.says = says
        self.repos = tuple(repos)
        self.paths = tuple(paths)
        self.store_repos = tuple(store_repos)
        self.action = str(written["action"])
        self.trigger = next(trigger for trigger in TRIGGERS if trigger in written)
        self.targets = _listed(written[self.trigger])
        self.with_ = _listed(written.get("with"))
        self.without = _listed(written.get("without"))
        self.matches = _listed(written.get("matches"))
        self.lacks = _listed(written.get("lacks"))
        self.branch = _listed(written.get("branch"))
        self.unless_ran = _listed(written.get("unless-ran"))
        self.after = _listed(written.get("after"))

    def concerns(self, moment: Moment, programs: frozenset[str]) -> bool:
        """Whether its trigger is this moment's kind, its tool or one of the programs that it runs."""
        match self.trigger:
            case "command":
                return any(program_of(phrase) in programs for phrase in self.targets)
            case "edit":
                return bool(moment.edits or moment.command)
            case "tool":
                return any(fits_glob(tool, name) for tool in moment.tools for name in self.targets)
        return moment.kind is Kind.STOP


def _listed(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)


def fits_glob(text: str, glob: str) -> bool:
    """As `fnmatchcase`, which compiles each glob. Mostly its literal start and end settle the matter."""
    literals = glob.replace("?", "*").replace("[", "*").replace("]", "*").split("*")
    if len(literals) == 1:
        return text == glob
    return text.startswith(literals[0]) and text.endswith(literals[-1]) and fnmatchcase(text, glob)


@cache
def program_of(phrase: str) -> str:
    return phrase.split()[0].rpartition("/")[2]


class GuardIndex:
    """Guards, arranged once, so that a moment meets only those that it could set off."""

    def __init__(self, guards: Iterable[Guard]) -> None:
        self._guards = list(guards)
        self.rules = {guard.rule for guard in self._guards}
        self.checks = {phrase for guard in self._guards for phrase in guard.unless_ran}
        self.causes = {phrase for guard in self._guards for phrase in guard.after}
        guarded = {phrase for guard in self._guards if guard.trigger == "command" for phrase in guard.targets}
        self.phrases = guarded | self.checks | self.causes  # every command that is guarded, or must be noted
        self.files = {glob for guard in self._guards if guard.trigger == "edit" for glob in guard.targets}
        self._programs = frozenset(map(program_of, guarded))
        self._concerned: dict[object, list[Guard]] = {}

    def concerning(self, moment: Moment, programs: Iterable[str]) -> list[Guard]:
        programs = self._programs.intersection(programs)
        alike = (moment.kind, moment.tools, programs, bool(moment.edits or moment.command))
        if alike not in self._concerned:
            self._concerned[alike] = [guard for guard in self._guards if guard.concerns(moment, programs)]
        return self._concerned[alike]


def render_guards(guards: Sequence[Guard]) -> str:
    return json.dumps(
        [(each.written, each.rule, each.says, each.repos, each.paths, each.store_repos) for each in guards]
    )


def parse_guards(data: str | bytes) -> list[Guard]:
    return [Guard(*arguments) for arguments in json.loads(data)]
