"""A capture's entry in the journal, captures/<id>.json. It takes no lock, and has none of the capture's words.

It is kept apart from runs/, which every change reads through.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.store.append import NewRecord, append
from feedback_tools.store.folder import ULID, Store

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
    return _ids_in(env.state / "captures", ".json")


def _ids_in(folder: Path, suffix: str = "") -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return re.findall(rf"^({ULID}){suffix}$", "\n".join(names), re.MULTILINE)


def next_run_id(env: Env, seed: str | None = None) -> str:
    """Later than every run and capture, even if the clock has been set back."""
    return clock.new_id(seed, after=max([*ids(env), *_ids_in(env.state / "runs")], default=None))


def append_undoably(env: Env, store: Store, event: NewRecord) -> str | None:
    """Gives the run's id, or None where the state folder takes no entry, which must not lose a correction.

    The entry comes first: were it missing after a crash, a bare undo would take back the change before.
    """
    event_id, at = Path(event.path).stem, clock.whole_seconds(clock.stamp(clock.now()))
    entry = Entry(at, store.name, str(store.path), event_id, files.digest(event.text.encode()))
    run_id = None
    with suppress(OSError):
        files.make_folder(env.state, 0o700)
        new_id = next_run_id(env, seed=event_id)
        state.save(file_of(env, new_id), entry, state.JOURNAL)
        run_id = new_id
    try:
        append(store, event)
    except OSError:
        if run_id and not os.path.exists(store.path / event.path):
            files.remove(file_of(env, run_id))
        raise
    return run_id


def run_of(env: Env, event_id: str) -> str | None:
    tail = clock.new_id(seed=event_id)[10:]
    return next((run_id for run_id in ids(env) if run_id.endswith(tail)), None)
