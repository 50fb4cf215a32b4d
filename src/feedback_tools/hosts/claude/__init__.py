"""Claude Code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from feedback_tools.base.env import Env


def config(env: Env) -> Path:
    return env.path(env.variables.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def session(env: Env) -> str | None:
    """The id of its session, if it runs us."""
    return env.variables.get("CLAUDE_CODE_SESSION_ID") or None


def sandbox_step(env: Env) -> str | None:
    """What the user can do about a write that its sandbox blocks, if that is on."""
    if env.variables.get("SANDBOX_RUNTIME") != "1":
        return None
    return (
        'The host\'s sandbox blocks this write. The user can allow it in settings.json: add "feedback-tools *" to '
        "sandbox.excludedCommands (for calls without a heredoc, pipe or redirect), or, for captures alone, add "
        "~/.agents and ~/.local to sandbox.filesystem.allowWrite."
    )
