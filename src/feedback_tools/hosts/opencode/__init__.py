"""OpenCode."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.base.env import Env


def session(env: Env) -> str | None:
    """Our plugin tells a command the id. Without it, this is empty if OpenCode runs us."""
    return env.variables.get("OPENCODE_SESSION_ID", "") if env.variables.get("OPENCODE") == "1" else None


def sandbox_step(env: Env) -> str | None:
    return None
