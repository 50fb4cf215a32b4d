"""delete, history and undo."""

import sys

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.cli import options
from feedback_tools.cli.reporting import file_option, has_terminal, read_input, reports
from feedback_tools.cli.screen import Screen
from feedback_tools.cli.views import show_mentions, show_run
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake import delete as deleting
from feedback_tools.intake.delete import Deleted
from feedback_tools.runs import undo as undoing
from feedback_tools.runs.undo import History, Undone


def _show_deleted(out: Screen, deleted: Deleted) -> None:
    for result in deleted.results:
        verdict = ("Kept ", "red") if result.refused else ("Deleted " if result.deleted else "", "green")
        notes = [result.note, "its entry was removed" if result.index_updated else None]
        out.line(verdict, out.path(result.path), "".join(f"; {note}" for note in notes if note), hang=2)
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
    if not paths and not file:
        raise click.UsageError("give the paths to delete, or - to read them from stdin.")
    listed = read_input(env, "list of paths", file).split("\n") if file or "-" in paths else []
    typed = [path for path in (*paths, *map(str.strip, listed)) if path not in ("", "-")]
    if any("\0" in path for path in typed):
        raise click.UsageError("give one path a line, not paths separated by NUL.")
    return deleting.delete(env, typed, Selection(memory_dirs=memory_dirs))


def _show_history(out: Screen, past: History) -> None:
    for run in past.runs:
        state = " (undone)" if run.undone else " (unfinished)" if run.unfinished else ""
        out.line(f"{run.id}  ", (f"{run.at[:10]} {run.at[11:16]} UTC  ", "dim"), run.command, (state, "yellow"))
        out.line(run.summary, indent=2)
    if not past.runs:
        out.line("No runs yet.")


@click.command()
@reports(_show_history)
def history(env: Env) -> History:
    """List the runs, newest first.

    Example: feedback-tools history
    """
    return undoing.history(env)


def _show_undone(out: Screen, undone: Undone) -> None:
    if undone.run is None:
        out.line("Nothing to undo.")
        return
    out.line(("Undid ", "green"), f"{undone.run} ({undone.summary})", hang=2)
    facts = [
        undone.restored and f"restored {counted(undone.restored, 'memory', 'memories')}",
        undone.removed_records and f"removed {counted(undone.removed_records, 'record')}",
        undone.retracted_records and f"retracted {counted(undone.retracted_records, 'record')} that others may know of",
    ]
    if any(facts):
        out.line(", ".join(str(fact) for fact in facts if fact).capitalize() + ".")
    for conflict in undone.conflicts:
        out.line(("Conflict: ", "red"), f"{out.path(conflict.path)}: {conflict.reason}", hang=2)


def _conflicts(undone: Undone) -> Problem | None:
    message = (
        f"{counted(len(undone.conflicts), 'thing')} could not be put back. All else was, and nothing was overwritten."
    )
    return Problem("undo-conflict", message) if undone.conflicts else None


@click.command()
@click.argument("run", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
@reports(_show_undone, _conflicts)
def undo(env: Env, run: str | None, yes: bool) -> Undone:
    """Put back what a run changed.

    Without RUN, the newest that is not yet undone.

    Example: feedback-tools undo
    """
    if run is None and not yes and has_terminal() and (newest := undoing.choose(env, None)):
        Screen(env, sys.stderr).line(f"{newest.id}  {newest.command}: {newest.summary}", hang=2)
        if not click.confirm("Undo it?", err=True):
            return Undone()
        run = newest.id
    return undoing.undo(env, run)
