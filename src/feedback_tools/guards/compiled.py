"""The one file from which the hook reads its guards. It is derived from the accepted rules."""

import json
from collections.abc import Sequence

from feedback_tools.guards.guard import Guard

FILE = "guards.json"  # in the state folder


def render(guards: Sequence[Guard]) -> str:
    return json.dumps(
        [(each.written, each.rule, each.says, each.repos, each.paths, each.store_repos) for each in guards]
    )


def parse(data: str | bytes) -> list[Guard]:
    return [Guard(*arguments) for arguments in json.loads(data)]
