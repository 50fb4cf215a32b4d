"""Changing files that the host may be writing to at the same moment, without a lock."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from io import FileIO
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.errors import Problem

_ATTEMPTS = 200
_PATIENT_ATTEMPTS = 5  # how often to start again merely because the file grew


def _held(path: Path) -> AbstractContextManager[FileIO | None]:
    """Keep a file open, to see what reaches it after it has lost its name. Windows allows neither."""
    return nullcontext() if os.name == "nt" else files.open_regular(path)


def update(path: Path, change: Callable[[bytes], tuple[bytes, int | None]]) -> None:
    """Edit a file, keeping what is appended to it meanwhile.

    `change` gives the new bytes and the modification time to set, if any. It may be called several times.
    """
    path = files.real(path)
    for attempt in range(_ATTEMPTS):
        with _held(path) as replaced:
            before = files.read(path)
            after, modified_ns = change(before)
            if after == before:
                return
            with files.drafted(path, after, files.mode_of(path), modified_ns) as draft:
                if not files.patiently(partial(_replace, draft, path, replaced, before, attempt)):
                    continue
                _carry_over(replaced, before, path)
            files.flush_folder(path.parent)
            if replaced:
                _await_writers(replaced)
                _carry_over(replaced, before, path)
            return
    raise Problem("busy", f"{path} keeps changing. Run the command again when its writer is done.")


def _replace(draft: Path, path: Path, held: FileIO | None, before: bytes, attempt: int) -> bool:
    """The check is part of each try, since whoever made the last one fail may have been writing."""
    if not _may_replace(path, held, before, attempt):
        return False
    os.replace(draft, path)
    return True


def _may_replace(path: Path, held: FileIO | None, before: bytes, attempt: int) -> bool:
    """Whether replacing the file now would lose nothing that was written since we read `before`."""
    if held is None:
        return files.read(path) == before
    if not os.path.samestat(os.fstat(held.fileno()), path.stat()):
        return False
    current = files.read(path)
    if attempt < _PATIENT_ATTEMPTS:
        return current == before
    # Against a writer that never pauses, rely on carrying its lines over.
    return current.startswith(before)


def _await_writers(replaced: FileIO) -> None:
    """Give a program that opened the file just before it was replaced the time to finish."""
    if sys.platform == "linux":
        import fcntl
        import signal

        fcntl.fcntl(replaced, fcntl.F_SETSIG, signal.SIGURG)  # the default signal for a broken lease would end us
        for _ in range(_ATTEMPTS):
            try:
                fcntl.fcntl(replaced, fcntl.F_SETLEASE, fcntl.F_RDLCK)  # granted only when no one has it open to write
                fcntl.fcntl(replaced, fcntl.F_SETLEASE, fcntl.F_UNLCK)
                return
            except BlockingIOError:
                time.sleep(0.01)
            except OSError:
                break
    time.sleep(0.02)


def _carry_over(replaced: FileIO | None, before: bytes, path: Path) -> None:
    """Append to the new file the lines that reached the old one after we read it."""
    if replaced is None:
        return
    if late := _new_lines(replaced.read(), before):
        with open(path, "ab") as file:
            file.write(late)
            file.flush()
            os.fsync(file.fileno())


def _new_lines(content: bytes, before: bytes) -> bytes:
    if content.startswith(before):
        return content.removeprefix(before)
    known = set(before.splitlines())
    return b"".join(line for line in content.splitlines(keepends=True) if line.rstrip(b"\r\n") not in known)


def remove_unchanged(path: Path, sha256: str) -> bool:
    """Remove a file if it still has this content. One that is written to as it goes is put back.

    The caller flushes the folder.
    """
    with _held(path) as removed:
        if files.digest(files.read(path)) != sha256:
            return False
        mode = files.mode_of(path) or 0o600
        path.unlink()
        if removed and files.digest(late := removed.read()) != sha256:
            with suppress(FileExistsError):
                files.create(path, late, mode)
            return False
    return True
