"""The background sync: a short-lived process that syncs the stores that are due, and leaves word of the next time."""

import math
import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import background, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import delivery
from feedback_tools.rules import arrivals
from feedback_tools.setup.upgrade import upgraded
from feedback_tools.store import registry, sync
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git

_FRESH_SECONDS = 300
_RETRY_SECONDS = (0, 60, 300, 900, 1800)  # the first failure may have been a sandbox's, so the next prompt tries again
_DAY_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Attempt:
    """A store's latest sync."""

    at: float = 0
    failure: str | None = None
    failing_since: float = 0
    retries: int = 0
    told: bool = False

    @property
    def seconds_to_next(self) -> float:
        wait = _RETRY_SECONDS[min(self.retries, len(_RETRY_SECONDS) - 1)] if self.failure else _FRESH_SECONDS
        return max(wait - abs(time.time() - self.at), 0)


def main() -> None:
    from filelock import FileLock

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that git is stopped too
    env = hosts.environment(dict(os.environ), Path.cwd(), lambda _: None, lambda _: None)
    with upgraded(env):
        while True:
            # If another has the lock, this ends here: that one looks again for writes once it has let go.
            with FileLock(env.state / background.FOLDER / "lock", timeout=0, mode=0o600):
                watched = _sync_stores(env)
            if all(background.stamp(path) == stamp for path, stamp in watched.items()):
                return


def last_failure(env: Env, store: Store) -> str | None:
    failure = store.auto_sync and _last_attempt(env, store).failure
    return f"the last background sync of {store.name} failed: {failure}" if failure else None


def note_success(env: Env, store: Store) -> None:
    """After a sync by hand, which ends the longer waits."""
    if last_failure(env, store):
        state.save(_attempt_file(env, store), Attempt(time.time()), state.SYNC_ATTEMPT)
        files.remove(env.state / background.FOLDER / "due")


def _sync_stores(env: Env) -> dict[str, str]:
    """Gives the watched paths with their stamps, taken beforehand so that a write meanwhile is not missed."""
    due = env.state / background.FOLDER / "due"
    before = os.fsdecode(files.read_if_present(due) or b"").split("\0")
    watched, stores = _stamps(registry.user_file(env)), []
    with suppress(OSError, Problem):  # a damaged registry is watched until it is mended
        stores = [store for store in registry.load(env).stores.values() if store.auto_sync]
    for store in stores:
        stamps = _stamps(store.events, store.marks, store.rules, store.scoped_rules)
        watched |= stamps
        _sync_if_due(env, store, is_written=not set(stamps.values()).issubset(before))
    wait = min((_last_attempt(env, store).seconds_to_next for store in stores), default=math.inf)
    files.write(due, os.fsencode("\0".join([str(time.time()), str(wait), *watched.values()])), 0o600)
    return watched


def _sync_if_due(env: Env, store: Store, *, is_written: bool) -> None:
    last = _last_attempt(env, store)
    git = Git(env, store.path, sync.SYNC_SECONDS, unattended=True)
    try:
        store.require_present()
        if not last.seconds_to_next or ((is_written or not last.failure) and sync.waiting(git, store)[0]):
            _exchange(git, store)
            state.save(_attempt_file(env, store), Attempt(time.time()), state.SYNC_ATTEMPT)
    except (OSError, Problem) as error:
        _note_failure(env, store, last, env.explain(error), is_retry=not is_written)
    with suppress(OSError, Problem):  # also after a failure or a kill, since a merge may have come first
        store.require_present()
        arrivals.follow(env, store)
        Catalog(env, store).record_ids()  # warms the cache for the next prompt


def _exchange(git: Git, store: Store) -> None:
    known = store.rule_conflicts()
    sync.sync(git, store)
    for name in store.rule_conflicts().keys() - known.keys():
        notice = f"Two machines wrote the rule '{name}' differently. To see both: feedback-tools store sync"
        background.leave_notice(str(git.env.state), notice)


def _note_failure(env: Env, store: Store, last: Attempt, failure: str, *, is_retry: bool) -> None:
    now = time.time()
    attempt = Attempt(now, failure, failing_since=now)
    if last.failure:
        attempt = replace(last, at=now, failure=failure, retries=last.retries + is_retry)
    if not attempt.told and now - attempt.failing_since > _DAY_SECONDS:
        notice = f"The store {store.name} has not synced for over a day: {failure} Try: feedback-tools store sync"
        background.leave_notice(str(env.state), notice)
        attempt = replace(attempt, told=True)
    state.save(_attempt_file(env, store), attempt, state.SYNC_ATTEMPT)


def _last_attempt(env: Env, store: Store) -> Attempt:
    with suppress(Problem):
        return state.load(_attempt_file(env, store), Attempt, state.SYNC_ATTEMPT, "")
    return Attempt()


def _attempt_file(env: Env, store: Store) -> Path:
    return env.state / background.FOLDER / f"{delivery.folder_name(store.name)}.json"


def _stamps(*paths: Path) -> dict[str, str]:
    return {path: background.stamp(path) for path in map(str, paths)}
