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


# A command, and what people type when they look for it.
_GUESSES = {
    "status": "stats, cost, info, show, rules status, rules stats, rules cost, lessons status, lessons stats",
    "install": "init, setup",
    "uninstall --restore": "leave, restore",
    "undo": "restore, revert",
    "--help": "help",
    "capture-feedback": "add, remember, lessons add, lessons new",
    "lessons list": "search, lessons search, lessons find",
    "lessons show": "show, lessons why, lessons info",
    "lessons edit": "edit, reword, lessons reword",
    "lessons retract": "forget, remove, lessons delete, lessons remove, lessons forget, lessons retire",
    "lessons tidy": "prune, clean, lessons prune, lessons clean",
    "rules list": "guards, rules search",
    "rules log": "logs, guards, rules logs, rules history",
    "rules test": "why, explain, rules why, rules explain, rules check",
    "rules save": "edit, reword, rules edit, rules reword, rules add, rules new",
    "rules pause": "allow, disable, rules allow, rules disable",
    "rules resume": "enable, rules enable",
    "rules retire": "remove, disable, rules delete, rules remove, rules forget, rules disable",
    "store list": "stores, store status, store show, store info",
    "store add": "store init, store create, store clone",
    "store sync": "push, pull, store push, store pull",
    "store remove": "store delete",
}


class InOrder(click.Group):
    """Lists its commands in the order of their use, and answers a wrong guess with the right command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not ctx.resilient_parsing:
            meant = " or ".join(f"'{command}'" for command in self._meant_by(ctx, args[0]))
            hint = f" Did you mean {meant}?" if meant else ""
            ctx.fail(f"no command named '{args[0]}'.{hint}")
        return super().resolve_command(ctx, args)

    def _meant_by(self, ctx: click.Context, typed: str) -> list[str]:
        """What a known guess means, or else the subcommands of this name, or else the nearest spelling."""
        from difflib import get_close_matches

        prefix, names = f"{self.name} " if ctx.parent else "", self.list_commands(ctx)
        if known := [command for command, guesses in _GUESSES.items() if prefix + typed in guesses.split(", ")]:
            return known
        groups = [each for name in names if isinstance(each := self.get_command(ctx, name), click.Group)]
        nested = [f"{group.name} {typed}" for group in groups if typed in group.commands]
        return [prefix + command for command in nested or get_close_matches(typed, names, 1)]


# What the shell offers for a half-typed argument.


def rule_names(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Neither a warning nor an error may land in the middle of the user's command line."""
    from feedback_tools.rules import listing  # slow to load

    try:
        names = listing.names(replace(ctx.obj, warn=lambda _: None), ctx.params.get("store"))
    except (OSError, Problem):
        return []
    return [name for name in names if name.startswith(typed)]
