"""Whether a check that `unless-ran` names is still owed."""

from __future__ import annotations

from feedback_tools.guards.guard import GuardIndex
from feedback_tools.guards.moment import Kind, Moment, Outcome
from feedback_tools.guards.session import BACKGROUND, CHAINED, DONE, EDITED, FAILED, HEARD, HIDDEN, LAST, Session
from feedback_tools.guards.triggers import Hit, commands_before

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.guards.command import Command

# With one of these, a program only tells of itself or of what it would do.
_ONLY_TELLING = {
    *(
        "--version",
        "--help",
        "-h",
        "--collect-only",
        "--collectonly",
        "--co",
        "--fixtures",
        "--markers",
        "--setup-plan",
    ),
    *("--list", "-list", "--listTests", "--list-tests", "--no-run", "--dry-run", "--just-print", "--showConfig"),
    *("--show-config", "--print-config", "--show-settings", "--show-files", "--init"),
}
_ONLY_TELLING_IN = {"make": "-n -v", "pytest": "-V", "tsc": "-v", "eslint": "-v", "mypy": "-V", "ruff": "-V version"}


def is_owed(hit: Hit, commands: list[Command], session: Session) -> bool:
    guard = hit.guard
    if not guard.unless_ran:
        return True
    for command in _sure_to_have_succeeded(hit, commands):
        for phrase in filter(command.runs, (*guard.after, *guard.unless_ran)):
            if _does_its_work(command, phrase):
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
            is_awaited = not command.in_background or any(each.program == "wait" for each in commands)
            if is_awaited and _does_its_work(command, phrase):
                session = session.did(phrase, call.id, _awaiting(call, command, commands) if phrase in checks else DONE)
    return session


def _does_its_work(command: Command, phrase: str) -> bool:
    telling = _ONLY_TELLING.union(_ONLY_TELLING_IN.get(command.program, "").split()).difference(phrase.split())
    return telling.isdisjoint(argument.partition("=")[0] for argument in command.arguments)


def _awaiting(call: Moment, check: Command, commands: list[Command]) -> str:
    """What the call's status will say of this check."""
    if call.outcome is Outcome.RUNNING:
        return BACKGROUND
    if check.fails_call:
        return LAST if _ends_with(check, commands[-1]) else CHAINED
    return HIDDEN


def after_report(guards: GuardIndex, report: Moment, session: Session) -> Session:
    """Once the host has told of a result, or of a prompt, which only an install that hears of results is told of."""
    if guards.checks and report.outcome is not Outcome.FAILED and not session.hears_results:
        session = session.did(HEARD, "")
    if report.kind is Kind.PROMPT or not report.id or report.outcome is Outcome.RUNNING:
        return session
    own = [deed for deed, by, _ in session.deeds if by == report.id]
    deeds = []
    for deed, by, state in session.deeds:
        if by != report.id:
            deeds.append((deed, by, state))
        elif (ended := _ending(deed, state, report, is_repeated=own.count(deed) > 1)) is not None:
            deeds.append((deed, "", ended))
    return Session(deeds, session.held)


def _ending(deed: str, state: str, result: Moment, *, is_repeated: bool) -> str | None:
    """DONE, FAILED, or None for a deed that is not known to have happened."""
    has_failed = result.outcome is Outcome.FAILED
    if result.outcome in (Outcome.REJECTED, Outcome.STOPPED, Outcome.INTERRUPTED):
        return None
    if state == DONE:  # an edit or a cause
        return None if has_failed else DONE
    if has_failed and state in (LAST, BACKGROUND):
        return FAILED
    if result.outcome is Outcome.RAN and state in (LAST, CHAINED):
        return DONE
    from feedback_tools.guards.summaries import verdicts_in

    if verdicts := verdicts_in(result.text, deed, result.command):
        return DONE if (verdicts[-1] if is_repeated else all(verdicts)) else FAILED
    return None if has_failed and state == CHAINED else DONE


def _ends_with(command: Command, last: Command) -> bool:
    """Whether it is the call's last command, or a wrapper of that."""
    return command is last or " ".join(command.arguments).endswith(" ".join([last.path, *last.arguments]))
