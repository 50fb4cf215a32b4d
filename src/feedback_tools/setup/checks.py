"""Checks of the set-up: the program, what `install` deploys, the hooks, the stores and the runs."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from feedback_tools import __version__, hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Word, counted
from feedback_tools.guards import log
from feedback_tools.hosts import delivery, hook_file, projects
from feedback_tools.hosts.host import Host, InstallStatus
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.lessons import words
from feedback_tools.rules import arrivals, brief, sources, stored
from feedback_tools.runs import journal
from feedback_tools.setup import autosync, bundle, deployed
from feedback_tools.setup.bundle import MemberType
from feedback_tools.store import commits, registry, sync
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.registry import ShortIds

_DISABLE_HERE = "other projects need the copies, so disable the plugin in this one"
_FROM_PLUGIN = "provided by the plugin"
_FINDINGS_AND_FIXES = {  # each fix ends with the command that installs
    InstallStatus.NEW: ("not installed", ""),
    InstallStatus.REFRESHED: (f"from another version than {__version__}", ""),
    InstallStatus.EDITED: ("edited, so upgrades leave it alone", "keep it, or delete it and run "),
    InstallStatus.FOREIGN: ("not put there by install, so upgrades leave it alone", "keep it, or move it and run "),
}

FIX = "feedback-tools doctor --fix"
_SYNC = "feedback-tools store sync"


class Health(Word):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class Check:
    name: str
    status: Health
    message: str
    fix: str | None = None


def passed(name: str, message: str) -> Check:
    return Check(name, Health.OK, message)


def warning(name: str, message: str, fix: str) -> Check:
    return Check(name, Health.WARN, message, fix)


def _about(host: Host, check: Check) -> Check:
    return replace(check, message=f"{host.title}: {check.message}")


def failed(name: str, problem: Problem) -> Check:
    fix = problem.step or "Mend that, then run the command again."
    return Check(name, Health.FAIL, problem.finding.removesuffix("."), fix)


def _git(env: Env) -> Iterator[Check]:
    """A store works without git, so its absence is left to the check of a store that needs it."""
    if shutil.which("git", path=env.variables.get("PATH")):
        advice = Git(env, Path(env.home.anchor)).upgrade_advice()
        yield warning("git", advice, "upgrade git") if advice else passed("git", "git is new enough to sync")


def _sqlite(_: Env) -> Iterator[Check]:
    words.require_full_text()
    yield passed("sqlite", f"SQLite {sqlite3.sqlite_version} has full-text search")


def _program(env: Env) -> Iterator[Check]:
    if found := bundle.program_on_path(env):
        yield passed("cli", f"feedback-tools {__version__}; on PATH as {found}")
    elif any(host.hooks.has_plugin() for host in hosts.every(env)):
        yield passed("cli", f"feedback-tools {__version__}; the plugin puts it on the agent's PATH")
    else:
        yield warning("cli", "feedback-tools is not on PATH", _path_fix(env))


def _path_fix(env: Env) -> str:
    return f"add {bundle.executable(env).parent} to PATH"


def _skills_and_rulebook(env: Env) -> Iterator[Check]:
    """Skills that hosts share are checked once."""
    installed = installed_hosts(env)
    with_copies = [host for host in hosts.every(env) if _has_copies(_statuses(host, MemberType.SKILL))]
    for host in {host.skills_folder: host for host in with_copies + installed}.values():
        place = f"{env.tilde(host.skills_folder)}: "
        yield from (replace(check, message=place + check.message) for check in _skills(host))
    for host in installed:
        yield from (_about(host, check) for check in _rulebook(host))


def _skills(host: Host) -> list[Check]:
    statuses = _statuses(host, MemberType.SKILL)
    if not host.hooks.has_plugin():
        return _describe("skills", host, statuses)
    if _has_copies(statuses):
        fix = hosts.install_command(host) if host.hooks.plugin_enabled() else _DISABLE_HERE
        return [warning("skills", "the skills are listed twice: as copies, and by the plugin", fix)]
    return [passed("skills", _FROM_PLUGIN)]


def _rulebook(host: Host) -> list[Check]:
    if host.guidance.block_files:
        return [_block(host)]
    statuses = _statuses(host, MemberType.RULEBOOK)
    if host.hooks.has_plugin() and not _has_copies(statuses):
        return [passed("rulebook", _FROM_PLUGIN)]
    return _describe("rulebook", host, statuses)


def _block(host: Host) -> Check:
    name = host.env.tilde(host.guidance.block_files[0])
    if not delivery.has_current_block(host):
        return warning("rulebook", f"our block in {name} is missing or out of date", hosts.install_command(host))
    default = hosts.with_memories(host.env)
    if files.real(host.guidance.block_files[0]) in map(files.real, default.guidance.of_user().general):
        finding = f"{default.title} reads {name} too, through a link, so it is told each rule twice"
        return warning("rulebook", finding, "give each host a file of its own, or accept the repeat")
    return passed("rulebook", f"in {name}, with the rules")


def _statuses(host: Host, member_type: MemberType) -> dict[str, InstallStatus]:
    known = deployed.load(host.env)
    statuses = {}
    for member in bundle.closure(bundle.RECOMMENDED):
        place = deployed.place_of(member, host)
        if place and member.type is member_type:
            statuses[member.name] = deployed.status_of(member, place, known)
    return statuses


def _has_copies(statuses: dict[str, InstallStatus]) -> bool:
    return any(status is not InstallStatus.NEW for status in statuses.values())


def _describe(check: str, host: Host, statuses: dict[str, InstallStatus]) -> list[Check]:
    warnings = []
    for status, (finding, fix) in _FINDINGS_AND_FIXES.items():
        names = [name for name, found in statuses.items() if found is status]
        if names:
            warnings.append(warning(check, f"{finding}: {', '.join(names)}", fix + hosts.install_command(host)))
    return warnings or [passed(check, f"{len(statuses)} installed, at version {__version__}")]


def _start_up_hooks(env: Env) -> Iterator[Check]:
    for host in installed_hosts(env):
        if check := _start_up_hook_of(host):
            yield _about(host, check)


def _guards(env: Env) -> Iterator[Check]:
    rules = delivery.with_guards(env)
    findings = list(_faults_of_guard_hook(env))
    if rules:
        findings += filter(None, map(why_unenforced, installed_hosts(env)))
    yield from findings or [passed("guards", f"{counted(len(rules), 'rule')} with guards")]


def _faults_of_guard_hook(env: Env) -> Iterator[Check]:
    folder = delivery.folder_of_guard_hook(env)
    if not delivery.guards_are_current(env):
        elsewhere = "" if Path(folder) == env.state else f": they are in {folder}, from another XDG_STATE_HOME"
        yield Check("guards", Health.FAIL, f"the guards that the hook reads differ from your rules{elsewhere}", FIX)
    if failures := log.recent_failures(folder):
        times, last = counted(len(failures), "time"), failures[0]
        finding = f"the guard hook failed {times}, last at {last['at'][:19]}Z, so a call went unchecked: {last['text']}"
        yield warning("guards", finding, f"once that is mended, or if it was a single odd call: {FIX}")


def why_unenforced(host: Host) -> Check | None:
    if not (host.hooks.enforces_guards() or host.hooks.project_plugin_runs() or _lacks_only_trust(host)):
        return warning("guards", f"{host.title} does not run the hooks that enforce guards", _step_to_run_hooks(host))
    if any(_missing_program(host, line) for line in host.hooks.registered(host.hooks.guards)):
        return warning(
            "guards", "the guard hook cannot find the program, so no guard is enforced", hosts.install_command(host)
        )
    return None


def _grants(env: Env) -> Iterator[Check]:
    for host in installed_hosts(env):
        yield from (warning(grant.name, grant.finding, grant.step) for grant in host.hooks.grants_needed())


def _start_up_hook_of(host: Host) -> Check | None:
    host.hooks.require_valid_settings()
    for line in host.hooks.registered(host.hooks.every):
        if finding := _missing_program(host, line):
            return finding
    if _lacks_only_trust(host):
        return None
    skipped = [hook.event for hook in host.hooks.brief if not host.hooks.runs(hook)]
    if skipped and host.hooks.briefs() and "SubagentStart" not in skipped:
        lack = "the agent gets the brief at start, but a running session does not catch up"
        return warning("hook", lack, _step_to_run_hooks(host))
    if host.hooks.briefs_subagents():
        return passed("hook", "the agent gets the brief at start, and so do its subagents")
    if host.hooks.project_plugin_runs():
        return passed("hook", "the plugin gives the brief in this project, but not in others")
    if host.hooks.brief and all(map(host.hooks.runs, host.hooks.brief)):  # it has no hook for subagents
        return passed("hook", "the agent gets the brief at start")
    if host.hooks.briefs():
        return warning("hook", "the agent gets the brief at start, but its subagents do not", _step_to_run_hooks(host))
    return warning(
        "hook", "no start-up hook runs, so the agent does not see migrated lessons", _step_to_run_hooks(host)
    )


def _step_to_run_hooks(host: Host) -> str:
    return host.hooks.enable_step if host.hooks.are_there_but_off() else hosts.install_command(host)


def _lacks_only_trust(host: Host) -> bool:
    """The check of grants names that cause once, so the others leave out what follows from it."""
    return (
        host.hooks.awaits_trust()
        and not host.hooks.are_off()
        and all(host.hooks.registered([hook]) for hook in host.hooks.every)
    )


def _missing_program(host: Host, line: str) -> Check | None:
    env = host.env
    if hook_file.is_portable(line):
        if bundle.program_for_hooks(env):
            return None
        finding = f"our hook runs {bundle.program_link(env)}, which is gone"
        return Check("hook", Health.FAIL, finding, hosts.install_command(host))
    named = Template(hook_file.program_in(line) or "").safe_substitute(env.variables)
    if not named or "$" in named:  # only the host can tell
        return None
    if not os.path.dirname(named):
        finding = f"our hook runs {named}, which is not on PATH"
        return None if bundle.program_on_path(env) else warning("hook", finding, _path_fix(env))
    if env.path(named).exists():
        return None
    fix = f"{hosts.install_command(host)}; if you wrote that line yourself, mend it"
    return Check("hook", Health.FAIL, f"our hook runs {named}, which is gone", fix)


def _reach(env: Env) -> Iterator[Check]:
    for host in installed_hosts(env):
        if not _lacks_only_trust(host):
            yield from (_about(host, check) for check in _reach_through(host))


def _reach_through(host: Host) -> Iterator[Check]:
    env = host.env
    found = brief.reach(brief.holdings(env, host, env.cwd), projects.project_at(env, env.cwd))
    briefs = host.hooks.briefs_here()
    briefed, rules = 0, found.loaded_rules
    if briefs:
        briefed = len(brief.fitted(found.lessons, ShortIds.of_events(env), brief.room_for_lessons(found)))
        rules = found.rules
    message = f"in this project the agent gets {counted(briefed, 'lesson')} and {counted(len(rules), 'rule')}"
    missed = len(found.lessons) + len(found.rules) + len(found.omitted_rules) - briefed - len(rules)
    if not missed:
        yield passed("reach", message)
    elif briefs:
        yield warning("reach", f"{message}; the brief has no room for {missed:,} more", "/refine-guidance")
    else:
        yield warning("reach", f"{message}; no hook briefs {missed:,} more", "mend the hook, as above")
    if not briefs and (waiting := delivery.needing_the_brief(env)):
        finding = f"no start-up hook brings {counted(len(waiting), 'rule')} for some repositories"
        yield warning("rules", finding, "mend the hook, as above")


def _stores(env: Env) -> Iterator[Check]:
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
    if failure := autosync.last_failure(env, store):
        yield warning("unsynced", failure, _SYNC)
    waiting, held = sync.waiting(git, store)
    for each in held:
        yield passed("held", f"{counted(each.records, 'record')} of {each.owner} in {store.name}, on this machine only")
    message = f"{store.name} has {counted(waiting, 'unsynced record')}"
    edited = commits.uncommitted_edits(git)
    if waiting:
        yield warning("unsynced", message, _SYNC)
    if edited:
        yield warning("unsynced", f"{store.name} has {commits.finding(edited)}", commits.next_step(git))
    if not waiting and not edited:
        yield passed("unsynced", message)


def _sources(env: Env) -> Iterator[Check]:
    for rule, source, path in sources.stale_sources(env):
        finding = f"the rule {rule.name} was made of {env.tilde(path)}:{source.line}, which is changed or gone"
        named = f"{rule.name} --store {rule.store}"
        fix = f"to keep it: feedback-tools rules save {named} --detach; else: feedback-tools rules retire {named}"
        yield warning("sources", f"{finding}. The rule still holds", fix)


def _runs(env: Env) -> list[Check]:
    findings = []
    for run_id in journal.ids(env):
        try:
            if journal.load(env, run_id).unfinished:
                findings.append(warning("runs", f"run {run_id} is unfinished", FIX))
        except Problem as problem:
            findings.append(failed("runs", problem))
    return findings or [passed("runs", "every run was finished")]


SET_UP: dict[str, Callable[[Env], Iterable[Check]]] = {  # each with the name under which it fails, if it cannot run
    "cli": _program,
    "git": _git,
    "sqlite": _sqlite,
    "skills": _skills_and_rulebook,
    "hook": _start_up_hooks,
    "guards": _guards,
    "grants": _grants,
    "reach": _reach,
    "registry": _stores,
    "sources": _sources,
    "runs": _runs,
}
