"""Starting the background sync, and passing on its notices. Every prompt comes here, so it imports next to nothing.

<state>/background/due       when the last sync ended, the seconds until the next, and a stamp for each watched path
<state>/background/alive     locked for as long as any background process lives
<state>/background/notices/  a file for each line that the user has yet to see
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

FOLDER = "background"
# It is told where this package is, since a clone and a plugin are not installed.
_PROGRAM = "import sys; sys.path.insert(0, sys.argv[1]); from feedback_tools.setup import autosync; autosync.main()"


def sync_if_due(state: str) -> None:
    """Start a sync if one is due and none is running. It never waits or fails."""
    if is_due(state):
        start_sync(state, os.environ, unless_running=True)


def is_due(state: str) -> bool:
    """Whether the wait is over, or a store has changed since the last sync looked."""
    try:
        ended, wait, *watched = _read(os.path.join(state, FOLDER, "due")).split("\0")
        return abs(time.time() - float(ended)) >= float(wait) or any(
            each != stamp(each.partition(" ")[2]) for each in watched
        )
    except (OSError, ValueError):
        return _may_be_on()


def stamp(path: str) -> str:
    """A path, after a number that changes with the file, or with the folder's list of files."""
    try:
        return f"{os.stat(path).st_mtime_ns} {path}"
    except OSError:
        return f"0 {path}"


def start_sync(state: str, variables: Mapping[str, str], *, unless_running: bool = False) -> None:
    """Start a detached process. Where a sandbox forbids that, a later prompt finds the sync due."""
    folder = os.path.join(state, FOLDER)
    try:
        os.makedirs(state, 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
        with open(os.path.join(folder, "alive"), "a+b") as alive:
            if sys.platform != "win32":
                import fcntl

                if unless_running:
                    fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
            import subprocess

            subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, os.path.abspath(os.path.join(__file__, "..", "..", ".."))],
                cwd=folder,
                env=variables,
                stdin=alive,  # which hands the lock on
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError:
        return


def take_notices(state: str) -> list[str]:
    """Lines for the user. Each is given once, to whichever session removes its file."""
    folder = os.path.join(state, FOLDER, "notices")
    notices = []
    for name in sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else ():
        if not name.endswith(".txt") or name.startswith("."):  # a draft
            continue
        try:
            notice = _read(os.path.join(folder, name))
            os.remove(os.path.join(folder, name))
        except OSError:
            continue
        notices.append(notice)
    return list(dict.fromkeys(reversed(notices)))[::-1]  # a sync that was killed may have said it already


def leave_notice(state: str, line: str) -> None:
    from pathlib import Path

    from feedback_tools.base import files, text

    path = Path(state, FOLDER, "notices", f"{time.time_ns()}-{os.urandom(4).hex()}.txt")
    files.write(path, text.one_line(text.printable(line)).encode(errors="replace"), 0o600)


def _may_be_on() -> bool:
    """A glance at the registry, for when no sync has left word. The sync itself reads it properly."""
    try:
        lines = _read(os.path.expanduser("~/.agents/kb.yaml")).replace("\0", "").lower().splitlines()
    except OSError:
        return False
    settings = [line.partition("sync")[2].partition(",")[0] for line in lines if "auto" in line and "sync" in line]
    return any("false" not in setting for setting in settings)


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return file.read().decode("utf-8", "surrogateescape")
