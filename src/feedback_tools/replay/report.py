"""Replaying rules over every host's transcripts. It writes nothing."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from feedback_tools import hosts
from feedback_tools.base import clock, parallel
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.memories.memory import Skipped
from feedback_tools.records.rules import Rule
from feedback_tools.replay import evidence, sessions
from feedback_tools.replay.evidence import Trend, Week
from feedback_tools.replay.sessions import EXAMPLE_CHARS, Attempt, Judged, Past, Tally

_EXAMPLES = 10
_SESSIONS_WORTH_SPREADING = 50


@dataclass(frozen=True)
class Example:
    at: str
    project: str | None
    text: str


@dataclass(frozen=True)
class Replayed:
    name: str
    since: str | None  # the rule's date
    hits: int
    stopped: int  # of those, at the time: by a hook, a permission rule or the person
    transcripts: int  # that hold a hit
    before: float | None  # hits in 1,000 calls
    after: float | None
    trend: Trend
    weeks: tuple[Week, ...]
    examples: tuple[Example, ...]  # the latest first


@dataclass(frozen=True)
class Replay:
    calls: int
    transcripts: int
    rules: tuple[Replayed, ...]
    skipped: tuple[Skipped, ...]


def replay(env: Env, rules: list[Rule], since: str | None) -> Replay:
    pasts = [Past(host, paths) for host in hosts.every(env.detached()) for paths in host.sessions()]
    total = Judged(set(), [Tally() for _ in rules], [])
    for each in _judge_each(env, rules, since, pasts):
        total.calls.update(each.calls)
        total.skipped.extend(each.skipped)
        for whole, part in zip(total.tallies, each.tallies, strict=True):
            whole.add(part)
    read = sum(len(past.transcripts) for past in pasts) - len(total.skipped)
    replayed = (_replayed(env, rule, tally) for rule, tally in zip(rules, total.tallies, strict=True))
    return Replay(len(total.calls), read, tuple(replayed), tuple(total.skipped))


def _judge_each(env: Env, rules: list[Rule], since: str | None, pasts: list[Past]) -> Iterator[Judged]:
    work = partial(sessions.judged, rules, since or "")
    results = parallel.spread(work, pasts) if len(pasts) > _SESSIONS_WORTH_SPREADING else map(work, pasts)
    for count, result in enumerate(results, 1):
        env.progress(f"Judging session {count} of {len(pasts)}")
        yield result


def _replayed(env: Env, rule: Rule, tally: Tally) -> Replayed:
    attempts = tally.attempts.values()
    call_times, hit_times = list(tally.calls.values()), [attempt.at for attempt in attempts]
    before, after = evidence.sides(call_times, hit_times, clock.restamp(rule.since))
    latest = heapq.nlargest(_EXAMPLES, attempts, key=lambda attempt: attempt.at)
    return Replayed(
        name=rule.name,
        since=rule.since,
        hits=len(attempts),
        stopped=sum(attempt.stopped for attempt in attempts),
        transcripts=len({attempt.transcript for attempt in attempts}),
        before=before.rate,
        after=after.rate,
        trend=evidence.trend(before, after),
        weeks=evidence.weeks(call_times, hit_times),
        examples=tuple(_example(Redactor(env.home), attempt) for attempt in latest),
    )


def _example(redact: Redactor, attempt: Attempt) -> Example:
    text = redact(attempt.text)
    shown = text if len(text) <= EXAMPLE_CHARS else text[:EXAMPLE_CHARS] + "…"
    return Example(attempt.at, attempt.cwd and redact.folder(attempt.cwd), shown)
