"""Checks of the memory stores."""

import os

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import cause
from feedback_tools.base.text import counted
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories.memory import Contents
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Retain
from feedback_tools.setup import check_index
from feedback_tools.setup.checks import Check, Health, passed
from feedback_tools.setup.findings import Findings, some


def examine(env: Env) -> Findings:
    host = hosts.memories(env)
    surveyed = selection.survey(env, Selection())
    found = Findings()
    for contents in surveyed:
        _examine_store(env, contents, found)
    if waiting := _count_waiting(env, surveyed):
        message = f"{counted(waiting, 'feedback memory has', 'feedback memories have')} piled up"
        found.warn("feedback-memories", message, "/migrate-feedback-memories, or feedback-tools migrate")
    if not found.checks:
        message = f"{counted(len(surveyed), 'memory store')} under {env.tilde(host.config)}, all in order"
        found.checks.append(passed("memories", message))
    return found


def _examine_store(env: Env, contents: Contents, found: Findings) -> None:
    label = env.tilde(contents.store.path)
    _examine_skipped(contents, label, found)
    if not contents.readable:
        return
    _examine_project(env, contents, label, found)
    try:
        check_index.examine(contents, label, hosts.memories(env).index_limit, found)
    except OSError as error:
        found.checks.append(Check("index", Health.FAIL, f"{contents.store.index}: {cause(error)}", "mend the file"))


def _examine_skipped(contents: Contents, label: str, found: Findings) -> None:
    """Files that were skipped for the same reason make one finding."""
    names_by_reason: dict[tuple[str, str | None], list[str]] = {}
    for skipped in contents.skipped:
        name = os.path.relpath(skipped.path, contents.store.path)
        names_by_reason.setdefault((skipped.finding or skipped.reason, skipped.fix), []).append(name)
    health = Health.WARN if contents.readable else Health.FAIL
    for (finding, fix), names in names_by_reason.items():
        place = label if names == [os.curdir] else f"in {label}, {some(names)}"
        found.checks.append(Check("unreadable", health, f"{place}: {finding}", fix or "mend it"))


def _examine_project(env: Env, contents: Contents, label: str, found: Findings) -> None:
    store = contents.store
    if len(store.projects) > max(len(store.slugs), 1):
        message = f"{label} is shared by projects with like names: {', '.join(store.projects)}"
        found.warn("shared-store", message, hosts.memories(env).separate_stores_step)
    elif store.project and contents.memories and not os.path.exists(store.project):
        fix = f"feedback-tools migrate --memory-store={store.name}, then move or delete the rest"
        found.warn("project-gone", f"{label} belongs to {store.project}, which is gone", fix)


def _count_waiting(env: Env, surveyed: list[Contents]) -> int:
    """The feedback memories that a migration would take up."""
    retained = journal.retained(env)
    waiting = 0
    for contents in surveyed:
        if not contents.store.subagent:
            waiting += sum(Retain(str(memory.path), memory.sha256) not in retained for memory in contents.feedback)
    return waiting
