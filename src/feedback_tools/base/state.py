"""Our private state folder: one lock for every change, and versioned JSON files."""

import json
import types
import typing
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause

FORMAT = 1
LOCK_SECONDS = 120.0
_MAX_BYTES = 256 << 20
T = TypeVar("T")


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


def save(path: Path, value: Any) -> None:
    files.make_folder(path.parent, 0o700)
    files.write(path, json.dumps({"format": FORMAT, **vars(value)}, default=vars).encode(), 0o600)


def load(path: Path, kind: type[T], next_step: str) -> T:
    """Read what `save` wrote, checking every field against the dataclass."""
    try:
        stored = dict(json.loads(files.read(path, _MAX_BYTES)))
        require_known_format(stored.pop("format"), path)
        return typing.cast(T, _build(kind, stored))
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        why = cause(error) if isinstance(error, OSError) else "it is damaged"
        raise Problem("damaged-file", f"cannot read {path}: {why}. {next_step}") from None


def require_known_format(version: object, path: Path) -> None:
    if int(str(version)) > FORMAT:
        raise Problem(
            "newer-format", f"{path} has format {version}; this release reads {FORMAT}. Upgrade feedback-tools."
        )


def _build(kind: Any, value: Any) -> Any:
    if kind in (str, int, bool):
        if type(value) is not kind or (kind is int and abs(value) >= 2**63):
            raise TypeError(kind)
        return value
    origin, arguments = _shape(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _build(arguments[0], value)
    if origin is tuple and isinstance(value, list):
        return tuple(_build(arguments[0], element) for element in value)
    if origin is dict and isinstance(value, dict):
        return {key: _build(arguments[1], element) for key, element in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):  # an unknown key raises
        return kind(**{name: _build(_hints(kind)[name], element) for name, element in value.items()})
    raise TypeError(kind)


@cache
def _shape(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return typing.get_origin(kind), typing.get_args(kind)


_hints = cache(typing.get_type_hints)
