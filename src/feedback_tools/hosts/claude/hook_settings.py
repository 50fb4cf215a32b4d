"""Which of our hooks Claude Code runs."""

from feedback_tools.base.env import Env
from feedback_tools.hosts import hook_file
from feedback_tools.hosts.claude import folders, settings
from feedback_tools.hosts.hook_lines import Hook

SESSION_BRIEF = Hook("SessionStart", "brief --hook")
SUBAGENT_BRIEF = Hook("SubagentStart", "brief --hook")
_GUARDED_EVENTS = ("PreToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact")  # as in hooks/hooks.json
GUARDS = tuple(Hook(event, "guard --hook") for event in _GUARDED_EVENTS)


def plugin_enabled(env: Env) -> bool:
    return any(plugin.startswith("feedback-tools@") for plugin in settings.enabled_plugins(env))


def registered(env: Env, hook: Hook) -> list[str]:
    """The lines in the settings that run it."""
    return hook_file.lines_of(settings.peek(env, folders.settings_file(env), "hooks"), hook)


def runs(env: Env, hook: Hook) -> bool:
    enabled = registered(env, hook) or plugin_enabled(env)
    return bool(enabled) and not all_disabled(env)


def all_disabled(env: Env) -> bool:
    return bool(settings.peek(env, folders.settings_file(env), "disableAllHooks"))
