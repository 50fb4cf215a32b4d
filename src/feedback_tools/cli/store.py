"""store and its subcommands."""

import shlex
import sys
from dataclasses import replace
from functools import partial
from itertools import chain, count

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.cli import options
from feedback_tools.cli.reporting import has_terminal, reports, wants_json
from feedback_tools.cli.rules import show_guards
from feedback_tools.cli.screen import PROGRESS, Screen
from feedback_tools.records.projects import Scope
from feedback_tools.rules.arrivals import Arrival, Difference
from feedback_tools.setup import stores
from feedback_tools.setup.stores import Added, Described, Removed, Stores, StoreSynced, Synced
from feedback_tools.store import registry
from feedback_tools.store.owners import glob_of
from feedback_tools.store.sync import Held


@click.group(cls=options.InOrder)
def store() -> None:
    """Keep lessons in git, and sync them between machines.

    Example: feedback-tools store list
    """


def _show_added(out: Screen, added: Added) -> None:
    out.line((f"Store {added.name} ", "green"), f"is in {out.path(added.path)}")
    if added.remote:
        out.line(f"Its remote is {added.remote}. Received {counted(added.received, 'change')}.")
        out.line("It syncs by itself, in the background." if added.auto_sync else "To push: feedback-tools store sync")
    if added.repos:
        out.line(f"It is for the lessons made {Scope(added.repos).describe()}")
    _show_held(out, added.name, added.held)
    if added.note:
        out.line((added.note, "yellow"))


def _show_held(out: Screen, name: str, held: tuple[Held, ...]) -> None:
    for each in held:
        glob = shlex.quote(glob_of(each.owner))
        out.line((f"Held on this machine: {counted(each.records, 'change')} of {each.owner}", "yellow"))
        out.line(f"To send them here: feedback-tools store add {name} --repos {glob}", indent=2)
        apart = _unused_name(out.env)
        out.line(f"Or keep them apart: feedback-tools store add {apart} --repos {glob}", indent=2)
        out.line(f"and then: feedback-tools lessons move --to {apart}", indent=2)


def _unused_name(env: Env | None) -> str:
    """A store that is there already may be an employer's, and would send them these lessons."""
    taken = registry.load(env).stores if env else {}
    return next(name for name in chain(["work"], (f"apart-{number}" for number in count(1))) if name not in taken)


@store.command()
@click.argument("name")
@click.option("--path", metavar="DIR", help="Its folder.  [default: ~/.agents/kb/NAME]")
@click.option("--remote", metavar="URL", help="A git remote to clone or join. It should be private.")
@click.option(
    "--auto-sync/--no-auto-sync", default=None, help="Sync in the background.  [default: on with a first remote]"
)
@click.option("--team", is_flag=True, help="Others write to it: load its rules, but never tell its lessons.")
@click.option("--repos", multiple=True, metavar="GLOB", help="It is for these repositories; !GLOB holds theirs back.")
@reports(_show_added)
def add(
    env: Env,
    name: str,
    path: str | None,
    remote: str | None,
    auto_sync: bool | None,
    team: bool,
    repos: tuple[str, ...],
) -> Added:
    """Create, adopt or clone a store, or join it to a remote.

    Example: feedback-tools store add codeassembly --remote git@host:me/kb
    """
    return stores.add(env, name, path, remote, auto_sync, team, repos)


def _show_removed(out: Screen, removed: Removed) -> None:
    out.line((f"Removed store {removed.name}. ", "green"), f"Its folder stays: {out.path(removed.path)}")
    if removed.unsent:
        out.line((f"Only that folder has {counted(removed.unsent, 'change')}.", "yellow"))


@store.command()
@click.argument("name")
@reports(_show_removed)
def remove(env: Env, name: str) -> Removed:
    """Stop using a store, and unload its rules. Its folder stays.

    Example: feedback-tools store remove work
    """
    return stores.remove(env, name, partial(_show_arrival, env))


def _facts_of(described: Described) -> list[str]:
    facts = [
        "missing" if described.events is None else counted(described.events, "capture"),
        f"remote {described.remote}" if described.remote else "no remote",
    ]
    if described.unsynced:
        facts.append(f"{described.unsynced:,} unsynced")
    facts += [f"{each.records:,} of {each.owner} held" for each in described.held]
    if described.repos:
        facts.append(f"for {' '.join(described.repos)}")
    flags = {"syncs by itself": described.auto_sync, "a team's": described.team, "read-only": described.readonly}
    return facts + [words for words, is_set in flags.items() if is_set]


def _show_stores(out: Screen, listed: Stores) -> None:
    for each in listed.stores:
        out.line((each.name, "bold"), f"  {out.path(each.path)}", hang=2)
        out.line(", ".join(_facts_of(each)), indent=2)
    if not listed.stores:
        out.line("No stores yet. The first lesson creates one.")


@store.command("list")
@reports(_show_stores)
def list_stores(env: Env) -> Stores:
    """List the registered stores.

    Example: feedback-tools store list
    """
    return stores.describe(env)


def _show_arrival(env: Env, arrival: Arrival) -> None:
    out = Screen(env, sys.stderr if wants_json() else sys.stdout)  # the JSON comes last, and may never be printed
    PROGRESS.stop()
    rule, also_in = arrival.rule, ", ".join(arrival.also_in)
    loads = f"now {'loaded' if rule.loads_at_start else 'a reminder'} {rule.describe_reach()}"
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
        _show_held(out, each.name, each.held)
        for owner in each.owners:
            out.line((f"Its remote already holds lessons of {owner}, so new ones are sent too.", "yellow"))
            stop = shlex.quote(f"!{glob_of(owner)}")
            out.line(f"To hold them: feedback-tools store add {each.name} --repos {stop}", indent=2)
    if not synced.stores:
        out.line("No stores yet. The first lesson creates one.")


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
    synced = stores.sync(env, name, partial(_show_arrival, env))
    if has_terminal() and not wants_json() and sum(_ask_about_held(env, each) for each in synced.stores):
        # An owner is named only once, so the next sync would not say it. That one says what is still held.
        _show_synced(Screen(env), replace(synced, stores=[replace(each, held=()) for each in synced.stores]))
        return stores.sync(env, name, partial(_show_arrival, env))
    return synced


def _ask_about_held(env: Env, synced: StoreSynced) -> bool:
    """Whether the user chose to send any."""
    repos, chosen = registry.resolve(env, synced.name).repos if synced.held else (), []
    for each in synced.held:
        glob = glob_of(each.owner)
        if f"!{glob}" not in repos:
            PROGRESS.stop()
            question = f"Send {counted(each.records, 'change')} of {each.owner} to {synced.remote}?"
            answers = click.Choice(["yes", "no", "never", "y", "n"], case_sensitive=False)
            answer = click.prompt(
                printable(f"{question} [y]es, [n]o, never"), "n", type=answers, show_choices=False, err=True
            )
            chosen += {"yes": [glob], "y": [glob], "never": [f"!{glob}"]}.get(answer, [])
    if chosen:
        stores.add(env, synced.name, repos=tuple(chosen))
    return any(not glob.startswith("!") for glob in chosen)
