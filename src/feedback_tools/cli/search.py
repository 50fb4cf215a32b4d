"""retrieve-events and find-guidance."""

from typing import TYPE_CHECKING

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line, tidy
from feedback_tools.cli import options
from feedback_tools.cli.reporting import reports
from feedback_tools.cli.screen import Screen
from feedback_tools.lessons.search import Candidate, Filters, Retrieved, retrieve
from feedback_tools.store.folder import DEFAULT
from feedback_tools.store.registry import stores_to_read

if TYPE_CHECKING:
    from feedback_tools.rules.guidance import AlreadySaid


def _show_events(out: Screen, retrieved: Retrieved) -> None:
    if not retrieved.total:
        out.line("No events match.")
        return
    for candidate in retrieved.candidates:
        out.line((candidate.summary, "bold"))
        if candidate.snippet != candidate.summary:
            out.line(candidate.snippet, indent=2)
        out.line((_facts(out, candidate), "dim"), indent=2)
    shown = len(retrieved.candidates)
    more = " For more, raise --limit." if retrieved.total > shown else ""
    out.line(f"{shown} of {retrieved.total:,}.{more}")


def _facts(out: Screen, candidate: Candidate) -> str:
    facts = [out.id(candidate.id), candidate.kb_name, candidate.captured_at[:10], candidate.impact, *candidate.tags]
    if candidate.occurrences > 1:
        facts.append(f"seen {candidate.occurrences} times")
    facts += [f"addressed by {reference}" for reference in candidate.addressed_by]
    return ", ".join(filter(None, facts))


@click.command("retrieve-events")
@click.argument("query", nargs=-1)
@click.option("--store", metavar="NAME", help="Search only this store.")
@click.option("--all-kbs", is_flag=True, help="Also search a team's stores, and the project's.")
@click.option("--tag", "tags", multiple=True, help="Only events with this tag.")
@click.option("--skill", metavar="NAME", help="Only events about this skill.")
@click.option("--min-impact", type=options.IMPACT, metavar="LEVEL", help=f"At least this: {options.LEVELS}.")
@options.since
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
    """Search your stores' events, best first.

    Without a query, the newest come first.

    Example: feedback-tools retrieve-events 'push without asking' --tag feedback
    """
    if store and all_kbs:
        raise click.UsageError("give --store or --all-kbs, not both.")
    each_tag = tuple(filter(None, (tag.strip() for tag in tidy(",".join(tags)).split(","))))
    filters = Filters(each_tag, skill and tidy(skill), min_impact, since)
    stores = stores_to_read(env, store, all_kbs=all_kbs, with_project=True)
    return retrieve(env, tidy(" ".join(query)), stores, filters, limit)


def _show_guidance(out: Screen, found: "AlreadySaid") -> None:
    out.line((f"Guidance: {counted(len(found.matches), 'passage')} with words in common", "bold"))
    for match in found.matches:
        out.line(f"{match.type}:{match.name}  ", (f"{out.path(match.path)}:{match.line}", "dim"), hang=2)
        out.quote(match.text)
    out.line()
    out.line((f"Captured before: {counted(len(found.lessons), 'lesson')} with words in common", "bold"))
    for lesson in found.lessons:
        told = "told only in another project" if lesson.told == "elsewhere" else f"told {lesson.told}"
        facts = [f"addressed by {each}" for each in lesson.addressed_by] or [told]
        out.line((f"{out.id(lesson.id)}  ", "dim"), lesson.summary, _note(lesson.store, facts), hang=2)
    out.line()
    out.line((f"In force here: {counted(len(found.rules), 'rule')}", "bold"))
    for rule in found.rules:
        facts = ["guarded" if rule.guarded else "", "" if rule.scope == "in every project" else rule.scope]
        out.line(f"{rule.name}: {one_line(rule.text, 160)}", _note(rule.store, facts), hang=2)


def _note(store: str, facts: list[str]) -> tuple[str, str]:
    said = "; ".join(filter(None, facts))
    notes = ["" if store == DEFAULT else f"in store {store}", said]
    return "".join(f"  ({note})" for note in notes if note), "dim"


@click.command("find-guidance")
@click.argument("query", nargs=-1, required=True)
@options.project
@click.option("--all-projects", is_flag=True, help="The memories of every project on this machine.")
@click.option("--store", metavar="NAME", help="Only this store's lessons, if it has any.")
@reports(_show_guidance)
def find_guidance(
    env: Env, query: tuple[str, ...], project: str, all_projects: bool, store: str | None
) -> "AlreadySaid":
    """Search what the agent is told, and earlier lessons.

    Reads CLAUDE.md and AGENTS.md with their imports, rules, skills and subagents, of the user and of the project,
    and the project's memories. Lists the rules in force here too. Give key words and synonyms, in any languages.

    Example: feedback-tools find-guidance 'commit message subject Nachricht'
    """
    from feedback_tools.rules import guidance  # slow to load, and retrieve-events has no use for it

    return guidance.find_guidance(env, tidy(" ".join(query)), env.project_folder(project), store, all_projects)
