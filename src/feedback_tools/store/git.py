"""Running the user's git on a store: never on another repository, never with a prompt, never without a deadline."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line

# A git hook exports variables that would point us at the user's project. These only say how to connect and who to be.
_INHERITED = (
    *("GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_ALLOW_PROTOCOL", "GIT_EXEC_PATH", "GIT_TEMPLATE_DIR"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT"),
    *("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"),
    *("GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.autocrlf=false")
_LOST_A_RACE = re.compile(r"\[rejected\]|cannot lock ref|failed to update ref|incorrect old value|unable to update")


class LostRace(Problem):
    """Someone else moved a branch first, so another try may work."""


class Git:
    def __init__(self, env: Env, folder: Path, seconds: float = 120) -> None:
        """`seconds` bounds all the calls together."""
        self.env = env
        self.folder = folder
        self._deadline = time.monotonic() + seconds
        inherited = {k: v for k, v in env.variables.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
        self._variables = {**inherited, **_NO_PROMPTS, "LC_ALL": "C"}

    @property
    def is_repository(self) -> bool:
        return (self.folder / ".git").exists()

    @property
    def is_part_of_another(self) -> bool:
        """Whether a repository above it, such as the user's dotfiles, tracks files here."""
        return not self.is_repository and bool(self.ask("ls-files"))

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def run(self, *arguments: str, stdin: str = "", index: Path | None = None, finish: bool = False) -> str:
        """Git's output, or a Problem. With `finish`, the call may outlast the deadline rather than stop half done."""
        status, output, errors = self._call(arguments, stdin, index, 120 if finish else self.seconds_left)
        if status:
            why = one_line(Redactor(self.env.home)(errors.partition("\nhint:")[0] or output), 400)
            failure = LostRace if _LOST_A_RACE.search(why) else Problem
            raise failure("git-failed", f"git {arguments[0]} failed in {self.env.tilde(self.folder)}: {why}")
        return output

    def ask(self, *arguments: str) -> str | None:
        """A local question's answer, or None when git has none."""
        status, output, _ = self._call(arguments, "", None, max(self.seconds_left, 10))
        return None if status else output.strip("\n")

    def paths(self, command: str, *arguments: str) -> list[str]:
        return self.run(command, "-z", *arguments, finish=True).split("\0")[:-1]

    def init_if_possible(self) -> None:
        """A store works without git, and the first sync tries again."""
        try:
            self.init()
        except Problem as problem:
            self.env.warn(str(problem))

    def init(self) -> None:
        if self.is_repository:
            return
        if self.is_part_of_another:
            raise Problem("git-failed", f"{self.folder} is part of a larger repository.", "Sync it with git itself.")
        self.run("init", "--quiet", finish=True)

    def ensure_identity(self) -> None:
        """An identity that git guesses would put this machine's name in a team's history."""
        configured = ("-c", "user.useConfigOnly=true", "var")
        if self.ask(*configured, "GIT_COMMITTER_IDENT") is None or self.ask(*configured, "GIT_AUTHOR_IDENT") is None:
            for role in ("AUTHOR", "COMMITTER"):
                self._variables[f"GIT_{role}_NAME"] = "feedback-tools"
                self._variables[f"GIT_{role}_EMAIL"] = "feedback-tools@localhost"

    def _call(self, arguments: tuple[str, ...], stdin: str, index: Path | None, seconds: float) -> tuple[int, str, str]:
        try:
            process = subprocess.Popen(
                ["git", *_OPTIONS, *arguments],
                cwd=self.folder,
                env={**self._variables, **({"GIT_INDEX_FILE": str(index)} if index else {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # without a terminal, ssh cannot ask for a password
            )
        except FileNotFoundError:
            raise Problem("git-missing", "git is not on PATH.", "Install it to sync a store.") from None
        try:
            output, errors = process.communicate(stdin.encode("utf-8", "surrogateescape"), timeout=seconds)
        except subprocess.TimeoutExpired:
            _stop(process)
            raise Problem("git-timeout", f"git {arguments[0]} did not finish in time.") from None
        except KeyboardInterrupt:
            _stop(process)
            raise
        return process.returncode, output.decode("utf-8", "surrogateescape"), errors.decode("utf-8", "replace")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End git and its helpers, first in the way that lets git remove its lock files."""
    if sys.platform == "win32":
        process.kill()
        return
    with suppress(OSError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(0.5)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
