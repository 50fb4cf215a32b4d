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
_FATAL = 128  # from this exit status up, git gave up and did not just answer no
_LONGEST_REASON = 1000
_LOST_A_RACE = re.compile(r"\[rejected\]|cannot lock ref|failed to update ref|incorrect old value|unable to update")


class LostRace(Problem):
    """Someone else moved a branch first, so another try may work."""


class Git:
    def __init__(self, env: Env, folder: Path, seconds: float = 120) -> None:
        """`seconds` bounds all the calls together."""
        self.env = env
        self.folder = folder
        self._deadline = time.monotonic() + seconds
        self._variables = {
            "SSH_ASKPASS_REQUIRE": "never",  # or, for want of a terminal, ssh would open a dialog
            **{name: value for name, value in env.variables.items() if not _OF_ANOTHER_COMMAND.fullmatch(name)},
            **_NO_PROMPTS,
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
        return Path(self.ask("rev-parse", "--absolute-git-dir") or self.folder)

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

    def setting(self, name: str) -> str | None:
        return self.ask("config", name)

    @property
    def push_target(self) -> tuple[str | None, str | None]:
        """The remote that the checked-out branch is pushed to, and its branch there, as far as they are known."""
        if not self.is_repository:
            return None, None
        local = self.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        listing = self.ask("config", "--get-regexp", r"^(remote|branch)\.") or ""
        settings = dict(line.partition(" ")[::2] for line in listing.splitlines())
        named = [
            settings.get(key) for key in (f"branch.{local}.pushremote", "remote.pushdefault", f"branch.{local}.remote")
        ]
        remotes = re.findall(r"(?m)^remote\.(\S+)\.url ", listing)
        remote = next((name for name in (*named, "origin", *remotes) if name in remotes), None)
        return remote, settings.get(f"branch.{local}.merge", "").removeprefix("refs/heads/") or None

    def text_of(self, path: str, blob: str) -> str:
        """As it would be checked out, through filters such as git-crypt's, but whatever its line ends."""
        return self.run("cat-file", "--filters", f"--path={path}", blob, finish=True).replace("\r\n", "\n")

    def is_on(self, setting: str) -> bool:
        return self.ask("config", "--bool", setting) == "true"

    def run_hook(self, name: str, *arguments: str, variables: Mapping[str, str]) -> None:
        """One of the user's hooks, if they have it. An alias starts it, since `git hook run` needs git 2.36."""
        hook = self.folder / self.run("rev-parse", "--git-path", f"hooks/{name}").strip("\n")
        if os.access(hook, os.X_OK):
            command = ("-c", "alias.user-hook=!sh -c 'exec \"$@\"' -", "user-hook", hook.as_posix(), *arguments)
            status, output, errors = self._call(command, self.seconds_left, "", variables)
            if status:
                raise self._failure(f"the {name} hook", output + errors or f"exit status {status}")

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

    def init(self, object_format: str | None = None) -> None:
        if self.is_repository:
            return
        if self.is_part_of_another:
            raise Problem("git-failed", f"{self.folder} is part of a larger repository.", "Sync it with git itself.")
        chosen = {"GIT_DEFAULT_HASH": object_format} if object_format else {}
        self.run("init", "--quiet", variables=chosen, finish=True)

    def ensure_identity(self) -> None:
        """Fill in what git would guess, since its guess would put this machine's name in a team's history."""
        configured = ("-c", "user.useConfigOnly=true", "var")
        unknown = [role for role in ("AUTHOR", "COMMITTER") if not self.ask(*configured, f"GIT_{role}_IDENT")]
        if not unknown or self.is_on("user.useConfigOnly"):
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
        return failure("git-failed", finding, self.upgrade_advice(), own_line=True)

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


def _named(arguments: tuple[str, ...]) -> str:
    return f"git {arguments[2] if arguments[0] == '-c' else arguments[0]}"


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
