"""Replaying rules over every host's transcripts. It writes nothing."""

import heapq
import os
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from feedback_tools import hosts
from feedback_tools.base import checkouts, clock, parallel
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word
from feedback_tools.guards.checks import after_report
from feedback_tools.guards.decide import decide
from feedback_tools.guards.guard import WATCH, Guard, GuardIndex
from feedback_tools.guards.moment import Kind, Moment, Outcome
from feedback_tools.guards.places import Places, lies_in
from feedback_tools.guards.session import Session
from feedback_tools.guards.triggers import Hit
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.repositories import Repositories, Repository
from feedback_tools.hosts.transcripts import start_of
from feedback_tools.memories.memory import Skipped
from feedback_tools.records.rules import Rule
from feedback_tools.rules import checks, editing, listing, stored

EXAMPLE_CHARS = 300
_KEPT_CHARS = 1000  # more than an example shows, since it is redacted later
_SESSIONS_WORTH_SPREADING = 50


# The rules to replay: saved ones, or a document that is not saved yet.


def saved(env: Env, name: str | None, store_name: str | None) -> list[Rule]:
    """The rule of this name, or all that have a guard."""
    if name is None:
        return [rule for rule in _all(env, store_name) if rule.guards]
    store = stored.find(env, name, store_name)
    rule = replace(store.confined(stored.versions(store, name)[0]), since=_date_of(env, name, store.name))
    return [_require_guards(rule, f"the rule '{name}'")]


def drafted(env: Env, name: str | None, store_name: str | None, document: str, file: str) -> Rule:
    """Read as saving would read it. Under a saved rule's name, it has that rule's date."""
    where = "stdin" if file == "-" else file
    rule = checks.checked_rule(env, name or Path(where).stem, document, where, Redactor(env.home))
    if name:
        rule = editing.store_for(env, name, store_name).confined(rule)
    return _require_guards(replace(rule, since=name and _date_of(env, name, store_name)), where)


def _all(env: Env, store_name: str | None) -> list[Rule]:
    """Identical rules in two stores load once, and so count once."""
    rules: list[Rule] = []
    for each in listing.list_rules(env, store_name, None).rules:
        rule = each.rule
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


# What calls and hits add up to: by week, and on either side of a rule's date.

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
    calls, hits = (sum(not dated or time < dated for time in times) for times in (call_times, hit_times))
    return Side(calls, hits), Side(len(call_times) - calls, len(hit_times) - hits)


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


# Deciding on each moment of a past session, with the function that the hook uses.


class _PastPlaces(Places):
    """A folder may be gone, and its branch has moved on, so the transcript's word comes before the disk's."""

    is_live = False
    now: Moment
    repositories: dict[str, Repository]  # by the folders in which sessions started

    def root(self, folder: str) -> str | None:
        return super().root(folder) or (self.now.folder if lies_in(folder, self.now.folder) else None)

    def branch(self, folder: str) -> str | None:
        """Only that of the checkout in which the agent stood was recorded."""
        return self.now.branch if self.now.folder and self.root(folder) == self.root(self.now.folder) else None

    def can_work_in(self, folder: str) -> bool:
        return os.path.isabs(folder) and "\0" not in folder

    def _is_covered(self, repos: tuple[str, ...], folder: str) -> bool:
        start = self.started_in if lies_in(folder, self.started_in) else None
        found = self.repositories.get(folder) or self.repositories.get(start or "")
        if (
            not found
            or checkouts.is_here(folder)
            or (folder not in self.repositories and checkouts.is_here(start or ""))
        ):
            return super()._is_covered(repos, folder)
        remotes = [self._spelt(each) if checkouts.is_folder(each) else each for each in found.remotes]
        return checkouts.repos_cover(repos, [self._spelt(each) for each in (found.folder, start or folder)], remotes)


class _Attempt(NamedTuple):
    """A call, or the end of a turn, that would have set off one of a rule's guards."""

    at: str
    transcript: Path
    folder: str | None
    text: str
    stopped: bool
    is_call: bool


_Limits = tuple[tuple[str, ...], ...]  # lists of `repos`, all of which must cover a call


def _limits(rule: Rule) -> _Limits:
    return tuple(filter(None, (rule.scope.repos, rule.store_repos)))


class _Tally:
    """By the moment's key, so that what a resumed or forked session repeats counts once."""

    def __init__(self, rules: list[Rule]) -> None:
        self.calls: dict[_Limits, dict[str, str]] = {limits: {} for limits in ((), *map(_limits, rules))}  # their times
        self.attempts: list[dict[str, _Attempt]] = [{} for _ in rules]
        self.too_early: set[str] = set()  # the keys of moments before the period
        self.transcripts = 0
        self.skipped: list[Skipped] = []

    def add(self, other: "_Tally") -> None:
        """A repeat may bear a later time than the moment had, so the earliest stays."""
        for limits, calls in self.calls.items():
            calls.update({key: min(at, calls.get(key, at)) for key, at in other.calls[limits].items()})
        for attempts, more in zip(self.attempts, other.attempts, strict=True):
            attempts.update(
                {key: each for key, each in more.items() if key not in attempts or each.at < attempts[key].at}
            )
        self.too_early |= other.too_early
        self.transcripts += other.transcripts
        self.skipped += other.skipped


_Past = tuple[Host, list[Path]]  # a session's transcript, with those of its subagents


def _tally_of_all(env: Env, rules: list[Rule], since: str = "", *, where_loaded: bool = False) -> _Tally:
    pasts = [(host, paths) for host in hosts.every(env.detached()) for paths in host.transcripts.sessions()]
    repositories = Repositories(env).of_sessions() if any(map(_limits, rules)) else {}
    work = partial(_tally_of, rules, since, where_loaded, repositories)
    results = parallel.spread(work, pasts) if len(pasts) > _SESSIONS_WORTH_SPREADING else map(work, pasts)
    total = _Tally(rules)
    for count, tally in enumerate(results, 1):
        env.progress(f"Judging session {count} of {len(pasts)}")
        total.add(tally)
    counts: list[dict[str, str] | dict[str, _Attempt]] = [*total.calls.values(), *total.attempts]
    for counted in counts:
        for key in total.too_early.intersection(counted):
            del counted[key]
    return total


def _tally_of(
    rules: list[Rule], since: str, where_loaded: bool, repositories: dict[str, Repository], past: _Past
) -> _Tally:
    """With `where_loaded`, a rule with `paths` counts only once the session has come to such a file."""
    tally = _Tally(rules)
    moments, tally.skipped = _moments_of(past)
    tally.transcripts = len(past[1]) - len(tally.skipped)
    attempts_of = {guard: each for rule, each in zip(rules, tally.attempts, strict=True) for guard in _watching(rule)}
    guards, session = GuardIndex(attempts_of), Session()
    places = _PastPlaces(str(past[0].env.home), moments[0][0].folder if moments else None)
    places.repositories = repositories
    edited: set[str | None] = set()
    for moment, transcript in moments:
        places.now = moment
        decision = decide(guards, moment, session, places)
        stopped = moment.outcome in (Outcome.STOPPED, Outcome.REJECTED)
        if not stopped:
            session = after_report(guards, moment, decision.session) if moment.kind is Kind.CALL else decision.session
        if moment.at < since:  # it is not counted, but a later call may owe a test run for it
            tally.too_early.add(moment.key)
            continue
        if where_loaded:
            edited.update(places.resolved(path, moment) for path, _ in moment.edits)
        for hit in decision.hits:
            if not where_loaded or _was_loaded(hit, moment, edited, places):
                shown, is_call = _shown(moment, hit), moment.kind is Kind.CALL
                attempt = _Attempt(moment.at, transcript, moment.folder, shown, stopped, is_call)
                attempts_of[hit.guard].setdefault(moment.key, attempt)
        for limits, calls in tally.calls.items() if moment.kind is Kind.CALL else ():
            if all(places.in_scope(repos, moment.folder or "") for repos in limits):
                calls[moment.key] = moment.at
    return tally


def _was_loaded(hit: Hit, moment: Moment, edited: Iterable[str | None], places: Places) -> bool:
    """Whether the agent stood among the guard's `paths`, or had edited a file there. An `edit` guard sees to that."""
    if not hit.guard.paths or hit.guard.trigger == "edit":
        return True
    any_file_here = posixpath.join(hit.folder or moment.folder or "", "*")
    return any(places.is_matched(path, hit.guard.paths, moment) for path in (any_file_here, *edited) if path)


def _moments_of(past: _Past) -> tuple[list[tuple[Moment, Path]], list[Skipped]]:
    """In the order in which the hook would have met them: a subagent's test run counts for the whole session."""
    host, paths = past
    threads, skipped = [], []
    for path in paths:
        try:
            threads.append([(moment, path) for moment in host.transcripts.calls(path)])
        except OSError as error:
            skipped.append(Skipped.unreadable(path, error))
    return list(heapq.merge(*threads, key=lambda pair: pair[0].at)), skipped


def _watching(rule: Rule) -> list[Guard]:
    """Each only watches: the transcript tells whether a call was stopped, and today's guards were not there."""
    return replace(rule, guards=tuple({**entry, "action": WATCH} for entry in rule.guards)).compiled()


def _shown(moment: Moment, hit: Hit) -> str:
    """A script is shown whole if it fits, since that is how a wrong hit is told."""
    return moment.command if 0 < len(moment.command) <= EXAMPLE_CHARS else start_of(hit.text, _KEPT_CHARS)


# The whole replay


@dataclass(frozen=True)
class Example:
    at: str
    project: str | None
    text: str
    stopped: bool


@dataclass(frozen=True)
class Hits:
    hits: int
    stopped: int  # of those, at the time: by a hook, a permission rule or the person
    transcripts: int  # that hold a hit
    examples: tuple[Example, ...]  # the latest first


@dataclass(frozen=True)
class Replayed(Hits):
    name: str
    since: str | None  # the rule's date
    before: float | None  # hits in 1,000 calls
    after: float | None
    trend: Trend
    weeks: tuple[Week, ...]


@dataclass(frozen=True)
class Replay:
    calls: int
    transcripts: int
    rules: tuple[Replayed, ...]
    skipped: tuple[Skipped, ...]


def replay_rules(env: Env, rules: list[Rule], since: str | None, examples: int) -> Replay:
    tally = _tally_of_all(env, rules, since or "")
    replayed = (
        _replayed(env, rule, tally.calls[_limits(rule)], attempts, examples)
        for rule, attempts in zip(rules, tally.attempts, strict=True)
    )
    return Replay(len(tally.calls[()]), tally.transcripts, tuple(replayed), tuple(tally.skipped))


def _replayed(env: Env, rule: Rule, calls: dict[str, str], by_key: dict[str, _Attempt], examples: int) -> Replayed:
    attempts = by_key.values()
    calls = {key: each.at for key, each in by_key.items() if each.is_call} | calls  # some reach in from outside
    call_times, hit_times = list(calls.values()), [attempt.at for attempt in attempts]
    before, after = sides(call_times, hit_times, clock.restamp(rule.since))
    return Replayed(
        **vars(_hits(env, attempts, examples)),
        name=rule.name,
        since=rule.since,
        before=before.rate,
        after=after.rate,
        trend=trend(before, after),
        weeks=weeks(call_times, hit_times),
    )


def replay_as_written(env: Env, rules: list[Rule], examples: int) -> tuple[int, list[Hits], list[Skipped]]:
    """Each rule from its own date, and where its text would have been loaded. First comes the number of such calls."""
    tally = _tally_of_all(env, rules, where_loaded=True)
    hits, calls = [], set()
    earliest: dict[_Limits, str] = {}
    for rule, attempts in zip(rules, tally.attempts, strict=True):
        written = clock.restamp(rule.since) or ""
        earliest[_limits(rule)] = min(written, earliest.get(_limits(rule), written))
        counted = {key: each for key, each in attempts.items() if each.at >= written}
        calls |= {key for key, each in counted.items() if each.is_call}
        hits.append(_hits(env, counted.values(), examples))
    calls |= {key for limits, written in earliest.items() for key, at in tally.calls[limits].items() if at >= written}
    return len(calls), hits, tally.skipped


def _hits(env: Env, attempts: Collection[_Attempt], examples: int) -> Hits:
    latest = heapq.nlargest(examples, attempts, key=lambda attempt: attempt.at)
    return Hits(
        hits=len(attempts),
        stopped=sum(attempt.stopped for attempt in attempts),
        transcripts=len({attempt.transcript for attempt in attempts}),
        examples=tuple(_example(Redactor(env.home), attempt) for attempt in latest),
    )


def _example(redact: Redactor, attempt: _Attempt) -> Example:
    text = redact(attempt.text)
    shown = text if len(text) <= EXAMPLE_CHARS else text[:EXAMPLE_CHARS] + "…"
    return Example(attempt.at, attempt.folder and redact.folder(attempt.folder), shown, attempt.stopped)
