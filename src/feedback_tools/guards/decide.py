"""The one function that judges a call, live or in a replay."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from zlib import crc32

from feedback_tools.guards.call import Call, Places
from feedback_tools.guards.guard import ASK, DENY, REMIND, Guard
from feedback_tools.guards.index import GuardIndex
from feedback_tools.guards.session import EDITED, Session
from feedback_tools.guards.triggers import Hit, commands_naming, files_of, fits_text, hits_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.guards.command import Command

_SWITCHES = ("git checkout", "git switch", "git branch -m", "git branch -M", "git stash branch", "gh pr checkout")


class Verdict:
    def __init__(self, hits: list[Hit], session: Session, acting: Sequence[Hit] = ()) -> None:
        self.hits = hits  # one for each guard that was set off, whether it acts or not
        self.session = session  # after this call
        self.action = acting[0].guard.action if acting else None  # with none, the call goes ahead
        self.guards = list({hit.guard.rule: hit.guard for hit in acting}.values())  # those that act, one to a rule


def judge(guards: GuardIndex, call: Call, session: Session, places: Places, *, can_ask: bool = True) -> Verdict:
    """The strongest action wins. What a call does is noted in the session unless the verdict holds it back."""
    commands = commands_naming(guards.phrases, call.command)
    hits = _hits(guards, call, commands, session, places)
    if call.sent_back:
        return Verdict(hits, session)
    if denying := _with_action(DENY, hits):
        return Verdict(hits, session, denying)
    if asking := _with_action(ASK, hits):
        if can_ask or call.reply is not None:
            return Verdict(hits, _after_call(guards, call, commands, session), asking)
        subject = _fingerprint(asking)
        if not session.has_held(call.agent, subject):
            return Verdict(hits, session.holding(call.agent, subject), asking)
        session = session.releasing(call.agent, subject)
    elif reminding := _not_yet_reminded(hits, call, session):
        for hit in reminding:
            session = session.holding(call.agent, hit.guard.rule)
        return Verdict(hits, session, reminding)
    return Verdict(hits, _after_call(guards, call, commands, session))


def catches(guard: Guard, example: str) -> bool:
    """Of a command or a text, supposing that the file, tool, scope, branch and session were as the guard asks."""
    if guard.trigger != "command":
        return fits_text(guard, example)
    commands = commands_naming(guard.targets, example)
    owing = Session([(deed, "") for deed in guard.after or [EDITED]])
    for hit in hits_of(guard, Call(command=example), commands, [], Places()):
        has_left_branch = guard.branch and any(map(_may_switch_branch, _earlier(hit, commands)))
        if not has_left_branch and _is_owed(hit, commands, owing):
            return True
    return False


def _hits(guards: GuardIndex, call: Call, commands: list[Command], session: Session, places: Places) -> list[Hit]:
    concerned = guards.concerning(call, commands)
    files = files_of(call, places) if concerned else []
    hits = []
    for guard in concerned:
        for hit in hits_of(guard, call, commands, files, places):
            if _is_owed(hit, commands, session) and _is_on_branch(hit, commands, places) and _is_in_scope(hit, places):
                hits.append(hit)
                break
    return hits


def _with_action(action: str, hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.guard.action == action]


def _not_yet_reminded(hits: list[Hit], call: Call, session: Session) -> list[Hit]:
    return [hit for hit in _with_action(REMIND, hits) if not session.has_held(call.agent, hit.guard.rule)]


def _fingerprint(hits: list[Hit]) -> str:
    """By which to know a call's retry. No rule can have it as a name."""
    return f"#{crc32(ascii([(hit.text, hit.folder) for hit in hits]).encode())}"


def _is_in_scope(hit: Hit, places: Places) -> bool:
    limits = filter(None, (hit.guard.repos, hit.guard.store_repos))
    return all(hit.folder is not None and places.in_scope(repos, hit.folder) for repos in limits)


def _is_on_branch(hit: Hit, commands: list[Command], places: Places) -> bool:
    if not hit.guard.branch:
        return True
    if hit.folder is None or any(map(_may_switch_branch, _earlier(hit, commands))):
        return False
    branch = places.branch(hit.folder)
    return branch is not None and any(fnmatchcase(branch, name) for name in hit.guard.branch)


def _may_switch_branch(command: Command) -> bool:
    return any(map(command.runs, _SWITCHES)) and "--" not in command.arguments[:-1]  # which restores files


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


def _after_call(guards: GuardIndex, call: Call, commands: list[Command], session: Session) -> Session:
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
