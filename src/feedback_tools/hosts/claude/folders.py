"""Where Claude Code keeps its files."""

import os
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env

_PROJECT_SETTINGS = ("settings.local.json", "settings.json")  # the first to name a setting decides


def config(env: Env) -> Path:
    return env.path(env.variables.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def settings_file(env: Env) -> Path:
    return config(env) / "settings.json"


def project_settings_files(env: Env, root: Path) -> list[Path]:
    return [root / ".claude" / name for name in _PROJECT_SETTINGS] if has_own_settings(env, root) else []


def has_own_settings(env: Env, root: Path) -> bool:
    """In the home folder, `.claude` is a config folder, and may be one that CLAUDE_CONFIG_DIR has ruled out."""
    return root.is_absolute() and os.path.isdir(root / ".claude") and files.real(root) != files.real(env.home)


def project_list(env: Env) -> Path:
    """It lies beside the config folder, unless that has been moved."""
    return (config(env) if env.variables.get("CLAUDE_CONFIG_DIR") else env.home) / ".claude.json"
