"""Which turns were judged. A run writes its own file of their keys, so undoing it brings back just those."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import clock, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Rewrite


@dataclass(frozen=True)
class _Judged:
    keys: tuple[str, ...]


def keys(env: Env) -> set[str]:
    """Of the turns that were captured or skipped."""
    found: set[str] = set()
    for path in _folder(env).glob("[0-9]*.json"):
        try:
            found.update(state.load(path, _Judged, state.JUDGED_TURNS, "Its turns will come up again.").keys)
        except Problem as problem:
            env.warn(str(problem))
    return found


def step(env: Env, turn_keys: Iterable[str]) -> Rewrite:
    text = state.render(_Judged(tuple(turn_keys)), state.JUDGED_TURNS)
    return journal.rewrite(_folder(env) / f"{clock.new_id()}.json", text)


def _folder(env: Env) -> Path:
    return env.state / "judged"
