"""The start-up hook in the host's settings, and how the host finds the CLI."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from feedback_tools.base import files, settings, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.bundle.collections import CHECKOUT

NAME = "feedback-tools"
_OURS = re.compile(r"feedback-tools(?:\.exe)?'? brief --hook$")


def executable(env: Env) -> Path:
    """The file that runs this copy of the CLI."""
    if CHECKOUT and os.name != "nt":
        return CHECKOUT / "bin" / NAME
    folders = (sysconfig.get_path("scripts"), os.path.dirname(sys.argv[0]), env.variables.get("PATH", ""))
    found = shutil.which(NAME, path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise Problem("cli-not-found", f"cannot find the {NAME} program. Install the package with pipx or uv tool.")
    return Path(found).absolute()


def on_path(env: Env) -> str | None:
    return shutil.which(NAME, path=env.variables.get("PATH", ""))


def extend_session_path(env: Env) -> None:
    """From the hook: the host sources CLAUDE_ENV_FILE before each command, which lets the skills find us."""
    if (script := env.variables.get("CLAUDE_ENV_FILE")) and not on_path(env):
        with open(script, "a", encoding="utf-8") as file:
            file.write(f'export PATH="$PATH":{shlex.quote(executable(env).parent.as_posix())}\n')


def command(env: Env) -> str:
    return f"{shlex.quote(executable(env).as_posix())} brief --hook"


def plugin_enabled(env: Env) -> bool:
    return any(plugin.startswith(f"{NAME}@") for plugin in settings.enabled_plugins(env))


def registered(env: Env) -> str | None:
    """The command of our hook, if the settings have it."""
    hooks = settings.peek(env, env.settings_file, "hooks")
    groups = hooks.get("SessionStart") if isinstance(hooks, dict) else None
    return next(
        (ours[0]["command"] for ours in map(_ours_in, groups if isinstance(groups, list) else ()) if ours), None
    )


def briefs(env: Env) -> bool:
    """Whether the agent gets the brief at start."""
    enabled = registered(env) or plugin_enabled(env)
    return bool(enabled) and not settings.peek(env, env.settings_file, "disableAllHooks")


def settings_with(env: Env, wanted: str | None) -> bytes | None:
    """The settings with our hook set to a command, or removed, in the file's own style. None if that is no change."""
    path = env.settings_file
    document = settings.read(path)
    if registered(env) == wanted:
        return None
    hooks = document.setdefault("hooks", {})
    groups = hooks.setdefault("SessionStart", []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list):
        raise Problem("invalid-settings", f"hooks.SessionStart in {path} should be a list. Mend it, or use --no-brief.")
    for group in list(groups):
        for ours in _ours_in(group):
            group["hooks"].remove(ours)
            if not group["hooks"]:
                groups.remove(group)
    if wanted:
        groups.append({"hooks": [{"type": "command", "command": wanted}]})
    if not groups:
        del hooks["SessionStart"]
    if not hooks:
        del document["hooks"]
    saved = files.read_if_present(path) or b"{}\n"
    before = text.Encoding.of(saved).decode(saved)
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', before)) else "  "
    after = json.dumps(document, indent=indent, ensure_ascii=False) + ("\n" if before.endswith("\n") else "")
    return (after.replace("\n", "\r\n") if "\r\n" in before else after).encode("utf-8", "backslashreplace")


def _ours_in(group: Any) -> list[dict[str, str]]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    listed = hooks if isinstance(hooks, list) else []
    return [hook for hook in listed if isinstance(hook, dict) and _OURS.search(str(hook.get("command")))]
