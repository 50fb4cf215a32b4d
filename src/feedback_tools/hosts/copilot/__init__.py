"""Copilot CLI."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from feedback_tools.base.env import Env


def session(env: Env) -> str | None:
    return env.variables.get("COPILOT_AGENT_SESSION_ID") or None


def sandbox_step(env: Env) -> str | None:
    return None
