"""brief."""

import json
import sys
from contextlib import suppress

import click

from feedback_tools.base.env import Env
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.refinement.brief import Brief, brief


def _show(out: Screen, result: Brief) -> None:
    for line in result.text.split("\n") if result.text else ():
        out.line(line, hang=2 if line.startswith("- ") else 0)


@click.command("brief")
@options.project
@click.option("--hook", "as_hook", is_flag=True, help="As the host's start-up hook: take the project from stdin.")
@reports(_show)
def print_brief(env: Env, project: str, as_hook: bool) -> Brief:
    """Print this project's open lessons, for the agent.

    Example: feedback-tools brief --project ~/src/shop
    """
    if as_hook:
        with suppress(Exception):  # a hook that fails is dropped, brief and all
            project = project if sys.stdin.isatty() else str(json.loads(sys.stdin.buffer.read())["cwd"])
        with suppress(Exception):
            from feedback_tools.bundle import hook

            hook.extend_session_path(env)
    return brief(env, env.path(project))
