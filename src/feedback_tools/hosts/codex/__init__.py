"""Codex."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from feedback_tools.base.env import Env


def config(env: Env) -> Path:
    from feedback_tools.base import files

    chosen = env.variables.get("CODEX_HOME")
    return files.real(env.path(chosen)) if chosen else env.home / ".codex"  # as Codex spells it


def session(env: Env) -> str | None:
    return env.variables.get("CODEX_SESSION_ID") or env.variables.get("CODEX_THREAD_ID") or None


def sandbox_step(env: Env) -> str | None:
    from_sandbox = env.variables.get("CODEX_SANDBOX") or env.variables.get("CODEX_SANDBOX_NETWORK_DISABLED")
    if not from_sandbox:
        return None
    from feedback_tools.hosts.codex.host import opening_step

    return (
        "Codex's sandbox blocks this write. Ask the user to approve the command outside the sandbox. "
        f"For captures, they can instead {opening_step(env)}."
    )
