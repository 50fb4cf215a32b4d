"""What the shell offers for a half-typed argument."""

from dataclasses import replace

import click

from feedback_tools.base.errors import Problem
from feedback_tools.rules import listing


def rule_names(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Neither a warning nor an error may land in the middle of the user's command line."""
    try:
        names = listing.names(replace(ctx.obj, warn=lambda _: None), ctx.params.get("store"))
    except (OSError, Problem):
        return []
    return [name for name in names if name.startswith(typed)]
