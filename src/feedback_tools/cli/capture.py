"""capture-event and capture-feedback."""

import sys
from functools import partial
from typing import Any

import click

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line, tidy
from feedback_tools.cli import options
from feedback_tools.cli.reporting import file_option, read_input, reports, show_redacted, show_redactions, show_run
from feedback_tools.cli.screen import Screen
from feedback_tools.hosts.projects import origin_here
from feedback_tools.intake.capture import Audience, Captured, Obstacle, Replaced, capture
from feedback_tools.records import events
from feedback_tools.records.events import Draft

_impact = click.option("--impact", type=options.IMPACT, metavar="LEVEL", help=f"If you can tell: {options.LEVELS}.")
_target = click.option("--target", metavar="TYPE:NAME", help=f"Guidance to refine: {', '.join(events.TARGET_TYPES)}.")
_repeats = click.option("--repeats", metavar="ID", help="The earlier lesson that this one repeats.")
_replaces = click.option("--replaces", metavar="ID", help="The lesson, or rule by name, that no longer holds.")
_everywhere = click.option("--everywhere", is_flag=True, help="Tell it in every project, not only in this one.")

_NOT_TOLD = {
    Obstacle.NOT_FEEDBACK: "It will not be {told}: only events tagged feedback are.",
    Obstacle.PROJECT_STORE: "It will not be {told}: only this project's .agents/kb.yaml names the store.",
    Obstacle.OTHER_REPOS: "It will not be {told}: the store is for other repositories than this one.",
    Obstacle.ADDRESSED: "The lesson is addressed, and this does not reword the rule or change that addressed it.",
    Obstacle.NO_HOOK: "It will be {told} {where} once a start-up hook is on: {install}",
    Obstacle.UNTRUSTED_HOOK: "It will be {told} {where} once you trust our hooks. To see how: feedback-tools doctor",
}


def _show(out: Screen, captured: Captured, *, as_event: bool = False) -> None:
    verb = "Already captured " if captured.retried else "Captured "
    out.line((verb, "green"), f"{out.id(captured.id)} in {captured.store}")
    if as_event:
        out.line((out.path(captured.path), "dim"))
    _show_audience(out, captured.briefed, "briefed" if as_event else "told")
    _show_other_reach(out, captured, "brief" if as_event else "tell")
    if captured.relapsed:
        out.line(("This is a relapse: it came up again after it was addressed.", "red"))
    show_redacted(out, captured.redacted)
    show_redactions(out, captured.redactions)
    if captured.replaced:
        _show_replaced(out, captured.replaced)
        show_run(out, captured.run)


def _show_replaced(out: Screen, replaced: Replaced) -> None:
    for lesson in replaced.lessons:
        out.line(f"Withdrew lesson {out.id(lesson)}.")
    for name in replaced.retired_rules:
        out.line(f"Retired rule {name}.")
    for name in replaced.kept_rules:
        out.line((f"Rule {name} still loads: it is guarded, or rests on other lessons too.", "yellow"))
        out.line(f"To reword it: feedback-tools rules save {name}", indent=2)


def _show_audience(out: Screen, briefed: Audience, told: str) -> None:
    projects = ", ".join(map(out.path, briefed.projects)) or "no known project"
    where = "in every project" if briefed.everywhere else f"in {projects}"
    if briefed.confined:
        where = f"only in its store's repositories ({projects})"
    if briefed.obstacle:
        why = _NOT_TOLD[briefed.obstacle].format(told=told, where=where, install=briefed.install_command)
        out.line((why, "yellow"))
    else:
        out.line(f"It will be {told} {where}.")


def _show_other_reach(out: Screen, captured: Captured, tell: str) -> None:
    briefed = captured.briefed
    if briefed.confined or briefed.obstacle not in (None, Obstacle.NO_HOOK, Obstacle.UNTRUSTED_HOOK):
        return
    where, flag = ("only in its own project", "--here") if briefed.everywhere else ("in every project", "--everywhere")
    out.line(f"To {tell} it {where}: feedback-tools lessons edit {out.id(captured.id)} {flag}", hang=2)


def _body(env: Env, file: str | None, given: str | None, amend: str | None) -> str:
    if amend and given is None and not file and (sys.stdin is None or sys.stdin.isatty()):
        return ""
    return read_input(env, "body", file, given)


def _distinct_tags(typed: tuple[str, ...]) -> tuple[str, ...]:
    tags = [one_line(tag) for tag in ",".join(typed).split(",")]
    return tuple(dict.fromkeys(tag for tag in tags if tag))


@click.command("capture-event")
@click.option("--store", metavar="NAME", help="The store to write to, or @default.  [required]")
@click.option("--summary", required=True, help="One line.")
@click.option("--body", metavar="TEXT", help="The body, instead of stdin.")
@file_option
@click.option("--tags", multiple=True, metavar="A,B", help="Tags, separated by commas.")
@click.option("--skill", metavar="NAME", help="The skill that it is about.")
@_target
@_impact
@click.option("--model", help="The model at work.")
@click.option("--harness", help="The host at work.")
@click.option("--amend", metavar="ID", help="The event that this one replaces. Without a body, its body is kept.")
@_repeats
@_replaces
@_everywhere
@click.option("--not-everywhere", is_flag=True, help="With --amend: brief it only where it came from.")
@reports(partial(_show, as_event=True))
def capture_event(
    env: Env,
    store: str | None,
    summary: str,
    body: str | None,
    file: str | None,
    tags: tuple[str, ...],
    target: str | None,
    amend: str | None,
    **facts: Any,
) -> Captured:
    """Append an event to a store. The body comes on stdin.

    \b
    Example: feedback-tools capture-event --store codeassembly --tags feedback \\
                 --summary 'Ask before pushing' --body 'Wait for a yes.'
    """
    if not store:
        raise Problem("missing-store", "--store is missing.", "Feedback goes to: --store codeassembly")
    if facts["not_everywhere"] and (facts["everywhere"] or not amend):
        raise click.UsageError("--not-everywhere goes with --amend, and without --everywhere.")
    draft = Draft(
        summary=summary,
        body=_body(env, file, body, amend),
        origin=origin_here(env),
        tags=_distinct_tags(tags),
        target=target and events.checked_target(target),
        supersedes=amend,
        **facts,
    )
    return capture(env, store, draft)


@click.command("capture-feedback")
@click.argument("lesson")
@click.option("--mistake", is_flag=True, help="Guidance existed, and the agent broke it.")
@_target
@_impact
@_repeats
@_replaces
@_everywhere
@options.store
@reports(_show)
def capture_feedback(env: Env, lesson: str, mistake: bool, target: str | None, store: str, **facts: Any) -> Captured:
    """Record a lesson in one line.

    Example: feedback-tools capture-feedback 'Ask before pushing' --mistake
    """
    if not lesson.strip():
        raise click.UsageError("the lesson is empty.")
    # Redacted before it is cut, since half a secret is no longer recognised.
    first_line = Redactor(env.home)(lesson).strip().partition("\n")[0]
    draft = Draft(
        summary=one_line(first_line, 200),
        body=tidy(lesson),
        origin=origin_here(env),
        tags=("feedback", "mistake") if mistake else ("feedback",),
        target=events.checked_target(target or events.UNDETERMINED),
        **facts,
    )
    return capture(env, store, draft)
