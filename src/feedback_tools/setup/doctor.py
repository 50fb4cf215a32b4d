"""Checking the set-up and the memory stores, and mending what is safe to mend."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import guard_failure
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.rules import delivery
from feedback_tools.runs import carry_out
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Steps
from feedback_tools.setup import check_hooks, check_install, check_memories, check_reach, check_stores, check_tools
from feedback_tools.setup.checks import Check, failed

_CHECKS: dict[str, Callable[[Env], Iterable[Check]]] = {
    "cli": check_install.cli,
    "git": check_tools.git,
    "sqlite": check_tools.sqlite,
    "skills": check_install.skills_and_rulebook,
    "hook": check_hooks.start_up_hook,
    "guards": check_hooks.guards,
    "grants": check_hooks.grants,
    "reach": check_reach.this_project,
    "registry": check_stores.stores,
    "runs": check_stores.runs,
    "memories": lambda env: check_memories.examine(env).checks,
}


@dataclass(frozen=True)
class Diagnosis:
    config: str
    checks: tuple[Check, ...]
    run: str | None = None
    fixed: str | None = None
    host_folders: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Mended:
    run: str | None = None
    summary: str | None = None


def doctor(env: Env, *, fix: bool) -> Diagnosis:
    mended = _mend(env) if fix else _Mended()
    quiet = replace(env, warn=lambda _: None)  # what would be a warning is a finding here
    checks: list[Check] = []
    for name, check in _CHECKS.items():
        try:
            checks += check(quiet)
        except (OSError, Problem) as error:
            checks.append(failed(name, env.problem(error)))
    folders = tuple(str(host.config) for host in delivery.served_hosts(quiet))
    return Diagnosis(str(hosts.with_memories(env).config), tuple(checks), mended.run, mended.summary, folders)


def _mend(env: Env) -> _Mended:
    with changing(env) as changes:
        delivery.write_outputs(env)
        guard_failure.clear(env.state)
        found = check_memories.examine(env)
        folders_of = {step: {step.folder, str(Path(step.path).parent)} for step in found.removals}
        editable = _editable(env, {step.folder for step in found.listings}.union(*folders_of.values()))
        removals = tuple(step for step, folders in folders_of.items() if folders <= editable)
        listings = tuple(step for step in found.listings if step.folder in editable)
        summary = f"removed {counted(len(removals), 'entry', 'entries')}, added {len(listings)}"
        changes.make("doctor --fix", summary, Steps(removals=removals, listings=listings))
    return _Mended(changes.run, summary if removals or listings else None)


def _editable(env: Env, folders: set[str]) -> set[str]:
    """Each of the others costs a warning."""
    editable = set()
    for folder in folders:
        try:
            carry_out.require_editable(Path(folder))
        except OSError as error:
            env.warn(env.explain(error))
        else:
            editable.add(folder)
    return editable
