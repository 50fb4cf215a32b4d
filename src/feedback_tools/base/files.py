"""Bounded reads, and writes that a crash cannot spoil."""

import errno
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import TypeVar

MAX_BYTES = 1 << 20
_IN_USE = (5, 32)  # Windows's "access denied" and "sharing violation"
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)  # in seconds

_Result = TypeVar("_Result")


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


def is_read_only(path: Path) -> bool:
    """A rename would replace such a file all the same, against its owner's wish."""
    target = real(path)
    allowed = os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)
    return not (allowed and target.stat().st_mode & stat.S_IWUSR)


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
    _flush(folder, os.fsync)


def flush_drives(folders: Iterable[Path]) -> None:
    """On macOS a flush reaches only the drive's cache. Emptying that is slow, so it is done once for each drive."""
    if sys.platform == "darwin":
        import fcntl

        by_drive = {folder.stat().st_dev: folder for folder in folders if os.path.isdir(folder)}
        for folder in by_drive.values():
            _flush(folder, lambda descriptor: fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC))


def _flush(folder: Path, flush: Callable[[int], object]) -> None:
    with suppress(OSError):  # Windows and some network drives cannot flush a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)


def patiently(action: Callable[[], _Result]) -> _Result:
    """Windows refuses to replace or remove a file that is open elsewhere, as it briefly is in a virus scanner."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        time.sleep(pause)
    return action()


def draft_of(path: Path) -> Path:
    """Where a file is written before it is renamed. The name is fixed, so a retry clears what a crash left."""
    return path.with_name(f".feedback-tools-{digest(os.fsencode(path.name))[:12]}.tmp")


def remove(path: Path) -> None:
    for file in (draft_of(path), path):
        if os.path.lexists(file):
            patiently(file.unlink)
            flush_folder(path.parent)


@contextmanager
def drafted(path: Path, data: bytes, mode: int | None, modified_ns: int | None) -> Iterator[Path]:
    """The data, flushed to a file beside `path`, for the caller to give its name."""
    draft = draft_of(path)
    try:
        _clear(draft)
        _write_new(draft, data, mode)
        if modified_ns is not None:
            os.utime(draft, ns=(modified_ns, modified_ns))
        yield draft
        _clear(draft)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)  # the draft's name would mean nothing to the reader
        raise


def _clear(draft: Path) -> None:
    if os.path.lexists(draft):
        patiently(draft.unlink)


def _write_new(path: Path, data: bytes, mode: int | None) -> None:
    with open(path, "xb") as file:
        if mode is not None:
            os.chmod(path, mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def write(path: Path, data: bytes, mode: int | None = None, *, flush: bool = True) -> None:
    """Replace a file, or a link's target, whole or not at all. Without `flush`, the caller flushes the folder."""
    path = real(path) if path.is_symlink() else path
    make_folder(path.parent)
    with drafted(path, data, mode or mode_of(path), None) as draft:
        patiently(lambda: os.replace(draft, path))
    if flush:
        flush_folder(path.parent)


def create(path: Path, data: bytes, mode: int, modified_ns: int | None = None) -> None:
    """Write a file whole, raising FileExistsError rather than replacing one."""
    make_folder(path.parent)
    with drafted(path, data, mode, modified_ns) as draft:
        try:
            os.link(draft, path)
        except OSError:
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, "already exists") from None
            patiently(lambda: os.replace(draft, path))  # a drive without hard links
    flush_folder(path.parent)
