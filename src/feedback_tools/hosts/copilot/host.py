"""Copilot CLI's parts."""

from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.hosts import copilot, json_file
from feedback_tools.hosts.hook_file import HookFile
from feedback_tools.hosts.host import Guidance, GuidancePlaces, Hook, Host, Transcripts

_GUARD = "guard --hook --host copilot"
_GUARDED_EVENTS = ("PreToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "PreCompact", "UserPromptSubmit")
_PROJECT_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")


def make(env: Env) -> Host:
    config = env.path(env.variables.get("COPILOT_HOME") or "~/.copilot")
    parts = CopilotGuidance(env, config), CopilotHooks(env, config), CopilotTranscripts(env, config)
    return Host(env, "copilot", "Copilot CLI", config, env.home / ".agents" / "skills", *parts)


class CopilotGuidance(Guidance):
    follows_imports = True

    @property
    def block_files(self) -> tuple[Path, ...]:
        return (self.config / "copilot-instructions.md",)

    def of_user(self) -> GuidancePlaces:
        folders = (self.config, self.env.home / ".agents")
        return GuidancePlaces(self.block_files, folders, (self.config / "instructions",))

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        return GuidancePlaces(
            general=tuple(level / name for level in levels for name in _PROJECT_FILES),
            folders=self.project_folders(levels, ".github", ".agents", ".claude"),
            rulebook_folders=self.project_folders(levels, ".github/instructions"),
        )


class CopilotHooks(HookFile):
    """An event that is spelled as in Claude Code is sent much as there."""

    file_name = copilot.HOOK_FILE
    brief = tuple(
        Hook(event, "brief --hook --host copilot") for event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    )
    guards = (
        *(Hook(event, _GUARD) for event in _GUARDED_EVENTS),
        Hook("PostToolUse", _GUARD, matcher="Bash|PowerShell"),
    )
    enable_step = "remove disableAllHooks from Copilot CLI's settings.json"

    def are_off(self) -> bool:
        return bool(json_file.value_at(json_file.peek(self.config / "settings.json"), "disableAllHooks"))


class CopilotTranscripts(Transcripts):
    reader = "feedback_tools.hosts.copilot.transcript"

    def files(self) -> list[Path]:
        return sorted(self.config.glob("session-state/*/events.jsonl"))
