"""rules share."""

import click

from feedback_tools.base.env import Env
from feedback_tools.cli import rule_views, views
from feedback_tools.cli.completion import rule_names
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.rules import share as sharing
from feedback_tools.rules.share import Shared


def _show_shared(out: Screen, shared: Shared) -> None:
    if shared.run is None:
        out.line(f"The store {shared.store} has this rule already.")
        return
    out.line((f"Shared rule {shared.name} with {shared.store}:", "green"))
    out.quote(shared.document.rstrip())
    rule_views.show_replaced(out, map(str.rstrip, shared.replaced))
    views.show_redacted(out, shared.redacted)
    if not shared.synced:
        out.line(f"To send it: feedback-tools store sync {shared.store}")
    views.show_run(out, shared.run)


@click.command()
@click.argument("name", shell_complete=rule_names)
@click.option("--to", required=True, metavar="STORE", help="The store that gets it, such as a team's.")
@click.option("--store", metavar="NAME", help="The store that has it, if several do.")
@reports(_show_shared)
def share(env: Env, name: str, to: str, store: str | None) -> Shared:
    """Copy a rule to another store, without its lessons.

    Example: feedback-tools rules share ask-first --to team
    """
    return sharing.share(env, name, to, store)
