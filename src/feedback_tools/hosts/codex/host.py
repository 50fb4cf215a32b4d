"""Codex as a host."""

import json
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from feedback_tools.base import files
from feedback_tools.hosts import hook_replies
from feedback_tools.hosts.hook_lines import Hook
from feedback_tools.hosts.protocol import Grant, GuidancePlaces, Host

if TYPE_CHECKING:
    from feedback_tools.hosts.codex.settings import Settings
    from feedback_tools.hosts.transcripts import Activity, Turn

_BRIEF_EVENTS = ("SessionStart", "SubagentStart")
_GUARDED_EVENTS = ("PreToolUse", "Stop", "SubagentStop", "PreCompact")  # no event tells that a command failed
_TRUST_STEP = "start codex, and trust the feedback-tools hooks when it asks, or under /hooks"


class Codex(Host):
    name = "codex"
    title = "Codex"
    brief_hooks = tuple(Hook(event, "brief --hook --host codex") for event in _BRIEF_EVENTS)
    guard_hooks = tuple(Hook(event, "guard --hook --host codex") for event in _GUARDED_EVENTS)
    enable_hooks_step = "remove hooks = false from [features] in Codex's config.toml"
    moved_hook_note = "Codex skips it until you trust it again, when it asks or under /hooks"

    @property
    def config(self) -> Path:
        chosen = self.env.variables.get("CODEX_HOME")
        return files.real(self.env.path(chosen)) if chosen else self.env.home / ".codex"  # as Codex spells it

    @property
    def skills_folder(self) -> Path:
        return self._shared_folder / "skills"

    @property
    def guidance_files(self) -> tuple[Path, ...]:
        return _guidance_in(self.config)

    def user_guidance(self) -> GuidancePlaces:
        return GuidancePlaces(self.guidance_files[:1], (self.config, self._shared_folder))

    def project_guidance(self, levels: list[Path]) -> GuidancePlaces:
        general = tuple(_guidance_in(level)[0] for level in levels)
        own = [level for level in levels if not self.env.home.is_relative_to(level)]
        return GuidancePlaces(general, tuple(level / name for level in own for name in (".codex", ".agents")))

    def session(self) -> str | None:
        return self.env.variables.get("CODEX_SESSION_ID") or self.env.variables.get("CODEX_THREAD_ID") or None

    def grants_needed(self) -> list[Grant]:
        needed = []
        if self.awaits_trust():
            finding = "Codex skips our hooks until you trust them, so its brief and guards may be missing"
            needed.append(Grant("trust", finding, _TRUST_STEP))
        if not all(map(self._settings.lets_write, self._written_by_capture)):
            needed.append(Grant("sandbox", "Codex's sandbox keeps a capture from being saved", self._opening_step))
        return needed

    def sandbox_step(self) -> str | None:
        if self.env.variables.get("CODEX_SANDBOX") or self.env.variables.get("CODEX_SANDBOX_NETWORK_DISABLED"):
            return (
                "Codex's sandbox blocks this write. Ask the user to approve the command outside the sandbox. "
                f"For captures, they can instead {self._opening_step}."
            )
        return None

    def transcripts(self) -> list[Path]:
        folders = (self.config / "archived_sessions", self.config / "sessions")
        return [path for folder in folders for path in sorted(folder.rglob("rollout-*.jsonl"))]

    def turns(self, path: Path) -> Iterable["Turn"]:
        from feedback_tools.hosts.codex import turns

        return turns.read(path)

    def calls(self, path: Path) -> Iterable["Activity"]:
        from feedback_tools.hosts.codex import calls

        return calls.read(path)

    @property
    def settings_file(self) -> Path:
        return self.config / "hooks.json"

    def hooks_are_off(self) -> bool:
        return self._settings.hooks_are_off()

    def runs(self, hook: Hook) -> bool:
        return self._trusts(hook) and not self.hooks_are_off()

    def awaits_trust(self) -> bool:
        return any(self.registered([hook]) and not self._trusts(hook) for hook in self.hooks)

    def context_reply(self, event: str | None, text: str) -> str:
        return hook_replies.context_as_json(event, text)

    def _trusts(self, hook: Hook) -> bool:
        return self._settings.trusts(self.settings_file, hook)

    @property
    def _shared_folder(self) -> Path:
        """It holds the skills and the stores."""
        return self.env.home / ".agents"

    @property
    def _written_by_capture(self) -> tuple[Path, Path]:
        """The state folder has the lock, under which a store is created or synced."""
        return self._shared_folder, self.env.state

    @property
    def _opening_step(self) -> str:
        roots = " and ".join(json.dumps(self.env.tilde(folder)) for folder in self._written_by_capture)
        path = self.env.tilde(self.config / "config.toml")
        return f"add {roots} to the list writable_roots, under [sandbox_workspace_write] in {path}"

    @cached_property
    def _settings(self) -> "Settings":
        from feedback_tools.hosts.codex.settings import Settings

        return Settings(self.env, self.config / "config.toml")


def _guidance_in(folder: Path) -> tuple[Path, Path]:
    """The one that Codex loads comes first. An empty override counts for nothing."""
    usual, override = folder / "AGENTS.md", folder / "AGENTS.override.md"
    return (override, usual) if os.path.isfile(override) and override.stat().st_size else (usual, override)
