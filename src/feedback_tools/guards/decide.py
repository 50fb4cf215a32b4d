"""Deciding what the guards do about a moment, live or in a replay."""

from __future__ import annotations

import json
import posixpath
import re
from functools import cache
from itertools import pairwise

from feedback_tools.guards.guard import ASK, DENY, REMIND, Guard, GuardIndex, fits_glob, program_of
from feedback_tools.guards.moment import Kind, Moment, Outcome
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import EDITED, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from feedback_tools.guards.command import Command

_SWITCHES = ("git checkout", "git switch", "git branch -m", "git branch -M", "git stash branch", "gh pr checkout")


class Hit:
    """The command, edit, input or reply that sets a guard off."""

    def __init__(self, guard: Guard, text: str, folder: str | None, command: Command | None = None) -> None:
        self.guard = guard
        self.text = text
        self.folder = folder
        self.command = command


class Decision:
    def __init__(self, session: Session, hits: Sequence[Hit] = (), acting: Sequence[Hit] = ()) -> None:
        self.session = session  # after this moment
        self.hits = hits  # one for each guard that was set off, whether it acts or not
        self.action = acting[0].guard.action if acting else None  # with none, the call goes ahead
        self.guards = list({hit.guard.rule: hit.guard for hit in acting}.values())  # those that act, one to a rule

    def quoted_rules(self) -> str:
        return "\n\n".join(f"The user's rule {guard.rule}: {guard.says.strip()}" for guard in self.guards)

    def for_agent(self, moment: Moment) -> str:
        """Why it was held back. It is never told how to lift a guard."""
        if moment.kind is Kind.STOP:
            step = "See to this before you finish, or tell the user why you cannot."
        elif self.action == ASK:
            step = "The call was held. Ask the user, and make it again only if they agree."
        elif self.action == DENY:
            step = "The call was refused. Follow the rule; if you cannot, tell the user."
        else:
            step = "The call was held once, to remind you. If it keeps to the rule, make it again."
        return f"{self.quoted_rules()}\n\n{step}"

    def for_user(self) -> str:
        what = "reminded of" if self.action == REMIND else "stopped by"
        return f"feedback-tools: the agent was {what} " + ", ".join(f"your rule {guard.rule}" for guard in self.guards)


def decide(guards: GuardIndex, moment: Moment, session: Session, places: Places, *, can_ask: bool = True) -> Decision:
    """The strongest action wins. What a call does is noted in the session, unless the call is held back."""
    if moment.kind is Kind.COMPACTION:
        return Decision(session.compacted(moment.agent))
    if moment.kind is Kind.RESULT:
        return Decision(session.failed(moment.id) if moment.outcome is Outcome.FAILED else session)
    commands = _commands_naming(guards.phrases, moment.command)
    hits = _hits(guards, moment, commands, session, places)
    acting = [] if moment.sent_back else _strongest(hits, moment, session)
    action = acting[0].guard.action if acting else None
    if action == REMIND:
        for hit in acting:
            session = session.holding(moment.agent, hit.guard.rule)
    elif action == ASK and not can_ask and moment.kind is Kind.CALL:
        # The agent must ask in the host's place, so the call is held, and its retry goes ahead.
        subject = _fingerprint(acting)
        if not session.has_held(moment.agent, subject):
            return Decision(session.holding(moment.agent, subject), hits, acting)
        session, acting = session.releasing(moment.agent, subject), []
    if action not in (DENY, REMIND):
        session = _after_call(guards, moment, commands, session)
    return Decision(session, hits, acting)


def catches(guard: Guard, example: str) -> bool:
    """Of a command or a text, supposing that the file, tool, scope, branch and session were as the guard asks."""
    if guard.trigger != "command":
        return _fits_text(guard, example)
    commands = _commands_naming(guard.targets, example)
    owing = Session([(deed, "") for deed in guard.after or [EDITED]])
    for hit in _command_hits(guard, Moment(Kind.CALL), commands, Places("~")):
        has_left_branch = guard.branch and _follows_a_switch(hit, commands)
        if not has_left_branch and _is_owed(hit, commands, owing):
            return True
    return False


def _hits(guards: GuardIndex, moment: Moment, commands: list[Command], session: Session, places: Places) -> list[Hit]:
    hits = []
    for guard in guards.concerning(moment, [command.program for command in commands]):
        for hit in _triggered(guard, moment, commands, places):
            if _is_owed(hit, commands, session) and _is_on_branch(hit, commands, places) and _is_in_scope(hit, places):
                hits.append(hit)
                break
    return hits


def _strongest(hits: list[Hit], moment: Moment, session: Session) -> list[Hit]:
    """Those that act. A reminder that this agent has had does not."""
    for action in (DENY, ASK):
        if acting := [hit for hit in hits if hit.guard.action == action]:
            return acting
    return [hit for hit in hits if hit.guard.action == REMIND and not session.has_held(moment.agent, hit.guard.rule)]


def _fingerprint(hits: list[Hit]) -> str:
    """By which to know a call's retry. No rule can have it as a name."""
    from zlib import crc32

    return f"#{crc32(ascii([(hit.text, hit.folder) for hit in hits]).encode())}"


# What the moment itself must be like


def _commands_naming(phrases: Iterable[str], script: str) -> list[Command]:
    """All of the script's commands, or none if it lacks the words of every phrase: most calls need no parser."""
    if not script or not any(_is_named(phrase, script) for phrase in phrases):
        return []
    from feedback_tools.guards.shell import commands_in

    return commands_in(script)


def _is_named(phrase: str, script: str) -> bool:
    program = program_of(phrase)
    if program not in script or not all(word in script for word in phrase.split()[1:] if word.isalnum()):
        return False
    around = script.split(program)  # a regular expression for each program would take longer to compile
    return any(not (before[-1:].isalnum() or after[:1].isalnum()) for before, after in pairwise(around))


def _triggered(guard: Guard, moment: Moment, commands: list[Command], places: Places) -> Iterator[Hit]:
    """For a guard that this moment concerns."""
    match guard.trigger:
        case "command":
            yield from _command_hits(guard, moment, commands, places)
        case "edit":
            yield from _edit_hits(guard, moment, places)
        case "tool":
            as_json = json.dumps(moment.input, ensure_ascii=False)
            # An expression may be written for the JSON, keys and all, or for a value as a person reads it.
            if _fits_text(guard, "\n".join([as_json, *_strings_in(moment.input)])):
                yield Hit(guard, f"{moment.tools[0]} {as_json}", moment.folder)
        case "stop" if _fits_text(guard, moment.text):
            yield Hit(guard, moment.text, moment.folder)


def _command_hits(guard: Guard, moment: Moment, commands: list[Command], places: Places) -> Iterator[Hit]:
    for command in commands:
        if _fits_command(guard, command):
            folder = places.resolved(command.folder, moment)
            yield Hit(guard, f"{command.program} {command.text}".strip(), folder, command)


def _fits_command(guard: Guard, command: Command) -> bool:
    phrase = next(filter(command.runs, guard.targets), None)
    if phrase is None:
        return False
    if guard.with_ and not any(command.has(pattern, beyond=phrase) for pattern in guard.with_):
        return False
    if any(command.has(pattern, beyond=phrase) for pattern in guard.without):
        return False
    return _fits_text(guard, command.text)


def _edit_hits(guard: Guard, moment: Moment, places: Places) -> Iterator[Hit]:
    for written, added in moment.edits:
        path = places.resolved(written, moment)
        if not path or (guard.lacks and not added):  # an edit that only removes lines lacks nothing
            continue
        is_covered = all(places.is_matched(path, globs, moment) for globs in (guard.targets, guard.paths) if globs)
        if is_covered and _fits_text(guard, added):
            yield Hit(guard, f"{written}\n{added}".strip(), posixpath.dirname(path))


def _fits_text(guard: Guard, text: str) -> bool:
    if guard.matches and not any(_is_found(expression, text) for expression in guard.matches):
        return False
    return not any(_is_found(expression, text) for expression in guard.lacks)


def _is_found(expression: str, text: str) -> bool:
    return _leading_word(expression) in text and re.search(expression, text, re.MULTILINE) is not None


@cache
def _leading_word(expression: str) -> str:
    r"""The `print` without which `\bprint\(` cannot match. After a `\b`, `re` is slow: it tries every position."""
    word = re.match(r"\\b(\w+)(?![*?{])", expression)
    return word[1] if word and "|" not in expression and "(?" not in expression else ""


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


# Where and when it must happen


def _is_in_scope(hit: Hit, places: Places) -> bool:
    limits = filter(None, (hit.guard.repos, hit.guard.store_repos))
    return all(hit.folder is not None and places.in_scope(repos, hit.folder) for repos in limits)


def _is_on_branch(hit: Hit, commands: list[Command], places: Places) -> bool:
    if not hit.guard.branch:
        return True
    if hit.folder is None or _follows_a_switch(hit, commands):
        return False
    branch = places.branch(hit.folder)
    return branch is not None and any(fits_glob(branch, name) for name in hit.guard.branch)


def _follows_a_switch(hit: Hit, commands: list[Command]) -> bool:
    switches = [command for command in _earlier(hit, commands) if any(map(command.runs, _SWITCHES))]
    return any("--" not in command.arguments[:-1] for command in switches)  # which only restores files


def _is_owed(hit: Hit, commands: list[Command], session: Session) -> bool:
    guard = hit.guard
    if not guard.unless_ran:
        return True
    for command in _sure_to_have_succeeded(hit, commands):
        for phrase in filter(command.runs, (*guard.after, *guard.unless_ran)):
            session = session.did(phrase, "")
    return session.owes(guard.unless_ran, guard.after)


def _sure_to_have_succeeded(hit: Hit, commands: list[Command]) -> list[Command]:
    earlier = _earlier(hit, commands)
    if any(command.runs("set -e") for command in earlier):
        return earlier
    return hit.command.follows if hit.command else []


def _earlier(hit: Hit, commands: list[Command]) -> list[Command]:
    return commands[: commands.index(hit.command)] if hit.command else []


# What the session keeps of it


def _after_call(guards: GuardIndex, call: Moment, commands: list[Command], session: Session) -> Session:
    if not commands and not call.edits:
        return session
    checks, causes = guards.checks, guards.causes
    if call.edits and checks:
        session = session.did(EDITED, call.id)
    noted = sorted(causes) + sorted(checks - causes)
    for command in commands:
        for phrase in filter(command.runs, noted):
            # If `pytest && git push` fails, the tests may well have passed. In doubt, a check ran and a cause did not.
            fails_with_call = phrase in causes or _ends_with(command, commands[-1])
            session = session.did(phrase, call.id if fails_with_call else "")
    return session


def _ends_with(command: Command, last: Command) -> bool:
    """Whether it is the call's last command, or a wrapper of that."""
    return command is last or " ".join(command.arguments).endswith(" ".join([last.path, *last.arguments]))
