"""rules and its subcommands."""

import click

from feedback_tools.cli import options


@click.group(cls=options.InOrder)
def rules() -> None:
    """List, change, retire and share rules.

    Example: feedback-tools rules
    """
