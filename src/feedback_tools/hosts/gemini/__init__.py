"""Gemini CLI."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.base.env import Env


def session(env: Env) -> str | None:
    """Empty if it runs us, since it tells a command no id."""
    return "" if env.variables.get("GEMINI_CLI") == "1" else None


def sandbox_step(env: Env) -> str | None:
    if session(env) is None or not env.variables.get("SANDBOX"):
        return None
    return "Gemini CLI's sandbox blocks this write. The user can run this command in a terminal of their own."
