"""export."""

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted
from feedback_tools.cli import options, reporting
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.rules.export import Exported, export


def _show(out: Screen, result: Exported) -> None:
    if result.text:
        out.line(result.text)
    elif out.width and not result.omitted:  # anywhere else, the output is taken for the rules
        out.line("No rule applies in this project.")
    if result.path:
        out.line()
        out.line(
            f"Kept as a block in {out.path(result.path)}" if result.text else f"No block in {out.path(result.path)}"
        )
        reporting.show_run(out, result.run)


@click.command("export")
@options.project
@click.option("--lessons", "with_lessons", is_flag=True, help="Add the lessons that came from this project.")
@click.option("--into", metavar="FILE", help="Also keep them as one marked block of this file.")
@reports(_show)
def export_rules(env: Env, project: str, with_lessons: bool, into: str | None) -> Exported:
    """Print this project's rules as Markdown, for any agent.

    Example: feedback-tools export --into AGENTS.md
    """
    result = export(env, env.project_folder(project), env.path(into) if into else None, with_lessons=with_lessons)
    for count, kind in ((result.omitted, "rule"), (result.omitted_lessons, "lesson")):
        if count:
            env.warn(f"left out {counted(count, kind)} that came from another owner's projects.")
    return result
