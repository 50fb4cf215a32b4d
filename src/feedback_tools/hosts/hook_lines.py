"""The command lines of our hooks: the one that we write, and those that people spell for themselves."""

import os
import re
import shlex
from dataclasses import dataclass

# Never change this text: settings are shared between machines, and some hosts trust a hook by its hash.
# It names no machine's folder, and ends with status 0 even without the program, since a host may block on another.
# The program and its arguments come last, where the first release looks for them.
_LAUNCHER = """/bin/sh -c 'p="$HOME/.local/bin/$0"; [ -x "$p" ] || p=$0; "$p" "$@" || true'"""

_PROGRAM = r"(?<![\w.-])feedback[-_]tools(?:\.exe)?"
_SEPARATOR = r"&&|[;|\n]|\s&\s"
_DOES_NOTHING = ("", "true", ":", "exit 0", "fi")


@dataclass(frozen=True)
class Hook:
    """One that we want a host to run."""

    event: str
    subcommand: str
    matcher: str | None = None
    program: str = "feedback-tools"  # a path only on a machine where the name would find nothing

    @property
    def line(self) -> str:
        return f"{_LAUNCHER} {shlex.quote(self.program)} {self.subcommand}"

    def is_run_by(self, line: str) -> bool:
        """Whatever the path, quotes, wrapper or further options."""
        arguments = r"\s(?:[^;&|]*\s)?".join(map(re.escape, self.subcommand.split()))
        return bool(re.search(rf"""{_PROGRAM}["']?\s+{arguments}(?![\w-])""", line))


def is_portable(line: str) -> bool:
    return line.startswith(f"{_LAUNCHER} feedback-tools ")


def runs_only_us(line: str) -> bool:
    """Whether the line can go without taking a command of the user's with it."""
    commands = re.split(_SEPARATOR, line.removeprefix(_LAUNCHER))
    return all(re.search(_PROGRAM, command) or command.strip(" '\"") in _DOES_NOTHING for command in commands)


def words(line: str) -> list[str]:
    """From the program on, if we wrote the line. Empty if its quotes do not pair."""
    try:
        return shlex.split(line.removeprefix(_LAUNCHER))
    except ValueError:
        return []


def program_in(line: str) -> str | None:
    """The path by which the line names us, or the bare name if it starts with that. A wrapper may look anywhere."""
    for position, word in enumerate(words(line)):
        if re.search(f"{_PROGRAM}$", word) and (position == 0 or os.path.isabs(word) or word.startswith(("~", "$"))):
            return word
    return None
