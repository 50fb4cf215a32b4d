"""audit: the steps that the skill takes one by one."""

from itertools import groupby

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line
from feedback_tools.cli import options
from feedback_tools.cli.batch import decisions_text, digest_option, show_decided, show_page_heading
from feedback_tools.cli.replay import show_examples
from feedback_tools.cli.reporting import file_option, reports, show_run, show_skipped
from feedback_tools.cli.screen import Screen
from feedback_tools.intake import audit as auditing
from feedback_tools.intake.audit import Applied, Finding, Listing, Overview, Passage
from feedback_tools.intake.batch import Decided, Page


@click.group(cls=options.InOrder, subcommand_metavar="STEP")
def audit() -> None:
    """See which of your instructions agents broke.

    These are the steps that /audit-guidance takes. Your files are never edited.

    Example: feedback-tools audit plan --project .
    """


def _show_listing(out: Screen, listed: Listing) -> None:
    show_skipped(out, listed.skipped)
    for stale in listed.stale:
        out.line(("Its instruction has changed or gone: ", "yellow"), f"rule {stale}", hang=2)
    found = f" in {counted(len(listed.files), 'file')}, on {counted(listed.pages, 'page')}."
    out.line((f"{counted(len(listed.items), 'instruction')} to judge", "bold"), found)
    for path in listed.files:
        out.line(out.path(path), indent=2)
    out.line(f"This machine has {counted(listed.transcripts, 'transcript')} to replay.")
    if listed.judged:
        out.line(f"Left out {listed.judged} judged before. To take them too: feedback-tools audit plan --again")
    if listed.decided:
        out.line(f"Kept {counted(listed.decided, 'decision')} from the last plan.")
    if listed.items:
        out.line("To read them: feedback-tools audit review --page 1")


@audit.command()
@click.option("--project", metavar="DIR", help="Only this project's files, and your own.")
@click.option("--again", is_flag=True, help="Also take what earlier audits judged.")
@reports(_show_listing)
def plan(env: Env, project: str | None, again: bool) -> Listing:
    """Find the instructions that were not yet judged.

    Example: feedback-tools audit plan --project .
    """
    return auditing.make_plan(env, project, again=again)


def _show_page(out: Screen, page: Page[Passage]) -> None:
    if not page.items:
        out.line("No instructions to judge.")
        return
    show_page_heading(out, page)
    for under, passages in groupby(page.items, lambda passage: passage.under):
        out.line()
        out.line((under, "bold"))
        for passage in passages:
            for number, line in enumerate(filter(str.strip, passage.text.split("\n"))):
                out.quote(line, "" if number else passage.id or "")


@audit.command()
@click.option("--page", type=click.IntRange(1), default=1, metavar="N", help="Which page; the first, if not given.")
@reports(_show_page)
def review(env: Env, page: int) -> Page[Passage]:
    """Read the files, with an id beside each instruction.

    Once a page has been shown, `apply` skips those of its instructions that got no decision.

    Example: feedback-tools audit review --page 2
    """
    return auditing.review_page(env, page)


@audit.command()
@file_option
@reports(show_decided)
def decide(env: Env, file: str | None) -> Decided:
    """Record decisions, from a YAML or JSON list on stdin.

    Each needs id and route (guard or skip). A guard needs name and guards, written as in a rule. Give summary only
    where the instruction's words cannot stand alone.

    Example: feedback-tools audit decide --file decisions.yaml
    """
    return auditing.decide(env, decisions_text(env, file))


def _show_overview(out: Screen, found: Overview) -> None:
    show_skipped(out, found.skipped)
    calls = counted(found.calls, "call")
    checked = counted(len(found.instructions), "checked instruction")
    broken = sum(each.hits > each.stopped and not each.conditional for each in found.instructions)
    if not found.instructions:
        out.line(("No instruction has been given a guard, so nothing was replayed.", "bold"))
    elif not found.calls and not any(each.hits for each in found.instructions):
        out.line(("No call was made where these instructions hold, since they were written.", "bold"))
    elif broken:
        out.line((f"Broken in {calls}: {broken} of {checked}.", "bold"))
    else:
        out.line((f"Nothing was broken in {calls}, of {checked}.", "green"))
    for finding in found.instructions:
        if finding.hits:
            out.line()
            _show_finding(out, finding)
    out.line()
    for finding in found.instructions:
        if not finding.hits:
            place = f"  {out.path(finding.path)}:{finding.line}, no hit  "
            out.line(f"{finding.id}  ", (finding.name, "bold"), (place, "dim"), one_line(finding.text, 60), cut=True)
    out.line(f"To make no rule: feedback-tools audit apply --plan {found.digest} --none")
    if found.instructions:
        out.line(f"To make rules of all, or of the ids that you add: feedback-tools audit apply --plan {found.digest}")


def _show_finding(out: Screen, finding: Finding) -> None:
    nouns = ("occasion", "occasions") if finding.conditional else ("breach", "breaches")
    count = counted(finding.hits - finding.stopped, *nouns)
    count += f" and {counted(finding.stopped, 'attempt')} stopped at the time" if finding.stopped else ""
    count += f", in {counted(finding.transcripts, 'transcript')}"
    out.line(f"{finding.id}  ", (finding.name, "bold"), f"  {count}", hang=2)
    dated = f"since {finding.since[:10]}" if finding.since else "no date, so hits may be older than the instruction"
    out.line((f"{out.path(finding.path)}:{finding.line}, {dated}", "dim"), indent=2)
    out.line(("> ", "dim"), one_line(finding.text), indent=2, hang=4)
    out.line(f"{'; '.join(finding.guards)} ({finding.reach})", indent=2, hang=4)
    show_examples(out, finding.examples)


@audit.command()
@click.option("--examples", type=click.IntRange(0), default=3, metavar="N", help="Of each one's latest hits; 3.")
@reports(_show_overview)
def show(env: Env, examples: int) -> Overview:
    """Count how often each was broken, the worst first.

    An instruction is judged in its file's scope, and from its own date. This changes nothing.

    Example: feedback-tools audit show
    """
    return auditing.overview(env, examples)


def _show_applied(out: Screen, applied: Applied) -> None:
    if applied.rules:
        made = f"Made {counted(len(applied.rules), 'rule')}"
        out.line((made, "bold"), f" in store {', '.join(applied.stores)}: {', '.join(applied.rules)}.")
    if applied.run:
        out.line(f"{counted(applied.judged, 'instruction')} will not come up again unless changed.")
    show_run(out, applied.run)


@audit.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@digest_option
@click.option("--none", is_flag=True, help="Make no rule, and only remember what was judged.")
@reports(_show_applied)
def apply(env: Env, ids: tuple[str, ...], digest: str | None, none: bool) -> Applied:
    """Make rules of these instructions or all, without asking.

    What was decided, or was on a reviewed page, does not come up again until its words change.

    Example: feedback-tools audit apply --plan 3fa2c90b41d0
    """
    if ids and none:
        raise click.UsageError("give --none or ids, not both.")
    return auditing.apply_pending(env, digest, ids if ids or none else None)
