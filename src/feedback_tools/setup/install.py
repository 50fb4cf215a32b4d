"""Deploying a collection to a host, and taking it away again. A dry run is the plan without the writes."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.hosts import delivery, selection
from feedback_tools.hosts.host import Hook, Host, InstallStatus
from feedback_tools.hosts.installed import has_block, installed_hosts
from feedback_tools.rules import sources
from feedback_tools.rules.brief import holdings
from feedback_tools.setup import bundle, deployed, restoring
from feedback_tools.setup.bundle import Member, MemberType
from feedback_tools.setup.deployed import Manifest, Writes

_HOOK_NOTE = (
    "At start-up, a hook shows the agent this project's open lessons. Others check its calls against your rules' "
    "guards. To do without them: --no-brief."
)


@dataclass(frozen=True)
class Deployed:
    name: str
    type: str  # a member's type, "command" or "hook"
    path: str
    status: InstallStatus


@dataclass(frozen=True)
class FirstStep:
    skill: str
    text: str
    instruction_files: int
    sessions: int
    feedback_memories: int


@dataclass
class Installed:
    dry_run: bool
    installed: list[Deployed] = field(default_factory=list)
    kept: list[Deployed] = field(default_factory=list)  # the user's own or edited, left as they are
    removed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    first_step: FirstStep | None = None

    def add(self, name: str, kind: str, path: Path | None, status: InstallStatus) -> None:
        (self.kept if status.is_the_users else self.installed).append(Deployed(name, kind, str(path), status))


@dataclass
class Uninstalled:
    unbriefed: int  # lessons that stop reaching the agent
    unbriefed_rules: int  # likewise; only those for some repositories rely on the hook
    unguarded_rules: int  # those whose guards stop being enforced
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what is left for the user to do
    restored: restoring.Restored | None = None


def install(env: Env, collection: str, host: Host, *, brief: bool, dry_run: bool) -> Installed:
    members, report = bundle.closure(collection), Installed(dry_run)
    with nullcontext() if dry_run else state.locked(env):
        known = deployed.load(env)
        hook_sets = _hook_sets(host, known)
        for hooks in hook_sets.values():  # damaged settings stop us here, before any write
            deployed.change_hooks(host, hooks, wanted=brief, dry_run=True)
        rulebook = _plan_block(report, host, members)
        writes = _plan_members(report, host, members, known)
        writes.links = _plan_command(report, env, known)
        obsolete = [path for path in known.paths if known.is_untouched(path) and _is_obsolete(path, host)]
        report.removed += map(str, obsolete)
        if not dry_run:
            deployed.write(env, writes)
            deployed.remove(env, obsolete)
            if rulebook is not None:
                delivery.add_block(env, host.guidance.block_files[0], rulebook)
        for name, hooks in hook_sets.items():
            change = deployed.change_hooks(host, hooks, wanted=brief, dry_run=dry_run)
            report.notes += change.notes
            if brief:
                report.add(name, "hook", host.hooks.file, change.status)
        if not dry_run:
            delivery.write_outputs(env)
    report.notes += _closing_notes(host, brief=brief)
    with env.or_warn():
        report.first_step = _first_step(env, host)
    return report


def _first_step(env: Env, host: Host) -> FirstStep:
    """The skill that has most to work with on this machine."""
    files = len(sources.files_with_instructions(env))
    sessions = sum(len(each.transcripts.sessions()) for each in hosts.every(env))
    memories = sum(len(contents.feedback) for contents in selection.survey(env, selection.Selection()))
    steps = (
        (files and sessions, "audit-guidance", "to see which of your instructions were broken"),
        (memories, "migrate-feedback-memories", "to make lessons of those memories"),
        (sessions, "mine-corrections", "to find the corrections that you made in those sessions"),
        (files, "audit-guidance", "to give your instructions guards"),
        (True, "capture-feedback", "when you next correct the agent"),
    )
    skill, purpose = next((skill, purpose) for suits, skill, purpose in steps if suits)
    found = f"{counted(files, 'instruction file')}, {counted(sessions, 'session')}"
    found += f" and {counted(memories, 'feedback memory', 'feedback memories')}"
    text = f"Found {found}. In a new session, {host.skill_call.format(skill)} {purpose}."
    return FirstStep(skill, text, files, sessions, memories)


def _hook_sets(host: Host, known: Manifest) -> dict[str, list[Hook]]:
    """The host's hooks by what they are for. They run the program by name, unless that would find nothing."""
    link = deployed.link_status(host.env, known)
    is_found = (link and link.needs_writing) or bundle.program_for_hooks(host.env)
    program = bundle.PROGRAM if is_found else bundle.executable(host.env).as_posix()
    sets = {"brief": host.hooks.brief, "guards": host.hooks.guards}
    return {name: [hook._replace(program=program) for hook in hooks] for name, hooks in sets.items() if hooks}


def _plan_block(report: Installed, host: Host, members: list[Member]) -> str | None:
    """The rulebook for the host's block, if it takes one and its file can."""
    if not host.guidance.block_files:
        return None
    path, rulebook = host.guidance.block_files[0], bundle.rulebook_text(members)
    try:
        is_current = delivery.is_block_current(host.env, path, rulebook)
    except (OSError, Problem) as error:
        report.notes.append(f"{host.title} gets no rules: {host.env.explain(error)} Then install again.")
        report.add("rules", MemberType.RULEBOOK, path, InstallStatus.MANUAL)
        return None
    if_changed = InstallStatus.REFRESHED if has_block(path) else InstallStatus.NEW
    report.add("rules", MemberType.RULEBOOK, path, InstallStatus.CURRENT if is_current else if_changed)
    return rulebook


def _plan_members(report: Installed, host: Host, members: list[Member], known: Manifest) -> Writes:
    writes = Writes()
    if host.hooks.plugin_enabled():
        members = [member for member in members if member.type is not MemberType.SKILL]
        report.notes.append("The skills come from the plugin, so they were not copied.")
    for member in members:
        if place := deployed.place_of(member, host):
            status, contents = deployed.status_of(member, place, known), deployed.files_of(member, place)
            report.add(member.name, member.type, place, status)
            writes.offered += contents.values()
            if status.needs_writing:
                writes.contents |= contents
            if not status.is_the_users and known.claims(place, contents):
                writes.claimed |= contents
        elif not host.guidance.block_files:
            step = f"Add the text of {member.source} to your host's own guidance file."
            report.notes.append(f"These hosts share no rules folder. {step}")
    return writes


def _plan_command(report: Installed, env: Env, known: Manifest) -> dict[Path, Path]:
    """The link to make, if any, so that the program runs by name."""
    link, status = bundle.program_link(env), deployed.link_status(env, known)
    if status:
        report.add(bundle.PROGRAM, "command", link, status)
    if not bundle.program_on_path(env):
        folder = (link if status else bundle.executable(env)).parent
        report.notes.append(f"{env.tilde(folder)} is not on your PATH. Add it, to run feedback-tools by name.")
    return {link: bundle.executable(env)} if status and status.needs_writing else {}


def _is_obsolete(path: Path, host: Host) -> bool:
    """Whether it is this host's, and the release no longer ships it or the plugin now provides it."""
    if host.skills_folder in path.parents:
        return host.hooks.plugin_enabled() or not (bundle.SKILLS / path.relative_to(host.skills_folder)).exists()
    return path.parent == host.guidance.rules_folder and not (bundle.RULEBOOKS / path.name).exists()


def _closing_notes(host: Host, *, brief: bool) -> Iterator[str]:
    if host.hooks.every and brief:
        yield _HOOK_NOTE
    elif host.hooks.every and not host.hooks.plugin_enabled():
        if waiting := delivery.needing_the_brief(host.env):
            yield f"Without the hook, {counted(len(waiting), 'rule')} for some repositories will not load."
        if guarded := delivery.with_guards(host.env):
            yield f"Without the hooks, the guards of {counted(len(guarded), 'rule')} will not be enforced."
    for grant in host.hooks.grants_needed():
        yield f"{grant.finding}: {grant.step}"
    for other in delivery.hosts_to_install(host.env):
        if other.name != host.name:
            yield f"{other.title} is here too. To give it the same rules: {hosts.install_command(other)}"


def uninstall(env: Env, *, restore: bool = False) -> Uninstalled:
    with state.locked(env):
        known, report = deployed.load(env), _losses(env)
        if restore:  # first, so that nothing is uninstalled if it fails
            report.restored = restoring.restore(env)
            report.unbriefed, report.unbriefed_rules = len(report.restored.unplaced), 0
        edits = [*_remove_hooks(report, env), *_remove_blocks(env)]
        ours = _deployed_here(env, known)
        edited = list(filter(known.is_edited, ours))
        report.removed = [*map(str, filter(known.is_untouched, ours)), *edits]
        report.kept = list(map(str, edited))
        deployed.remove(env, [path for path in ours if path not in edited])
    return report


def _losses(env: Env) -> Uninstalled:
    """What will stop reaching the agent, in any project. A plugin goes on briefing and guarding."""
    losing = [host for host in hosts.every(env) if not host.hooks.plugin_enabled()]
    silenced = [host for host in losing if host.hooks.briefs()]
    lessons: set[str] = set()
    for host in silenced:
        for source in holdings(env, host).stores:
            headings = source.catalog.headings()
            lessons.update(heading.id for heading in headings if not source.hides(heading))
    rules = delivery.needing_the_brief(env) if silenced else []
    unguarded = delivery.with_guards(env) if any(host.hooks.enforces_guards() for host in losing) else []
    return Uninstalled(len(lessons), len(rules), len(unguarded))


def _remove_hooks(report: Uninstalled, env: Env) -> Iterator[str]:
    """Damaged settings stop us only where they may hold our hooks."""
    installed = {host.name for host in installed_hosts(env)}
    for host in hosts.every(env):
        has_imported = host.hooks.registered(hosts.named(env, hosts.DEFAULT).hooks.every)
        if host.guidance.rules_folder or host.name in installed or has_imported:
            change = deployed.change_hooks(host, host.hooks.every, wanted=False, dry_run=False)
            report.notes += change.notes
            if change.status.needs_writing:
                yield f"{host.hooks.file} (our hooks)"


def _remove_blocks(env: Env) -> Iterator[str]:
    for path in (path for host in hosts.every(env) for path in host.guidance.block_files):
        try:
            if delivery.remove_block(env, path):
                yield f"{path} (our block)"
        except (OSError, Problem) as error:
            env.warn(f"our block stays in {path}: {env.explain(error)}")


def _deployed_here(env: Env, known: Manifest) -> list[Path]:
    """What lies in the hosts' present folders, and the link unless another config folder's skills still need it."""
    folders = {*(host.skills_folder for host in hosts.every(env)), *hosts.rules_folders(env)}
    elsewhere = [path for path in known.paths if folders.isdisjoint(path.parents)]
    if elsewhere == [bundle.program_link(env)]:
        return known.paths
    return [path for path in known.paths if path not in elsewhere]
