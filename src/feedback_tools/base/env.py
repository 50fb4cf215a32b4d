"""The environment, read once at the edge and passed down."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Env:
    home: Path
    config: Path  # the host's
    state: Path
    cache: Path
    cwd: Path
    machine: str
    session: str | None
    sandboxed: bool
    variables: Mapping[str, str] = field(repr=False)  # for child processes; may hold keys, so never shown
    warn: Callable[[str], None]
    progress: Callable[[str], None]

    @classmethod
    def read(
        cls, variables: Mapping[str, str], cwd: Path, warn: Callable[[str], None], progress: Callable[[str], None]
    ) -> "Env":
        home = Path(variables.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home())

        def folder(variable: str, default: str) -> Path:
            return expand(variables.get(variable) or default, home, cwd)

        return cls(
            home=home,
            config=folder("CLAUDE_CONFIG_DIR", "~/.claude"),
            state=folder("XDG_STATE_HOME", "~/.local/state") / "feedback-tools",
            cache=folder("XDG_CACHE_HOME", "~/.cache") / "feedback-tools",
            cwd=cwd,
            machine=variables.get("FEEDBACK_TOOLS_MACHINE") or _host_name(),
            session=variables.get("CLAUDE_CODE_SESSION_ID") or None,
            sandboxed=variables.get("SANDBOX_RUNTIME") == "1",
            variables=variables,
            warn=warn,
            progress=progress,
        )

    @property
    def settings_file(self) -> Path:
        return self.config / "settings.json"

    @property
    def our_rules(self) -> Path:
        """Where the host loads the rulebook and promoted rules from."""
        return self.config / "rules" / "feedback-tools"

    def path(self, typed: str) -> Path:
        """A path as the user typed it, made absolute."""
        return expand(typed, self.home, self.cwd)

    def tilde(self, path: Path) -> str:
        return f"~/{path.relative_to(self.home).as_posix()}" if self.home in path.parents else str(path)


def expand(typed: str, home: Path, start: Path) -> Path:
    if typed == "~" or typed[:2] in ("~/", "~\\"):
        return home / typed[2:]
    return Path(os.path.normpath(start / typed))


def _host_name() -> str:
    if sys.platform != "win32":
        return os.uname().nodename
    import socket

    return socket.gethostname()
