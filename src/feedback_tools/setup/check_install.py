"""Checks of what `install` deploys."""

from collections.abc import Iterator
from dataclasses import replace

from feedback_tools import __version__, hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.hosts.host import Host, InstallStatus
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.rules import delivery
from feedback_tools.setup import bundle, deployed
from feedback_tools.setup.bundle import MemberType
from feedback_tools.setup.checks import Check, about, passed, warning

_DISABLE_HERE = "other projects need the copies, so disable the plugin in this one"
_FROM_PLUGIN = "provided by the plugin"
_FINDINGS_AND_FIXES = {  # each fix ends with the command that installs
    InstallStatus.NEW: ("not installed", ""),
    InstallStatus.REFRESHED: (f"from another version than {__version__}", ""),
    InstallStatus.EDITED: ("edited, so upgrades leave it alone", "keep it, or delete it and run "),
    InstallStatus.FOREIGN: ("not put there by install, so upgrades leave it alone", "keep it, or move it and run "),
}

Statuses = dict[str, InstallStatus]  # by member's name


def cli(env: Env) -> Iterator[Check]:
    if found := bundle.program_on_path(env):
        yield passed("cli", f"feedback-tools {__version__}; on PATH as {found}")
    elif any(map(_has_plugin, hosts.every(env))):
        yield passed("cli", f"feedback-tools {__version__}; the plugin puts it on the agent's PATH")
    else:
        yield warning("cli", "feedback-tools is not on PATH", path_fix(env))


def path_fix(env: Env) -> str:
    return f"add {bundle.executable(env).parent} to PATH"


def skills_and_rulebook(env: Env) -> Iterator[Check]:
    """Skills that hosts share are checked once."""
    installed = installed_hosts(env)
    with_copies = [host for host in hosts.every(env) if _has_copies(_statuses(host, MemberType.SKILL))]
    for host in {host.skills_folder: host for host in with_copies + installed}.values():
        place = "" if host.name == hosts.DEFAULT else f"{env.tilde(host.skills_folder)}: "
        yield from (replace(check, message=place + check.message) for check in _skills(host))
    for host in installed:
        yield from (about(host, check) for check in _rulebook(host))


def _skills(host: Host) -> list[Check]:
    statuses = _statuses(host, MemberType.SKILL)
    if not _has_plugin(host):
        return _describe("skills", host, statuses)
    if _has_copies(statuses):
        fix = hosts.install_command(host) if host.hooks.plugin_enabled() else _DISABLE_HERE
        return [warning("skills", "the skills are listed twice: as copies, and by the plugin", fix)]
    return [passed("skills", _FROM_PLUGIN)]


def _rulebook(host: Host) -> list[Check]:
    if host.guidance.block_files:
        return [_block(host)]
    statuses = _statuses(host, MemberType.RULEBOOK)
    if _has_plugin(host) and not _has_copies(statuses):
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


def _has_plugin(host: Host) -> bool:
    return host.hooks.plugin_enabled() or host.hooks.project_plugin_runs()


def _statuses(host: Host, member_type: MemberType) -> Statuses:
    known = deployed.load(host.env)
    statuses = {}
    for member in bundle.closure(bundle.RECOMMENDED):
        place = deployed.place_of(member, host)
        if place and member.type is member_type:
            statuses[member.name] = deployed.status_of(member, place, known)
    return statuses


def _has_copies(statuses: Statuses) -> bool:
    return any(status is not InstallStatus.NEW for status in statuses.values())


def _describe(check: str, host: Host, statuses: Statuses) -> list[Check]:
    warnings = []
    for status, (finding, fix) in _FINDINGS_AND_FIXES.items():
        names = [name for name, found in statuses.items() if found is status]
        if names:
            warnings.append(warning(check, f"{finding}: {', '.join(names)}", fix + hosts.install_command(host)))
    return warnings or [passed(check, f"{len(statuses)} installed, at version {__version__}")]
