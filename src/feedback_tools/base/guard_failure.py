"""The latest failure of the guard hook, which lets the call go ahead and leaves this for `doctor`."""

import os
import time

_NAME = "guard-failure.txt"
_REPORTED_SECONDS = 7 * 24 * 3600
_MOST_CHARS = 300


def record(state: str, cause: str) -> None:
    os.makedirs(state, 0o700, exist_ok=True)
    with open(os.path.join(state, _NAME), "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(cause[:_MOST_CHARS])


def read(state: os.PathLike[str]) -> tuple[str, str] | None:
    """When it was, as a stamp, and its cause. None after a week."""
    try:
        with open(os.path.join(state, _NAME), encoding="utf-8", errors="replace") as file:
            when, cause = os.fstat(file.fileno()).st_mtime, file.read(_MOST_CHARS)
    except OSError:
        return None
    if time.time() - when > _REPORTED_SECONDS:
        return None
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when)), cause


def clear(state: os.PathLike[str]) -> None:
    path = os.path.join(state, _NAME)
    if os.path.isfile(path):
        os.remove(path)
