"""The record of each run, written before the run changes anything.

runs/<id>/steps.json    what it will do; written once
runs/<id>/run.json      how far it has come; the run exists once this does
runs/<id>/edits/N.json  each index, before and after
runs/<id>/trash/        each removed file, in a folder for its memory store
captures/<id>.json      a capture, which has a folder in runs/ only once its undo begins
"""

import base64
import os
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.state import JOURNAL
from feedback_tools.base.text import Word
from feedback_tools.records import marks
from feedback_tools.records.marks import Mark
from feedback_tools.runs import captures
from feedback_tools.store.folder import Store, event_file, mark_file

CHANGED_NOTE = "it changed after it was read, so it was left alone"
_IF_DAMAGED = "The files that this run removed are in the trash folder beside it."


@dataclass(frozen=True)
class NewRecord:
    """An event or a mark."""

    path: str  # from the store's folder, which may be moved before an undo
    text: str
    store: str | None = None  # its name, unless it is the store that the run's steps name

    @classmethod
    def of_event(cls, event_id: str, text: str) -> "NewRecord":
        return cls(event_file(event_id), text)

    @classmethod
    def of_mark(cls, mark: Mark, redact: Redactor) -> "NewRecord":
        return cls(mark_file(mark.id), marks.render(mark, redact))


def append(store: Store, record: NewRecord, *, flush: bool = True) -> Path:
    """A record is written once, so a second try changes nothing. Without `flush`, the caller flushes the folder."""
    path = store.path / record.path
    if not path.exists():
        files.write(path, record.text.encode(), flush=flush)
    return path


class Fate(Word):
    """What became of a memory in a run."""

    REMOVED = "removed"
    RETAINED = "retained"
    GONE = "gone"
    STALE = "stale"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    status: Fate
    note: str | None = None
    event: str | None = None
    index_updated: bool = False


class RunState(Word):
    STARTED = "started"
    DONE = "done"
    UNDOING = "undoing"
    UNDONE = "undone"


@dataclass(frozen=True)
class Removal:
    path: str
    folder: str  # of its memory store
    sha256: str | None = None  # None when only its entry is left to remove
    name: str | None = None
    link: str | None = None  # where it leads, if it is a symbolic link
    mode: int = 0o644
    modified_ns: int = 0
    records: tuple[NewRecord, ...] = ()  # to be safely stored first
    event: str | None = None
    needs: str | None = None  # the path of the memory that it duplicates, which must be captured first


@dataclass(frozen=True)
class Listing:
    """An entry to add."""

    folder: str  # of the index
    file: str
    entry: str


@dataclass(frozen=True)
class Rewrite:
    """A whole file, such as a rule, as `packed` bytes. None stands for no file."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Steps:
    store_name: str | None = None
    store_path: str | None = None
    removals: tuple[Removal, ...] = ()
    listings: tuple[Listing, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    records: tuple[NewRecord, ...] = ()

    @property
    def empty(self) -> bool:
        return not any((self.removals, self.listings, self.rewrites, self.records))

    @property
    def all_records(self) -> list[NewRecord]:
        return [*self.records, *(record for removal in self.removals for record in removal.records)]


@dataclass(frozen=True)
class Edit:
    folder: str  # of the index
    files: tuple[str, ...]  # whose entries went
    before: str
    after: str
    modified_ns: int


@dataclass(frozen=True)
class Retain:
    path: str
    sha256: str


@dataclass(frozen=True)
class Run:
    id: str
    at: str
    command: str
    summary: str
    state: RunState = RunState.STARTED
    retains: tuple[Retain, ...] = ()
    left_alone: tuple[str, ...] = ()  # the paths of removals that turned out stale

    @property
    def unfinished(self) -> bool:
        return self.state in (RunState.STARTED, RunState.UNDOING)

    @property
    def is_capture(self) -> bool:
        return self.command.partition(" ")[0] == captures.COMMAND


def packed(data: bytes) -> str:
    return base64.b64encode(data).decode()


def unpacked(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise Problem("damaged-file", "a run's record is damaged.", _IF_DAMAGED) from None


def rewrite(path: Path, text: str | None) -> Rewrite:
    """The step that gives a file this text, or removes it."""
    old = files.read_if_present(path)
    before = None if old is None else packed(old)
    after = None if text is None else packed(text.encode())
    return Rewrite(str(path), before, after)


def folder_of(env: Env, run_id: str) -> Path:
    return env.state / "runs" / run_id


def trash_of(env: Env, run: Run, removal: Removal) -> Path:
    folder = files.digest(os.fsencode(removal.folder))[:12]
    return env.state.joinpath("runs", run.id, "trash", folder, os.path.relpath(removal.path, removal.folder))


def start(env: Env, command: str, summary: str, steps: Steps, retains: tuple[Retain, ...]) -> Run:
    run_id = captures.next_run_id(env)
    run = Run(run_id, clock.whole_seconds(clock.stamp(clock.now())), command, summary, retains=retains)
    files.make_folder(env.state / "runs", 0o700)
    state.save(folder_of(env, run.id) / "steps.json", steps, JOURNAL)
    return advance(env, run, RunState.STARTED)


def advance(env: Env, run: Run, new_state: RunState) -> Run:
    run = replace(run, state=new_state)
    files.make_folder(env.state / "runs", 0o700)
    state.save(folder_of(env, run.id) / "run.json", run, JOURNAL)
    return run


def ids(env: Env) -> list[str]:
    """Oldest first, without the captures that stand."""
    parent = env.state / "runs"
    return sorted(run_id for run_id in captures.ids_in(parent) if os.path.lexists(parent / run_id / "run.json"))


def ids_with_captures(env: Env) -> list[str]:
    return sorted({*ids(env), *captures.ids(env)})


def _capture(env: Env, run_id: str) -> captures.Entry | None:
    path = captures.file_of(env, run_id)
    step = "Delete it. To withdraw its lesson: feedback-tools lessons retract ID"
    return state.load(path, captures.Entry, JOURNAL, step) if os.path.lexists(path) else None


def load(env: Env, run_id: str) -> Run:
    path = folder_of(env, run_id) / "run.json"
    if not os.path.lexists(path) and (entry := _capture(env, run_id)):
        return Run(run_id, entry.at, captures.COMMAND, f"captured {entry.event} in {entry.store_name}", RunState.DONE)
    run = state.load(path, Run, JOURNAL, _IF_DAMAGED)
    if run.id != run_id:
        raise Problem("damaged-file", f"cannot read {path}: it is damaged.", _IF_DAMAGED)
    return run


def load_all(env: Env, *, with_captures: bool = False) -> list[Run]:
    """Oldest first, with a warning for each that is damaged."""
    runs = []
    for run_id in ids_with_captures(env) if with_captures else ids(env):
        try:
            runs.append(load(env, run_id))
        except Problem as problem:
            env.warn(str(problem))
    return runs


def steps_of(env: Env, run: Run) -> Steps:
    if entry := _capture(env, run.id):
        path = event_file(entry.event)
        data = files.read_if_present(Path(entry.store_path, path), 2 * files.MAX_BYTES) or b""
        text = data.decode() if files.digest(data) == entry.sha256 else ""  # so that an undo sees the edit
        return Steps(entry.store_name, entry.store_path, records=(NewRecord(path, text),))
    return state.load(folder_of(env, run.id) / "steps.json", Steps, JOURNAL, _IF_DAMAGED)


def edits_of(env: Env, run: Run) -> list[Edit]:
    paths = sorted(folder_of(env, run.id).glob("edits/[0-9]*.json"))
    return [state.load(path, Edit, JOURNAL, _IF_DAMAGED) for path in paths]


def save_edit(env: Env, run: Run, number: int, edit: Edit) -> None:
    state.save(folder_of(env, run.id) / "edits" / f"{number:06}.json", edit, JOURNAL)


def retained(env: Env) -> set[Retain]:
    """A decision to retain lives in its run, so undoing the run forgets it."""
    standing = [run for run in load_all(env) if run.state in (RunState.STARTED, RunState.DONE)]
    return {retain for run in standing for retain in run.retains}


def has_removed(env: Env, path: Path) -> bool:
    done = (steps_of(env, run) for run in load_all(env) if run.state == RunState.DONE)
    return any(removal.path == str(path) for steps in done for removal in steps.removals)
