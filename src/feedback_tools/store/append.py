"""The one way in which a record enters a store, and then reaches its remote."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.records import marks
from feedback_tools.records.marks import Mark
from feedback_tools.store.folder import Store, event_file, mark_file


@dataclass(frozen=True)
class NewRecord:
    """An event or a mark."""

    path: str  # from the store's folder, which may be moved before an undo
    text: str
    store: str | None = None  # its name, unless it is the store that the run's steps name

    def __post_init__(self) -> None:
        if self.store is None:  # left out of the journal, since the first release refuses a field that it does not know
            vars(self).pop("store", None)

    @classmethod
    def of_event(cls, event_id: str, text: str) -> "NewRecord":
        return cls(event_file(event_id), text)

    @classmethod
    def of_mark(cls, mark: Mark, redact: Redactor) -> "NewRecord":
        return cls(mark_file(mark.id, newer=mark.kind.is_newer), marks.render(mark, redact))


def append(store: Store, record: NewRecord, *, flush: bool = True) -> Path:
    """A record is written once, so a second try changes nothing. Without `flush`, the caller flushes the folder."""
    path = store.path / record.path
    if not path.exists():
        files.write(path, record.text.encode(), flush=flush)
    return path


def sync_after_writing(env: Env, store: Store) -> bool | None:
    """Whether the records reached the remote; None unless the store syncs by itself. Call it without the lock."""
    if not store.auto_sync:
        return None
    from feedback_tools.store import sync  # slow to load, and most captures run no git

    return sync.auto_sync(env, store)
