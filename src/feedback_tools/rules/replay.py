"""Replaying rules over every host's transcripts. It writes nothing."""

import heapq
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, partial
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from feedback_tools import hosts
from feedback_tools.base import checkouts, clock, parallel
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word
from feedback_tools.guards import call as live
from feedback_tools.guards.call import Places
from feedback_tools.guards.decide import judge
from feedback_tools.guards.guard import WATCH, Guard
from feedback_tools.guards.index import GuardIndex
from feedback_tools.guards.session import Session
from feedback_tools.guards.triggers import Hit
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.projects import project_at
from feedback_tools.hosts.transcripts import Call, Compaction, Moment, Outcome, TurnEnd, start_of
from feedback_tools.memories.memory import Skipped
from feedback_tools.records.projects import Project, Scope
from feedback_tools.records.rules import Rule
from feedback_tools.rules import listing, saving, stored
from feedback_tools.rules.stored import rule_of

# What calls and hits add up to: by week, and on either side of a rule's date. Pure.


_FEWEST_EXPECTED_HITS = 5  # on each side; with fewer, the normal approximation does not hold
_STANDARD_ERRORS = 2  # chance alone goes further about one time in twenty


class Trend(Word):
    TOO_FEW = "too-few"
    FELL = "fell"
    ROSE = "rose"
    UNCLEAR = "unclear"  # the difference is within chance


class Side(NamedTuple):
    """The time before a rule's date, or after it."""

    calls: int
    hits: int

    @property
    def rate(self) -> float | None:
        """Hits in 1,000 calls."""
        return round(1000 * self.hits / self.calls, 2) if self.calls else None


@dataclass(frozen=True)
class Week:
    week: str  # the date of its Monday, in UTC
    calls: int
    hits: int


def week_of(stamp: str) -> str:
    day = date.fromisoformat(stamp[:10])
    return (day - timedelta(days=day.weekday())).isoformat()


def weeks(call_times: list[str], hit_times: list[str]) -> tuple[Week, ...]:
    """Oldest first, and only those in which something happened."""
    calls, hits = Counter(map(week_of, call_times)), Counter(map(week_of, hit_times))
    return tuple(Week(week, calls[week], hits[week]) for week in sorted(calls | hits))


def sides(call_times: list[str], hit_times: list[str], dated: str | None) -> tuple[Side, Side]:
    """All is before a rule that has no date yet."""
    before = Side(_count_before(call_times, dated), _count_before(hit_times, dated))
    return before, Side(len(call_times) - before.calls, len(hit_times) - before.hits)


def _count_before(times: list[str], dated: str | None) -> int:
    return sum(dated is None or time < dated for time in times)


def trend(before: Side, after: Side) -> Trend:
    """If the rule made no difference, each side would have the share of the hits that it has of the calls."""
    hits = before.hits + after.hits
    share = after.calls / max(before.calls + after.calls, 1)
    if hits * min(share, 1 - share) < _FEWEST_EXPECTED_HITS:
        return Trend.TOO_FEW
    excess = after.hits - hits * share
    if abs(excess) < _STANDARD_ERRORS * sqrt(hits * share * (1 - share)):
        return Trend.UNCLEAR
    return Trend.ROSE if excess > 0 else Trend.FELL


# What can still be told of the folders in which a past session worked.


class PastPlaces(Places):
    """A folder may be gone, and its branch has moved on, so the transcript's word comes before the disk's."""

    def __init__(self, env: Env, first: Moment) -> None:
        self.env = env
        self.home = str(env.home)
        self.started_in = first.cwd
        self.now = first
        self._projects: dict[str, Project] = {}

    def root(self, folder: str) -> str | None:
        if top := _top_of(folder):
            return top
        holders = filter(None, (self.started_in, self.now.cwd))
        return next((holder for holder in holders if f"{folder}/".startswith(f"{holder}/")), None)

    def branch(self, folder: str) -> str | None:
        """Only that of the checkout in which the agent stood was recorded."""
        return self.now.branch if self.now.cwd and self.root(folder) == self.root(self.now.cwd) else None

    def in_scope(self, repos: tuple[str, ...], folder: str) -> bool:
        if not _is_usable(folder):
            return False
        root = self.root(folder) or folder
        if root not in self._projects:
            self._projects[root] = project_at(self.env, Path(root))
        return Scope(repos).applies_in(self._projects[root])


@cache
def _top_of(folder: str) -> str | None:
    top = checkouts.top_of(Path(folder)) if _is_usable(folder) else None
    return str(top) if top else None


def _is_usable(folder: str) -> bool:
    return os.path.isabs(folder) and "\0" not in folder


# Judging one past session, call by call, with the function that the hook uses.


EXAMPLE_CHARS = 300
_KEPT_CHARS = 1000  # more than an example shows, since it is redacted later
_HELD_BACK = (Outcome.STOPPED, Outcome.REJECTED)


class Attempt(NamedTuple):
    """A call, or the end of a turn, that would have set off one of a rule's guards."""

    at: str
    transcript: Path
    cwd: str | None
    text: str
    stopped: bool


@dataclass
class Tally:
    """Of one rule. By the moment's key, so that what a resumed or forked session repeats counts once."""

    calls: dict[str, str] = field(default_factory=dict)  # the times of those in the rule's repositories
    attempts: dict[str, Attempt] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        """A repeat may bear a later time than the moment had, so the one that is here stays."""
        self.calls.update({key: at for key, at in other.calls.items() if key not in self.calls})
        self.attempts.update({key: each for key, each in other.attempts.items() if key not in self.attempts})


class Judged(NamedTuple):
    calls: set[str]  # their keys
    tallies: list[Tally]  # in the order of the rules
    skipped: list[Skipped]


class Past(NamedTuple):
    host: Host
    transcripts: list[Path]  # the session's and its subagents'


def judged(rules: Sequence[Rule], since: str, past: Past) -> Judged:
    """What came before `since` is not counted, but may be what a later call owes a test run for."""
    moments, skipped = _read(past)
    result = Judged(set(), [Tally() for _ in rules], skipped)
    if not moments:
        return result
    tally_of = _tally_of_each_guard(rules, result.tallies)
    guards, session, places = GuardIndex(tally_of), Session(), PastPlaces(past.host.env, moments[0][0])
    for moment, transcript in moments:
        places.now = moment
        call = _as_live(moment)
        verdict = judge(guards, call, session, places)
        outcome = moment.outcome if isinstance(moment, Call) else Outcome.RAN
        held_back = outcome in _HELD_BACK
        if not held_back:
            session = verdict.session
        if outcome is Outcome.FAILED:
            session = session.failed(moment.key)
        if moment.at < since:
            continue
        for hit in verdict.hits:
            attempt = Attempt(moment.at, transcript, moment.cwd, _text(call, hit), held_back)
            tally_of[hit.guard].attempts.setdefault(moment.key, attempt)
        if isinstance(moment, Call):
            _count(moment, rules, result, places)
    return result


def _tally_of_each_guard(rules: Sequence[Rule], tallies: list[Tally]) -> dict[Guard, Tally]:
    tally_of: dict[Guard, Tally] = {}
    for rule, tally in zip(rules, tallies, strict=True):
        tally_of |= dict.fromkeys(_guards(rule), tally)
    return tally_of


def _count(call: Call, rules: Sequence[Rule], result: Judged, places: PastPlaces) -> None:
    """For the session, and for each rule that could have stopped it."""
    result.calls.add(call.key)
    for rule, tally in zip(rules, result.tallies, strict=True):
        if call.key in tally.attempts or _applies(rule, call, places):
            tally.calls[call.key] = call.at


def _read(past: Past) -> tuple[list[tuple[Call | TurnEnd, Path]], list[Skipped]]:
    """In the order in which the hook would have met them: a subagent's test run counts for the whole session."""
    threads, skipped = [], []
    for path in past.transcripts:
        try:
            threads.append(
                [(each, path) for each in past.host.transcripts.calls(path) if not isinstance(each, Compaction)]
            )
        except OSError as error:
            skipped.append(Skipped.unreadable(path, error))
    return list(heapq.merge(*threads, key=lambda pair: pair[0].at)), skipped


def _guards(rule: Rule) -> list[Guard]:
    """Each only watches: the transcript tells whether a call was stopped, and today's guards were not there."""
    return replace(rule, guards=tuple({**entry, "action": WATCH} for entry in rule.guards)).compiled()


def _text(call: live.Call, hit: Hit) -> str:
    """A script is shown whole if it fits, since that is how a wrong hit is told."""
    return call.command if 0 < len(call.command) <= EXAMPLE_CHARS else start_of(hit.text, _KEPT_CHARS)


def _applies(rule: Rule, call: Call, places: PastPlaces) -> bool:
    return all(places.in_scope(repos, call.cwd or "") for repos in (rule.scope.repos, rule.store_repos) if repos)


def _as_live(moment: Call | TurnEnd) -> live.Call:
    if isinstance(moment, TurnEnd):
        return live.Call(folder=moment.cwd, agent=moment.agent or "", reply=moment.reply)
    return live.Call(
        folder=moment.cwd,
        id=moment.key,
        agent=moment.agent or "",
        tool=moment.tool,
        input=moment.input,
        command=moment.command or "",
        edits=[live.Edit(edit.path, edit.added) for edit in moment.edits],
    )


# The rules to replay: saved ones, or a document that is not saved yet.


def saved(env: Env, name: str | None, store_name: str | None) -> list[Rule]:
    """The rule of this name, or all that have a guard."""
    if name is None:
        return [rule for rule in _all(env, store_name) if rule.guards]
    store = stored.find(env, name, store_name)
    rule = replace(stored.confined(store, stored.versions(store, name)[0]), since=_date_of(env, name, store.name))
    return [_require_guards(rule, f"the rule '{name}'")]


def drafted(env: Env, name: str | None, store_name: str | None, document: str, file: str) -> Rule:
    """Read as saving would read it. Under a saved rule's name, it has that rule's date."""
    where = "stdin" if file == "-" else file
    rule = saving.parsed(env, name or Path(where).stem, document, where, Redactor(env.home))
    if name:
        rule = stored.confined(saving.store_for(env, name, store_name), rule)
    return _require_guards(replace(rule, since=name and _date_of(env, name, store_name)), where)


def _all(env: Env, store_name: str | None) -> list[Rule]:
    """Identical rules in two stores load once, and so count once."""
    rules: list[Rule] = []
    for each in listing.list_rules(env, store_name, None).rules:
        rule = replace(rule_of(each), since=each.since)
        if not any(known.name == rule.name and known.acts_the_same_as(rule) for known in rules):
            rules.append(rule)
    return rules


def _date_of(env: Env, name: str, store_name: str | None) -> str | None:
    return next((rule.since for rule in _all(env, store_name) if rule.name == name), None)


def _require_guards(rule: Rule, where: str) -> Rule:
    if not rule.guards:
        step = "Give it one, as in guards: [{command: git push, action: watch}]"
        raise Problem("invalid-rule", f"{where} has no guard, so there is nothing to count.", step)
    return rule


# Replaying rules over every host's transcripts. It writes nothing.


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
    pasts = [Past(host, paths) for host in hosts.every(env.detached()) for paths in host.transcripts.sessions()]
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
    work = partial(judged, rules, since or "")
    results = parallel.spread(work, pasts) if len(pasts) > _SESSIONS_WORTH_SPREADING else map(work, pasts)
    for count, result in enumerate(results, 1):
        env.progress(f"Judging session {count} of {len(pasts)}")
        yield result


def _replayed(env: Env, rule: Rule, tally: Tally) -> Replayed:
    attempts = tally.attempts.values()
    call_times, hit_times = list(tally.calls.values()), [attempt.at for attempt in attempts]
    before, after = sides(call_times, hit_times, clock.restamp(rule.since))
    latest = heapq.nlargest(_EXAMPLES, attempts, key=lambda attempt: attempt.at)
    return Replayed(
        name=rule.name,
        since=rule.since,
        hits=len(attempts),
        stopped=sum(attempt.stopped for attempt in attempts),
        transcripts=len({attempt.transcript for attempt in attempts}),
        before=before.rate,
        after=after.rate,
        trend=trend(before, after),
        weeks=weeks(call_times, hit_times),
        examples=tuple(_example(Redactor(env.home), attempt) for attempt in latest),
    )


def _example(redact: Redactor, attempt: Attempt) -> Example:
    text = redact(attempt.text)
    shown = text if len(text) <= EXAMPLE_CHARS else text[:EXAMPLE_CHARS] + "…"
    return Example(attempt.at, attempt.cwd and redact.folder(attempt.cwd), shown)
