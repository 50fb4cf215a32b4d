"""store and its subcommands."""

import sys

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, one_line
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports, wants_json
from feedback_tools.cli.rule_views import show_guards
from feedback_tools.cli.screen import PROGRESS, Screen
from feedback_tools.rules.arrivals import Arrival, Difference
from feedback_tools.setup import stores
from feedback_tools.setup.stores import Added, Described, Stores, Synced


@click.group(cls=options.InOrder)
def store() -> None:
    """Keep lessons in git, and sync them between machines.

    Example: feedback-tools store list
    """


def _show_added(out: Screen, added: Added) -> None:
    out.line((f"Store {added.name} ", "green"), f"is in {out.path(added.path)}")
    if added.remote:
        out.line(f"Its remote is {added.remote}. Received {counted(added.received, 'record')}.")
        out.line(
            "It syncs after each write."
            if added.auto_sync
            else "To push, and load its rules: feedback-tools store sync"
        )
    if added.note:
        out.line((added.note, "yellow"))


@store.command()
@click.argument("name")
@click.option("--path", metavar="DIR", help="Its folder.  [default: ~/.agents/kb/NAME]")
@click.option("--remote", metavar="URL", help="A git remote to clone or join. It should be private.")
@click.option("--auto-sync/--no-auto-sync", default=None, help="Try a brief sync after each write.")
@click.option("--team", is_flag=True, help="Others write to it: load its rules, but never brief its events.")
@reports(_show_added)
def add(env: Env, name: str, path: str | None, remote: str | None, auto_sync: bool | None, team: bool) -> Added:
    """Create, adopt or clone a store, or join it to a remote.

    Example: feedback-tools store add codeassembly --remote git@host:me/kb
    """
    return stores.add(env, name, path, remote, auto_sync, team)


def _facts_of(described: Described) -> list[str]:
    facts = [
        "missing" if described.events is None else counted(described.events, "event"),
        f"remote {described.remote}" if described.remote else "no remote",
    ]
    if described.unsynced:
        facts.append(f"{described.unsynced:,} unsynced")
    if described.auto_sync:
        facts.append("syncs by itself")
    if described.team:
        facts.append("a team's")
    if described.readonly:
        facts.append("read-only")
    return facts


def _show_stores(out: Screen, listed: Stores) -> None:
    for each in listed.stores:
        out.line((each.name, "bold"), f"  {out.path(each.path)}", hang=2)
        out.line(", ".join(_facts_of(each)), indent=2)
    if not listed.stores:
        out.line("No stores yet. The first capture creates one.")


@store.command("list")
@reports(_show_stores)
def list_stores(env: Env) -> Stores:
    """List the registered stores.

    Example: feedback-tools store list
    """
    return stores.describe(env)


def _show_arrival(out: Screen, arrival: Arrival) -> None:
    PROGRESS.stop()
    rule, also_in = arrival.rule, ", ".join(arrival.also_in)
    loads = f"now {'a reminder' if rule.only_reminds else 'loaded'} {rule.scope.describe()}"
    if arrival.change == Difference.RETIRED:
        loads = f"but the same text still loads from {also_in}" if also_in else "no longer loaded"
    out.line((one_line(f"{arrival.change.capitalize()} rule {rule.name}, {loads}:"), "yellow"))
    out.quote(rule.text.rstrip())
    show_guards(out, rule.guards)
    out.line()


def _show_synced(out: Screen, synced: Synced) -> None:
    for each in synced.stores:
        if each.remote or not each.error:
            exchanged = f", received {each.received}, sent {each.sent}." if each.remote else ". It has no remote."
            out.line((f"{each.name}: ", "bold"), f"committed {each.committed}{exchanged}")
    if not synced.stores:
        out.line("No stores yet. The first capture creates one.")


def _failure(synced: Synced) -> Problem | None:
    failed = [each for each in synced.stores if each.error]
    if not failed:
        return None
    return Problem(failed[0].error or "", "\n".join(f"{each.name}: {each.message}" for each in failed))


@store.command()
@click.argument("name", required=False)
@reports(_show_synced, _failure)
def sync(env: Env, name: str | None) -> Synced:
    """Commit, pull and push, then show and load new rules.

    Without NAME, every store.

    Example: feedback-tools store sync
    """
    out = Screen(env, sys.stderr if wants_json() else sys.stdout)  # the JSON comes last, and may never be printed
    return stores.sync(env, name, lambda rule: _show_arrival(out, rule))
