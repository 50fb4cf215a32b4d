"""The hook before every call. Whatever goes wrong, the call goes ahead, the user is told, and it is logged.

Nothing that this imports may import dataclasses, typing or pathlib: each costs more than all the rest.
"""

import json
import os
import sys

from feedback_tools import hosts
from feedback_tools.guards.decide import Decision, decide
from feedback_tools.guards.folder import guards_folder, pauses_in
from feedback_tools.guards.guard import ASK, COMPILED_FILE, DENY, REMIND, Guard, GuardIndex, parse_guards
from feedback_tools.guards.moment import Kind, Moment
from feedback_tools.guards.places import Places
from feedback_tools.guards.session import Session
from feedback_tools.guards.triggers import why_unread
from feedback_tools.hook import drop_old_sessions, state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the same, without the enums that take a millisecond to build

_MOST_SECONDS = 0.7  # of the processor's time: waiting for a busy machine must not let a forbidden call through
_MOST_MEGABYTES = 64
_LARGE_BYTES = 1 << 20


def run(host: str) -> None:
    check = Check(guards_folder(os.path.expanduser("~"), state_folder()), host)
    try:
        _limit_work(check)
        check.judge(sys.stdin.buffer.read())
    except Exception as error:
        check.failures.append(f"{type(error).__name__}: {error}")
    _finish(check)


class Check:
    """One run of the hook. At any point it can say and log what it has found so far."""

    def __init__(self, state: str, host: str = hosts.DEFAULT) -> None:
        self._state, self._host, self._dialect = state, host, hosts.dialect(host)
        self._moment = Moment(Kind.CALL)
        self._decision = Decision(Session())
        self._is_for_stranger = False
        self.failures: list[str] = []

    def judge(self, sent: bytes) -> None:
        if hosts.STRANGERS_KEY.encode() in sent and hosts.STRANGERS_KEY in _parsed(sent):
            self._is_for_stranger = True
            return
        path = os.path.join(self._state, COMPILED_FILE)
        moment = self._dialect.moment_of(_parsed(sent)) if os.path.exists(path) else None
        if not moment:
            return
        self._moment = moment
        guards, kept = _guards(path), _SessionFile(self._state, moment.session, self.failures)
        if len(sent) > _LARGE_BYTES:  # if searching the text takes too long, the guards that need none still act
            first = self._decide([guard for guard in guards if not (guard.matches or guard.lacks)], kept.read())
            if first.action in (ASK, DENY):
                self._decision = first
        self._decide_and_keep(guards, kept)
        if moment.kind is Kind.CALL and not self._decision.action:
            self.failures += filter(None, [why_unread(GuardIndex(guards).phrases, moment.command)])

    def _decide_and_keep(self, guards: list[Guard], kept: "_SessionFile") -> None:
        while True:
            session = kept.read()
            decision = self._decide(guards, session)
            try:
                if kept.replace(session, decision.session):
                    self._decision = decision
                    return
            except OSError as error:
                self.failures.append(f"this session cannot be remembered in {self._state}: {error.strerror}")
                # A reminder that is not remembered would hold every retry too.
                self._decision = Decision(session, decision.hits) if decision.action == REMIND else decision
                if session.allowed and self._moment.kind is Kind.PROMPT:
                    kept.forget()
                return

    def _decide(self, guards: list[Guard], session: Session) -> Decision:
        variable = self._dialect.PROJECT_VARIABLE
        places = Places(os.path.expanduser("~"), variable and os.environ.get(variable))
        can_ask, paused = self._dialect.CAN_ASK, pauses_in(self._state)
        return decide(GuardIndex(guards), self._moment, session, places, can_ask=can_ask, paused=paused)

    def reply(self) -> object:
        if self._decision.action:
            return self._dialect.reply(self._moment, self._decision)
        if not self.failures:
            return {} if self._is_for_stranger else None
        told = f"feedback-tools: a guard check failed: {self.failures[0][:300]}. See: feedback-tools doctor"
        return self._dialect.notice(self._moment, told)

    def write_log(self) -> None:
        lines = [(hit.guard.rule, self._decision.action_of(hit), hit.text) for hit in self._decision.hits]
        if lines or self.failures:
            from feedback_tools.guards import log

            lines += [("", log.FAILED, cause) for cause in dict.fromkeys(self.failures)]
            for rule, action, text in lines:
                log.record(self._state, rule, action, self._host, self._moment.folder, text)


def _parsed(sent: bytes) -> dict[str, object]:
    if len(sent) > _MOST_MEGABYTES << 20:
        raise ValueError(f"the call is larger than {_MOST_MEGABYTES} MB")
    try:
        return {**json.loads(sent)}
    except (ValueError, TypeError):
        raise ValueError("the host did not send a JSON object") from None


def _guards(path: str) -> list[Guard]:
    try:
        with open(path, "rb") as file:
            return parse_guards(file.read())
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, LookupError, StopIteration):
        raise ValueError(f"{path} is damaged") from None


class _SessionFile:
    """What a session has done so far, kept from one run of the hook to the next."""

    def __init__(self, state: str, session_id: str, failures: list[str]) -> None:
        self._failures = failures
        self._state = state
        self._folder = os.path.join(state, "sessions")
        name = "".join(filter(str.isalnum, session_id))[:60]
        self._path = os.path.join(self._folder, f"session-{name}.json")

    def read(self) -> Session:
        """A file that cannot be read costs the session its past, and not its guards."""
        try:
            with open(self._path, "rb") as file:
                session = Session(**json.load(file))
        except (FileNotFoundError, NotADirectoryError):
            return Session()
        except (OSError, ValueError, TypeError, RecursionError):
            self._failures.append(f"{self._path} was damaged, and was started again")
            self.forget()
            return Session()
        # An allowance that the next prompt could not end does not count.
        return session.allowing([]) if session.allowed and not os.access(self._folder, os.W_OK) else session

    def forget(self) -> None:
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.remove(self._path)
        except OSError:
            pass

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
                drop_old_sessions(self._folder)
            with open(f"{self._path}.tmp", "w", encoding="utf-8") as draft:
                json.dump(vars(new), draft)
            os.replace(draft.name, self._path)
        return True


def _limit_work(check: Check) -> None:
    """Only a signal interrupts a regular expression. Windows has none, and leaves this to the host's own limit."""

    def give_up(*_: object) -> None:
        check.failures.append(
            f"it took more than {_MOST_SECONDS} s, perhaps over a regular expression or a long command"
        )
        _finish(check)

    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)


def _finish(check: Check) -> None:
    """The reply comes first, so that it never depends on the log."""
    try:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, 0)
        if (reply := check.reply()) is not None:
            print(json.dumps(reply), flush=True)
        check.write_log()
    finally:
        os._exit(0)
