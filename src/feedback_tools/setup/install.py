"""Deploying a collection to a host: first a plan, which is all of a dry run, then the writes."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.states import Word
from feedback_tools.base.text import counted
from feedback_tools.hosts.protocol import Host
from feedback_tools.rules import delivery
from feedback_tools.setup import collections, deployment, manifest, placement, program, shipped
from feedback_tools.setup.collections import Member, MemberType
from feedback_tools.setup.deployment import Writes
from feedback_tools.setup.hook_setup import HookChange, Outcome
from feedback_tools.setup.manifest import Manifest
from feedback_tools.setup.placement import InstallStatus

_HOOK_NOTE = "At start-up, a hook shows the agent this project's open lessons. To opt out: --no-brief."


class Fitting(Word):
    """What is deployed beside a collection's members."""

    COMMAND = "command"
    HOOK = "hook"


@dataclass(frozen=True)
class Deployed:
    name: str
    type: MemberType | Fitting
    path: str
    status: InstallStatus


@dataclass(frozen=True)
class Installed:
    installed: tuple[Deployed, ...]
    kept: tuple[Deployed, ...]  # the user's own or edited, left as they are
    removed: tuple[str, ...]
    notes: tuple[str, ...]
    dry_run: bool


@dataclass
class _InstallPlan:
    deployed: list[Deployed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    writes: Writes = field(default_factory=Writes)
    bundle: list[bytes] = field(default_factory=list)  # the members' files, written or not
    obsolete: list[Path] = field(default_factory=list)

    def report(self, *, dry_run: bool) -> Installed:
        kept = tuple(each for each in self.deployed if each.status.is_the_users)
        installed = tuple(each for each in self.deployed if each not in kept)
        return Installed(installed, kept, tuple(map(str, self.obsolete)), tuple(self.notes), dry_run)


def install(env: Env, collection: str, host: Host, *, brief: bool, dry_run: bool) -> Installed:
    members = collections.closure(collection)
    hooks = _hook_change(env, host, brief=brief)
    with nullcontext() if dry_run else state.locked(env):
        plan = _plan(env, members, host)
        outcome = hooks.preview() if hooks else None  # damaged settings stop us before any write
        if not dry_run:
            deployment.write(env, plan.writes)
            shipped.remember(env, plan.bundle)
            deployment.remove(env, plan.obsolete)
            outcome = hooks.apply() if hooks else None
    if outcome:
        _report_hook(plan, env, host, outcome, brief=brief)
    return plan.report(dry_run=dry_run)


def _hook_change(env: Env, host: Host, *, brief: bool) -> HookChange | None:
    """Without the brief, a hook that is there is taken out."""
    if host.settings_file is None:
        return None
    if not brief:
        return HookChange(env, host.settings_file, unwanted=host.hooks)
    link = placement.link_status(env, manifest.load(env))
    if (link and link.needs_writing) or program.for_hooks(env):
        return HookChange(env, host.settings_file, wanted=host.hooks)
    path = program.executable(env).as_posix()
    return HookChange(env, host.settings_file, wanted=[replace(hook, program=path) for hook in host.hooks])


def _plan(env: Env, members: list[Member], host: Host) -> _InstallPlan:
    known = manifest.load(env)
    plan = _InstallPlan(obsolete=_obsolete(host, known))
    if host.plugin_enabled():
        members = [member for member in members if member.type is not MemberType.SKILL]
        plan.notes.append("The skills come from the plugin, so they were not copied.")
    for member in members:
        _plan_member(plan, member, host, known)
    link = placement.link_status(env, known)
    if link:
        _plan_link(plan, env, link)
    if not program.on_path(env):
        command = program.link(env) if link else program.executable(env)
        plan.notes.append(f"{env.tilde(command.parent)} is not on your PATH. Add it, to run feedback-tools by name.")
    return plan


def _plan_member(plan: _InstallPlan, member: Member, host: Host, known: Manifest) -> None:
    place = placement.place_of(member, host)
    if place is None:
        plan.notes.append(f"{host.no_rules_note} Add the text of {member.source} to your host's own guidance file.")
        return
    status = placement.status_of(host.env, member, place, known)
    plan.deployed.append(Deployed(member.name, member.type, str(place), status))
    contents = placement.files_of(member, place)
    plan.bundle += contents.values()
    if status.needs_writing:
        plan.writes.contents |= contents
    if not status.is_the_users and placement.is_ours(member, place, known):
        plan.writes.claimed |= contents


def _plan_link(plan: _InstallPlan, env: Env, status: InstallStatus) -> None:
    link = program.link(env)
    plan.deployed.append(Deployed(program.NAME, Fitting.COMMAND, str(link), status))
    if status.needs_writing:
        plan.writes.links[link] = program.executable(env)


def _report_hook(plan: _InstallPlan, env: Env, host: Host, outcome: Outcome, *, brief: bool) -> None:
    plan.notes += outcome.notes
    if brief:
        plan.deployed.append(Deployed("brief", Fitting.HOOK, str(host.settings_file), outcome.status))
        plan.notes.append(_HOOK_NOTE)
    elif not host.plugin_enabled() and (waiting := delivery.needing_the_brief(env)):
        plan.notes.append(f"Without the hook, {counted(len(waiting), 'rule')} for some repositories will not load.")


def _obsolete(host: Host, known: Manifest) -> list[Path]:
    untouched = filter(known.is_untouched, known.paths)
    return [path for path in untouched if _is_obsolete(path, host)]


def _is_obsolete(path: Path, host: Host) -> bool:
    """Whether it is this host's, and the release no longer ships it or the plugin now provides it."""
    if host.skills_folder in path.parents:
        source = collections.SKILLS / path.relative_to(host.skills_folder)
        return host.plugin_enabled() or not source.exists()
    if path.parent == host.rules_folder:
        return not (collections.RULEBOOKS / path.name).exists()
    return False
