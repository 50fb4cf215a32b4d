"""What a host runs. Nothing here may stop a session."""

import os
import time

_SESSION_KEPT_SECONDS = 30 * 24 * 3600


def state_folder() -> str:
    """`Env.state`, without the time that it takes to import."""
    return os.path.join(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or "~/.local/state"), "feedback-tools")


def drop_old_sessions(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if time.time() - entry.stat().st_mtime > _SESSION_KEPT_SECONDS:
            os.remove(entry)
