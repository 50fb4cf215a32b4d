"""Deciding what the guards do about a moment, live or in a replay."""

from __future__ import annotations

from feedback_tools.guards.checks import after_call, is_owed
from feedback_tools.guards.guard import ASK, DENY, REMIND, Guard, GuardIndex, fits_glob
from feedback_tools.guards.moment import Kind, Moment, Outcome
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import EDITED, Session
from feedback_tools.guards.triggers import Hit, command_hits, commands_before, commands_naming, fits_text, triggered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from feedback_tools.guards.command import Command

_SWITCHES = ("git checkout", "git switch", "git branch -m", "git branch -M", "git stash branch", "gh pr checkout")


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
    commands = commands_naming(guards.phrases, moment.command)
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
        session = after_call(guards, moment, commands, session)
    return Decision(session, hits, acting)


def catches(guard: Guard, example: str) -> bool:
    """Of a command or a text, supposing that the file, tool, scope, branch and session were as the guard asks."""
    if guard.trigger != "command":
        return fits_text(guard, example)
    commands = commands_naming(guard.targets, example)
    owing = Session([(deed, "") for deed in guard.after or [EDITED]])
    for hit in command_hits(guard, Moment(Kind.CALL), commands, Places("~")):
        has_left_branch = guard.branch and _follows_a_switch(hit, commands)
        if not has_left_branch and is_owed(hit, commands, owing):
            return True
    return False


def _hits(guards: GuardIndex, moment: Moment, commands: list[Command], session: Session, places: Places) -> list[Hit]:
    hits = []
    for guard in guards.concerning(moment, [command.program for command in commands]):
        for hit in triggered(guard, moment, commands, places):
            if is_owed(hit, commands, session) and _is_on_branch(hit, commands, places) and _is_in_scope(hit, places):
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
    switches = [command for command in commands_before(hit, commands) if any(map(command.runs, _SWITCHES))]
    return any("--" not in command.arguments[:-1] for command in switches)  # which only restores files
