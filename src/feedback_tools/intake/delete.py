"""Deleting feedback memories by path."""

import os
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories import index, memory
from feedback_tools.memories.folder import INDEX
from feedback_tools.runs import carry_out, indexes, journal
from feedback_tools.runs.changing import Changes, changing
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Fate, Outcome, Removal, Steps

_ALREADY_GONE = Outcome(Fate.GONE, "it was already gone")
_SEE_THE_MEMORIES = "To see the memories: feedback-tools enumerate"


@dataclass(frozen=True)
class Deletion:
    path: str
    deleted: bool
    index_updated: bool
    note: str | None
    refused: bool


@dataclass(frozen=True)
class Deleted:
    run: str | None
    results: tuple[Deletion, ...]
    mentions: tuple[Mention, ...]


def delete(env: Env, typed_paths: list[str], scope: Selection) -> Deleted:
    # The last part stays unresolved, so that a link is deleted and never its target.
    asked = {path: files.real(path.parent) / path.name for path in map(env.path, typed_paths)}
    with changing(env) as changes:
        refusals = _delete_all(env, changes, list(dict.fromkeys(asked.values())), scope)
    outcomes = refusals | changes.outcomes
    results = tuple(_deletion(typed, outcomes.get(str(path), _ALREADY_GONE)) for typed, path in asked.items())
    return Deleted(changes.run, results, tuple(changes.mentions))


def _delete_all(env: Env, changes: Changes, paths: list[Path], scope: Selection) -> dict[str, Outcome]:
    """Make one run of all that may be deleted, and give the refusals of the others."""
    folders = {store.path for store in selection.find(env, scope)}
    removals: list[Removal] = []
    refusals: dict[str, Outcome] = {}
    for path in paths:
        if str(path) in changes.outcomes:
            continue
        try:
            if removal := _removal(env, path, folders):
                removals.append(removal)
        except (OSError, Problem) as error:
            refusals[str(path)] = Outcome(Fate.FAILED, env.explain(error))
    what = Path(removals[0].path).name if len(removals) == 1 else counted(len(removals), "memory", "memories")
    changes.make("delete", f"deleted {what}", Steps(removals=tuple(removals)))
    return refusals


def _deletion(typed: Path, outcome: Outcome) -> Deletion:
    return Deletion(
        path=str(typed),
        deleted=outcome.status == Fate.REMOVED,
        index_updated=outcome.index_updated,
        note=outcome.note,
        refused=outcome.status in (Fate.FAILED, Fate.STALE),
    )


def _removal(env: Env, path: Path, folders: set[Path]) -> Removal | None:
    """None when neither the file nor an entry for it is left."""
    folder = _memory_store_of(path, folders)
    carry_out.require_editable(folder)
    if os.path.lexists(path):
        return _removal_of_feedback(path, folder)
    if _is_still_listed(env, path, folder):
        return Removal(str(path), str(folder))
    return None


def _memory_store_of(path: Path, folders: set[Path]) -> Path:
    """Refuses a path at which no memory could be."""
    folder = next((parent for parent in path.parents if parent in folders), None)
    if folder is None:
        raise Problem("refused", "it is not in a memory store.", _SEE_THE_MEMORIES)
    hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    if path.name == INDEX or path.suffix.lower() != ".md" or hidden:
        raise Problem("refused", "it is not a memory.", _SEE_THE_MEMORIES)
    return folder


def _is_still_listed(env: Env, path: Path, folder: Path) -> bool:
    entries = []
    for place, parsed in index.read_all(indexes.survivors_in(folder), {str(path): None}).items():
        file = index.key_of(path, place)
        entries += [entry for entry in parsed.entries if file in entry.files]
    if any(entry.certain for entry in entries):
        return True
    # Once a run has taken the real entry, a mention that it left must not pass for one.
    return bool(entries) and not journal.has_removed(env, path)


def _removal_of_feedback(path: Path, folder: Path) -> Removal:
    try:
        found = memory.parse(path, files.read(path))
    except memory.Unreadable as error:
        raise Problem("refused", f"it is not a feedback memory: {error}") from None
    if found.type != "feedback":
        raise Problem("refused", f"it is not a feedback memory (its type is {found.type or 'missing'}), so it stays")
    return carry_out.removal_of(path, folder, found.sha256, found.name)
