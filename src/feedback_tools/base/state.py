"""Our private state folder: one lock for every change, and versioned JSON files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause

LOCK_SECONDS = 120.0
_MAX_BYTES = 256 << 20
T = TypeVar("T")


@dataclass(frozen=True)
class Format:
    """The version of a kind of stored file.

    Readers pass over keys that they do not know, so a version rises only when that would misread a file.
    """

    kind: str
    version: int

    def require_known(self, written: object, path: Path) -> None:
        """Raises ValueError when what was written is no version at all."""
        if int(str(written)) > self.version:
            finding = f"{path} has {self.kind} format {written}; this release reads {self.version}."
            raise Problem("newer-format", finding, "Upgrade feedback-tools.")


EVENT = Format("event", 1)
MARK = Format("mark", 1)
RULE = Format("rule", 2)  # a rule that needs none of its keys is still written as 1
ACCEPTED_RULE = Format("accepted rule", 1)
PLAN = Format("plan", 1)
JOURNAL = Format("journal", 1)
INSTALL_RECORD = Format("install record", 1)
SYNC_ATTEMPT = Format("sync attempt", 1)
AUDIT = Format("audit", 1)
JUDGED_TURNS = Format("judged turns", 1)


@contextmanager
def locked(env: Env, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Keep other feedback-tools processes from changing anything. May be nested."""
    from filelock import Timeout

    files.require_writable(env.state)
    files.make_folder(env.state, 0o700)
    lock = _lock(env.state / "lock")
    env.progress("Waiting for another feedback-tools command")
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        raise Problem("busy", "another feedback-tools command is still at work. Try again when it ends.") from None
    env.progress("Working")
    try:
        yield
    finally:
        lock.release()


@cache
def _lock(path: Path) -> Any:
    from filelock import FileLock

    return FileLock(path, mode=0o600)


def render(value: Any, stored_as: Format) -> str:
    # Not msgspec's own encoder: a file name that is not UTF-8 must come back as it was.
    return json.dumps({"format": stored_as.version, **vars(value)}, default=vars)


def save(path: Path, value: Any, stored_as: Format) -> None:
    files.make_folder(path.parent, 0o700)
    files.write(path, render(value, stored_as).encode(), 0o600)


def load(path: Path, kind: type[T], stored_as: Format, next_step: str) -> T:
    """Read what `save` wrote, checking the fields that the dataclass has and passing over any others."""
    import msgspec

    try:
        stored = dict(json.loads(files.read(path, _MAX_BYTES)))
        stored_as.require_known(stored["format"], path)
        return msgspec.convert(stored, kind)
    except OSError as error:
        raise Problem("damaged-file", f"cannot read {path}: {cause(error)}.", next_step) from None
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
        raise Problem("damaged-file", f"cannot read {path}: it is damaged.", next_step) from None
