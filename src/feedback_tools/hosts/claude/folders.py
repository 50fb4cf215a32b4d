"""Where Claude Code keeps its files."""

from pathlib import Path

from feedback_tools.base.env import Env


def config(env: Env) -> Path:
    return env.path(env.variables.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def settings_file(env: Env) -> Path:
    return config(env) / "settings.json"


def project_list(env: Env) -> Path:
    """It lies beside the config folder, unless that has been moved."""
    return (config(env) if env.variables.get("CLAUDE_CONFIG_DIR") else env.home) / ".claude.json"
