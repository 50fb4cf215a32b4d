"""The status, the latest audit, and every rule and lesson, as one page that needs no network."""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from feedback_tools.base import clock, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, printable
from feedback_tools.guards import log
from feedback_tools.hosts import delivery
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake.audit import past_audits
from feedback_tools.lessons.listing import every_lesson
from feedback_tools.records import guard_entries
from feedback_tools.rules.listing import list_rules
from feedback_tools.rules.replay import Replayed, Week, replay_rules, week_of
from feedback_tools.setup.status import status
from feedback_tools.store import registry

_MARK = b'<meta name="generator" content="feedback-tools report">'
_WEEKS = 12
_WEEKS_UP_TO_THE_RULE = 5


@dataclass(frozen=True)
class Written:
    path: str


def write_report(env: Env, path: Path | None) -> Written:
    """For the user's eyes alone. It replaces an earlier report, and no other file."""
    if path is None:
        files.make_folder(env.state, 0o700)
        path = env.state / "report.html"
    elif path.exists() and not (path.is_file() and _is_report(files.read(path))):
        raise Problem("invalid-args", f"{path} exists, and is not a report.", "Give --out another file's name.")
    files.write(path, _page(env).encode(), 0o600)
    return Written(str(path))


def _is_report(content: bytes) -> bool:
    return not content or _MARK in content[:1000]


def _page(env: Env) -> str:
    redact = redactor(env)

    def as_text(value: object) -> object:
        """Every value passes here on its way into the page, and is escaped afterwards."""
        return printable(redact(value)) if isinstance(value, str) and not isinstance(value, Markup) else value

    jinja = Environment(
        autoescape=True, finalize=as_text, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters.update(counted=counted, thousands="{:,}".format, guard=guard_entries.describe)
    jinja.filters.update(charted=_charted_weeks, week=week_of)
    rules = list_rules(env, None, None).rules
    guarded = [each for each in rules if each.rule.guards]
    replays = replay_rules(env, [each.rule for each in guarded], None, 0).rules if guarded else ()
    lessons = every_lesson(env)
    acted: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in log.entries(delivery.folder_of_guard_hook(env)):
        acted[entry["rule"]][entry["action"]] += 1
    return jinja.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8")).render(
        nonce=Markup(secrets.token_hex()),
        today=clock.stamp(clock.now())[:10],
        folder=redact.folder(str(env.cwd)),
        status=status(env, env.cwd),
        rules=rules,
        replays={(each.rule.store, each.rule.name): replay for each, replay in zip(guarded, replays, strict=True)},
        acted=acted,
        audit=next(reversed(past_audits(env).values()), None),
        lessons=lessons,
        short=registry.ShortIds.of_events(env).short,
        lesson_by_id={lesson.id: lesson for lesson in lessons},
        projects=sorted({project for lesson in lessons for project in lesson.projects}),
    )


def _charted_weeks(replay: Replayed) -> list[Week]:
    """The latest weeks, idle ones too. For an older rule, the weeks that led up to it, then a nameless gap."""
    known = {week.week: week for week in replay.weeks}
    dated = week_of(replay.since) if replay.since else ""
    mondays = _mondays_up_to(max(*known, dated), _WEEKS)
    if dated and dated <= mondays[0]:
        mondays = [*_mondays_up_to(dated, _WEEKS_UP_TO_THE_RULE), "", *mondays[_WEEKS_UP_TO_THE_RULE + 1 :]]
    return [known.get(monday, Week(monday, 0, 0)) for monday in mondays]


def _mondays_up_to(last: str, count: int) -> list[str]:
    return [str(date.fromisoformat(last) - timedelta(weeks=back)) for back in reversed(range(count))]
