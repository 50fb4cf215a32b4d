"""Copilot CLI."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.base.env import Env

HOOK_FILE = "hooks/feedback-tools.json"


def session(env: Env) -> str | None:
    return env.variables.get("COPILOT_AGENT_SESSION_ID") or None


def sandbox_step(env: Env) -> str | None:
    return None


def has_own_hooks() -> bool:
    """Whether `install` has given it hooks. This is asked within a hook, so there is no `Env`."""
    config = os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot")
    try:
        with open(os.path.join(config, HOOK_FILE), "rb") as file:
            return b"--hook --host copilot" in file.read()
    except OSError:
        return False
