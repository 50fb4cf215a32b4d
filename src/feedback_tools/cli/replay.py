"""rules replay, and its chart."""

from math import ceil

import click

from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line
from feedback_tools.cli import options
from feedback_tools.cli.options import rule_names
from feedback_tools.cli.reporting import read_input, reports, show_skipped, wants_json
from feedback_tools.cli.screen import Screen
from feedback_tools.rules.replay import Example, Replay, Replayed, Trend, Week, drafted, replay_rules, saved, week_of

_LATEST_WEEKS = 10
_WEEKS_UP_TO_THE_RULE = 5
_BAR_COLUMNS = 20
_EXAMPLES = 10
_EXAMPLES_OF_EACH = 3  # when several rules are shown
_TRENDS = {
    Trend.TOO_FEW: ("Too few calls to tell whether the rule worked.", "yellow"),
    Trend.FELL: ("Attempts have fallen since the rule.", "green"),
    Trend.ROSE: ("Attempts have risen since the rule.", "red"),
    Trend.UNCLEAR: ("No clear change since the rule.", "yellow"),
}


def _show_replay(out: Screen, replay: Replay) -> None:
    show_skipped(out, replay.skipped)
    if not replay.rules:
        out.line("No rule has a guard. To try one: feedback-tools rules replay --file rule.md")
        return
    out.line(f"Judged {counted(replay.calls, 'call')} in {counted(replay.transcripts, 'transcript')}.")
    if not replay.transcripts:
        out.line("Replay reads the sessions that your agents have kept on this machine.")
        return
    for rule in replay.rules:
        out.line()
        _show_rule(out, rule)
        show_examples(out, rule.examples)


def show_examples(out: Screen, examples: tuple[Example, ...]) -> None:
    for example in examples:
        note = "  stopped at the time" if example.stopped else ""
        out.line((f"{example.at[:10]}  {example.project or ''}{note}", "dim"), indent=2, cut=True)
        out.line(("> ", "dim"), one_line(example.text), indent=2, hang=4)


def _show_rule(out: Screen, rule: Replayed) -> None:
    where = f" in {counted(rule.transcripts, 'transcript')}" if rule.hits else ""
    stopped = f", {rule.stopped:,} stopped at the time" if rule.stopped else ""
    out.line((rule.name, "bold"), f"  {counted(rule.hits, 'hit')}{where}{stopped}", hang=2)
    if rule.hits:
        _show_chart(out, rule)
    if rule.since:
        rates = f"{_rate(rule.before)} before {rule.since[:10]}, {_rate(rule.after)} after"
        out.line(f"Hits in 1,000 calls: {rates}.", indent=2)
        out.line(_TRENDS[rule.trend], indent=2)
    else:
        out.line(f"Hits in 1,000 calls: {_rate(rule.before)}. The rule has no date to compare by.", indent=2)


def _rate(rate: float | None) -> str:
    return "no calls" if rate is None else f"{rate:,g}"


def _show_chart(out: Screen, rule: Replayed) -> None:
    """A bar is a week's rate, so a busy week looks no worse than a quiet one."""
    dated = rule.since and week_of(rule.since)
    rows = _rows(rule.weeks, dated)
    highest = max(map(_share, rows))
    out.line((f"{'Week of':{12 + _BAR_COLUMNS}}{'Hits':>7}{'Calls':>9}", "dim"), indent=2)
    for row in rows:
        bar = "█" * ceil(_BAR_COLUMNS * _share(row) / highest) if row.hits else ""
        mark = f"  ← rule, {rule.since[:10]}" if rule.since and row.week == dated else ""
        counts = f"{row.hits:>7,}{row.calls:>9,}"
        out.line(f"{row.week}  ", (f"{bar:{_BAR_COLUMNS}}", "cyan"), counts, (mark, "bold"), indent=2, cut=True)


def _rows(weeks: tuple[Week, ...], dated: str | None) -> list[Week]:
    """The latest weeks that had calls, and those that led up to the rule's own, which is always there."""
    by_date = {week.week: week for week in weeks}
    if dated:
        by_date.setdefault(dated, Week(dated, 0, 0))
    dates = sorted(by_date)
    shown = set(dates[-_LATEST_WEEKS:])
    if dated:
        shown.update(dates[: dates.index(dated) + 1][-_WEEKS_UP_TO_THE_RULE:])
    return [by_date[each] for each in sorted(shown)]


def _share(week: Week) -> float:
    return week.hits / max(week.calls, week.hits, 1)


@click.command()
@click.argument("name", required=False, shell_complete=rule_names)
@click.option("--file", metavar="DOCUMENT", help="Try this rule, saved or not; - is stdin.")
@options.since
@click.option("--examples", type=click.IntRange(0), metavar="N", help="Show this many of each rule's latest hits.")
@options.only_store
@reports(_show_replay)
def replay(
    env: Env, name: str | None, file: str | None, since: str | None, examples: int | None, store: str | None
) -> Replay:
    """Count how often guards would have fired in past sessions.

    It changes nothing. Without a name or a file, it takes every rule that has a guard.

    Example: feedback-tools rules replay --file rule.md
    """
    rules = [drafted(env, name, store, read_input(env, "rule", file), file)] if file else saved(env, name, store)
    if examples is None:
        examples = _EXAMPLES if len(rules) == 1 or wants_json() else _EXAMPLES_OF_EACH
    return replay_rules(env, rules, since, examples)
