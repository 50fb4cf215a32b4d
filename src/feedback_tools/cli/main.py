"""The command line, and the one boundary at which errors become messages."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from feedback_tools import __version__, hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env, working_folder
from feedback_tools.base.errors import Problem
from feedback_tools.cli import screen
from feedback_tools.cli.options import InOrder
from feedback_tools.cli.reporting import Failure
from feedback_tools.setup.upgrade import upgraded

_FOR_PROGRAMS = "For skills, hooks and scripts"
# A command's module is imported only when it is used, since imports take longer than most commands' work.
_SECTIONS = {
    "Start here": {"status": "status", "demo": "demo", "install": "install", "doctor": "doctor", "audit": "audit"},
    "Every day": {
        "capture-feedback": "capture",
        "lessons": "lessons",
        "rules": "rules",
        "report": "report",
        "history": "runs",
        "undo": "runs",
    },
    "Now and then": {
        "migrate": "migrate",
        "mine": "mine",
        "store": "store",
        "export": "export",
        "uninstall": "install",
    },
    _FOR_PROGRAMS: {
        "brief": "brief",
        "capture-event": "capture",
        "retrieve-events": "search",
        "find-guidance": "search",
        "list": "inventory",
        "enumerate": "inventory",
        "delete": "runs",
    },
}
_QUESTIONS = {
    "status": "What does it cost me here, and is it working?",
    "rules log": "What did the guards stop this week?",
    "rules test COMMAND": "Why did that rule not fire?",
    "lessons list": "What has it learned, and what is a lesson's id?",
    "lessons edit ID": "How do I reword this lesson? Add --summary TEXT.",
    "uninstall --restore": "How do I leave, and keep my lessons as memories?",
}
_COLUMN = max(map(len, _QUESTIONS))
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
_USAGE_CODES = ("invalid-args", "missing-store")


class _Commands(InOrder):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"feedback_tools.cli.{_MODULES[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("To find out"):
            formatter.write_dl([(command.ljust(_COLUMN), question) for command, question in _QUESTIONS.items()])
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                if title == _FOR_PROGRAMS:
                    formatter.write_text(", ".join(names))
                    continue
                commands = [self.get_command(ctx, name) for name in names if name not in _QUESTIONS]
                formatter.write_dl(
                    [(f"{each.name:{_COLUMN}}", each.get_short_help_str(55)) for each in commands if each]
                )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="feedback-tools", message="%(prog)s %(version)s")
def cli() -> None:
    """Correct your coding agent once.

    A correction is kept as a lesson, which the agent is shown at start. One that recurs can become a rule, and a
    guard stops the agent from breaking it.

    Example: feedback-tools demo
    """


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whatever the locale or code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    cwd = working_folder()
    status = run(sys.argv[1:], hosts.environment(dict(os.environ), cwd, screen.warn, screen.PROGRESS.show))
    gc.freeze()  # the last search for cycles, at exit, would only cost time
    sys.exit(status)


def run(arguments: Sequence[str], env: Env) -> int:
    """Run a command, and give its exit status."""
    try:
        with upgraded(env):
            return int(cli.main(list(arguments), "feedback-tools", standalone_mode=False, obj=env) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return 2
    except (Exception, KeyboardInterrupt) as error:
        problem = _as_problem(env, error)
    screen.PROGRESS.stop()
    if "--json" in arguments:
        fields = problem.fields if isinstance(problem, Failure) else {}
        screen.print_json({"ok": False, "error": problem.code, "message": str(problem), **fields})
    else:
        screen.error(str(problem))
    return 2 if problem.code in _USAGE_CODES else 1


def _as_problem(env: Env, error: BaseException) -> Problem:
    if isinstance(error, Problem | OSError):
        return env.problem(error)
    if isinstance(error, click.UsageError):
        step = f"For help: {error.ctx.command_path} --help" if error.ctx else None
        return Problem("invalid-args", error.format_message(), step, own_line=True)
    if isinstance(error, click.ClickException):
        return Problem("failed", error.format_message())
    if isinstance(error, click.Abort | KeyboardInterrupt):
        return Problem("interrupted", "stopped.", "Nothing is lost; run the command again to finish it.")
    return _bug(env, error)


def _bug(env: Env, error: BaseException) -> Problem:
    import traceback

    log, where = env.state / "last-error.log", ""
    with suppress(OSError):
        files.make_folder(env.state, 0o700)
        files.write(log, "".join(traceback.format_exception(error)).encode("utf-8", "replace"), 0o600)
        where = f", with {log}"
    return Problem("internal-error", f"a bug in feedback-tools ({type(error).__name__}). Please report it{where}.")
