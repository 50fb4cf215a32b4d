"""Options and help that several commands share."""

from dataclasses import replace

import click

from feedback_tools.base.errors import Problem
from feedback_tools.records.events import Impact
from feedback_tools.store.folder import DEFAULT

IMPACT = click.Choice([impact.value for impact in Impact], case_sensitive=False)
LEVELS = ", ".join(IMPACT.choices)

store = click.option("--store", default=DEFAULT, show_default=True, metavar="NAME", help="The store to use.")
only_store = click.option("--store", metavar="NAME", help="Only this store.")
project = click.option("--project", default=".", metavar="DIR", help="The project's folder, if not this one.")
memory_store = click.option(
    "--memory-store",
    "memory_stores",
    multiple=True,
    metavar="NAME",
    help="Only this one: its folder's name, or its project's path or name. Repeatable.",
)
memory_dirs = click.option(
    "--memory-dir", "memory_dirs", multiple=True, metavar="DIR", help="Use this copied folder instead of the host's."
)


def _stamp(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    from feedback_tools.base import clock  # --help does without it

    if typed and not clock.restamp(typed):
        raise click.UsageError(f"--since '{typed}' is not a date. Write it as 2026-01-31, or 2026-01-31T14:30Z.")
    return clock.restamp(typed)


since = click.option("--since", metavar="DATE", callback=_stamp, help="Only from then on: 2026-01-31[T14:30Z].")


class InOrder(click.Group):
    """Lists its commands in the order of their use, not of the alphabet."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


# What the shell offers for a half-typed argument.


def rule_names(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Neither a warning nor an error may land in the middle of the user's command line."""
    from feedback_tools.rules import listing  # slow to load

    try:
        names = listing.names(replace(ctx.obj, warn=lambda _: None), ctx.params.get("store"))
    except (OSError, Problem):
        return []
    return [name for name in names if name.startswith(typed)]
