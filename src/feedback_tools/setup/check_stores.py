"""Checks of the stores and the runs."""

from collections.abc import Iterator

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.rules import arrivals, delivery, stored
from feedback_tools.runs import journal
from feedback_tools.setup.checks import Check, failed, passed, warning
from feedback_tools.store import commits, registry, sync
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git

_SYNC = "feedback-tools store sync"


def stores(env: Env) -> Iterator[Check]:
    registered = registry.load(env).stores
    yield passed("registry", f"{counted(len(registered), 'store')} in {env.tilde(registry.user_file(env))}")
    for store in registered.values():
        try:
            yield from _store(env, store)
        except (OSError, Problem) as error:
            yield failed("store", env.problem(error))
    for each in arrivals.unregistered(env):
        yield warning("rules", f"the rule {each.name} is of {each.store}, which is no longer registered", _SYNC)


def _store(env: Env, store: Store) -> Iterator[Check]:
    store.require_present()
    if not store.readonly:
        files.require_writable(store.events)
    catalog = Catalog(env, store)
    for problem in catalog.problems:
        yield warning("store", problem, "mend the file, or restore it with git")
    yield from _remote(env, store)
    for rule in (arrival.rule for arrival in arrivals.pending(env, catalog)):
        edited = delivery.edited_copy(env, store, rule.name)
        fix = f"keep your edit, or delete {edited} and sync" if edited else _SYNC
        yield warning("rules", f"the rule {rule.name} is not loaded as {store.name} has it", fix)
    stored.require_no_conflict(store)


def _remote(env: Env, store: Store) -> Iterator[Check]:
    git = Git(env, store.path)
    if not git.remote:
        message = f"{store.name} has no remote, so its records are unsynced and only on this machine"
        yield warning("store", message, f"feedback-tools store add {store.name} --remote URL")
        return
    yield passed("store", f"{store.name} is in {env.tilde(store.path)}, and has a remote")
    waiting = sync.unsynced(git, store)
    for each in sync.held(git, store):
        yield passed("held", f"{counted(each.records, 'record')} of {each.owner} in {store.name}, on this machine only")
    message = f"{store.name} has {counted(waiting, 'unsynced record')}"
    edited = commits.uncommitted_edits(git)
    if waiting:
        yield warning("unsynced", message, _SYNC)
    if edited:
        yield warning("unsynced", f"{store.name} has {commits.finding(edited)}", commits.next_step(git))
    if not waiting and not edited:
        yield passed("unsynced", message)


def runs(env: Env) -> list[Check]:
    findings = []
    for run_id in journal.ids(env):
        try:
            if journal.load(env, run_id).unfinished:
                findings.append(warning("runs", f"run {run_id} is unfinished", "feedback-tools doctor --fix"))
        except Problem as problem:
            findings.append(failed("runs", problem))
    return findings or [passed("runs", "every run was finished")]
