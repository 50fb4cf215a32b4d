"""status."""

from collections.abc import Iterable

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.setup.status import Status, StoreSync, status

_LABEL = 11
_MOST_NAMED = 3


def _show(out: Screen, found: Status) -> None:
    out.line((f"{found.host} in {out.path(found.project)}", "bold"), cut=True)
    told = f"{counted(found.lessons, 'lesson')} and {counted(found.rules, 'rule')} here"
    _section(out, "Told", [f"{told}; {counted(found.context.total, 'character')} at each start"])
    for part in found.context.parts:
        out.line(f"{part.characters:>7,}  ", ("our " if part.ours else "your ", "dim"), part.name, indent=_LABEL)
    _section(out, "Guards", _guard_lines(found))
    again = [f"{out.id(each.id)} {one_line(each.summary, 200)}" for each in found.relapses[:2]]
    if len(found.relapses) > 2:
        again[1] = f"and {len(found.relapses) - 1:,} more: feedback-tools lessons list"
    _section(out, "Came back", again or ["nothing"])
    _section(out, "Sync", [f"{each.store}: {_standing(each)}" for each in found.sync] or ["no store yet"])
    if not found.waiting:
        _section(out, "Waiting", ["nothing"])
        return
    out.line(("Waiting", "bold"))
    whats = [f"{each.count:,} {each.what}" for each in found.waiting]
    for what, each in zip(whats, found.waiting, strict=True):
        out.line(f"{what:{max(map(len, whats))}}  ", (each.command, "cyan"), indent=2, hang=4)


def _section(out: Screen, label: str, lines: Iterable[str]) -> None:
    for number, line in enumerate(lines):
        out.line((f"{'' if number else label:{_LABEL}}", "bold"), line, cut=True)


def _guard_lines(found: Status) -> list[str]:
    counts = [f"{counted(found.stops, 'stop')} in 7 days, in all projects"]
    if found.allowed:
        counts.append(f"{found.allowed:,} allowed by you")
    if found.failures:
        counts.append(counted(found.failures, "failed check"))
    named = [f"{each.rule} {each.count:,}" for each in found.stops_by_rule[:_MOST_NAMED]]
    if more := found.stops_by_rule[_MOST_NAMED:]:
        named.append(f"others {sum(each.count for each in more):,}")
    return ["; ".join(counts), *([", ".join(named)] if named else [])]


def _standing(sync: StoreSync) -> str:
    if not sync.has_remote:
        return "no remote, so only on this machine"
    if sync.failure:
        return "the last sync failed: feedback-tools store sync"
    if sync.unsynced:
        return f"{counted(sync.unsynced, 'change')} to send: feedback-tools store sync"
    return "all sent, but for what is held back" if sync.held else "all sent"


@click.command("status")
@options.project
@reports(_show)
def show_status(env: Env, project: str) -> Status:
    """See what the agent is told, what guards stopped, and what waits.

    Example: feedback-tools status --project ~/src/shop
    """
    return status(env, env.project_folder(project))
