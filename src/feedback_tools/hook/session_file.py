"""What a session has done so far, kept from one run of the guard hook to the next."""

import json
import os
import sys
import time

from feedback_tools.base import guard_failure
from feedback_tools.guards.session import Session

_KEPT_SECONDS = 30 * 24 * 3600


class SessionFile:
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
            guard_failure.record(self._state, f"{self._path} was damaged, and was started again")
            os.remove(self._path)
            return Session()

    def replace(self, old: Session, new: Session) -> bool:
        """False, with nothing written, if a parallel call or a subagent has changed it since `old` was read."""
        if new == old:
            return True
        with open(os.path.join(self._state, "sessions.lock"), "wb") as lock:
            _hold_until_closed(lock.fileno())
            if self.read() != old:
                return False
            if not os.path.exists(self._path):
                os.makedirs(self._folder, 0o700, exist_ok=True)
                self._drop_old_sessions()
            with open(f"{self._path}.tmp", "w", encoding="ascii") as draft:
                json.dump(vars(new), draft)
            os.replace(draft.name, self._path)
        return True

    def _drop_old_sessions(self) -> None:
        for entry in list(os.scandir(self._folder)):
            if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                os.remove(entry)


def _hold_until_closed(descriptor: int) -> None:
    """Not by filelock, which takes longer to import than the hook may take."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)
