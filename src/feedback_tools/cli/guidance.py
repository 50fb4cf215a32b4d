"""find-guidance."""

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, tidy
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts import selection
from feedback_tools.reach import memories
from feedback_tools.reach.places import project_at
from feedback_tools.search import already_said
from feedback_tools.search.already_said import AlreadySaid
from feedback_tools.store.folder import DEFAULT


def _show_guidance(out: Screen, found: AlreadySaid) -> None:
    out.line((f"Guidance: {counted(len(found.matches), 'passage')} with words in common", "bold"))
    for match in found.matches:
        out.line(f"{match.type}:{match.name}  ", (f"{out.path(match.path)}:{match.line}", "dim"), hang=2)
        out.quote(match.text)
    out.line()
    out.line((f"Captured before: {counted(len(found.lessons), 'lesson')} with words in common", "bold"))
    for lesson in found.lessons:
        where = "" if lesson.store == DEFAULT else f"  (in store {lesson.store})"
        out.line((f"{out.id(lesson.id)}  ", "dim"), lesson.summary, (where, "dim"), hang=2)


@click.command("find-guidance")
@click.argument("query", nargs=-1, required=True)
@options.project
@click.option("--all-projects", is_flag=True, help="The memories of every project on this machine.")
@click.option("--store", metavar="NAME", help="Only this store's lessons, if it has any.")
@reports(_show_guidance)
def find_guidance(env: Env, query: tuple[str, ...], project: str, all_projects: bool, store: str | None) -> AlreadySaid:
    """Search what the agent is told, and earlier lessons.

    Reads CLAUDE.md and AGENTS.md with their imports, rules, skills and subagents, of the user and of the project,
    and the project's memories.

    Example: feedback-tools find-guidance 'commit message style'
    """
    folder = env.project_folder(project)
    memory_stores = (
        selection.find(env, selection.Selection()) if all_projects else memories.stores_loaded_in(env, folder)
    )
    return already_said.find_guidance(env, tidy(" ".join(query)), folder, project_at(env, folder), memory_stores, store)
