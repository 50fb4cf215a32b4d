"""Where the hosts that share ~/.agents look for guidance."""

from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.hosts.host import Guidance, GuidancePlaces, Hooks, Host, Transcripts

_USER_FILES = (
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".config/opencode/AGENTS.md",
    ".copilot/copilot-instructions.md",
)


def make(env: Env) -> Host:
    config = env.home / ".agents"
    title = "Codex, Gemini CLI, Cursor, OpenCode or Copilot"
    parts = SharedGuidance(env, config), Hooks(env, config), Transcripts(env, config)
    return Host(env, "agents", title, config, config / "skills", *parts)


class SharedGuidance(Guidance):
    def of_user(self) -> GuidancePlaces:
        return GuidancePlaces(tuple(self.env.home / name for name in _USER_FILES), (self.config,))

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        return GuidancePlaces(tuple(level / "AGENTS.md" for level in levels), self.project_folders(levels, ".agents"))
