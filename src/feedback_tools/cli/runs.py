"""delete, history and undo."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.cli import options, screen
from feedback_tools.cli.reporting import (
    file_option,
    has_terminal,
    read_input,
    reports,
    show_mentions,
    show_run,
    with_short_ids,
)
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake import delete as deleting
from feedback_tools.intake.delete import Deleted
from feedback_tools.rules import undoing
from feedback_tools.runs import journal
from feedback_tools.runs import undo as runs
from feedback_tools.runs.journal import Run, RunState
from feedback_tools.runs.undo import Undone


def _show_deleted(out: Screen, deleted: Deleted) -> None:
    for deletion in deleted.results:
        verdict = ("Deleted " if deletion.deleted else "", "green")
        notes = [out.path(deletion.path), deletion.note]
        if deletion.index_updated:
            notes.append("its entry was removed")
        out.line(("Kept ", "red") if deletion.refused else verdict, "; ".join(filter(None, notes)), hang=2)
    show_mentions(out, deleted.mentions)
    show_run(out, deleted.run)


def _refusals(deleted: Deleted) -> Problem | None:
    refused = sum(result.refused for result in deleted.results)
    return Problem("not-deleted", f"{refused} of {len(deleted.results)} could not be deleted.") if refused else None


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@file_option
@options.memory_dirs
@reports(_show_deleted, _refusals)
def delete(env: Env, paths: tuple[str, ...], file: str | None, memory_dirs: tuple[str, ...]) -> Deleted:
    """Move feedback memories to the trash.

    Their entries leave the index. With - as a path, reads a path a line from stdin.

    Example: feedback-tools delete ~/.claude/projects/-src-shop/memory/tabs.md
    """
    return deleting.delete(env, _typed_paths(env, paths, file), Selection(memory_dirs=memory_dirs))


def _typed_paths(env: Env, arguments: tuple[str, ...], file: str | None) -> list[str]:
    if not arguments and not file:
        raise click.UsageError("give the paths to delete, or - to read them from stdin.")
    paths = list(arguments)
    if file or "-" in arguments:
        paths += [line.strip() for line in read_input(env, "list of paths", file).split("\n")]
    if any("\0" in path for path in paths):
        raise click.UsageError("give one path a line, not paths separated by NUL.")
    return [path for path in paths if path not in ("", "-")]


class PastRun(NamedTuple):
    id: str
    at: str
    command: str
    summary: str
    undone: bool
    unfinished: bool


class History(NamedTuple):
    runs: list[PastRun]


def _show_history(out: Screen, past: History) -> None:
    for run in past.runs:
        when = f"{run.at[:10]} {run.at[11:16]} UTC  "
        note = " (undone)" if run.undone else ""
        out.line(
            f"{out.run_id(run.id)}  ",
            (when, "dim"),
            run.command,
            (" (unfinished)" if run.unfinished else note, "yellow"),
        )
        out.line(with_short_ids(out, run.summary), indent=2)
    if not past.runs:
        out.line("No changes yet.")


@click.command()
@reports(_show_history)
def history(env: Env) -> History:
    """List the changes that undo can take back.

    Example: feedback-tools history
    """
    past = History([])
    for run in reversed(journal.load_all(env, with_captures=True)):
        past.runs.append(
            PastRun(run.id, run.at, run.command, run.summary, run.state == RunState.UNDONE, run.unfinished)
        )
    return past


def _show_undone(out: Screen, undone: Undone) -> None:
    if undone.run is None:
        out.line("Nothing to undo.")
        return
    out.line(("Undid ", "green"), f"{out.run_id(undone.run)} ({with_short_ids(out, undone.summary or '')})", hang=2)
    if facts := _what_was_undone(undone):
        out.line(", ".join(facts).capitalize() + ".")
    if undone.sent:
        out.line(("It had been sent, so its text stays in the remote's history.", "yellow"))
        out.line('To purge it, see "Purging a secret that got through" in docs/safety.md.', indent=2)
    for name in undone.retired_rules:
        out.line((f"Retired rule {name}. ", "yellow"), f"To read it: feedback-tools rules show {name}", hang=2)
    for conflict in undone.conflicts:
        out.line(("Conflict: ", "red"), f"{out.path(conflict.path)}: {conflict.reason}", hang=2)


def _what_was_undone(undone: Undone) -> list[str]:
    facts = []
    if undone.restored:
        facts.append(f"restored {counted(undone.restored, 'memory', 'memories')}")
    if undone.retracted_records:
        facts.append(f"retracted {counted(undone.retracted_records, 'change')} that others may know of")
    return facts


def _conflicts(undone: Undone) -> Problem | None:
    if not undone.conflicts:
        return None
    things = counted(len(undone.conflicts), "thing")
    return Problem("undo-conflict", f"{things} could not be put back. All else was, and nothing was overwritten.")


@click.command()
@click.argument("run", required=False, metavar="[ID]")
@click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")
@reports(_show_undone, _conflicts)
def undo(env: Env, run: str | None, yes: bool) -> Undone:
    """Take back a change.

    `history` gives the ids. Without one, the newest that is not yet undone.

    Example: feedback-tools undo
    """
    chosen = runs.choose(env, run)
    if chosen is None:
        return Undone()
    stakes = undoing.at_stake(env, chosen)
    reasons = undoing.reasons_to_ask(env, chosen, stakes, bare=run is None)
    if reasons and not yes and not has_terminal():
        step = f"Nothing was changed. To go ahead: feedback-tools undo {Screen(env).run_id(chosen.id)} --yes"
        raise Problem("confirmation-required", " ".join(reasons), step, own_line=True)
    warnings = [*reasons, *_disputes(stakes)]
    for warning in warnings:
        env.warn(warning)
    if yes or _agrees(env, chosen, warned=bool(warnings), bare=run is None):
        return undoing.undo(env, chosen, stakes)
    return Undone()


def _disputes(stakes: Iterable[undoing.AtStake]) -> list[str]:
    names = [name for stake in stakes for name in stake.disputed]
    return [f"the rule '{name}' is in conflict. The other machine's text stays." for name in names]


def _agrees(env: Env, run: Run, *, warned: bool, bare: bool) -> bool:
    """Ask on a terminal, after a warning or where the user named no run and it is more than a capture."""
    if not has_terminal() or not (warned or (bare and not run.is_capture)):
        return True
    out = Screen(env, sys.stderr)
    out.line(f"{out.run_id(run.id)}  {run.command}: {with_short_ids(out, run.summary)}", hang=2)
    return screen.confirm("Undo it?", default=False)
