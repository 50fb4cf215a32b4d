"""find-guidance."""

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, tidy
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.search import nearby
from feedback_tools.search.nearby import AlreadySaid


def _show_guidance(out: Screen, found: AlreadySaid) -> None:
    out.line((f"Guidance: {counted(len(found.matches), 'passage')} with words in common, best first", "bold"))
    for match in found.matches:
        out.line(f"{match.type}:{match.name}  ", (f"{out.path(match.path)}:{match.line}", "dim"), hang=2)
        out.quote(match.text)
    out.line()
    out.line((f"Captured before: {counted(len(found.lessons), 'lesson')} with words in common", "bold"))
    for lesson in found.lessons:
        out.line((f"{lesson.id}  ", "dim"), lesson.summary, hang=2)


@click.command("find-guidance")
@click.argument("query", nargs=-1, required=True)
@options.project
@options.store
@reports(_show_guidance)
def find_guidance(env: Env, query: tuple[str, ...], project: str, store: str) -> AlreadySaid:
    """Search what the agent is told, and earlier lessons.

    Reads CLAUDE.md and AGENTS.md with their imports, rules, skills and subagents, of the user and of the project.

    Example: feedback-tools find-guidance 'commit message style'
    """
    return nearby.find_guidance(env, tidy(" ".join(query)), env.path(project), store)
