"""Judging one past session, call by call, with the function that the hook uses."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from feedback_tools.guards import call as live
from feedback_tools.guards.guard import WATCH, Guard
from feedback_tools.guards.index import GuardIndex
from feedback_tools.guards.judge import judge
from feedback_tools.guards.session import Session
from feedback_tools.guards.triggers import Hit
from feedback_tools.hosts.protocol import Host
from feedback_tools.hosts.transcripts import Call, Compaction, Outcome, TurnEnd, start_of
from feedback_tools.memories.memory import Skipped
from feedback_tools.records.rules import Rule
from feedback_tools.replay.past_places import PastPlaces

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
            threads.append([(each, path) for each in past.host.calls(path) if not isinstance(each, Compaction)])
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
