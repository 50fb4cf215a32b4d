"""Which of our hooks Claude Code runs."""

from pathlib import Path

from feedback_tools.base import checkouts
from feedback_tools.base.env import Env
from feedback_tools.hosts import hook_file
from feedback_tools.hosts.claude import folders, settings
from feedback_tools.hosts.hook_lines import Hook

SESSION_BRIEF = Hook("SessionStart", "brief --hook")
SUBAGENT_BRIEF = Hook("SubagentStart", "brief --hook")
_GUARDED_EVENTS = ("PreToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact")  # as in hooks/hooks.json
GUARDS = tuple(Hook(event, "guard --hook") for event in _GUARDED_EVENTS)


def plugin_enabled(env: Env) -> bool:
    return _enables_plugin(env, folders.settings_file(env))


def project_plugin_runs(env: Env) -> bool:
    project = checkouts.top_of(env.cwd) or env.cwd
    return _enables_plugin(env, *folders.project_settings_files(env, project)) and not all_disabled(env)


def _enables_plugin(env: Env, *paths: Path) -> bool:
    return any(plugin.startswith("feedback-tools@") for plugin in settings.enabled_plugins(env, *paths))


def registered(env: Env, hook: Hook) -> list[str]:
    """The lines in the settings that run it."""
    return hook_file.lines_of(settings.peek(env, folders.settings_file(env), "hooks"), hook)


def runs(env: Env, hook: Hook) -> bool:
    enabled = registered(env, hook) or plugin_enabled(env)
    return bool(enabled) and not all_disabled(env)


def all_disabled(env: Env) -> bool:
    return bool(settings.peek(env, folders.settings_file(env), "disableAllHooks"))
