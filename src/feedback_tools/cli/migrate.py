"""migrate, and the steps that the skill takes one by one."""

import sys
from itertools import groupby
from typing import Any

import click
from click.core import ParameterSource

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.cli import options, screen
from feedback_tools.cli.batch import (
    decisions_text,
    digest_option,
    route_counts,
    show_decided,
    show_habits,
    show_page_heading,
)
from feedback_tools.cli.install import offer_install
from feedback_tools.cli.reporting import (
    Command,
    file_option,
    has_terminal,
    memories,
    reports,
    show_filled,
    show_mentions,
    show_redacted,
    show_redactions,
    show_run,
    show_without_project,
    unreadable,
    wants_json,
)
from feedback_tools.cli.screen import Screen, clipped
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake import migration
from feedback_tools.intake.batch import Page, Route
from feedback_tools.intake.migration import MIGRATION, Applied, DecidedMemories, Ending, MatchKind, MigrationPlan
from feedback_tools.intake.migration_plan import Request, make_plan, migrate_unasked
from feedback_tools.intake.migration_views import Line, Overview, Reviewed, editable, overview, review_page
from feedback_tools.memories.memory import Skipped

# Deletions come last, nearest to the question.
_ROUTES = {
    Route.CAPTURE: ("green", "recorded in the store, then moved to the trash"),
    Route.RETAIN: ("cyan", "left where they are"),
    Route.DELETE: ("red", "moved to the trash"),
}
_TROUBLE_COLOURS = {Ending.STALE: "yellow", Ending.FAILED: "red"}
_REVERSIBLE = "Removed memories go to a trash, and `feedback-tools undo` brings them back."
_OUT_OF_REACH = "They are a subagent's, or their project is unknown or its brief full. To keep one in view, retain it."
_MOST_IDS = 100


def _show_skipped(out: Screen, skipped: tuple[Skipped, ...]) -> None:
    if len(skipped) == 1:
        out.line(("Skipped 1: ", "yellow"), f"{out.path(skipped[0].path)}: {skipped[0].reason}", hang=2)
    elif skipped:
        out.line((f"Skipped {len(skipped)} files.", "yellow"), " To see which, and why: feedback-tools enumerate")


def _show_counts(out: Screen, plan: Overview) -> None:
    for warning in plan.warnings:
        out.line(("Warning: ", "yellow"), warning, hang=2)
    if plan.redacted:
        _show_secrets(out, plan)
    if plan.retained_before:
        out.line(f"Left out {plan.retained_before} retained earlier. To see them again: --include-retained")
    out.line(
        f"From {out.path(plan.config)} to store {plan.store}, which has {counted(plan.lessons_in_store, 'lesson')}."
    )
    show_filled(out, plan.stores, plan.store)
    show_without_project(out, plan.without_project)
    _show_unbriefed(out, plan)
    out.line((f"{memories(len(plan.items))}: {route_counts(plan.counts)}.", "bold"))


def _show_secrets(out: Screen, plan: Overview) -> None:
    out.line((f"{counted(plan.redacted, 'secret')} will be redacted. The trash keeps the originals.", "yellow"))
    for line in plan.items:
        if line.route is Route.CAPTURE and line.redactions:
            out.line((f"{line.id}  ", "dim"), line.name, indent=2, cut=True)
            show_redactions(out, line.redactions, indent=4)


def _show_unbriefed(out: Screen, plan: Overview) -> None:
    if plan.unbriefed:
        who = "Subagents" if plan.briefed and not plan.subagents_briefed else "The agent"
        why = _OUT_OF_REACH if plan.subagents_briefed else "To keep them in view: feedback-tools install"
        out.line((f"{who} would no longer see {counted(plan.unbriefed, 'lesson')} at start. {why}", "yellow"))
    elif plan.items:
        out.line("Lessons that the agent would no longer see at start: none (a hook shows them).")


def _show_new_plan(out: Screen, plan: Overview) -> None:
    _show_skipped(out, plan.skipped)
    for folder in dict.fromkeys(line.real_folder for line in plan.items if line.real_folder):
        out.line(f"Includes the folder {out.path(folder)}", hang=2)
    _show_counts(out, plan)
    if plan.items:
        out.line(f"{counted(plan.pages, 'page')} to review: feedback-tools migrate review --page 1")
        if plan.pages > 1:
            out.line("With --short there are fewer, with only the lead of each memory.")


def _show_lines(out: Screen, plan: Overview) -> None:
    _show_skipped(out, plan.skipped)
    for route in _ROUTES:
        if plan.counts[route]:
            _show_route(out, route, [line for line in plan.items if line.route is route], plan.store)
    show_habits(out, plan.habits)
    _show_counts(out, plan)


def _show_route(out: Screen, route: Route, lines: list[Line], addressed: str) -> None:
    colour, meaning = _ROUTES[route]
    out.line((f"{route.capitalize()} {len(lines)}", colour), (f"  {meaning}", "dim"))
    for (project, folder, store), group in groupby(lines, lambda line: (line.project, line.real_folder, line.store)):
        elsewhere = f"  in {out.path(folder)}" if folder else ""
        routed = f"  to store {store}" if store != addressed and route is not Route.RETAIN else ""
        out.line((out.path(project), "bold"), (elsewhere, "yellow"), (routed, "cyan"), indent=2)
        for line in group:
            _show_line(out, line)
    out.line()


def _show_line(out: Screen, line: Line) -> None:
    notes = _notes(line)
    reason = "" if line.route is Route.CAPTURE else line.reason
    if reason and line.duplicate_summary:
        reason += f': "{line.duplicate_summary}"'
    if not out.width:  # an agent is shown only 30,000 characters, which hold 200 names but not 200 summaries
        out.line(f"{line.id}  {line.name}{notes}", f"  ({reason})" if reason else "", indent=4)
        return
    summary = clipped(line.summary or "", out.width - len(line.id) - len(notes) - 7)
    out.line((f"{line.id}  ", "dim"), summary, (notes, "yellow"), indent=4, cut=True)
    if reason:
        out.line((reason, "dim"), indent=6 + len(line.id), cut=line.route is Route.RETAIN)


def _notes(line: Line) -> str:
    if line.route is not Route.CAPTURE:
        return "  mistake" if line.mistake and line.duplicate_of else ""
    notes: list[object] = [line.impact, line.mistake and "mistake", line.target, line.lesson and "reworded"]
    notes.append(line.everywhere and "everywhere")
    notes.append(line.redacted and f"{line.redacted} redacted")
    return "".join(f"  {note}" for note in notes if note)


def _show_for_approval(out: Screen, plan: Overview) -> None:
    _show_lines(out, plan)
    if plan.undecided:
        out.line(f"{plan.undecided} of these routes are only proposals: no decision names them.")
    out.line(_REVERSIBLE)
    out.line(f"To carry it out: feedback-tools migrate apply --plan {plan.digest}")


def _show_page(out: Screen, page: Page[Reviewed]) -> None:
    show_page_heading(out, page)
    for item in page.items:
        out.line()
        out.line((f"{item.id}  {item.name}", "bold"), "  (continued)" if item.continued else "", hang=2)
        why = f": {item.reason}" if item.reason else ""
        out.line((f"from {out.path(item.project)}; now {item.route}{why}", "dim"), hang=2)
        out.quote(f"{item.description}\n{item.body}")
        for match in item.similar:
            ref = out.id(match.ref) if match.kind is MatchKind.EVENT else match.ref
            out.line((f"near {match.kind} {ref} ({match.percent}%): ", "cyan"), match.summary, hang=2)


def _show_decided(out: Screen, decided: DecidedMemories) -> None:
    show_decided(out, decided)
    if 0 < decided.undecided <= _MOST_IDS:
        out.line((" ".join(decided.undecided_ids), "dim"))


def _show_applied(out: Screen, applied: Applied) -> None:
    _show_skipped(out, applied.skipped)
    show_mentions(out, applied.mentions)
    for result in applied.results:
        if colour := _TROUBLE_COLOURS.get(result.outcome):
            out.line((f"{result.outcome.capitalize()}: ", colour), f"{out.path(result.path)}: {result.note}", hang=2)
    show_redacted(out, applied.redacted)
    if applied.results:
        tally = f"Captured {applied.captured}, retained {applied.retained}, deleted {applied.deleted}"
        for count, ending in ((applied.stale, Ending.STALE), (applied.failed, Ending.FAILED)):
            tally += f", {count} {ending}" if count else ""
        out.line((tally, "bold"), f" ({out.path(applied.config)} to store {applied.store}).")
    elif not applied.declined:
        out.line(f"No feedback memories to migrate in {out.path(applied.config)}.")
    show_filled(out, applied.stores, applied.store)
    show_run(out, applied.run)


def _planning_options(command: Command) -> Command:
    retained = click.option("--include-retained", is_flag=True, help="Also the memories that were retained before.")
    offline = click.option("--offline", is_flag=True, help="Do not pull from the store's remote first.")
    for option in (retained, offline, options.store, options.memory_dirs, options.memory_store):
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
@reports(_show_applied, _failure)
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
        applied = migrate_unasked(env, _request(**choices))
        for warning in applied.warnings:
            env.warn(warning)
        return applied
    return _migrate_with_approval(env, _request(**choices))


def _migrate_with_approval(env: Env, request: Request) -> Applied:
    pending = make_plan(env, request)
    if pending.items and not has_terminal():
        raise Problem(
            "confirmation-required",
            "there is no terminal to ask on, so nothing was changed.",
            "Add --auto, or look at the plan with `feedback-tools migrate show` and then run "
            "`feedback-tools migrate apply`.",
        )
    if pending.items:
        offer_install(env, _asking_screen(env))
        while (answer := _ask(env, overview(env, pending))) == "e":
            pending = _edited(env, pending)
        if answer == "n":
            return Applied(str(hosts.with_memories(env).config), pending.store, declined=True)
    return migration.apply_pending(env, MIGRATION.digest(pending))


def _asking_screen(env: Env) -> Screen:
    screen.PROGRESS.stop()
    return Screen(env, sys.stderr if wants_json() else None)


def _ask(env: Env, shown: Overview) -> str:
    """Show the plan, and give the first letter of the answer."""
    out = _asking_screen(env)
    _show_lines(out, shown)
    out.line(_REVERSIBLE)
    answers = click.Choice(["yes", "no", "edit", "y", "n", "e"], case_sensitive=False)
    answer: str = click.prompt("Apply? [y]es, [n]o, [e]dit", "n", type=answers, show_choices=False, err=True)
    return answer[0]


def _edited(env: Env, pending: MigrationPlan) -> MigrationPlan:
    text: str | None = editable(env, pending)
    while text := click.edit(text, extension=".yaml", require_save=False):
        try:
            migration.decide(env, text, edited=MIGRATION.digest(pending))
            return MIGRATION.load(env)
        except Problem as problem:
            if problem.code != "invalid-decision":
                raise
            screen.error(str(problem))
            if not screen.confirm("Edit again?", default=True):
                break
    return pending


@migrate.command()
@_planning_options
@reports(_show_new_plan, lambda shown: unreadable(shown.unreadable))
def plan(env: Env, **choices: Any) -> Overview:
    """Write the pending plan. No memory changes.

    Example: feedback-tools migrate plan --offline
    """
    return overview(env, make_plan(env, _request(**choices)))


@migrate.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--short", is_flag=True, help="Only each memory's lead and strong matches.")
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="Which page.")
@reports(_show_page)
def review(env: Env, ids: tuple[str, ...], short: bool, page: int) -> Page[Reviewed]:
    """Read the memories with their nearest matches.

    With IDs, only those memories, and always whole.

    Example: feedback-tools migrate review --short --page 2
    """
    return review_page(env, page, ids, short=short)


@migrate.command()
@file_option
@reports(_show_decided)
def decide(env: Env, file: str | None) -> DecidedMemories:
    """Record decisions, from a YAML or JSON list on stdin.

    Each needs id and route, and may have reason, impact, mistake, skill, target, summary, lesson, duplicateOf and
    everywhere.

    Example: feedback-tools migrate decide --file decisions.yaml
    """
    return migration.decide(env, decisions_text(env, file))


@migrate.command()
@reports(_show_for_approval)
def show(env: Env) -> Overview:
    """Show the plan for approval, a line a memory.

    Example: feedback-tools migrate show
    """
    return overview(env, MIGRATION.load(env))


@migrate.command()
@digest_option
@reports(_show_applied, _failure)
def apply(env: Env, digest: str | None) -> Applied:
    """Carry out the pending plan, without asking.

    Example: feedback-tools migrate apply --plan 3fa2c90b41d0
    """
    return migration.apply_pending(env, digest)
