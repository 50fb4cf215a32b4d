"""Gemini CLI as a host."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from feedback_tools.hosts import hook_replies, json_file
from feedback_tools.hosts.hook_lines import Hook
from feedback_tools.hosts.protocol import GuidancePlaces, Host

if TYPE_CHECKING:
    from feedback_tools.hosts.transcripts import Activity, Turn

_GUARD = "guard --hook --host gemini"
_SANDBOX_STEP = "Gemini CLI's sandbox blocks this write. The user can run this command in a terminal of their own."


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    enable_hooks_step = "switch them on under hooksConfig in settings.json"
    brief_hooks = (Hook("SessionStart", "brief --hook --host gemini"),)
    guard_hooks = (
        Hook("BeforeTool", _GUARD),
        Hook("AfterTool", _GUARD),
        Hook("AfterAgent", _GUARD),
        Hook("PreCompress", _GUARD, matcher="manual"),  # "auto" fires before every request
    )

    @property
    def config(self) -> Path:
        return self.env.path(self.env.variables.get("GEMINI_CLI_HOME") or "~") / ".gemini"

    @property
    def skills_folder(self) -> Path:
        return self.config.with_name(".agents") / "skills"

    @property
    def guidance_files(self) -> tuple[Path, ...]:
        return (self.config / "GEMINI.md",)

    def user_guidance(self) -> GuidancePlaces:
        general = tuple(self.config / name for name in self._guidance_names())
        return GuidancePlaces(general, (self.config, self.skills_folder.parent))

    def project_guidance(self, levels: list[Path]) -> GuidancePlaces:
        general = tuple(level / name for name in self._guidance_names() for level in levels)
        own = [level for level in levels if not self.env.home.is_relative_to(level)]
        return GuidancePlaces(general, tuple(level / name for level in own for name in (".gemini", ".agents")))

    def runs_us(self) -> bool:
        return self.env.variables.get("GEMINI_CLI") == "1"

    def sandbox_step(self) -> str | None:
        return _SANDBOX_STEP if self.runs_us() and self.env.variables.get("SANDBOX") else None

    def transcripts(self) -> list[Path]:
        projects = self.config / "tmp"
        return sorted([*projects.glob("*/chats/session-*.jsonl"), *projects.glob("*/chats/*/*.jsonl")])

    def sessions(self) -> list[list[Path]]:
        """A session's file ends with the start of its id, and its subagents' folder has the whole id."""
        by_session: dict[tuple[Path, str], list[Path]] = {}
        for path in self.transcripts():
            folder = path.parent
            key = (folder, path.stem[-8:]) if folder.name == "chats" else (folder.parent, folder.name[:8])
            by_session.setdefault(key, []).append(path)
        return list(by_session.values())

    def turns(self, path: Path) -> Iterable["Turn"]:
        from feedback_tools.hosts.gemini import turns

        return turns.read(path)

    def calls(self, path: Path) -> Iterable["Activity"]:
        from feedback_tools.hosts.gemini import calls

        return calls.read(path)

    @property
    def settings_file(self) -> Path:
        return self.config / "settings.json"

    def hooks_are_off(self) -> bool:
        """Also if some of ours are listed as disabled."""
        disabled = self._listed("hooksConfig", "disabled")
        is_listed = any(line in disabled for line in self.registered(self.hooks))
        return is_listed or self._setting("hooksConfig", "enabled") is False

    def context_reply(self, event: str | None, text: str) -> str:
        """Plain text would go to the user alone."""
        return hook_replies.context_as_json(event, text)

    def _guidance_names(self) -> list[str]:
        return list(dict.fromkeys(["GEMINI.md", *self._listed("context", "fileName")]))

    def _listed(self, section: str, key: str) -> list[str]:
        value = self._setting(section, key)
        return [each for each in (value if isinstance(value, list) else [value]) if each and isinstance(each, str)]

    def _setting(self, section: str, key: str) -> Any:
        values = json_file.peek(self.settings_file).get(section)
        return values.get(key) if isinstance(values, dict) else None
