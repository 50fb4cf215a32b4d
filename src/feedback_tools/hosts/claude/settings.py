"""Claude Code's settings: the user's, and a project's."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import json_file
from feedback_tools.hosts.claude import config

_PROJECT_SETTINGS = ("settings.local.json", "settings.json")  # the first to name a setting decides


def user_file(env: Env) -> Path:
    return config(env) / "settings.json"


def project_files(env: Env, root: Path) -> list[Path]:
    return [root / ".claude" / name for name in _PROJECT_SETTINGS] if has_own_settings(env, root) else []


def has_own_settings(env: Env, root: Path) -> bool:
    """In the home folder, `.claude` is a config folder, and may be one that CLAUDE_CONFIG_DIR has ruled out."""
    return root.is_absolute() and os.path.isdir(root / ".claude") and files.real(root) != files.real(env.home)


def peek(env: Env, path: Path, key: str) -> Any:
    """One setting, or None. A damaged file costs a warning, since the work can go on without it."""
    try:
        return json_file.read(path).get(key)
    except (OSError, Problem) as error:
        env.warn(env.explain(error))
        return None


def enabled_plugins(env: Env, *paths: Path) -> list[str]:
    """As `name@marketplace`. The first file to name a plugin decides."""
    choices: dict[str, Any] = {}
    for path in paths:
        if isinstance(plugins := peek(env, path, "enabledPlugins"), dict):
            choices = plugins | choices
    return [name for name, enabled in choices.items() if enabled]


def memory_folder(env: Env, path: Path) -> Path | None:
    """A settings file's autoMemoryDirectory. Like the host, we ignore a relative one."""
    value = peek(env, path, "autoMemoryDirectory")
    return env.path(value) if isinstance(value, str) and (value.startswith("~/") or os.path.isabs(value)) else None


def plugin_folders(env: Env) -> Iterator[Path]:
    installed = peek(env, config(env) / "plugins" / "installed_plugins.json", "plugins")
    for name in enabled_plugins(env, user_file(env)):
        for copy in json_file.list_at(installed, name) or [json_file.value_at(installed, name)]:
            if isinstance(folder := json_file.value_at(copy, "installPath"), str):
                yield Path(folder)
