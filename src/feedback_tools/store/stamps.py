"""Noticing which of a store's record files have changed, without reading them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from feedback_tools.store.folder import Store


def of_store(store: Store) -> dict[int, str]:
    """Each record's file name by a number that changes whenever the file does."""
    newer = {stamp: f"v2/{name}" for stamp, name in _of_folder(store.newer_marks, ".yaml").items()}
    return _of_folder(store.events, ".md") | _of_folder(store.marks, ".yaml") | newer


def _of_folder(folder: Path, suffix: str) -> dict[int, str]:
    stamps = {}
    with suppress(FileNotFoundError), listing(folder) as entries:
        for entry in entries:
            name = entry.name
            if not name.endswith(suffix) or name.startswith("."):
                continue
            try:
                status = entry.stat()
                facts = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            except OSError:
                facts = (0, 0, 0, 0)
            stamps[hash((crc32(name.encode("utf-8", "surrogatepass")), facts))] = name
    return stamps


@contextmanager
def listing(folder: Path) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where the system allows, which spares it walking the whole path for every file."""
    with ExitStack() as stack:
        if os.scandir not in os.supports_fd:
            yield stack.enter_context(os.scandir(folder))
            return
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        yield stack.enter_context(os.scandir(descriptor))
