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
from feedback_tools.memories.references import Names
from feedback_tools.memories.stores import INDEX
from feedback_tools.runs import carry_out, indexes, journal
from feedback_tools.runs.changing import changing
from feedback_tools.runs.indexes import Mention
from feedback_tools.runs.journal import Removal, Steps
from feedback_tools.runs.outcomes import Fate, Outcome


@dataclass(frozen=True)
class Result:
    path: str
    deleted: bool
    index_updated: bool
    note: str | None
    refused: bool


@dataclass(frozen=True)
class Deleted:
    run: str | None
    results: tuple[Result, ...]
    mentions: tuple[Mention, ...]


def delete(env: Env, typed_paths: list[str], scope: Selection) -> Deleted:
    # The last part stays unresolved, so that a link is deleted and never its target.
    asked = {path: files.real(path.parent) / path.name for path in map(env.path, typed_paths)}
    with changing(env) as changes:
        folders = {store.path for store in selection.find(env, scope)}
        outcomes, removals = dict[str, Outcome](), list[Removal]()
        for path in dict.fromkeys(path for path in asked.values() if str(path) not in changes.outcomes):
            try:
                if removal := _removal(env, path, folders):
                    removals.append(removal)
            except (OSError, Problem) as error:
                outcomes[str(path)] = Outcome(Fate.FAILED, env.explain(error))
        summary = Path(removals[0].path).name if len(removals) == 1 else counted(len(removals), "memory", "memories")
        changes.make("delete", f"deleted {summary}", Steps(removals=tuple(removals)))
    outcomes |= changes.outcomes
    results = []
    for typed, path in asked.items():
        outcome = outcomes.get(str(path), Outcome(Fate.GONE, "it was already gone"))
        refused = outcome.status in (Fate.FAILED, Fate.STALE)
        results.append(Result(str(typed), outcome.status == Fate.REMOVED, outcome.index_updated, outcome.note, refused))
    return Deleted(changes.run, tuple(results), tuple(changes.mentions))


def _removal(env: Env, path: Path, folders: set[Path]) -> Removal | None:
    """None when neither the file nor an entry for it is left."""
    folder = next((parent for parent in path.parents if parent in folders), None)
    if folder is None:
        raise Problem("refused", "it is not in a memory store. To see the memories: feedback-tools enumerate")
    hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    if path.name == INDEX or path.suffix.lower() != ".md" or hidden:
        raise Problem("refused", "it is not a memory. To see the memories: feedback-tools enumerate")
    carry_out.require_editable(folder)
    if not os.path.lexists(path):
        file, data = index.key_of(path, folder), files.read_if_present(folder / INDEX) or b""
        names = Names(folder, {**index.titles_in(indexes.survivors_in(folder)), file: None})
        entries = [e for e in index.parsed(data, names).entries if any(part.file == file for part in e.parts)]
        # Once a run has taken the real entry, a mention that it left must not pass for one.
        listed = any(entry.certain for entry in entries) or (entries and not journal.has_removed(env, path))
        return Removal(str(path), str(folder)) if listed else None
    try:
        found = memory.parse(path, files.read(path))
    except memory.Unreadable as error:
        raise Problem("refused", f"it is not a feedback memory: {error}") from None
    if found.type != "feedback":
        raise Problem("refused", f"it is not a feedback memory (its type is {found.type or 'missing'}), so it stays")
    return carry_out.removal_of(path, folder, found.sha256, found.name)
