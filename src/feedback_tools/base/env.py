"""The environment, read once at the edge and passed down."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base.errors import Problem, as_problem


@dataclass(frozen=True)
class Env:
    home: Path
    state: Path
    cache: Path
    cwd: Path
    machine: str
    variables: Mapping[str, str] = field(repr=False)  # for child processes; may hold keys, so never shown
    warn: Callable[[str], None]
    progress: Callable[[str], None]
    session: str | None = None  # of the host that runs us
    harness: str | None = None  # that host's name, unless it is the default one
    sandbox_step: str | None = None  # what the user can do about that host's sandbox, if it is on

    @classmethod
    def read(
        cls, variables: Mapping[str, str], cwd: Path, warn: Callable[[str], None], progress: Callable[[str], None]
    ) -> "Env":
        home = Path(variables.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home())

        def folder(variable: str, default: str) -> Path:
            return expand(variables.get(variable) or default, home, cwd)

        return cls(
            home=home,
            state=folder("XDG_STATE_HOME", "~/.local/state") / "feedback-tools",
            cache=folder("XDG_CACHE_HOME", "~/.cache") / "feedback-tools",
            cwd=cwd,
            machine=variables.get("FEEDBACK_TOOLS_MACHINE") or _host_name(),
            variables=variables,
            warn=warn,
            progress=progress,
        )

    def detached(self) -> "Env":
        """One that tells nobody anything, and so can be sent to another process."""
        return replace(self, variables=dict(self.variables), warn=_ignore, progress=_ignore)

    def problem(self, error: OSError | Problem) -> Problem:
        return as_problem(error, self.sandbox_step)

    def explain(self, error: OSError | Problem) -> str:
        return str(self.problem(error))

    @contextmanager
    def or_warn(self, opening: str = "") -> Iterator[None]:
        """Turn a failure into a warning, so that one bad file or store does not stop the rest."""
        try:
            yield
        except (OSError, Problem) as error:
            self.warn(opening + self.explain(error))

    def path(self, typed: str) -> Path:
        """A path as the user typed it, made absolute."""
        return expand(typed, self.home, self.cwd)

    def project_folder(self, typed: str) -> Path:
        folder = self.path(typed)
        if not folder.is_dir():
            raise Problem("invalid-args", f"{folder} is not a folder.", "Give --project the project's folder.")
        return folder

    def tilde(self, path: Path) -> str:
        return f"~/{path.relative_to(self.home).as_posix()}" if self.home in path.parents else str(path)


def working_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:  # it has been removed
        return Path(os.environ.get("PWD") or os.sep)


def expand(typed: str, home: Path, start: Path) -> Path:
    if typed == "~" or typed[:2] in ("~/", "~\\"):
        return home / typed[2:]
    return Path(os.path.normpath(start / typed))


def _host_name() -> str:
    if sys.platform != "win32":
        return os.uname().nodename
    import socket

    return socket.gethostname()


def _ignore(_message: str) -> None:
    pass
