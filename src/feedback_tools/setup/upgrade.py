"""Bringing the local state of an earlier release up to date. Nothing else need know its forms.

Stores are never upgraded, since two machines would race.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem

_MARKER = "upgraded-1"  # in the state folder. A release that adds a step raises the number.


@contextmanager
def upgraded(env: Env, wait_seconds: float = 120) -> Iterator[None]:
    """Run a command or a brief on up-to-date state. An upgrade that cannot be made now is left to the next."""
    if os.path.exists(env.state / _MARKER):
        yield
    elif os.path.isdir(env.state):
        with suppress(OSError, Problem):
            _upgrade(env, wait_seconds)
        yield
    else:
        yield
        with suppress(OSError):  # if the command made a state folder, all in it is new
            (env.state / _MARKER).touch(0o600)


def _upgrade(env: Env, wait_seconds: float) -> None:
    from feedback_tools.base import files, state

    with state.locked(env, wait_seconds):
        if not os.path.exists(env.state / _MARKER):  # another process may have been first
            for step in _STEPS:
                step(env)
            files.write(env.state / _MARKER, b"", 0o600)


def _gather_install_record(env: Env) -> None:
    """Move the digests in shipped.sha256 into installed.json, and drop the notes of empty hook lists."""
    from feedback_tools.base import files
    from feedback_tools.setup import deployed

    shipped = env.state / "shipped.sha256"
    if digests := (files.read_if_present(shipped) or b"").decode(errors="replace").split():
        deployed.save(env, offered=tuple(sorted({*deployed.load(env).offered, *digests})))
    for path in (shipped, *env.state.glob("empty-lists-*")):
        files.remove(path)


# Each step imports what it needs, may be killed and run again, and leaves up-to-date state as it is.
_STEPS: tuple[Callable[[Env], None], ...] = (_gather_install_record,)
