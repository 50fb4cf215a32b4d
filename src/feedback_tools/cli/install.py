"""install and uninstall."""

import click

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, printable
from feedback_tools.cli import screen
from feedback_tools.cli.reporting import reports, show_run
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.host import InstallStatus
from feedback_tools.setup import bundle
from feedback_tools.setup import install as deploying
from feedback_tools.setup.install import Installed, Uninstalled
from feedback_tools.setup.restoring import Restored

_WHY_KEPT = {
    InstallStatus.EDITED: "you have edited it",
    InstallStatus.FOREIGN: "install did not put it there",
    InstallStatus.MANUAL: "yours to change: see below",
}


def _show_notes(out: Screen, notes: list[str]) -> None:
    for note in notes:
        for line in note.split("\n"):
            if line.startswith(("{", '"')):  # JSON to paste, which wrapping would break
                click.echo(printable(line))
            else:
                out.line(line)


def _show_deployed(out: Screen, result: Installed) -> None:
    rows = dict.fromkeys((each.status, each.type, each.path) for each in result.installed)  # hooks share a file
    for status, kind, path in rows:
        colour = "dim" if status is InstallStatus.CURRENT else "green"
        out.line((f"{status:10}", colour), f"{kind:9}{out.path(path)}", hang=19)
    for each in result.kept:
        why = _WHY_KEPT[each.status]
        out.line((f"{'kept':10}", "yellow"), f"{each.type:9}{out.path(each.path)} ({why})", hang=19)
    for path in result.removed:
        out.line((f"{'removed':19}", "yellow"), out.path(path), hang=19)
    _show_notes(out, result.notes)


def _show_installed(out: Screen, result: Installed) -> None:
    _show_deployed(out, result)
    if result.dry_run:
        out.line(("This was a dry run: nothing changed.", "bold"))
    elif result.first_step:
        out.line((result.first_step.text, "bold"))


@click.command()
@click.option("--collection", default="recommended", show_default=True, metavar="NAME", help="What to deploy.")
@click.option(
    "--host",
    type=click.Choice(hosts.NAMES),
    default=hosts.DEFAULT,
    show_default=True,
    help="agents: only the skills, in ~/.agents/skills, for any other host.",
)
@click.option("--no-brief", is_flag=True, help="Do without hooks: no brief at start, and no guard is enforced.")
@click.option("--dry-run", is_flag=True, help="Only say what would be done.")
@reports(_show_installed)
def install(env: Env, collection: str, host: str, no_brief: bool, dry_run: bool) -> Installed:
    """Deploy the skills, the rulebook and the hooks.

    Run it again after an upgrade. What you have edited is kept.

    Example: feedback-tools install --dry-run
    """
    return deploying.install(env, collection, hosts.named(env, host), brief=not no_brief, dry_run=dry_run)


def offer_install(env: Env, out: Screen) -> None:
    """A migrated lesson reaches the agent only through the hook."""
    host = hosts.with_memories(env)
    if host.hooks.briefs_subagents():
        return
    if host.hooks.briefs():
        out.line(("Subagents get no brief, so they would no longer see the migrated lessons.", "yellow"))
    else:
        out.line(("No start-up hook runs, so the agent would no longer see the migrated lessons.", "yellow"))
    if host.hooks.are_there_but_off():
        out.line(f"To keep them in view, {host.hooks.enable_step}.")
    elif screen.confirm("Install the hook, the skills and the rulebook first?", default=True):
        _show_deployed(out, deploying.install(env, bundle.RECOMMENDED, host, brief=True, dry_run=False))
    out.line()


def _show_restored(out: Screen, restored: Restored) -> None:
    out.line((f"Wrote back {counted(len(restored.memories), 'memory', 'memories')}.", "green"))
    if restored.unlisted:
        out.line(("MEMORY.md has no room for these, so the agent will not see them until you list them:", "yellow"))
    for path in restored.unlisted:
        out.line(out.path(path), indent=2)
    if restored.unplaced:
        out.line((f"No project on this machine takes {counted(len(restored.unplaced), 'lesson')}:", "yellow"))
    for each in restored.unplaced:
        out.line(f"{out.id(each.id)} {each.summary} ({', '.join(each.projects) or 'no project'})", indent=2, hang=4)
    show_run(out, restored.run)


def _show_uninstalled(out: Screen, result: Uninstalled) -> None:
    if result.restored:
        _show_restored(out, result.restored)
    for path in result.removed:
        out.line(("removed  ", "green"), out.path(path), hang=9)
    for path in result.kept:
        out.line(("kept     ", "yellow"), f"{out.path(path)} (you have edited it)", hang=9)
    _show_notes(out, result.notes)
    out.line("Your stores, promoted rules and trash are as they were." if result.removed else "Nothing to remove.")
    if result.unbriefed:
        loss = f"{counted(result.unbriefed, 'lesson')} will stop reaching the agent."
        out.line((loss, "yellow"), " To read them: feedback-tools lessons list")
    if result.unbriefed and not result.restored:
        out.line("To write them back as memories: feedback-tools uninstall --restore")
    if result.unbriefed_rules:
        loss = f"{counted(result.unbriefed_rules, 'rule')} for some repositories will stop reaching the agent."
        out.line((loss, "yellow"), " To keep them in a project: feedback-tools export --into AGENTS.md")
    if result.unguarded_rules:
        out.line((f"The guards of {counted(result.unguarded_rules, 'rule')} will no longer be enforced.", "yellow"))


@click.command()
@click.option("--restore", is_flag=True, help="First write each project's lessons back as memories.")
@reports(_show_uninstalled)
def uninstall(env: Env, restore: bool) -> Uninstalled:
    """Remove what install put there, and nothing else.

    Example: feedback-tools uninstall --restore
    """
    return deploying.uninstall(env, restore=restore)
