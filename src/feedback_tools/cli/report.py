"""report."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from feedback_tools.base.env import Env
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen

if TYPE_CHECKING:
    from feedback_tools.setup.report import Written


def _show(out: Screen, written: "Written") -> None:
    out.line(f"Wrote {out.path(written.path)}")


@click.command()
@click.option("--out", metavar="FILE", help="Write it here, and not in the state folder.")
@click.option("--open", "in_browser", is_flag=True, help="Also open it in your browser.")
@reports(_show)
def report(env: Env, out: str | None, in_browser: bool) -> "Written":
    """See every rule and lesson on one HTML page.

    It shows whether each rule works, the latest audit, and what the agent is told in this project. The file needs no
    network, is redacted, and only you can read it.

    Example: feedback-tools report --open
    """
    import webbrowser

    from feedback_tools.setup.report import write_report  # Jinja is slow to load, and --help loads this module

    written = write_report(env, env.path(out) if out else None)
    if in_browser and not webbrowser.open(Path(written.path).as_uri()):
        env.warn("found no browser. Open the file yourself.")
    return written
