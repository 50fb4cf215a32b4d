"""Deploying a collection to a host: first a plan, which is all of a dry run, then the writes."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Word, counted
from feedback_tools.hosts import guidance_block
from feedback_tools.hosts.host import Hook, HookChange, Host, InstallStatus
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.rules import delivery
from feedback_tools.setup import collections, deployment, hook_setup, manifest, placement, program, shipped
from feedback_tools.setup.collections import Member, MemberType
from feedback_tools.setup.deployment import Writes
from feedback_tools.setup.manifest import Manifest
from feedback_tools.store import acceptances

_HOOK_NOTE = (
    "At start-up, a hook shows the agent this project's open lessons. Others check its calls against your rules' "
    "guards. To do without them: --no-brief."
)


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
    blocks: dict[Path, str] = field(default_factory=dict)  # each guidance file with its rulebook

    def report(self, *, dry_run: bool) -> Installed:
        kept = tuple(each for each in self.deployed if each.status.is_the_users)
        installed = tuple(each for each in self.deployed if each not in kept)
        return Installed(installed, kept, tuple(map(str, self.obsolete)), tuple(self.notes), dry_run)


def install(env: Env, collection: str, host: Host, *, brief: bool, dry_run: bool) -> Installed:
    members = collections.closure(collection)
    changes = _hook_changes(env, host)
    with nullcontext() if dry_run else state.locked(env):
        plan = _plan(env, members, host)
        # Damaged settings stop us here, before any write.
        outcomes = {
            name: hook_setup.change(host, change, wanted=brief, dry_run=True) for name, change in changes.items()
        }
        if not dry_run:
            _write(env, host, plan)
            outcomes = {name: hook_setup.change(host, change, wanted=brief) for name, change in changes.items()}
    if outcomes:
        _report_hooks(plan, host, outcomes, wanted=brief)
    plan.notes += _next_steps(env, host)
    return plan.report(dry_run=dry_run)


def _write(env: Env, host: Host, plan: _InstallPlan) -> None:
    if _is_first_with_a_rules_folder(env, host):
        delivery.copy_accepted(env)
    deployment.write(env, plan.writes)
    shipped.remember(env, plan.bundle)
    deployment.remove(env, plan.obsolete)
    for path, rulebook in plan.blocks.items():
        delivery.record_copied(env)
        guidance_block.install(env, path, rulebook)


def _is_first_with_a_rules_folder(env: Env, host: Host) -> bool:
    return host.guidance.rules_folder is not None and not any(
        each.guidance.rules_folder for each in installed_hosts(env)
    )


def _next_steps(env: Env, host: Host) -> Iterator[str]:
    for grant in host.hooks.grants_needed():
        yield f"{grant.finding}: {grant.step}"
    if host.name == hosts.DEFAULT:
        yield from map(_offer, delivery.hosts_to_install(env))


def _offer(host: Host) -> str:
    return f"{host.title} is here too. To give it the same rules: {hosts.install_command(host)}"


def _hook_changes(env: Env, host: Host) -> dict[str, list[Hook]]:
    command = _program_for_hooks(env)
    sets = {"brief": host.hooks.brief, "guards": host.hooks.guards}
    return {name: [hook._replace(program=command) for hook in hooks] for name, hooks in sets.items() if hooks}


def _program_for_hooks(env: Env) -> str:
    """Its name, unless that would find nothing."""
    link = placement.link_status(env, manifest.load(env))
    if (link and link.needs_writing) or program.for_hooks(env):
        return program.NAME
    return program.executable(env).as_posix()


def _plan(env: Env, members: list[Member], host: Host) -> _InstallPlan:
    known = manifest.load(env)
    plan = _InstallPlan(obsolete=_obsolete(host, known))
    if host.hooks.plugin_enabled():
        members = [member for member in members if member.type is not MemberType.SKILL]
        plan.notes.append("The skills come from the plugin, so they were not copied.")
    if host.guidance.block_files:
        _plan_block(plan, host, members)
        members = [member for member in members if member.type is MemberType.SKILL]
    for member in members:
        _plan_member(plan, member, host, known)
    _plan_command(plan, env, known)
    return plan


def _plan_member(plan: _InstallPlan, member: Member, host: Host, known: Manifest) -> None:
    place = placement.place_of(member, host)
    if place is None:
        plan.notes.append(
            f"These hosts share no rules folder. Add the text of {member.source} to your host's own guidance file."
        )
        return
    status = placement.status_of(host.env, member, place, known)
    plan.deployed.append(Deployed(member.name, member.type, str(place), status))
    contents = placement.files_of(member, place)
    plan.bundle += contents.values()
    if status.needs_writing:
        plan.writes.contents |= contents
    if not status.is_the_users and placement.is_ours(place, contents, known):
        plan.writes.claimed |= contents


def _plan_block(plan: _InstallPlan, host: Host, members: list[Member]) -> None:
    path, rulebook = host.guidance.block_files[0], collections.rulebook_text(members)
    try:
        status = placement.block_status(host.env, path, rulebook)
    except (OSError, Problem) as error:
        status = InstallStatus.MANUAL
        plan.notes.append(f"{host.title} gets no rules: {host.env.explain(error)} Then install again.")
    else:
        plan.blocks[path] = rulebook
    plan.deployed.append(Deployed("rules", MemberType.RULEBOOK, str(path), status))


def _plan_command(plan: _InstallPlan, env: Env, known: Manifest) -> None:
    """So that the program runs by name."""
    link, status = program.link(env), placement.link_status(env, known)
    if status:
        plan.deployed.append(Deployed(program.NAME, Fitting.COMMAND, str(link), status))
        if status.needs_writing:
            plan.writes.links[link] = program.executable(env)
    if not program.on_path(env):
        command = link if status else program.executable(env)
        plan.notes.append(f"{env.tilde(command.parent)} is not on your PATH. Add it, to run feedback-tools by name.")


def _report_hooks(plan: _InstallPlan, host: Host, outcomes: dict[str, HookChange], *, wanted: bool) -> None:
    for name, outcome in outcomes.items():
        plan.notes += outcome.notes
        if wanted:
            plan.deployed.append(Deployed(name, Fitting.HOOK, str(host.hooks.file), outcome.status))
    if wanted:
        plan.notes.append(_HOOK_NOTE)
    elif not host.hooks.plugin_enabled():
        plan.notes += _lost_without_hooks(host.env)


def _lost_without_hooks(env: Env) -> Iterator[str]:
    if waiting := delivery.needing_the_brief(env):
        yield f"Without the hook, {counted(len(waiting), 'rule')} for some repositories will not load."
    if guarded := acceptances.with_guards(env):
        yield f"Without the hooks, the guards of {counted(len(guarded), 'rule')} will not be enforced."


def _obsolete(host: Host, known: Manifest) -> list[Path]:
    untouched = filter(known.is_untouched, known.paths)
    return [path for path in untouched if _is_obsolete(path, host)]


def _is_obsolete(path: Path, host: Host) -> bool:
    """Whether it is this host's, and the release no longer ships it or the plugin now provides it."""
    if host.skills_folder in path.parents:
        source = collections.SKILLS / path.relative_to(host.skills_folder)
        return host.hooks.plugin_enabled() or not source.exists()
    if path.parent == host.guidance.rules_folder:
        return not (collections.RULEBOOKS / path.name).exists()
    return False
