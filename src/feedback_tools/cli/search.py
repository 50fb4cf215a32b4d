"""retrieve-events and find-guidance."""

from typing import TYPE_CHECKING

import click

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, tidy
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.search.retrieve import Retrieved, retrieve
from feedback_tools.store.catalog import Filters
from feedback_tools.store.folder import DEFAULT

if TYPE_CHECKING:
    from feedback_tools.search.nearby import Found


def _show_events(out: Screen, retrieved: Retrieved) -> None:
    for each in retrieved.candidates:
        facts = [each.id, each.kb_name, each.captured_at[:10], each.impact, *each.tags]
        facts += [f"seen {each.occurrences} times"] if each.occurrences > 1 else []
        facts += [f"addressed by {reference}" for reference in each.addressed_by]
        out.line((each.summary, "bold"))
        if each.snippet != each.summary:
            out.line(each.snippet, indent=2)
        out.line((", ".join(filter(None, facts)), "dim"), indent=2)
    more = ". For more, raise --limit." if retrieved.total > len(retrieved.candidates) else "."
    out.line(f"{len(retrieved.candidates)} of {retrieved.total:,}{more}" if retrieved.total else "No events match.")


@click.command("retrieve-events")
@click.argument("query", nargs=-1)
@click.option("--store", metavar="NAME", help=f"The store to search.  [default: {DEFAULT}]")
@click.option("--all-kbs", is_flag=True, help="Search every store.")
@click.option("--tag", "tags", multiple=True, help="Only events with this tag.")
@click.option("--skill", metavar="NAME", help="Only events about this skill.")
@click.option("--min-impact", type=options.IMPACT, help="Only events rated this or higher.")
@click.option("--since", metavar="DATE", help="Only from this day on, as 2026-01-31.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N", help="At most N.")
@reports(_show_events)
def retrieve_events(
    env: Env,
    query: tuple[str, ...],
    store: str | None,
    all_kbs: bool,
    tags: tuple[str, ...],
    skill: str | None,
    min_impact: str | None,
    since: str | None,
    limit: int,
) -> Retrieved:
    """Search a store's events, best first.

    Without a query, the newest come first.

    Example: feedback-tools retrieve-events 'push without asking' --tag feedback
    """
    if store and all_kbs:
        raise click.UsageError("give --store or --all-kbs, not both.")
    if since and not clock.restamp(since):
        raise click.UsageError(f"--since '{since}' is not a date. Write it as 2026-01-31.")
    each_tag = tuple(filter(None, (tag.strip() for tag in tidy(",".join(tags)).split(","))))
    filters = Filters(each_tag, skill and tidy(skill), min_impact, clock.restamp(since))
    return retrieve(env, tidy(" ".join(query)), None if all_kbs else store or DEFAULT, filters, limit)


def _show_guidance(out: Screen, found: "Found") -> None:
    out.line((f"Guidance: {counted(len(found.matches), 'passage')} with words in common, best first", "bold"))
    for match in found.matches:
        out.line(f"{match.type}:{match.name}  ", (f"{out.path(match.path)}:{match.line}", "dim"), hang=2)
        out.quote(match.text)
    out.line()
    out.line((f"Captured before: {counted(len(found.lessons), 'lesson')} with words in common", "bold"))
    for lesson in found.lessons:
        out.line((f"{lesson.id}  ", "dim"), lesson.summary, hang=2)


@click.command("find-guidance")
@click.argument("query", nargs=-1, required=True)
@options.project
@options.store
@reports(_show_guidance)
def find_guidance(env: Env, query: tuple[str, ...], project: str, store: str) -> "Found":
    """Search what the agent is told, and earlier lessons.

    Reads CLAUDE.md and AGENTS.md with their imports, rules, skills and subagents, of the user and of the project.

    Example: feedback-tools find-guidance 'commit message style'
    """
    from feedback_tools.search import nearby

    return nearby.find_guidance(env, tidy(" ".join(query)), env.path(project), store)
