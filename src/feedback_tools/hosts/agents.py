"""The hosts that share ~/.agents/skills, and get nothing from us but the skills."""

from pathlib import Path

from feedback_tools.hosts.protocol import GuidancePlaces, Host

_GUIDANCE_FILES = (
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".config/opencode/AGENTS.md",
    ".copilot/copilot-instructions.md",
)


class Agents(Host):
    name = "agents"
    title = "Codex, Gemini CLI, Cursor, OpenCode or Copilot"
    explanation = "the folder that Codex, Gemini CLI, Cursor, OpenCode and Copilot share"
    no_rules_note = "These hosts share no rules folder."

    @property
    def config(self) -> Path:
        return self.env.home / ".agents"

    def user_guidance(self) -> GuidancePlaces:
        return GuidancePlaces(tuple(self.env.home / name for name in _GUIDANCE_FILES), (self.config,))

    def project_guidance(self, levels: list[Path]) -> GuidancePlaces:
        own = [level / ".agents" for level in levels if not self.env.home.is_relative_to(level)]
        return GuidancePlaces(tuple(level / "AGENTS.md" for level in levels), tuple(own))
