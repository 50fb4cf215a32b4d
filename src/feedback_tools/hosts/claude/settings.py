"""The host's JSON files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import json_file
from feedback_tools.hosts.claude import folders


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
    installed = peek(env, folders.config(env) / "plugins" / "installed_plugins.json", "plugins")
    for name in enabled_plugins(env, folders.settings_file(env)) if isinstance(installed, dict) else ():
        copies = installed.get(name)
        for copy in copies if isinstance(copies, list) else [copies]:
            if isinstance(copy, dict) and isinstance(copy.get("installPath"), str):
                yield Path(copy["installPath"])
