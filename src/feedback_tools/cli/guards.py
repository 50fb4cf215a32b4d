"""rules pause, resume and log: what the guards do on this machine."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import click

from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.cli import options
from feedback_tools.cli.options import rule_names
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.guards import log
from feedback_tools.guards.folder import PAUSES_FILE, pauses_in
from feedback_tools.hosts import delivery

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_LONGEST_PAUSE = timedelta(days=7)
_ENTRIES_SHOWN = 50


@dataclass(frozen=True)
class Pause:
    name: str
    until: str | None


@dataclass(frozen=True)
class Log:
    entries: list[dict[str, str | None]]


def _local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp.replace('Z', '+00:00')).astimezone():%Y-%m-%d %H:%M}"


def _show_pause(out: Screen, pause: Pause) -> None:
    if pause.until:
        out.line(f"On this machine, the guards of {pause.name} only watch until {_local_time(pause.until)}.")
        out.line((f"To end that sooner: feedback-tools rules resume {pause.name}", "dim"))
    else:
        out.line(f"The guards of {pause.name} are in force.")


def _length(_context: click.Context, _option: click.Parameter, typed: str) -> timedelta:
    parts = re.findall(r"(\d+)([smhd])", typed) if re.fullmatch(r"(\d{1,6}[smhd]){1,4}", typed) else []
    length = sum((timedelta(**{_UNITS[unit]: int(count)}) for count, unit in parts), timedelta())
    if not timedelta() < length <= _LONGEST_PAUSE:
        raise click.UsageError(f"--for '{typed}' is not a time of up to {_LONGEST_PAUSE.days}d. Write it as 30m or 2h.")
    return length


def _set_pause(env: Env, name: str, until: datetime | None) -> Pause:
    folder = delivery.folder_of_guard_hook(env)
    with state.locked(env):
        pauses = pauses_in(folder)
        if pauses.pop(name, None) is None and all(rule.name != name for rule in delivery.with_guards(env)):
            finding = f"no rule named '{name}' has guards on this machine."
            raise Problem("no-such-rule", finding, "To see the rules: feedback-tools rules list")
        if until:
            pauses[name] = until.timestamp()
        files.write(Path(folder, PAUSES_FILE), json.dumps(pauses).encode(), 0o600)
    return Pause(name, clock.stamp(until) if until else None)


@click.command()
@click.argument("name", shell_complete=rule_names)
@click.option("--for", "length", default="1h", show_default=True, metavar="TIME", callback=_length, help="How long.")
@reports(_show_pause)
def pause(env: Env, name: str, length: timedelta) -> Pause:
    """Let a rule's guards only watch for a while, on this machine.

    Run it in your own shell: an agent's call of it is refused.

    Example: feedback-tools rules pause no-force-push --for 30m
    """
    return _set_pause(env, name, clock.now() + length)


@click.command()
@click.argument("name", shell_complete=rule_names)
@reports(_show_pause)
def resume(env: Env, name: str) -> Pause:
    """End a rule's pause now.

    Example: feedback-tools rules resume no-force-push
    """
    return _set_pause(env, name, None)


def _show_log(out: Screen, shown: Log) -> None:
    for entry in shown.entries[:_ENTRIES_SHOWN]:
        at, rule, action, host, project, text = (value or "" for value in entry.values())
        when = _local_time(at) if clock.restamp(at) == at else at
        out.line((f"{when}  ", "dim"), f"{action}  ", (rule, "bold"), (f"  {host}  {project}", "dim"), cut=True)
        out.line(("> ", "dim"), text, indent=2, hang=4)
    if not shown.entries:
        out.line("Nothing is logged. A line is added whenever a guard is set off.")
    elif len(shown.entries) > _ENTRIES_SHOWN:
        out.line((f"These are the latest {_ENTRIES_SHOWN} of {len(shown.entries):,}; --json gives all.", "dim"))


@click.command("log")
@click.argument("name", required=False, shell_complete=rule_names)
@options.since
@reports(_show_log)
def show_log(env: Env, name: str | None, since: str | None) -> Log:
    """Show what the guards did on this machine, newest first.

    Example: feedback-tools rules log no-force-push --since 2026-01-31
    """
    redact = Redactor(env.home)
    logged = log.entries(delivery.folder_of_guard_hook(env), since or "")
    return Log(
        [
            {**entry, "rule": entry["rule"] or None, "project": redact.folder(entry["project"]) or None}
            for entry in logged
            if name in (None, entry["rule"])
        ]
    )
