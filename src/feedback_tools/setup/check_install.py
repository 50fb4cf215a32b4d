"""Checks of what `install` deploys."""

from collections.abc import Iterator

from feedback_tools import __version__, hosts
from feedback_tools.base.env import Env
from feedback_tools.hosts.protocol import Host
from feedback_tools.setup import collections, manifest, placement, program
from feedback_tools.setup.checks import Check, passed, warning
from feedback_tools.setup.collections import MemberType
from feedback_tools.setup.placement import InstallStatus

_INSTALL = "feedback-tools install"
_DISABLE_HERE = "other projects need the copies, so disable the plugin in this one"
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
        yield warning("cli", "feedback-tools is not on PATH", path_fix(env))


def path_fix(env: Env) -> str:
    return f"add {program.executable(env).parent} to PATH"


def bundle(env: Env) -> Iterator[Check]:
    yield from _skills(env)
    yield from _rulebook(env)


def _skills(env: Env) -> list[Check]:
    plugin_hosts = _plugin_hosts(env)
    if not plugin_hosts:
        return _describe("skills", _first_installed(env, MemberType.SKILL))
    for host in plugin_hosts:
        if _has_copies(_statuses(host, MemberType.SKILL)):
            fix = _INSTALL if host.plugin_enabled() else _DISABLE_HERE
            return [warning("skills", "the skills are listed twice: as copies, and by the plugin", fix)]
    return [passed("skills", _FROM_PLUGIN)]


def _rulebook(env: Env) -> list[Check]:
    statuses = _first_installed(env, MemberType.RULEBOOK)
    if _plugin_hosts(env) and not _has_copies(statuses):
        return [passed("rulebook", _FROM_PLUGIN)]
    return _describe("rulebook", statuses)


def _plugin_hosts(env: Env) -> list[Host]:
    return [host for host in hosts.every(env) if host.plugin_enabled() or host.project_plugin_runs()]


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
