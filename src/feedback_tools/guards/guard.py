"""A guard: the part of a rule that a program can check.

The values of this package are plain classes, since importing dataclasses or typing would slow every call.
"""

import json
from collections.abc import Mapping, Sequence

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


def _listed(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    return tuple(map(str, value)) if isinstance(value, list | tuple) else (str(value),)


# The one file from which the hook reads its guards. It is derived from the accepted rules.


COMPILED_FILE = "guards.json"  # in the state folder


def render_guards(guards: Sequence[Guard]) -> str:
    return json.dumps(
        [(each.written, each.rule, each.says, each.repos, each.paths, each.store_repos) for each in guards]
    )


def parse_guards(data: str | bytes) -> list[Guard]:
    return [Guard(*arguments) for arguments in json.loads(data)]
