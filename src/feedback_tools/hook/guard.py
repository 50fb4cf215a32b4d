"""The hook before every call. Whatever goes wrong, the call goes ahead within a second, and `doctor` hears of it.

Nothing that this imports may import dataclasses, typing or pathlib: each costs more than all the rest.
"""

import json
import os
import signal
import sys

from feedback_tools.base import guard_failure
from feedback_tools.dialects import claude, codex, gemini
from feedback_tools.dialects.events import Attempt, Compaction, Event, Failure
from feedback_tools.guards import guard
from feedback_tools.guards.decide import Verdict, judge
from feedback_tools.guards.guard import Guard
from feedback_tools.guards.index import GuardIndex
from feedback_tools.hook.live_places import LivePlaces
from feedback_tools.hook.scope_answers import ScopeAnswers
from feedback_tools.hook.session_file import SessionFile

_DIALECTS = {"claude": claude, "codex": codex, "gemini": gemini}  # by the host's name
_PATIENCE_SECONDS = 0.7  # of the one that a call may wait; the rest is for starting Python
_MOST_MEGABYTES = 4


def run(host: str) -> None:
    try:
        _limit_time()
        if reply := reply_to(sys.stdin.buffer.read(), _state_folder(), host):
            print(json.dumps(reply), flush=True)
    except Exception as error:
        _give_up(f"{type(error).__name__}: {error}")


def reply_to(sent: bytes, state: str, host: str = "claude") -> dict[str, object] | None:
    guards, dialect = _guards(state), _DIALECTS[host]
    event = dialect.event_of(_parsed(sent), os.environ) if guards else None
    if isinstance(event, Attempt):
        verdict = _judged(event, GuardIndex(guards), state, can_ask=dialect.CAN_ASK)
        return dialect.reply(event.call, verdict) if verdict.action else None
    if event:
        _take_note(event, SessionFile(state, event.session))
    return None


def _judged(attempt: Attempt, guards: GuardIndex, state: str, *, can_ask: bool) -> Verdict:
    """Saved before it is said, since a reminder that could not be remembered would hold every retry too."""
    places = LivePlaces(os.path.expanduser("~"), attempt.started_in, attempt.session, ScopeAnswers(state))
    kept = SessionFile(state, attempt.session)
    while True:
        session = kept.read()
        verdict = judge(guards, attempt.call, session, places, can_ask=can_ask)
        if kept.replace(session, verdict.session):
            return verdict


def _take_note(event: Event, kept: SessionFile) -> None:
    while True:
        before = after = kept.read()
        if isinstance(event, Failure):
            after = before.failed(event.call_id)
        elif isinstance(event, Compaction):
            after = before.compacted(event.agent)
        if kept.replace(before, after):
            return


def _parsed(sent: bytes) -> dict[str, object]:
    if len(sent) > _MOST_MEGABYTES << 20:
        raise ValueError(f"the call is larger than {_MOST_MEGABYTES} MB")
    try:
        return {**json.loads(sent)}
    except (ValueError, TypeError):
        raise ValueError("the host did not send a JSON object") from None


def _guards(state: str) -> list[Guard]:
    path = os.path.join(state, guard.COMPILED_FILE)
    try:
        with open(path, "rb") as file:
            return guard.parse_guards(file.read())
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, LookupError, StopIteration):
        raise ValueError(f"{path} is damaged") from None


def _state_folder() -> str:
    """`Env.state`, without the time that it takes to import."""
    return os.path.join(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or "~/.local/state"), "feedback-tools")


def _limit_time() -> None:
    """Only a signal interrupts a regular expression. Windows has none, and leaves this to the host's own limit."""
    if sys.platform != "win32":
        cause = f"it took more than {_PATIENCE_SECONDS} s, perhaps over a regular expression or a long command"
        signal.signal(signal.SIGALRM, lambda *_: _give_up(cause))
        signal.setitimer(signal.ITIMER_REAL, _PATIENCE_SECONDS)


def _give_up(cause: str) -> None:
    try:
        guard_failure.record(_state_folder(), cause)
    finally:
        os._exit(0)
