"""A capture's entry in the journal, captures/<id>.json. It takes no lock, and has none of the capture's words.

It is kept apart from runs/, which every change reads through, and this file from journal.py, which is slow to load.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.store.folder import ULID, Store, event_file

COMMAND = "capture"


@dataclass(frozen=True)
class Entry:
    at: str
    store_name: str
    store_path: str
    event: str
    sha256: str  # of the event's file


def file_of(env: Env, run_id: str) -> Path:
    return env.state / "captures" / f"{run_id}.json"


def ids(env: Env) -> list[str]:
    return ids_in(env.state / "captures", ".json")


def ids_in(folder: Path, suffix: str = "") -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return re.findall(rf"^({ULID}){suffix}$", "\n".join(names), re.MULTILINE)


def next_run_id(env: Env, seed: str | None = None) -> str:
    """Later than every run and capture, even if the clock has been set back."""
    return clock.new_id(seed, after=max([*ids(env), *ids_in(env.state / "runs")], default=None))


def append(env: Env, store: Store, event_id: str, text: str) -> str | None:
    """Store an event. Gives the run's id, or None where the state folder takes no entry: that loses no correction.

    The entry comes first: were it missing after a crash, a bare undo would take back the change before.
    """
    path, at = store.path / event_file(event_id), clock.whole_seconds(clock.stamp(clock.now()))
    entry = Entry(at, store.name, str(store.path), event_id, files.digest(text.encode()))
    run_id = None
    with suppress(OSError):
        files.make_folder(env.state, 0o700)
        new_id = next_run_id(env, seed=event_id)
        state.save(file_of(env, new_id), entry, state.JOURNAL)
        run_id = new_id
    try:
        if not path.exists():
            files.write(path, text.encode())
    except OSError:
        if run_id and not os.path.exists(path):
            files.remove(file_of(env, run_id))
        raise
    return run_id


def run_of(env: Env, event_id: str) -> str | None:
    tail = clock.new_id(seed=event_id)[10:]
    return next((run_id for run_id in ids(env) if run_id.endswith(tail)), None)
