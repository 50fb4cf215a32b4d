"""Checks of the installation, the stores and the runs."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from feedback_tools import __version__, hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.rules import delivery, stored
from feedback_tools.runs import journal
from feedback_tools.setup import collections, install, manifest, program
from feedback_tools.setup.checks import FAIL, OK, WARN, Check
from feedback_tools.store import registry, remote
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git

_INSTALL = "feedback-tools install"
_SYNC = "feedback-tools store sync"


def cli(env: Env) -> Iterator[Check]:
    if found := program.on_path(env):
        yield Check("cli", OK, f"feedback-tools {__version__}; on PATH as {found}")
    elif hosts.default(env).plugin_enabled():
        yield Check("cli", OK, f"feedback-tools {__version__}; the plugin puts it on the agent's PATH")
    else:
        yield Check("cli", WARN, "feedback-tools is not on PATH", f"add {program.executable(env).parent} to PATH")


def bundle(env: Env) -> Iterator[Check]:
    known, plugin = manifest.load(env), hosts.default(env).plugin_enabled()
    members = collections.closure("recommended")
    for kind, name in (("skill", "skills"), ("rulebook", "rulebook")):
        own = [member for member in members if member.type == kind]
        by_host = [{m.name: install.status_of(env, m, host, known) for m in own} for host in ("claude", "agents")]
        statuses = next((found for found in by_host if set(found.values()) != {install.NEW}), None)
        if plugin and (statuses is None or (kind == "skill" and statuses is not by_host[0])):
            yield Check(name, OK, "provided by the plugin")
        elif plugin and kind == "skill":
            yield Check(name, WARN, "the skills are listed twice: as copies, and by the plugin", _INSTALL)
        else:
            yield from _deployed(name, statuses or by_host[0])


def _deployed(check: str, statuses: dict[str, str]) -> Iterator[Check]:
    findings = {
        install.NEW: ("not installed", _INSTALL),
        install.REFRESHED: (f"from another version than {__version__}", _INSTALL),
        install.EDITED: ("edited, so upgrades leave it alone", f"keep it, or delete it and run {_INSTALL}"),
        install.FOREIGN: (
            "not put there by install, so upgrades leave it alone",
            f"keep it, or move it and run {_INSTALL}",
        ),
    }
    for status, (finding, fix) in findings.items():
        if names := [name for name, found in statuses.items() if found == status]:
            yield Check(check, WARN, f"{finding}: {', '.join(names)}", fix)
    if set(statuses.values()) == {install.CURRENT}:
        yield Check(check, OK, f"{len(statuses)} installed, at version {__version__}")


def start_up_hook(env: Env) -> Iterator[Check]:
    hosts.default(env).require_valid_settings()
    command = hosts.default(env).registered_hook()
    if command and not os.path.exists(runs := shlex.split(command)[0]):
        yield Check("hook", FAIL, f"the start-up hook runs {runs}, which is gone", _INSTALL)
    elif hosts.default(env).briefs():
        yield Check("hook", OK, "the agent gets the brief at start")
    else:
        fix = (
            "remove disableAllHooks from settings.json" if command or hosts.default(env).plugin_enabled() else _INSTALL
        )
        yield Check("hook", WARN, "no start-up hook runs, so the agent does not see migrated lessons", fix)


def stores(env: Env) -> Iterator[Check]:
    registered = registry.load(env).stores
    yield Check("registry", OK, f"{counted(len(registered), 'store')} in {env.tilde(registry.user_file(env))}")
    for store in registered.values():
        try:
            yield from _store(env, store)
        except (OSError, Problem) as error:
            yield failed("store", error, env)


def _store(env: Env, store: Store) -> Iterator[Check]:
    store.require_present()
    if not store.readonly:
        files.require_writable(store.events)
    catalog, git = Catalog(env, store), Git(env, store.path)
    for problem in catalog.problems:
        yield Check("store", WARN, problem, "mend the file, or restore it with git")
    if remote.name_of(git):
        yield Check("store", OK, f"{store.name} is in {env.tilde(store.path)}, and has a remote")
        waiting = remote.unsynced(git)
        message = f"{store.name} has {counted(waiting, 'unsynced record')}"
        yield Check("unsynced", WARN if waiting else OK, message, _SYNC if waiting else None)
    else:
        message = f"{store.name} has no remote, so its records are unsynced and only on this machine"
        yield Check("store", WARN, message, f"feedback-tools store add {store.name} --remote URL")
    for rule in delivery.pending(env, catalog):
        fix = _SYNC if delivery.is_ours(Path(rule.path)) else f"keep your edit, or delete {rule.path} and sync"
        yield Check("rules", WARN, f"the rule {rule.name} is not loaded as {store.name} has it", fix)
    stored.require_no_conflict(store)


def runs(env: Env) -> Iterator[Check]:
    findings = []
    for run_id in journal.ids(env):
        try:
            if journal.load(env, run_id).unfinished:
                findings.append(Check("runs", WARN, f"run {run_id} is unfinished", "feedback-tools doctor --fix"))
        except Problem as problem:
            findings.append(failed("runs", problem, env))
    yield from findings or [Check("runs", OK, "every run was finished")]


def failed(name: str, error: OSError | Problem, env: Env) -> Check:
    """An error's message ends with its next step."""
    message = env.explain(error)
    finding, _, step = message.rpartition("\n" if "\n" in message else ". ")
    return Check(name, FAIL, finding or message, step)
