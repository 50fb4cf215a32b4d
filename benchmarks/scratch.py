"""Running the CLI in a scratch home folder, for benchmarks, tests and trials alike."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLI = [sys.executable, str(ROOT / "src")]


def variables(home, machine="alpha"):
    """An environment that leads nowhere near the real home folder, and carries no keys."""
    needed = ("PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC", "TEMP", "TMP", "TMPDIR", "FEEDBACK_TOOLS_VENV")
    return {
        **{name: value for name, value in os.environ.items() if name.upper() in needed},
        "HOME": str(home),
        "USERPROFILE": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "XDG_STATE_HOME": str(home / ".local" / "state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "FEEDBACK_TOOLS_MACHINE": machine,
    }


def copy_writable(source, folder):
    """A copy that can be migrated, even of a read-only corpus."""
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    for each in [folder, *folder.rglob("*/")]:
        each.chmod(0o700)


def on_terminal(command, env, cwd, typed=""):
    """All that a command shows on an 80-column terminal, given what the user types. POSIX only."""
    import fcntl
    import struct
    import termios

    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    modes = termios.tcgetattr(theirs)
    modes[3] &= ~termios.ECHO
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    shown = b""
    with subprocess.Popen(command, env=env, cwd=cwd, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed.encode() + b"\x04")  # an unexpected question meets the end of input
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")
