"""Running the user's git on a store: never on another repository, never with a prompt, never without a deadline.

All else is as they have set it up. Whatever we add to git's options or variables also reaches their hooks.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line

_OLDEST = (2, 20)
# What git exports to a hook or an alias is about that one command, in the user's project.
_OF_ANOTHER_COMMAND = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|\w*OBJECT_DIRECTOR\w+|QUARANTINE_PATH"
    r"|\w*PREFIX|NAMESPACE|\w*REPLACE_\w+|CONFIG|CONFIG_PARAMETERS|\w+_PATHSPECS|\w+_DATE|REFLOG_ACTION)"
)
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
_NO_DIALOGS = {
    **dict.fromkeys(("GIT_ASKPASS", "SSH_ASKPASS", "DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY"), ""),
    "PINENTRY_USER_DATA": "USE_CURSES=1",  # so that on macOS too, a locked signing key fails instead of asking
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_CONFIG_PARAMETERS": "'credential.interactive=false'",
}
_FATAL = 128  # from this exit status up, git gave up and did not just answer no
_LONGEST_REASON = 1000
_LOST_A_RACE = re.compile(r"\[rejected\]|cannot lock ref|failed to update ref|incorrect old value|unable to update")
_OTHER_HASH = re.compile(r"mismatched algorithms|hash algorithm")
_CLONE_IT = (
    "One of the store and its remote uses SHA-256, and the other SHA-1. Use a remote of the store's kind, or "
    "`git clone` this one to a new folder and add that: feedback-tools store add NAME --path DIR"
)


class LostRace(Problem):
    """Someone else moved a branch first, so another try may work."""


class Git:
    def __init__(self, env: Env, folder: Path, seconds: float = 120, *, unattended: bool = False) -> None:
        """`seconds` bounds all the calls together. `unattended` also rules out the dialogs that the user set up."""
        self.env = env
        self.folder = folder
        self._deadline = time.monotonic() + seconds
        self._variables = {
            "SSH_ASKPASS_REQUIRE": "never",  # or, for want of a terminal, ssh would open a dialog
            **{name: value for name, value in env.variables.items() if not _OF_ANOTHER_COMMAND.fullmatch(name)},
            **_NO_PROMPTS,
            **(_NO_DIALOGS if unattended else {}),
            "LANGUAGE": "en",  # a lost race is told by its words
        }

    @property
    def is_repository(self) -> bool:
        return (self.folder / ".git").exists()

    @property
    def is_part_of_another(self) -> bool:
        """Whether a repository above it, such as the user's dotfiles, tracks files here."""
        return not self.is_repository and bool(self.ask("ls-files"))

    @cached_property
    def own_folder(self) -> Path:
        """Where git keeps this working tree's state: `.git`, unless that points elsewhere. Ask only after `init`."""
        usual = self.folder / ".git"
        return usual if usual.is_dir() else Path(self.ask("rev-parse", "--absolute-git-dir") or self.folder)

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def run(
        self, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None, finish: bool = False
    ) -> str:
        """Git's output, or a Problem. With `finish`, the call may outlast the deadline rather than stop half done."""
        status, output, errors = self._call(arguments, 120 if finish else self.seconds_left, stdin, variables)
        if status:
            raise self._failure(_named(arguments), output + errors or f"exit status {status}, with no reason given")
        return output

    def ask(self, *arguments: str) -> str | None:
        """A local question's answer, or None when git has none. A repository that git refuses is a Problem."""
        status, output, _ = self._call(arguments, max(self.seconds_left, 10))
        if status >= _FATAL and self.is_repository:
            self.run("rev-parse", "--git-dir", finish=True)
        return None if status else output.strip("\n")

    def commit_of(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", ref)

    @cached_property
    def branch(self) -> str | None:
        """The one that is checked out."""
        return self.ask("symbolic-ref", "--quiet", "--short", "HEAD")

    @cached_property
    def settings(self) -> dict[str, str]:
        """Those of remotes and branches, read once. `configure` keeps them current."""
        return self._read_settings()

    @cached_property
    def own_settings(self) -> dict[str, str]:
        """Without the user's global ones."""
        return self._read_settings("--local")

    @property
    def remote(self) -> str | None:
        """The name of the store's own remote."""
        names = _remotes_in(self.own_settings)
        return "origin" if "origin" in names else next(iter(names), None)

    @property
    def url(self) -> str | None:
        return self.remote and self.own_settings[f"remote.{self.remote}.url"]

    @property
    def upstream_branch(self) -> str | None:
        return self.settings.get(f"branch.{self.branch}.merge", "").removeprefix("refs/heads/") or None

    @property
    def push_remote(self) -> str | None:
        """The name of the remote that the checked-out branch is pushed to."""
        remotes = _remotes_in(self.settings)
        if not remotes:
            return None
        keys = (f"branch.{self.branch}.pushremote", "remote.pushdefault", f"branch.{self.branch}.remote")
        return next(name for name in (*map(self.settings.get, keys), "origin", *remotes) if name in remotes)

    def configure(self, *command: str) -> None:
        """Run a git command that changes settings."""
        self.run(*command, finish=True)
        self.forget_settings()

    def forget_settings(self) -> None:
        for name in ("branch", "settings", "own_settings"):
            vars(self).pop(name, None)

    def _read_settings(self, *scope: str) -> dict[str, str]:
        listing = self.is_repository and self.ask("config", *scope, "--get-regexp", r"^(remote|branch)\.")
        return dict(line.partition(" ")[::2] for line in (listing or "").splitlines())

    def text_of(self, path: str, blob: str) -> str:
        """As it would be checked out, through filters such as git-crypt's, but whatever its line ends."""
        return self.run("cat-file", "--filters", f"--path={path}", blob, finish=True).replace("\r\n", "\n")

    def upgrade_advice(self) -> str | None:
        """None unless this git is too old for us."""
        version = re.search(r"(\d+)\.(\d+)", self._call(("--version",), 10)[1])
        if version and (int(version[1]), int(version[2])) < _OLDEST:
            return f"Syncing needs git {_OLDEST[0]}.{_OLDEST[1]} or later, and this is {version[0]}."
        return None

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
        self.configure("init", "--quiet")

    def ensure_identity(self) -> None:
        """Fill in what git would guess, since its guess would put this machine's name in a team's history."""
        configured = ("-c", "user.useConfigOnly=true", "var")
        unknown = [role for role in ("AUTHOR", "COMMITTER") if not self.ask(*configured, f"GIT_{role}_IDENT")]
        if not unknown or self.ask("config", "--bool", "user.useConfigOnly") == "true":
            return
        name = self.ask("config", "user.name") or "feedback-tools"
        email = self.ask("config", "user.email") or self._variables.get("EMAIL") or "feedback-tools@localhost"
        for role in unknown:
            self._variables.setdefault(f"GIT_{role}_NAME", name)
            self._variables.setdefault(f"GIT_{role}_EMAIL", email)

    def _failure(self, what: str, said: str) -> Problem:
        why = one_line(Redactor(self.env.home)(re.sub(r"(?m)^hint:.*", "", said)))
        if len(why) > _LONGEST_REASON:  # a hook's verdict may come first or last
            why = f"{why[: _LONGEST_REASON // 2]} … {why[-_LONGEST_REASON // 2 :]}"
        failure = LostRace if _LOST_A_RACE.search(why) else Problem
        is_root = self.folder == self.folder.parent  # where git is asked what concerns no folder
        finding = f"{what} failed: {why}" if is_root else f"{what} failed in {self.env.tilde(self.folder)}: {why}"
        step = _CLONE_IT if _OTHER_HASH.search(why) else self.upgrade_advice()
        return failure("git-failed", finding, step, own_line=True)

    def _call(
        self, arguments: tuple[str, ...], seconds: float, stdin: str = "", variables: Mapping[str, str] | None = None
    ) -> tuple[int, str, str]:
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.folder,
                env={**self._variables, **(variables or {})},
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
            raise Problem("git-timeout", f"{_named(arguments)} did not finish in time.") from None
        except KeyboardInterrupt:
            _stop(process)
            raise
        return process.returncode, output.decode("utf-8", "surrogateescape"), errors.decode("utf-8", "replace")


def _remotes_in(settings: dict[str, str]) -> list[str]:
    return [found[1] for key in settings if (found := re.fullmatch(r"remote\.(.+)\.url", key))]


def _named(arguments: tuple[str, ...]) -> str:
    return "git " + next((word for word in arguments if not word.startswith("-") and "=" not in word), arguments[0])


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
