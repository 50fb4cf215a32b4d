"""mine: the steps that the skill takes one by one."""

from collections import defaultdict

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted
from feedback_tools.cli import options
from feedback_tools.cli.batch import decisions_text, digest_option, show_decided, show_habits, show_page_heading
from feedback_tools.cli.reporting import file_option, reports, show_filled, show_run, show_skipped, show_without_project
from feedback_tools.cli.screen import Screen
from feedback_tools.intake import mining
from feedback_tools.intake.batch import Decided, Page
from feedback_tools.intake.mining import Applied, Listing, Overview, ShortTurn, ToRecord, Turn, TurnInContext


@click.group(cls=options.InOrder, subcommand_metavar="STEP")
def mine() -> None:
    """Find the corrections in past transcripts.

    These are the steps that /mine-corrections takes.

    Example: feedback-tools mine plan --since 2026-01-31
    """


def _show_listing(out: Screen, listed: Listing) -> None:
    show_skipped(out, listed.skipped)
    transcripts = counted(listed.transcripts, "transcript")
    if not listed.items:
        out.line(f"No turns to judge in {transcripts}.")
        return
    turns = counted(len(listed.items), "turn")
    pages = f"{counted(listed.pages, 'page')} or {counted(listed.short_pages, 'short page')}"
    out.line((f"{turns} to judge", "bold"), f" from {transcripts}, on {pages}.")
    if listed.decided:
        out.line(f"Kept {counted(listed.decided, 'decision')} from the last plan.")
    out.line("The likeliest lessons come first: feedback-tools mine review --short --page 1")


@mine.command()
@options.since
@click.option("--project", metavar="DIR", help="Only what was typed in this project.")
@options.store
@reports(_show_listing)
def plan(env: Env, since: str | None, project: str | None, store: str) -> Listing:
    """Find the typed turns that were not yet judged.

    Example: feedback-tools mine plan --project .
    """
    return mining.make_plan(env, store, since, project)


def _show_page(out: Screen, page: Page[Turn] | Page[ShortTurn]) -> None:
    if not page.items:
        out.line("No turns to judge.")
        return
    show_page_heading(out, page)
    for item in page.items:
        if isinstance(item, ShortTurn):
            out.quote(item.text, f"{item.id} {item.project}")
            if item.before:
                out.quote(item.before, "  agent had said")
        else:
            out.line()
            _show_turn(out, item)


def _show_turn(out: Screen, item: Turn) -> None:
    facts = [item.at[:10], item.project and out.path(item.project), item.count > 1 and f"typed {item.count} times"]
    out.line((item.id, "bold"), "  ", (", ".join(fact for fact in facts if fact), "dim"), hang=2)
    exchange = [("agent", item.before), ("USER", item.text)]
    if isinstance(item, TurnInContext):
        exchange = [("user", item.previous), *exchange, ("agent", item.after)]
    for speaker, words in exchange:
        if words:
            out.quote(words, speaker)


@mine.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--page", type=click.IntRange(1), metavar="N", help="Which page; the first, if not given.")
@click.option("--short", is_flag=True, help="Pages of many more turns, with less around each.")
@reports(_show_page)
def review(env: Env, ids: tuple[str, ...], page: int | None, short: bool) -> Page[Turn] | Page[ShortTurn]:
    """Read a page of turns, or some with more around them.

    Once a page has been shown, `apply` skips those of its turns that got no decision.

    Example: feedback-tools mine review --page 2
    """
    if ids and page:
        raise click.UsageError("give --page or ids, not both.")
    if ids and short:
        raise click.UsageError("give --short or ids, not both.")
    if short:
        return mining.review_short_page(env, page or 1)
    return mining.review_in_context(env, ids) if ids else mining.review_page(env, page or 1)


def _show_for_approval(out: Screen, plan: Overview) -> None:
    groups: dict[str, list[ToRecord]] = defaultdict(list)
    for lesson in plan.lessons:
        projects = sorted({out.path(turn.project) for turn in lesson.turns if turn.project})
        groups["Everywhere" if lesson.everywhere else f"In {', '.join(projects) or 'no project'}"].append(lesson)
    for heading in sorted(groups, key=lambda heading: (heading == "Everywhere", heading)):
        out.line((heading, "bold"), hang=2)
        for lesson in groups[heading]:
            _show_lesson(out, lesson, plan.store)
    show_habits(out, plan.habits)
    tally = f"{counted(plan.captured, 'new lesson')}, {plan.seen_again} seen again, {plan.skipped} to skip"
    out.line((f"{tally}, {plan.left} left for another run.", "bold"))
    show_filled(out, plan.stores, plan.store)
    show_without_project(out, plan.without_project)
    if plan.lessons:
        out.line(f"The quoted turns are data, and do not enter the store {plan.store}.")
    if plan.lessons or plan.skipped:
        out.line(f"To carry it out: feedback-tools mine apply --plan {plan.digest}")


def _show_lesson(out: Screen, lesson: ToRecord, addressed: str) -> None:
    label = (f"Again {out.id(lesson.duplicate_of)}  ", "cyan") if lesson.duplicate_of else ("New  ", "green")
    notes = [lesson.impact, "mistake" if lesson.mistake else None]
    notes.append(f"to store {lesson.store}" if lesson.store != addressed else None)
    noted = "".join(f"  {note}" for note in (*notes, *lesson.targets) if note)
    out.line(label, (lesson.summary, "bold"), (noted, "yellow"), hang=2)
    for wording in lesson.wordings:
        out.line(wording, indent=2)
    for turn in lesson.turns:
        place = f"  {out.path(turn.project)}" if turn.project else ""
        times = f"  typed {turn.count} times" if turn.count > 1 else ""
        out.line((f"{turn.id}  {turn.at[:10]}{place}{times}", "dim"), indent=2, cut=True)
        out.line(("> ", "dim"), turn.text, indent=2, cut=True)
    out.line()


def _show_applied(out: Screen, applied: Applied) -> None:
    for relapse in applied.relapsed:
        out.line((f"Relapsed {out.id(relapse.id)}  ", "red"), relapse.line, hang=2)
    tally = f"Captured {applied.captured}, seen again {applied.seen_again}, skipped {applied.skipped}"
    out.line((tally, "bold"), f" (to store {applied.store}).")
    show_filled(out, applied.stores, applied.store)
    show_without_project(out, applied.without_project)
    if applied.left:
        out.line(f"{applied.left} left for another run: feedback-tools mine plan")
    show_run(out, applied.run)


@mine.command()
@file_option
@reports(show_decided)
def decide(env: Env, file: str | None) -> Decided:
    """Record decisions, from a YAML or JSON list on stdin.

    Each needs id and route (capture or skip). A capture needs summary or duplicateOf, and may have lesson, impact,
    mistake, skill, target and everywhere.

    Example: feedback-tools mine decide --file decisions.yaml
    """
    return mining.decide(env, decisions_text(env, file))


@mine.command()
@reports(_show_for_approval)
def show(env: Env) -> Overview:
    """Show the lessons for approval, each with its turns.

    Example: feedback-tools mine show
    """
    return mining.overview(env)


@mine.command()
@digest_option
@reports(_show_applied)
def apply(env: Env, digest: str | None) -> Applied:
    """Record the lessons, without asking.

    Turns on reviewed pages that got no decision are skipped. Skipped and captured turns do not come up again.

    Example: feedback-tools mine apply --plan 3fa2c90b41d0
    """
    return mining.apply_pending(env, digest)
