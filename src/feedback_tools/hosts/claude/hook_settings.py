"""Our hook in Claude Code's settings."""

import json
import re
from typing import Any

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.claude import folders, settings

_OURS = re.compile(r"feedback-tools(?:\.exe)?'? brief --hook$")


def plugin_enabled(env: Env) -> bool:
    return any(plugin.startswith("feedback-tools@") for plugin in settings.enabled_plugins(env))


def registered(env: Env) -> str | None:
    """The command of our hook, if the settings have it."""
    hooks = settings.peek(env, folders.settings_file(env), "hooks")
    groups = hooks.get("SessionStart") if isinstance(hooks, dict) else None
    return next(
        (ours[0]["command"] for ours in map(_ours_in, groups if isinstance(groups, list) else ()) if ours), None
    )


def briefs(env: Env) -> bool:
    """Whether the agent gets the brief at start."""
    enabled = registered(env) or plugin_enabled(env)
    return bool(enabled) and not settings.peek(env, folders.settings_file(env), "disableAllHooks")


def settings_with(env: Env, wanted: str | None) -> bytes | None:
    """The settings with our hook set to a command, or removed, in the file's own style. None if that is no change."""
    path = folders.settings_file(env)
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
