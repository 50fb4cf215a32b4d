"""Checks of what `install` deploys."""

import os
from collections.abc import Iterator
from string import Template

from feedback_tools import __version__, hosts
from feedback_tools.base.env import Env
from feedback_tools.hosts import hook_lines
from feedback_tools.hosts.protocol import Host
from feedback_tools.setup import collections, manifest, placement, program
from feedback_tools.setup.checks import Check, Health, passed, warning
from feedback_tools.setup.collections import MemberType
from feedback_tools.setup.placement import InstallStatus

_INSTALL = "feedback-tools install"
_FROM_PLUGIN = "provided by the plugin"
_FINDINGS_AND_FIXES = {
    InstallStatus.NEW: ("not installed", _INSTALL),
    InstallStatus.REFRESHED: (f"from another version than {__version__}", _INSTALL),
    InstallStatus.EDITED: ("edited, so upgrades leave it alone", f"keep it, or delete it and run {_INSTALL}"),
    InstallStatus.FOREIGN: (
        "not put there by install, so upgrades leave it alone",
        f"keep it, or move it and run {_INSTALL}",
    ),
}

Statuses = dict[str, InstallStatus]  # by member's name


def cli(env: Env) -> Iterator[Check]:
    if found := program.on_path(env):
        yield passed("cli", f"feedback-tools {__version__}; on PATH as {found}")
    elif _plugin_hosts(env):
        yield passed("cli", f"feedback-tools {__version__}; the plugin puts it on the agent's PATH")
    else:
        yield warning("cli", "feedback-tools is not on PATH", _path_fix(env))


def _path_fix(env: Env) -> str:
    return f"add {program.executable(env).parent} to PATH"


def bundle(env: Env) -> Iterator[Check]:
    yield from _skills(env)
    yield from _rulebook(env)


def _skills(env: Env) -> list[Check]:
    plugin_hosts = _plugin_hosts(env)
    if not plugin_hosts:
        return _describe("skills", _first_installed(env, MemberType.SKILL))
    if any(_has_copies(_statuses(host, MemberType.SKILL)) for host in plugin_hosts):
        return [warning("skills", "the skills are listed twice: as copies, and by the plugin", _INSTALL)]
    return [passed("skills", _FROM_PLUGIN)]


def _rulebook(env: Env) -> list[Check]:
    statuses = _first_installed(env, MemberType.RULEBOOK)
    if _plugin_hosts(env) and not _has_copies(statuses):
        return [passed("rulebook", _FROM_PLUGIN)]
    return _describe("rulebook", statuses)


def _plugin_hosts(env: Env) -> list[Host]:
    return [host for host in hosts.every(env) if host.plugin_enabled()]


def _first_installed(env: Env, member_type: MemberType) -> Statuses:
    """In the first host that has any of them, or else in the default one."""
    for host in hosts.every(env):
        statuses = _statuses(host, member_type)
        if _has_copies(statuses):
            return statuses
    return _statuses(hosts.default(env), member_type)


def _statuses(host: Host, member_type: MemberType) -> Statuses:
    known = manifest.load(host.env)
    statuses = {}
    for member in collections.closure(collections.RECOMMENDED):
        place = placement.place_of(member, host)
        if place and member.type is member_type:
            statuses[member.name] = placement.status_of(host.env, member, place, known)
    return statuses


def _has_copies(statuses: Statuses) -> bool:
    return any(status is not InstallStatus.NEW for status in statuses.values())


def _describe(check: str, statuses: Statuses) -> list[Check]:
    warnings = []
    for status, (finding, fix) in _FINDINGS_AND_FIXES.items():
        names = [name for name, found in statuses.items() if found is status]
        if names:
            warnings.append(warning(check, f"{finding}: {', '.join(names)}", fix))
    return warnings or [passed(check, f"{len(statuses)} installed, at version {__version__}")]


def start_up_hook(env: Env) -> Iterator[Check]:
    """The default host should have one; another is checked once it has."""
    for host in hosts.every(env):
        if host.name == hosts.DEFAULT or host.registered_hooks():
            yield _hook_of(host)


def _hook_of(host: Host) -> Check:
    host.require_valid_settings()
    for line in host.registered_hooks():
        if finding := _missing_program(host.env, line):
            return finding
    if host.briefs_subagents():
        return passed("hook", "the agent gets the brief at start, and so do its subagents")
    if host.briefs():
        return warning("hook", "the agent gets the brief at start, but its subagents do not", _INSTALL)
    fix = host.enable_hooks_step if hooks_are_off(host) else _INSTALL
    return warning("hook", "no start-up hook runs, so the agent does not see migrated lessons", fix)


def _missing_program(env: Env, line: str) -> Check | None:
    if hook_lines.is_portable(line):
        finding = f"the start-up hook runs {program.link(env)}, which is gone"
        return None if program.for_hooks(env) else Check("hook", Health.FAIL, finding, _INSTALL)
    named = Template(hook_lines.program_in(line) or "").safe_substitute(env.variables)
    if not named or "$" in named:  # only the host can tell
        return None
    if not os.path.dirname(named):
        finding = f"the start-up hook runs {named}, which is not on PATH"
        return None if program.on_path(env) else warning("hook", finding, _path_fix(env))
    if env.path(named).exists():
        return None
    fix = f"{_INSTALL}; if you wrote that line yourself, mend it"
    return Check("hook", Health.FAIL, f"the start-up hook runs {named}, which is gone", fix)


def hooks_are_off(host: Host) -> bool:
    """Whether our hook is there, and the host's settings keep it from running."""
    return bool(host.registered_hooks() or host.plugin_enabled()) and not host.briefs()
