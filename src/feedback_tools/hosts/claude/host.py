"""Claude Code's parts."""

import shlex
from pathlib import Path
from typing import Any

from feedback_tools.base import checkouts
from feedback_tools.base.env import Env
from feedback_tools.hosts import claude, json_file
from feedback_tools.hosts.claude import settings
from feedback_tools.hosts.claude.memories import Memories
from feedback_tools.hosts.hook_file import HookFile
from feedback_tools.hosts.host import Guidance, GuidancePlaces, Hook, Host, Transcripts

_PROJECT_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
# As in hooks/hooks.json
_GUARDED_EVENTS = ("PreToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact", "UserPromptSubmit")


def make(env: Env) -> Host:
    config = claude.config(env)
    parts = ClaudeGuidance(env, config), ClaudeHooks(env, config), ClaudeTranscripts(env, config), Memories(env, config)
    return Host(env, "claude", "Claude Code", config, config / "skills", *parts, skill_call="type /{}")


class ClaudeGuidance(Guidance):
    follows_imports = True

    @property
    def rules_folder(self) -> Path:
        return self.config / "rules" / "feedback-tools"

    def user_rule_files(self) -> list[Path]:
        return [path for path in (self.config / "rules").rglob("*.md") if path.is_file()]

    def of_user(self) -> GuidancePlaces:
        plugins = list(settings.plugin_folders(self.env))
        return GuidancePlaces(
            general=(self.config / "CLAUDE.md", self.config / "AGENTS.md"),
            folders=(self.config, *plugins),
            rulebook_folders=tuple(plugin / "rulebooks" for plugin in plugins),
        )

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        general: list[Path] = []
        for level in levels:
            general += [level / name for name in _PROJECT_FILES]
            if level != self.env.home:  # there it is a config folder, which may not be the one in use
                general.append(level / ".claude" / "CLAUDE.md")
        return GuidancePlaces(tuple(general), self.project_folders(levels, ".claude"))

    def at_start(self, folder: Path) -> GuidancePlaces:
        project = self.of_project([folder, *folder.parents])
        general = (self.config / "CLAUDE.md", *(path for path in project.general if path.name != "AGENTS.md"))
        return GuidancePlaces(general, (), tuple(each / "rules" for each in (self.config, *project.folders)))


class ClaudeHooks(HookFile):
    brief = tuple(Hook(event, "brief --hook") for event in ("SessionStart", "SubagentStart", "UserPromptSubmit"))
    guards = (
        *(Hook(event, "guard --hook") for event in _GUARDED_EVENTS),
        Hook("PostToolUse", "guard --hook", matcher="Bash|PowerShell"),
    )
    enable_step = "remove disableAllHooks from settings.json"

    def setting(self, *keys: str) -> Any:
        """Unlike the others, it takes no comments."""
        return json_file.value_at(settings.peek(self.env, self.file, keys[0]), *keys[1:])

    def require_valid_settings(self) -> None:
        json_file.read(self.file)

    def are_off(self) -> bool:
        return bool(self.setting("disableAllHooks"))

    def plugin_enabled(self) -> bool:
        return self._enables_plugin(self.file)

    def project_plugin_runs(self) -> bool:
        project = checkouts.top_of(self.env.cwd) or self.env.cwd
        return self._enables_plugin(*settings.project_files(self.env, project)) and not self.are_off()

    def _enables_plugin(self, *paths: Path) -> bool:
        return any(plugin.startswith("feedback-tools@") for plugin in settings.enabled_plugins(self.env, *paths))

    def extend_session_path(self, folder: Path) -> None:
        if script := self.env.variables.get("CLAUDE_ENV_FILE"):  # sourced before each command
            with open(script, "a", encoding="utf-8") as file:
                file.write(f'export PATH="$PATH":{shlex.quote(folder.as_posix())}\n')


class ClaudeTranscripts(Transcripts):
    reader = "feedback_tools.hosts.claude.transcript"

    def files(self) -> list[Path]:
        root = self.config / "projects"
        return sorted([*root.glob("*/*.jsonl"), *root.glob("*/*/subagents/**/agent-*.jsonl")])

    def days_kept(self) -> float:
        days = settings.peek(self.env, settings.user_file(self.env), "cleanupPeriodDays")
        return days if isinstance(days, int | float) else 30

    def session_of(self, path: Path) -> object:
        project, session, *_ = path.relative_to(self.config / "projects").parts
        return project, session.removesuffix(".jsonl")
