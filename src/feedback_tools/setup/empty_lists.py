"""The lists of hooks that a user's settings had empty before we added to them, so that `uninstall` leaves them so."""

from collections.abc import Sequence
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env


def of(env: Env, settings: Path) -> list[str]:
    """By their events' names."""
    return (files.read_if_present(_record(env, settings)) or b"").decode(errors="replace").split()


def remember(env: Env, settings: Path, events: Sequence[str]) -> None:
    if events:
        files.write(_record(env, settings), "\n".join(sorted({*of(env, settings), *events})).encode(), 0o600)


def forget(env: Env, settings: Path) -> None:
    files.remove(_record(env, settings))


def _record(env: Env, settings: Path) -> Path:
    """Not in the install record, where the first release refuses a key that it does not know."""
    return env.state / f"empty-lists-{files.digest(bytes(settings))[:12]}"
