"""Our hook in Claude Code's settings."""

import json
import re
from pathlib import Path
from typing import Any

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.claude import folders, settings

_OURS = re.compile(r"feedback-tools(?:\.exe)?'? brief --hook$")
_SESSION, _SUBAGENT = _EVENTS = ("SessionStart", "SubagentStart")


def plugin_enabled(env: Env) -> bool:
    return any(plugin.startswith("feedback-tools@") for plugin in settings.enabled_plugins(env))


def registered(env: Env) -> str | None:
    """The command of our hook, if the settings have it."""
    hooks = settings.peek(env, folders.settings_file(env), "hooks")
    return _command_at(hooks, _SESSION) or _command_at(hooks, _SUBAGENT)


def briefs(env: Env) -> bool:
    """Whether the agent gets the brief at start."""
    return _runs_at(env, _SESSION)


def briefs_subagents(env: Env) -> bool:
    return _runs_at(env, _SUBAGENT)


def _runs_at(env: Env, event: str) -> bool:
    path = folders.settings_file(env)
    enabled = _command_at(settings.peek(env, path, "hooks"), event) or plugin_enabled(env)
    return bool(enabled) and not settings.peek(env, path, "disableAllHooks")


def _command_at(hooks: Any, event: str) -> str | None:
    for group in _list_under(hooks, event):
        if ours := _ours_in(group):
            return ours[0]["command"]
    return None


def settings_with(env: Env, wanted: str | None) -> bytes | None:
    """The settings with our hook set to a command, or removed, in the file's own style. None if that is no change."""
    path = folders.settings_file(env)
    document = settings.read(path)
    outdated = [event for event in _EVENTS if _command_at(document.get("hooks"), event) != wanted]
    if not outdated:
        return None
    hooks = document.setdefault("hooks", {})
    for event in outdated:
        _set_command(path, hooks, event, wanted)
    if not hooks:
        del document["hooks"]
    return _in_the_style_of(path, document)


def _set_command(path: Path, hooks: Any, event: str, wanted: str | None) -> None:
    groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list):
        raise Problem("invalid-settings", f"hooks.{event} in {path} should be a list.", "Mend it, or use --no-brief.")
    _remove_ours(groups)
    if wanted:
        groups.append({"hooks": [{"type": "command", "command": wanted}]})
    if not groups:
        del hooks[event]


def _remove_ours(groups: list[Any]) -> None:
    """A group goes too, if it held nothing else."""
    for group in list(groups):
        for ours in _ours_in(group):
            group["hooks"].remove(ours)
            if not group["hooks"]:
                groups.remove(group)


def _in_the_style_of(path: Path, document: dict[str, Any]) -> bytes:
    """With the file's indent, line ends and final newline."""
    saved = files.read_if_present(path) or b"{}\n"
    before = text.Encoding.of(saved).decode(saved)
    indented = re.search(r'\n([ \t]+)"', before)
    after = json.dumps(document, indent=indented[1] if indented else "  ", ensure_ascii=False)
    if before.endswith("\n"):
        after += "\n"
    if "\r\n" in before:
        after = after.replace("\n", "\r\n")
    return after.encode("utf-8", "backslashreplace")


def _ours_in(group: Any) -> list[dict[str, str]]:
    return [hook for hook in _list_under(group, "hooks") if _is_ours(hook)]


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))


def _list_under(parent: Any, key: str) -> list[Any]:
    """Empty where the settings have another shape."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, list) else []
