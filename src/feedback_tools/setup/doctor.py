"""Checking the set-up and the memory stores, and mending what is safe to mend."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.runs import carry_out
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Steps
from feedback_tools.setup import check_memories, check_setup
from feedback_tools.setup.checks import Check

_CHECKS: dict[str, Callable[[Env], Iterable[Check]]] = {
    "cli": check_setup.cli,
    "skills": check_setup.bundle,
    "hook": check_setup.start_up_hook,
    "registry": check_setup.stores,
    "runs": check_setup.runs,
    "memories": lambda env: check_memories.examine(env).checks,
}


@dataclass(frozen=True)
class Diagnosis:
    config: str
    checks: tuple[Check, ...]
    run: str | None = None
    fixed: str | None = None


def doctor(env: Env, *, fix: bool) -> Diagnosis:
    run, fixed = _mend(env) if fix else (None, None)
    quiet = replace(env, warn=lambda _: None)  # what would be a warning is a finding here
    checks: list[Check] = []
    for name, check in _CHECKS.items():
        try:
            checks += check(quiet)
        except (OSError, Problem) as error:
            checks.append(check_setup.failed(name, error, env))
    return Diagnosis(str(hosts.default(env).config), tuple(checks), run, fixed)


def _mend(env: Env) -> tuple[str | None, str | None]:
    with changing(env) as changes:
        found = check_memories.examine(env)
        locked_out = set()
        for folder in {step.folder for step in found.removals} | {step.folder for step in found.listings}:
            try:
                carry_out.require_editable(Path(folder))
            except OSError as error:
                env.warn(env.explain(error))
                locked_out.add(folder)
        removals = tuple(step for step in found.removals if step.folder not in locked_out)
        listings = tuple(step for step in found.listings if step.folder not in locked_out)
        summary = f"removed {counted(len(removals), 'entry', 'entries')}, added {len(listings)}"
        changes.make("doctor --fix", summary, Steps(removals=removals, listings=listings))
    return changes.run, summary if removals or listings else None
