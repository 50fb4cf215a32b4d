"""What `install` has put on this machine, so that it never changes or removes anything else."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from feedback_tools.base import files, state
from feedback_tools.base.env import Env


@dataclass(frozen=True)
class Manifest:
    # Each path with the digests that we may have left there: two while it is being replaced.
    deployed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    created_settings: tuple[str, ...] = ()  # those that were not there before our hook

    @property
    def paths(self) -> list[Path]:
        return [Path(path) for path in self.deployed]

    def is_edited(self, path: Path) -> bool:
        """Whether something lies there that we did not leave."""
        return os.path.lexists(path) and not self.is_untouched(path)

    def owns(self, path: Path) -> bool:
        return str(path) in self.deployed

    def is_untouched(self, path: Path) -> bool:
        return content_digest(path) in self.deployed.get(str(path), ())


def content_digest(path: Path) -> str | None:
    """Of a file's bytes, or of where a link leads."""
    if path.is_symlink():
        return files.digest(os.fsencode(os.readlink(path)))
    data = files.read_if_present(path)
    return None if data is None else files.digest(data)


def load(env: Env) -> Manifest:
    path = env.state / "installed.json"
    next_step = "Delete it, and the skills that you did not edit, then run: feedback-tools install"
    return state.load(path, Manifest, state.INSTALL_RECORD, next_step) if path.exists() else Manifest()


def save(env: Env, **changes: Any) -> None:
    known = load(env)
    if (changed := replace(known, **changes)) != known:
        state.save(env.state / "installed.json", changed, state.INSTALL_RECORD)
