"""Where the hosts that share ~/.agents look for guidance."""

from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.hosts.host import Guidance, GuidancePlaces, Hooks, Host, Transcripts

_USER_FILES = (
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".config/opencode/AGENTS.md",
)
_PROJECT_FILES = ("AGENTS.md", ".cursorrules", ".github/copilot-instructions.md")


def make(env: Env) -> Host:
    config = env.home / ".agents"
    title = "an agent that reads ~/.agents"
    parts = SharedGuidance(env, config), Hooks(env, config), Transcripts(env, config)
    return Host(env, "agents", title, config, config / "skills", *parts)


class SharedGuidance(Guidance):
    def of_user(self) -> GuidancePlaces:
        home = self.env.home
        opencode, copilot = (hosts.named(self.env, name).config for name in ("opencode", "copilot"))
        general = (*(home / name for name in _USER_FILES), opencode / "AGENTS.md", copilot / "copilot-instructions.md")
        return GuidancePlaces(general, (self.config,), (copilot / "instructions",))

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        general = tuple(level / name for level in levels for name in _PROJECT_FILES)
        rulebooks = self.project_folders(levels, ".cursor/rules", ".github/instructions")
        return GuidancePlaces(general, self.project_folders(levels, ".agents"), rulebooks)

    def at_start(self, folder: Path) -> GuidancePlaces:
        """These hosts have no other file in common."""
        return GuidancePlaces((folder / "AGENTS.md",))
