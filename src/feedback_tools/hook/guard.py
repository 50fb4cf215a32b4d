"""The hook before every call. Whatever goes wrong, the call goes ahead, and `doctor` hears of it.

Nothing that this imports may import dataclasses, typing or pathlib: each costs more than all the rest.
"""

import json
import os
import sys
import time

from feedback_tools import hosts
from feedback_tools.guards.decide import decide
from feedback_tools.guards.guard import COMPILED_FILE, Guard, GuardIndex, parse_guards
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import Session
from feedback_tools.hook import state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the same, without the enums that take a millisecond to build

_MOST_SECONDS = 0.7  # of the processor's time: waiting for a busy machine must not let a forbidden call through
_MOST_MEGABYTES = 4
_SESSION_KEPT_SECONDS = 30 * 24 * 3600


def run(host: str) -> None:
    try:
        _limit_work()
        if reply := reply_to(sys.stdin.buffer.read(), state_folder(), host):
            print(json.dumps(reply), flush=True)
    except Exception as error:
        _give_up(f"{type(error).__name__}: {error}")


def reply_to(sent: bytes, state: str, host: str = hosts.DEFAULT) -> dict[str, object] | None:
    dialect, guards = hosts.dialect(host), _guards(state)
    moment = dialect.moment_of(_parsed(sent)) if guards else None
    if not moment:
        return None
    started_in = dialect.PROJECT_VARIABLE and os.environ.get(dialect.PROJECT_VARIABLE)
    index, places = GuardIndex(guards), Places(os.path.expanduser("~"), started_in)
    kept = _SessionFile(state, moment.session)
    while True:
        session = kept.read()
        decision = decide(index, moment, session, places, can_ask=dialect.CAN_ASK)
        # Saved before it is said, since a reminder that could not be remembered would hold every retry too.
        if kept.replace(session, decision.session):
            return dialect.reply(moment, decision) if decision.action else None


def _parsed(sent: bytes) -> dict[str, object]:
    if len(sent) > _MOST_MEGABYTES << 20:
        raise ValueError(f"the call is larger than {_MOST_MEGABYTES} MB")
    try:
        return {**json.loads(sent)}
    except (ValueError, TypeError):
        raise ValueError("the host did not send a JSON object") from None


def _guards(state: str) -> list[Guard]:
    path = os.path.join(state, COMPILED_FILE)
    try:
        with open(path, "rb") as file:
            return parse_guards(file.read())
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, LookupError, StopIteration):
        raise ValueError(f"{path} is damaged") from None


class _SessionFile:
    """What a session has done so far, kept from one run of the hook to the next."""

    def __init__(self, state: str, session_id: str) -> None:
        self._state = state
        self._folder = os.path.join(state, "sessions")
        name = "".join(filter(str.isalnum, session_id))[:60]
        self._path = os.path.join(self._folder, f"session-{name}.json")

    def read(self) -> Session:
        """A damaged file is dropped, so that it costs the session its past and not its guards."""
        try:
            with open(self._path, "rb") as file:
                return Session(**json.load(file))
        except FileNotFoundError:
            return Session()
        except (ValueError, TypeError, RecursionError):
            _record_failure(self._state, f"{self._path} was damaged, and was started again")
            os.remove(self._path)
            return Session()

    def replace(self, old: Session, new: Session) -> bool:
        """False, with nothing written, if a parallel call or a subagent has changed it since `old` was read."""
        if new == old:
            return True
        with open(os.path.join(self._state, "sessions.lock"), "wb") as lock:
            if sys.platform != "win32":  # not by filelock, which takes longer to import than the hook may take
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX)
            if self.read() != old:
                return False
            if not os.path.exists(self._path):
                os.makedirs(self._folder, 0o700, exist_ok=True)
                self._drop_old_sessions()
            with open(f"{self._path}.tmp", "w", encoding="utf-8") as draft:
                json.dump(vars(new), draft)
            os.replace(draft.name, self._path)
        return True

    def _drop_old_sessions(self) -> None:
        for entry in list(os.scandir(self._folder)):
            if time.time() - entry.stat().st_mtime > _SESSION_KEPT_SECONDS:
                os.remove(entry)


def _limit_work() -> None:
    """Only a signal interrupts a regular expression. Windows has none, and leaves this to the host's own limit."""
    if sys.platform != "win32":
        cause = f"it took more than {_MOST_SECONDS} s of work, perhaps over a regular expression or a long command"
        signal.signal(signal.SIGPROF, lambda *_: _give_up(cause))
        signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)


def _give_up(cause: str) -> None:
    try:
        _record_failure(state_folder(), cause)
    finally:
        os._exit(0)


def _record_failure(state: str, cause: str) -> None:
    from feedback_tools.base import guard_failure

    guard_failure.record(state, cause)
