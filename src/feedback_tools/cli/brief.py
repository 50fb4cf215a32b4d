"""brief."""

import click

from feedback_tools.base.env import Env
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.hook import session
from feedback_tools.hook.brief import let_skills_find_us
from feedback_tools.rules.brief import Brief, brief


def _show(out: Screen, result: Brief) -> None:
    if not result.text and out.width:  # anywhere else, the output is taken for the brief
        out.line("Nothing to brief: this project has no open lessons, and no rules of its own.")
    for line in result.text.split("\n") if result.text else ():
        out.line(line, hang=2 if line.startswith("- ") else 0)


@click.command("brief")
@options.project
@click.option("--hook", "as_hook", is_flag=True, help="As the host's hook: take the project from stdin.")
@reports(_show)
def print_brief(env: Env, project: str, as_hook: bool) -> Brief | None:
    """Print this project's lessons and rules, for the agent.

    Example: feedback-tools brief --project ~/src/shop
    """
    if as_hook:
        if not wants_json():
            session.run(project)
            return None
        project = session.Request().folder or project
        let_skills_find_us(env)
    return brief(env, env.path(project))
