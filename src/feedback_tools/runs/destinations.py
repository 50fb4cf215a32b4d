"""The stores that a run writes to."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.runs.journal import Steps
from feedback_tools.store import registry
from feedback_tools.store.append import NewRecord, sync_after_writing
from feedback_tools.store.folder import Store

Destinations = dict[str | None, Store]  # by `NewRecord.store`


def of(env: Env, steps: Steps) -> Destinations:
    """The steps' own store is where it was, or else where the registry now has it. One that is unknown is left out."""
    found: Destinations = {}
    if steps.store_path is not None:
        own = Store(steps.store_name or "", Path(steps.store_path))
        found[None] = found[own.name] = own if own.path.is_dir() else registry.load(env).stores.get(own.name, own)
    if others := {record.store for record in steps.all_records if record.store} - found.keys():
        found.update((name, store) for name, store in registry.load(env).stores.items() if name in others)
    return found


def required(stores: Destinations, record: NewRecord) -> Store:
    if store := stores.get(record.store):
        return store
    if record.store:
        step = f"To add it: feedback-tools store add {record.store}"
        raise Problem("store-not-registered", f"the run's store '{record.store}' is not in the registry.", step)
    raise Problem("damaged-file", "a run's record is damaged: it names no store.", "Undo that run.")


def by_store(stores: Destinations, records: Iterable[NewRecord]) -> dict[Store, list[NewRecord]]:
    grouped = defaultdict(list)
    for record in records:
        if record.store in stores:
            grouped[stores[record.store]].append(record)
    return grouped


def sync(env: Env, steps: Steps) -> bool | None:
    """Whether all that sync by themselves did; None if none does. A project's store of the same name is not synced."""
    names = {steps.store_name, *(record.store for record in steps.all_records)} - {None}
    if not names:
        return None
    paths = {store.name: store.path for store in of(env, steps).values()}
    stores = [store for name, store in registry.load(env).stores.items() if name in names]
    results = {sync_after_writing(env, store) for store in stores if paths.get(store.name, store.path) == store.path}
    return all(results - {None}) if results - {None} else None
