"""Codex's parts, and what the user has granted us in its config.toml, which we never write."""

import hashlib
import json
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import codex, json_file
from feedback_tools.hosts.hook_file import Entry, HookFile, entries_running
from feedback_tools.hosts.host import Grant, Guidance, GuidancePlaces, Hook, Host, Transcripts

_GUARD = "guard --hook --host codex"
_GUARDED_EVENTS = ("PreToolUse", "Stop", "SubagentStop", "PreCompact", "UserPromptSubmit")
_TRUST_STEP = "start codex, and trust the feedback-tools hooks when it asks, or under /hooks"
_PROJECT_GUIDANCE_BYTES = 32 * 1024
_HOOK_DEFAULTS = {"timeout": 600, "async": False}


def make(env: Env) -> Host:
    config = codex.config(env)
    parts = CodexGuidance(env, config), CodexHooks(env, config), CodexTranscripts(env, config)
    return Host(env, "codex", "Codex", config, env.home / ".agents" / "skills", *parts, skill_call="type ${}")


class CodexGuidance(Guidance):
    @property
    def block_files(self) -> tuple[Path, ...]:
        return _guidance_in(self.config)

    def of_user(self) -> GuidancePlaces:
        return GuidancePlaces(self.block_files[:1], (self.config, self.env.home / ".agents"))

    def memory_files(self, folder: Path | None) -> list[Path]:
        return [*self.config.glob("memories/memory_summary.md"), *self.config.glob("memories/MEMORY.md")]

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        general = tuple(_guidance_in(level)[0] for level in levels)
        return GuidancePlaces(general, self.project_folders(levels, ".codex", ".agents"))

    def cut_off_bytes(self, path: Path) -> int:
        """The files from the repository's top down share one limit. The user's own file has none."""
        users, *projects = self.at_start(path.parent).general
        if files.real(path) == files.real(users) or files.real(path) not in map(files.real, projects):
            return 0
        chosen = _configured(self.config, "project_doc_max_bytes")
        limit = chosen if isinstance(chosen, int) else _PROJECT_GUIDANCE_BYTES
        return max(0, sum(each.stat().st_size for each in projects if os.path.isfile(each)) - limit)


def _guidance_in(folder: Path) -> tuple[Path, Path]:
    """The one that Codex loads comes first. An empty override counts for nothing."""
    usual, override = folder / "AGENTS.md", folder / "AGENTS.override.md"
    return (override, usual) if os.path.isfile(override) and override.stat().st_size else (usual, override)


class CodexTranscripts(Transcripts):
    reader = "feedback_tools.hosts.codex.transcript"

    def files(self) -> list[Path]:
        folders = (self.config / "archived_sessions", self.config / "sessions")
        found = [path for folder in folders for path in sorted(folder.rglob("rollout-*.jsonl*"))]
        # While one is being compressed or resumed it is there in both forms.
        return [
            path
            for path in found
            if path.suffix == ".jsonl" or (path.suffix == ".zst" and not os.path.exists(path.with_suffix("")))
        ]


class CodexHooks(HookFile):
    file_name = "hooks.json"
    brief = tuple(
        Hook(event, "brief --hook --host codex") for event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    )
    guards = (*(Hook(event, _GUARD) for event in _GUARDED_EVENTS), Hook("PostToolUse", _GUARD, matcher="Bash"))
    enable_step = "remove hooks = false, or codex_hooks = false, from [features] in Codex's config.toml"
    moved_note = "Codex skips it until you trust it again, when it asks or under /hooks"

    def are_off(self) -> bool:
        switches = (_configured(self.config, "features", name) for name in ("hooks", "codex_hooks"))
        return next((switch for switch in switches if switch is not None), True) is False

    def runs(self, hook: Hook) -> bool:
        return self._trusts(hook) and not self.are_off()

    def awaits_trust(self) -> bool:
        return any(self.registered([hook]) and not self._trusts(hook) for hook in self.every)

    def grants_needed(self) -> list[Grant]:
        needed = []
        if self.awaits_trust():
            finding = "Codex skips our hooks until you trust them, so its brief and guards may be missing"
            needed.append(Grant("trust", finding, _TRUST_STEP))
        if not all(map(self._lets_write, _written_by_capture(self.env))):
            needed.append(Grant("sandbox", "Codex's sandbox keeps a capture from being saved", opening_step(self.env)))
        return needed

    def _trusts(self, hook: Hook) -> bool:
        """Trust is given to an entry's hash at its position, so moving or changing the entry voids it."""
        try:
            events = json_file.read(self.file).get("hooks")
        except (OSError, Problem):  # Codex runs nothing from it
            return False
        event = re.sub("(?<=.)(?=[A-Z])", "_", hook.event).lower()
        for entry in entries_running(events, hook):
            state = _configured(self.config, "hooks", "state", f"{self.file}:{event}:{entry.position}")
            if json_file.value_at(state, "trusted_hash") == _hash(event, entry):
                return state.get("enabled") is not False
        return False

    def _lets_write(self, folder: Path) -> bool:
        if _configured(self.config, "sandbox_mode") == "danger-full-access":
            return True
        roots = json_file.list_at(_configured(self.config, "sandbox_workspace_write"), "writable_roots")
        return any(folder.is_relative_to(self.env.path(str(root))) for root in roots)


def _configured(config: Path, *keys: str) -> Any:
    try:
        return json_file.value_at(_parsed_toml(files.read(config / "config.toml")), *keys)
    except (OSError, Problem):  # Codex itself reports a damaged file
        return None


@lru_cache(maxsize=1)
def _parsed_toml(data: bytes) -> Any:
    import msgspec.toml

    try:
        return msgspec.toml.decode(text.decode(data))
    except msgspec.DecodeError:
        return None


def _hash(event: str, entry: Entry) -> str:
    identity = entry.group | {"event_name": event, "hooks": [_HOOK_DEFAULTS | entry.fields]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _written_by_capture(env: Env) -> tuple[Path, Path]:
    """The stores, and the state folder, whose lock is held while a store is created or synced."""
    return env.home / ".agents", env.state


def opening_step(env: Env) -> str:
    """How the user lets a capture through the sandbox."""
    roots = " and ".join(json.dumps(env.tilde(folder)) for folder in _written_by_capture(env))
    path = env.tilde(codex.config(env) / "config.toml")
    return f"add {roots} to the list writable_roots, under [sandbox_workspace_write] in {path}"
