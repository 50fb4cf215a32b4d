"""migrate, and the steps that the skill takes one by one."""

import sys
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.cli import options, plan_views, screen
from feedback_tools.cli.install import offer_install
from feedback_tools.cli.reporting import Command, file_option, has_terminal, read_input, reports, unreadable, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake.migration import apply as applying
from feedback_tools.intake.migration import decide as deciding
from feedback_tools.intake.migration import plan as plans
from feedback_tools.intake.migration import propose
from feedback_tools.intake.migration import review as reviewing
from feedback_tools.intake.migration.apply import Applied
from feedback_tools.intake.migration.decision_text import editable
from feedback_tools.intake.migration.overview import Overview, overview
from feedback_tools.intake.migration.plan import Plan
from feedback_tools.intake.migration.propose import Request


def _planning_options(command: Command) -> Command:
    each: list[Callable[[Command], Command]] = [
        click.option("--include-retained", is_flag=True, help="Also the memories that were retained before."),
        click.option("--offline", is_flag=True, help="Do not pull from the store's remote first."),
        *(options.store, options.memory_dirs, options.memory_store),
    ]
    for option in each:
        command = option(command)
    return command


def _request(memory_stores: tuple[str, ...], memory_dirs: tuple[str, ...], store: str, **flags: bool) -> Request:
    return Request(Selection(memory_stores, memory_dirs), store, **flags)


def _failure(applied: Applied) -> Problem | None:
    if not applied.failed:
        return unreadable(applied.unreadable)
    finding = f"{counted(applied.failed, 'memory', 'memories')} failed, and nothing is lost."
    return Problem("partly-failed", finding, "Mend the cause and run again.")


@click.group(cls=options.InOrder, invoke_without_command=True, subcommand_metavar="[STEP]")
@click.option("--auto", is_flag=True, help="Apply the proposed routes without asking.")
@_planning_options
@reports(plan_views.show_applied, _failure)
def migrate(env: Env, auto: bool, **choices: Any) -> Applied | None:
    """Turn the agent's feedback memories into lessons.

    Plans to capture, retain or delete each memory, shows the plan, asks, and applies it. The steps below do the same
    one by one.

    Example: feedback-tools migrate --memory-store shop
    """
    context = click.get_current_context()
    if step := context.invoked_subcommand:
        if any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in context.params):
            raise click.UsageError(f"options go after the step, as in: feedback-tools migrate {step} --json")
        return None
    if auto:
        applied = applying.migrate_unasked(env, _request(**choices))
        for warning in applied.warnings:
            env.warn(warning)
        return applied
    return _migrate_with_approval(env, _request(**choices))


def _migrate_with_approval(env: Env, request: Request) -> Applied:
    pending = propose.make_plan(env, request)
    if pending.items and not has_terminal():
        raise Problem(
            "confirmation-required",
            "there is no terminal to ask on, so nothing was changed.",
            "Add --auto, or look at the plan with `feedback-tools migrate show` and then run "
            "`feedback-tools migrate apply`.",
        )
    if pending.items:
        offer_install(env, _asking_screen(env))
    while pending.items:
        shown = overview(env, pending)
        answer = _ask(env, shown)
        if answer == "y":
            break
        if answer == "n":
            return Applied(shown.config, shown.store, declined=True)
        pending = _edited(env, pending)
    return applying.apply_pending(env, pending.digest)


def _asking_screen(env: Env) -> Screen:
    screen.PROGRESS.stop()
    return Screen(env, sys.stderr if wants_json() else None)


def _ask(env: Env, shown: Overview) -> str:
    """Show the plan, and give the first letter of the answer."""
    out = _asking_screen(env)
    plan_views.show_lines(out, shown)
    out.line(plan_views.REVERSIBLE)
    answers = click.Choice(["yes", "no", "edit", "y", "n", "e"], case_sensitive=False)
    answer: str = click.prompt("Apply? [y]es, [n]o, [e]dit", "n", type=answers, show_choices=False, err=True)
    return answer[0]


def _edited(env: Env, pending: Plan) -> Plan:
    text: str | None = editable(env, pending)
    while text := click.edit(text, extension=".yaml", require_save=False):
        try:
            deciding.decide(env, text, edited=pending)
            return plans.load(env)
        except Problem as problem:
            if problem.code != "invalid-decision":
                raise
            screen.error(str(problem))
            if not screen.confirm("Edit again?", default=True):
                break
    return pending


@migrate.command()
@_planning_options
@reports(plan_views.show_new_plan, lambda shown: unreadable(shown.unreadable))
def plan(env: Env, **choices: Any) -> Overview:
    """Write the pending plan. No memory changes.

    Example: feedback-tools migrate plan --offline
    """
    return overview(env, propose.make_plan(env, _request(**choices)))


@migrate.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--short", is_flag=True, help="Only each memory's lead and strong matches.")
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="Which page.")
@reports(plan_views.show_page)
def review(env: Env, ids: tuple[str, ...], short: bool, page: int) -> reviewing.Page:
    """Read the memories with their nearest matches.

    With IDs, only those memories, and always whole.

    Example: feedback-tools migrate review --short --page 2
    """
    if ids:
        return reviewing.page_of(env, ids, page)
    if short:
        return reviewing.short_page(env, page)
    return reviewing.page(env, page)


@migrate.command()
@file_option
@reports(plan_views.show_decided)
def decide(env: Env, file: str | None) -> deciding.Decided:
    """Record decisions, from a YAML or JSON list on stdin.

    Each needs id and route, and may have reason, impact, mistake, skill, target, summary, lesson and duplicateOf.

    Example: feedback-tools migrate decide --file decisions.yaml
    """
    return deciding.decide(env, read_input(env, "list of decisions", file, limit=4 * files.MAX_BYTES))


@migrate.command()
@reports(plan_views.show_for_approval)
def show(env: Env) -> Overview:
    """Show the plan for approval, a line a memory.

    Example: feedback-tools migrate show
    """
    return overview(env, plans.load(env))


@migrate.command()
@click.option("--plan", "digest", metavar="DIGEST", help="Refuse unless the plan is the one that `show` gave this for.")
@reports(plan_views.show_applied, _failure)
def apply(env: Env, digest: str | None) -> Applied:
    """Carry out the pending plan, without asking.

    Example: feedback-tools migrate apply --plan 3fa2c90b41d0
    """
    return applying.apply_pending(env, digest)
