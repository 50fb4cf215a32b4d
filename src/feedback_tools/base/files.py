"""Bounded reads, and writes that a crash or another writer cannot spoil."""

import errno
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from io import FileIO
from pathlib import Path

from feedback_tools.base.errors import Problem

MAX_BYTES = 1 << 20
_ATTEMPTS = 200


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def open_regular(path: Path) -> FileIO:
    """Open for reading. A FIFO or a device is refused instead of waited on."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", str(path))
    return FileIO(descriptor)


def read(path: Path, limit: int = MAX_BYTES) -> bytes:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"too large (the limit is {limit >> 20} MB)", str(path))
        return file.read()


def read_if_present(path: Path, limit: int = MAX_BYTES) -> bytes | None:
    try:
        return read(path, limit)
    except (FileNotFoundError, NotADirectoryError):
        return None


def require_writable(path: Path) -> None:
    """Raise the error that writing in this folder, or creating it, would."""
    folder = next(place for place in (path, *path.parents) if os.path.exists(place))
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, "the folder is read-only", str(folder))


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """Create a folder and its missing parents, durably."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        flush_folder(folder.parent)


def flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot flush a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def draft_of(path: Path) -> Path:
    """Where a file is written before it is renamed. The name is fixed, so a retry clears what a crash left."""
    return path.with_name(f".feedback-tools-{digest(os.fsencode(path.name))[:12]}.tmp")


def remove(path: Path) -> None:
    for file in (draft_of(path), path):
        if os.path.lexists(file):
            file.unlink()
            flush_folder(path.parent)


@contextmanager
def _draft(path: Path, data: bytes, mode: int | None, modified_ns: int | None) -> Iterator[Path]:
    draft = draft_of(path)
    try:
        if os.path.lexists(draft):
            draft.unlink()
        with open(draft, "xb") as file:
            if mode is not None:
                os.chmod(draft, mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if modified_ns is not None:
            os.utime(draft, ns=(modified_ns, modified_ns))
        yield draft
        if os.path.lexists(draft):
            draft.unlink()
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def _mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def write(path: Path, data: bytes, mode: int | None = None, *, flush: bool = True) -> None:
    """Replace a file, or a link's target, whole or not at all. Without `flush`, the caller flushes the folder."""
    path = real(path) if path.is_symlink() else path
    make_folder(path.parent)
    with _draft(path, data, mode or _mode_of(path), None) as draft:
        os.replace(draft, path)
    if flush:
        flush_folder(path.parent)


def create(path: Path, data: bytes, mode: int, modified_ns: int | None = None) -> None:
    """Write a file whole, raising FileExistsError rather than replacing one."""
    make_folder(path.parent)
    with _draft(path, data, mode, modified_ns) as draft:
        try:
            os.link(draft, path)
        except OSError:
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, "already exists") from None
            os.replace(draft, path)  # a drive without hard links
    flush_folder(path.parent)


def _held(path: Path) -> AbstractContextManager[FileIO | None]:
    """Keep a file open, to see what reaches it after it has lost its name. Windows allows neither."""
    return nullcontext() if os.name == "nt" else open_regular(path)


def update(path: Path, change: Callable[[bytes], tuple[bytes, int | None]]) -> bool:
    """Edit a file that another program may be writing to without a lock. Say whether it changed.

    `change` gives the new bytes and the modification time to set, if any. It may be called several times.
    """
    path = real(path)
    for attempt in range(_ATTEMPTS):
        with _held(path) as replaced:
            before = read(path)
            after, modified_ns = change(before)
            if after == before:
                return False
            with _draft(path, after, _mode_of(path), modified_ns) as draft:
                if replaced and not os.path.samestat(os.fstat(replaced.fileno()), path.stat()):
                    continue
                # Start again if it grew; against a writer that never pauses, rely on carrying its lines over.
                current = read(path)
                if current != before and not (replaced and attempt >= 5 and current.startswith(before)):
                    continue
                os.replace(draft, path)
                _carry_over(replaced, before, path)
            flush_folder(path.parent)
            if replaced:
                _await_writers(replaced)
                _carry_over(replaced, before, path)
            return True
    raise Problem("busy", f"{path} keeps changing. Run the command again when its writer is done.")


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
    if replaced is None or not (late := replaced.read()):
        return
    if late.startswith(before):
        late = late.removeprefix(before)
    else:
        known = set(before.splitlines())
        late = b"".join(line for line in late.splitlines(keepends=True) if line.rstrip(b"\r\n") not in known)
    if late:
        with open(path, "ab") as file:
            file.write(late)
            file.flush()
            os.fsync(file.fileno())


def remove_unchanged(path: Path, sha256: str) -> bool:
    """Remove a file if it still has this content. One that is written to as it goes is put back.

    The caller flushes the folder.
    """
    with _held(path) as removed:
        if digest(read(path)) != sha256:
            return False
        mode = _mode_of(path) or 0o600
        path.unlink()
        if removed and digest(late := removed.read()) != sha256:
            with suppress(FileExistsError):
                create(path, late, mode)
            return False
    return True
