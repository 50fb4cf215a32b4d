"""Codex as a host."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from feedback_tools.hosts.protocol import GuidancePlaces, Host

if TYPE_CHECKING:
    from feedback_tools.hosts.transcripts import Activity, Turn


class Codex(Host):
    name = "codex"
    title = "Codex"

    @property
    def config(self) -> Path:
        return self.env.path(self.env.variables.get("CODEX_HOME") or "~/.codex")

    def user_guidance(self) -> GuidancePlaces:
        return GuidancePlaces((self.config / "AGENTS.md",))

    def project_guidance(self, levels: list[Path]) -> GuidancePlaces:
        return GuidancePlaces(tuple(level / "AGENTS.md" for level in levels))

    def transcripts(self) -> list[Path]:
        folders = (self.config / "archived_sessions", self.config / "sessions")
        return [path for folder in folders for path in sorted(folder.rglob("rollout-*.jsonl"))]

    def turns(self, path: Path) -> Iterable["Turn"]:
        from feedback_tools.hosts.codex import turns

        return turns.read(path)

    def calls(self, path: Path) -> Iterable["Activity"]:
        from feedback_tools.hosts.codex import calls

        return calls.read(path)
