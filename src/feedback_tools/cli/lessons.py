"""lessons and its subcommands."""

import shlex

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted
from feedback_tools.cli import options, rule_views
from feedback_tools.cli.completion import rule_names
from feedback_tools.cli.reporting import file_option, read_input, reports
from feedback_tools.cli.screen import Screen
from feedback_tools.cli.views import show_redacted, show_run, with_short_ids
from feedback_tools.lessons import changes, ranking
from feedback_tools.lessons.changes import Changed
from feedback_tools.lessons.ranking import Filters, Ranked, Ranking, Shown
from feedback_tools.reach.places import project_at
from feedback_tools.records.lessons import Status
from feedback_tools.rules import retract as retracting
from feedback_tools.rules import saving
from feedback_tools.rules.saving import Saved
from feedback_tools.store.folder import DEFAULT

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")
_in_store = click.option("--store", metavar="NAME", help="Look only in this store.")


@click.group(cls=options.InOrder)
def lessons() -> None:
    """Rank lessons, and turn them into rules.

    Any event's id names the lesson that it is part of.

    Example: feedback-tools lessons list
    """


def _show_lesson(out: Screen, lesson: Ranked, *, hints: bool) -> None:
    out.line((lesson.summary, "bold"))
    why = f"ready: {lesson.why}" if lesson.ready and lesson.status == Status.OPEN else lesson.why
    out.line((f"{out.id(lesson.id)}  ", "dim"), (why, _colour_of(lesson)), indent=2)
    facts = []
    if lesson.projects:
        facts.append(f"from {', '.join(lesson.projects[:3])}{', …' if lesson.projects[3:] else ''}")
    if lesson.store != DEFAULT:
        facts.append(f"in store {lesson.store}")
    if lesson.target:
        facts.append(f"target {lesson.target}")
    if hints and lesson.similar:
        facts.append(f"alike {' '.join(out.id(near.id) for near in lesson.similar)}")
    out.line(("; ".join(facts), "dim"), indent=2)


def _colour_of(lesson: Ranked) -> str:
    if lesson.status == Status.RELAPSED:
        return "red"
    return "green" if lesson.ready else "dim"


def _show_ranking(out: Screen, ranked: Ranking) -> None:
    for lesson in ranked.lessons:
        _show_lesson(out, lesson, hints=True)
    page = f" Page {ranked.page} of {ranked.pages}." if ranked.pages > 1 else ""
    out.line(f"{counted(ranked.total, 'lesson')}.{page}")
    for other in ranked.elsewhere:
        step = f"feedback-tools lessons list --store {shlex.quote(other.store)}"
        out.line(f"Store {other.store} has {counted(other.lessons, 'lesson')}: {step}", hang=2)
    if any(lesson.ready for lesson in ranked.lessons):
        out.line(("To act on those that are ready, ask your agent to use refine-guidance.", "dim"))
    elif not ranked.total and not ranked.elsewhere:
        out.line(("To record one: feedback-tools capture-feedback 'Ask before pushing'", "dim"))


@lessons.command("list")
@click.option("--all", "addressed_too", is_flag=True, help="Also the addressed ones.")
@click.option("--ready", is_flag=True, help="Only those that have earned a change to the guidance.")
@click.option("--project", metavar="DIR", help="Only those that hold in this project.")
@click.option("--page", type=click.IntRange(1), metavar="N", help=f"Only this page, of {ranking.PAGE} lessons.")
@click.option("--store", metavar="NAME", help=f"The store to list.  [default: {DEFAULT}]")
@click.option("--all-kbs", is_flag=True, help="List every store.")
@reports(_show_ranking)
def list_lessons(
    env: Env, addressed_too: bool, ready: bool, project: str | None, page: int | None, store: str | None, all_kbs: bool
) -> Ranking:
    """List open and relapsed lessons, most important first.

    Example: feedback-tools lessons list --all
    """
    if store and all_kbs:
        raise click.UsageError("give --store or --all-kbs, not both.")
    filters = Filters(addressed_too, ready, project_at(env, env.project_folder(project)) if project else None)
    return ranking.rank(env, None if all_kbs else store or DEFAULT, filters, page)


def _show_whole(out: Screen, shown: Shown) -> None:
    _show_lesson(out, shown.lesson, hints=False)
    for event in shown.events:
        notes = [event.captured_at[:10]]
        if event.agent_written:
            notes.append("agent-written")
        if not event.current:
            notes.append("withdrawn")
        out.line()
        out.line((f"Event {out.id(event.id)}", "bold"), (f"  {', '.join(notes)}", "dim"))
        out.quote(event.body if event.body.startswith(event.summary) else f"{event.summary}\n{event.body}")
    out.line()
    for origin in shown.origins:
        when = f"{'about ' if origin.estimated else ''}{origin.at[:10]}"
        where = f" in {origin.remote}" if origin.remote else ""
        out.line(f"Origin {when}{where}: {origin.sentence()}", hang=2)
    for near in shown.similar:
        out.line((f"Near {out.id(near.id)}: ", "cyan"), near.summary, hang=2)


@lessons.command()
@click.argument("lesson_id", metavar="ID")
@_in_store
@reports(_show_whole)
def show(env: Env, lesson_id: str, store: str | None) -> Shown:
    """Show a lesson's events, origins and near matches.

    Example: feedback-tools lessons show ID
    """
    return ranking.show(env, lesson_id, store)


def _show_changed(out: Screen, changed: Changed) -> None:
    summary = with_short_ids(out, changed.summary)
    out.line((f"{summary[0].upper()}{summary[1:]}.", "green"))
    show_redacted(out, changed.redacted)
    show_run(out, changed.run)


@lessons.command()
@_ids
@_in_store
@reports(_show_changed)
def merge(env: Env, ids: tuple[str, ...], store: str | None) -> Changed:
    """Record that several lessons are one.

    Example: feedback-tools lessons merge ID OTHER_ID
    """
    if len(ids) < 2:
        raise click.UsageError("give at least two ids.")
    return changes.merge(env, ids, store)


@lessons.command()
@_ids
@click.option("--name", required=True, shell_complete=rule_names, help="The rule's name. One that exists is replaced.")
@click.option("--body", metavar="TEXT", help="The rule's text, instead of stdin.")
@file_option
@_in_store
@reports(rule_views.show_saved)
def promote(env: Env, ids: tuple[str, ...], name: str, body: str | None, file: str | None, store: str | None) -> Saved:
    """Turn lessons into a rule. Its text comes on stdin.

    The text may be a document with a scope, as for `rules save`. Bare text keeps the rule's scope.

    Example: feedback-tools lessons promote ID --name ask-first --file rule.md
    """
    return saving.promote(env, ids, name, read_input(env, "rule", file, body), file, store)


@lessons.command()
@_ids
@click.option("--by", required=True, metavar="REF", help="The commit, skill or file that was changed.")
@_in_store
@reports(_show_changed)
def address(env: Env, ids: tuple[str, ...], by: str, store: str | None) -> Changed:
    """Mark lessons addressed by a change made elsewhere.

    Example: feedback-tools lessons address ID --by skill:commit
    """
    return changes.address(env, ids, by, store)


def _show_deferred(out: Screen, changed: Changed) -> None:
    _show_changed(out, changed)
    if changed.run:
        out.line("A deferred lesson is still briefed. Its deferral ends when it comes up again.")


@lessons.command()
@_ids
@_in_store
@reports(_show_deferred)
def defer(env: Env, ids: tuple[str, ...], store: str | None) -> Changed:
    """Put lessons off until they come up again. They are still briefed.

    Example: feedback-tools lessons defer ID
    """
    return changes.defer(env, ids, store)


@lessons.command()
@_ids
@_in_store
@reports(_show_changed)
def retract(env: Env, ids: tuple[str, ...], store: str | None) -> Changed:
    """Withdraw wrong lessons, and rules that rest only on them.

    Example: feedback-tools lessons retract ID
    """
    return retracting.retract(env, ids, store)
