"""lessons and its subcommands."""

import shlex
import sys

import click

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, tidy
from feedback_tools.cli import options, rules, screen
from feedback_tools.cli.options import rule_names
from feedback_tools.cli.reporting import file_option, read_input, reports, show_redacted, show_run, with_short_ids
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.projects import project_at
from feedback_tools.lessons import amending, changes, listing
from feedback_tools.lessons.changes import Changed
from feedback_tools.lessons.listing import Ranked, Ranking, Shown, Wanted
from feedback_tools.records.projects import Origin
from feedback_tools.records.relapses import Status
from feedback_tools.rules import editing, moving, tidying
from feedback_tools.rules.editing import Retracted, SavedRule
from feedback_tools.rules.moving import Moved
from feedback_tools.store.folder import DEFAULT

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")
_in_store = click.option("--store", metavar="NAME", help="Look only in this store.")


@click.group(cls=options.InOrder)
def lessons() -> None:
    """List, reword and withdraw lessons, or make them rules.

    Example: feedback-tools lessons list
    """


def _show_lesson(out: Screen, lesson: Ranked, *, hints: bool) -> None:
    out.line((lesson.summary, "bold"))
    why = f"ready: {lesson.why}" if lesson.ready and lesson.status == Status.OPEN else lesson.why
    out.line((f"{out.id(lesson.id)}  ", "dim"), (why, _colour_of(lesson)), indent=2)
    facts = []
    if lesson.projects:
        facts.append(f"from {', '.join(lesson.projects[:3])}{', …' if lesson.projects[3:] else ''}")
    if lesson.everywhere:
        facts.append("told everywhere")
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
@click.option("--page", type=click.IntRange(1), metavar="N", help=f"Only this page, of {listing.PAGE} lessons.")
@click.option("--store", metavar="NAME", help="List only this store.")
@click.option("--all-kbs", is_flag=True, help="Also list a team's stores.")
@reports(_show_ranking)
def list_lessons(
    env: Env, addressed_too: bool, ready: bool, project: str | None, page: int | None, store: str | None, all_kbs: bool
) -> Ranking:
    """List open and relapsed lessons, most important first.

    Example: feedback-tools lessons list --all
    """
    if store and all_kbs:
        raise click.UsageError("give --store or --all-kbs, not both.")
    wanted = Wanted(addressed_too, ready, project_at(env, env.project_folder(project)) if project else None)
    return listing.rank(env, store, wanted, page, all_kbs=all_kbs)


def _show_whole(out: Screen, shown: Shown) -> None:
    _show_lesson(out, shown.lesson, hints=False)
    for event in shown.events:
        notes = [event.captured_at[:10]]
        if event.agent_written:
            notes.append("agent-written")
        if not event.current:
            notes.append("withdrawn")
        out.line()
        out.line((f"Capture {out.id(event.id)}", "bold"), (f"  {', '.join(notes)}", "dim"))
        out.quote(event.body if event.body.startswith(event.summary) else f"{event.summary}\n{event.body}")
    out.line()
    for origin in shown.origins:
        when = f"{'about ' if origin.estimated else ''}{origin.at[:10]}"
        where = f" in {origin.remote}" if origin.remote else ""
        out.line(f"Seen {when}{where}: {origin.sentence()}", hang=2)
    for near in shown.similar:
        out.line((f"Near {out.id(near.id)}: ", "cyan"), near.summary, hang=2)


@lessons.command()
@click.argument("lesson_id", metavar="ID")
@_in_store
@reports(_show_whole)
def show(env: Env, lesson_id: str, store: str | None) -> Shown:
    """Show a lesson in full, where it came from, and those like it.

    Example: feedback-tools lessons show ID
    """
    return listing.show(env, lesson_id, store)


def _show_changed(out: Screen, changed: Changed) -> None:
    summary = with_short_ids(out, changed.summary)
    out.line((f"{summary[0].upper()}{summary[1:]}.", "green"))
    show_redacted(out, changed.redacted)
    show_run(out, changed.run)


@lessons.command()
@_ids
@click.option("--summary", metavar="TEXT", help="Its new words, in one line.")
@click.option("--impact", type=options.IMPACT, metavar="LEVEL", help=f"Its new rating: {options.LEVELS}.")
@click.option("--everywhere", is_flag=True, help="Tell it in every project.")
@click.option("--here", is_flag=True, help="Tell it only in its own projects.")
@click.option("--project", metavar="DIR", help="Make it this project's too.")
@_in_store
@reports(_show_changed)
def edit(
    env: Env,
    ids: tuple[str, ...],
    summary: str | None,
    impact: str | None,
    everywhere: bool,
    here: bool,
    project: str | None,
    store: str | None,
) -> Changed:
    """Reword or rate lessons, or change where they are told.

    Example: feedback-tools lessons edit ID --everywhere
    """
    if everywhere and here:
        raise click.UsageError("give --everywhere or --here, not both.")
    if summary is not None and not summary.strip():
        raise click.UsageError("--summary is empty.")
    if not (summary or impact or everywhere or here or project):
        raise click.UsageError("give --summary, --impact, --everywhere, --here or --project.")
    found = project_at(env, env.project_folder(project)) if project else None
    place = Origin("", found.machine, project=found.folder, repo=found.repo, remote=found.remote) if found else None
    wanted = amending.Edit(summary and tidy(summary), impact, everywhere if everywhere or here else None, place)
    return amending.edit(env, ids, wanted, store)


@lessons.command()
@_ids
@_in_store
@reports(_show_changed)
def merge(env: Env, ids: tuple[str, ...], store: str | None) -> Changed:
    """Make several lessons one.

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
@reports(rules.show_saved)
def promote(
    env: Env, ids: tuple[str, ...], name: str, body: str | None, file: str | None, store: str | None
) -> SavedRule:
    """Turn lessons into a rule. Its text comes on stdin.

    The text may be a document with a scope, as for `rules save`. Bare text keeps the rule's scope.

    Example: feedback-tools lessons promote ID --name ask-first --file rule.md
    """
    return editing.promote(env, ids, name, read_input(env, "rule", file, body), file, store)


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
        out.line("A deferred lesson is still told. Its deferral ends when it comes up again.")


@lessons.command()
@_ids
@_in_store
@reports(_show_deferred)
def defer(env: Env, ids: tuple[str, ...], store: str | None) -> Changed:
    """Put lessons off until they come up again. They are still told.

    Example: feedback-tools lessons defer ID
    """
    return changes.defer(env, ids, store)


def _show_sent(out: Screen, sent: tuple[str, ...], remote: str) -> None:
    if sent:
        finding = f"{counted(len(sent), 'lesson')} had already been sent to {remote}, which keeps the words: "
        out.line((finding, "yellow"), " ".join(map(out.id, sent)))
        out.line('To purge them, see "Purging a secret that got through" in docs/safety.md.')


def _show_retracted(out: Screen, retracted: Retracted) -> None:
    _show_changed(out, retracted)
    _show_sent(out, retracted.sent, "a remote")


@lessons.command()
@_ids
@_in_store
@reports(_show_retracted)
def retract(env: Env, ids: tuple[str, ...], store: str | None) -> Retracted:
    """Withdraw wrong lessons, and rules that rest only on them.

    Example: feedback-tools lessons retract ID
    """
    return editing.retract(env, ids, store)


@lessons.command("tidy")
@click.option("--project", metavar="DIR", help="Only the lessons that hold in this project.")
@reports(_show_retracted)
def tidy_lessons(env: Env, project: str | None) -> Retracted:
    """Keep, reword, merge or drop lessons, a line each, in your editor.

    The likeliest candidates come first. One undo takes it all back.

    Example: feedback-tools lessons tidy
    """
    can_ask = sys.stdin.isatty()
    if not (can_ask or env.variables.get("VISUAL") or env.variables.get("EDITOR")):
        raise Problem("invalid-args", "there is no terminal for an editor.", "Set EDITOR, or use: lessons edit")
    place = project_at(env, env.project_folder(project)) if project else None
    draft = tidying.draft_for(env, place)
    resumes = draft.edited() and (not can_ask or screen.confirm("Go on with your earlier edits?", default=True))
    if not (resumes or tidying.offer(env, place, draft)):
        return Retracted(None, "there are no lessons to tidy", (), 0, ())
    while True:
        screen.PROGRESS.stop()
        before = files.read(draft.path)
        try:
            click.edit(filename=str(draft.path))
        except click.ClickException:
            files.write(draft.path, before)  # quitting with an error is how people call their edits off
            raise Problem("invalid-args", "the editor failed, so nothing was changed.", "Check EDITOR.") from None
        try:
            return tidying.apply(env, draft)
        except Problem as problem:
            kept = f"Your edits are kept in {env.tilde(draft.path)}. The same command opens them again."
            if not can_ask or problem.code != "invalid-decision":
                raise Problem(problem.code, str(problem), kept, own_line=True) from None
            screen.error(str(problem))
            if not screen.confirm("Edit again?", default=True):
                raise Problem(problem.code, "nothing was changed.", kept) from None


def _show_moved(out: Screen, moved: Moved) -> None:
    out.line((f"{moved.summary[0].upper()}{moved.summary[1:]}.", "green"))
    reach = f" It reaches only {', '.join(moved.repos)} now." if moved.repos else ""
    for name in moved.rules:
        out.line(f"The rule {name} moved too.{reach}", hang=2)
    for each in moved.unreached:
        out.line((f"{out.id(each.id)} is no longer told in {', '.join(each.places)}: ", "yellow"), each.summary, hang=2)
    for each in moved.left:
        why = f"{out.id(each.id)} stays, since it would no longer be told in {', '.join(each.places)}: "
        out.line((why, "yellow"), each.summary, hang=2)
    if moved.left:
        out.line(f"To move one all the same: feedback-tools lessons move ID --to {shlex.quote(moved.store)}")
    _show_sent(out, moved.sent, "the old store's remote")
    show_run(out, moved.run)


@lessons.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--to", required=True, metavar="STORE", help="The store that gets them.")
@reports(_show_moved)
def move(env: Env, ids: tuple[str, ...], to: str) -> Moved:
    """Move lessons to another store, with rules that rest only on them.

    Without ids, it moves those that come from the store's repositories alone.

    Example: feedback-tools lessons move ID --to work
    """
    return moving.move(env, ids, to)
