"""Whether a check that `unless-ran` names is still owed."""

from __future__ import annotations

from feedback_tools.guards.guard import GuardIndex
from feedback_tools.guards.moment import Moment
from feedback_tools.guards.session import EDITED, Session
from feedback_tools.guards.triggers import Hit, commands_before

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.guards.command import Command


def is_owed(hit: Hit, commands: list[Command], session: Session) -> bool:
    guard = hit.guard
    if not guard.unless_ran:
        return True
    for command in _sure_to_have_succeeded(hit, commands):
        for phrase in filter(command.runs, (*guard.after, *guard.unless_ran)):
            session = session.did(phrase, "")
    return session.owes(guard.unless_ran, guard.after)


def _sure_to_have_succeeded(hit: Hit, commands: list[Command]) -> list[Command]:
    earlier = commands_before(hit, commands)
    if any(command.runs("set -e") for command in earlier):
        return earlier
    return hit.command.follows if hit.command else []


def after_call(guards: GuardIndex, call: Moment, commands: list[Command], session: Session) -> Session:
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
