"""What the user has granted in Codex's config.toml, which we never write."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import json_file
from feedback_tools.hosts.hook_file import Entry
from feedback_tools.hosts.hook_lines import Hook

_HOOK_DEFAULTS = {"timeout": 600, "async": False}


class Settings:
    def __init__(self, env: Env, path: Path) -> None:
        import msgspec.toml

        self._env = env
        try:
            self._values = msgspec.toml.decode(text.decode(files.read(path)))
        except (OSError, Problem, msgspec.DecodeError):  # Codex itself reports a damaged file
            self._values = {}

    def hooks_are_off(self) -> bool:
        return self._value("features", "hooks") is False

    def trusts(self, hooks_file: Path, hook: Hook) -> bool:
        """Trust is given to an entry's hash at its position, so moving or changing the entry voids it."""
        event = re.sub("(?<=.)(?=[A-Z])", "_", hook.event).lower()
        for position, group, entry in _entries_running(hook, hooks_file):
            state = ("hooks", "state", f"{hooks_file}:{event}:{position}")
            if self._value(*state, "trusted_hash") == _hash(event, group, entry):
                return self._value(*state, "enabled") is not False
        return False

    def lets_write(self, folder: Path) -> bool:
        if self._value("sandbox_mode") == "danger-full-access":
            return True
        roots = self._value("sandbox_workspace_write", "writable_roots")
        return isinstance(roots, list) and any(folder.is_relative_to(self._env.path(str(root))) for root in roots)

    def _value(self, *keys: str) -> Any:
        value = self._values
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _entries_running(hook: Hook, hooks_file: Path) -> Iterator[tuple[str, Entry, Entry]]:
    """Each after its position and its group."""
    with suppress(OSError, Problem, LookupError, TypeError):  # Codex runs nothing from a file of another shape
        for outer, group in enumerate(json_file.read(hooks_file)["hooks"][hook.event]):
            for inner, entry in enumerate(group["hooks"]):
                if "command" in entry and hook.is_run_by(entry["command"]):
                    yield f"{outer}:{inner}", group, entry


def _hash(event: str, group: Entry, entry: Entry) -> str:
    identity = group | {"event_name": event, "hooks": [_HOOK_DEFAULTS | entry]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"
