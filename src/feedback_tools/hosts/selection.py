"""Choosing the memory stores that a command looks at."""

from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Contents
from feedback_tools.memories.stores import MemoryStore, last_part


@dataclass(frozen=True)
class Selection:
    """Which memory stores a command looks at."""

    memory_store: str | None = None
    memory_dirs: tuple[str, ...] = ()


def survey(env: Env, scope: Selection) -> list[Contents]:
    return memory.survey(env, find(env, scope))


def find(env: Env, scope: Selection) -> list[MemoryStore]:
    if "" in scope.memory_dirs:  # as from an unset variable
        raise Problem("invalid-args", "--memory-dir is empty. Give it a folder of memories.")
    host = hosts.default(env)
    found = [
        store for folder in scope.memory_dirs for store in host.memory_stores_copied_to(env.path(folder))
    ] or host.memory_stores()
    by_folder: dict[Path, MemoryStore] = {}
    for store in sorted(found, key=lambda store: store.path.is_symlink() or store.path.parent.is_symlink()):
        folder = files.real(store.path)
        first = by_folder.get(folder, store)
        by_folder[folder] = replace(
            first,
            folder=str(folder),
            projects=tuple(dict.fromkeys(first.projects + store.projects)),
            slugs=tuple(dict.fromkeys(first.slugs + store.slugs)),
        )
    stores = sorted(by_folder.values(), key=lambda store: (store.name, store.path))
    return _named(env, stores, scope.memory_store) if scope.memory_store is not None else stores


def _named(env: Env, stores: list[MemoryStore], name: str) -> list[MemoryStore]:
    path = files.real(env.path(name))
    slugs = {name, hosts.default(env).slug_of(name), hosts.default(env).slug_of(str(path))}
    matches = (
        [s for s in stores if name == s.name or path == s.path or slugs & set(s.slugs)]
        or [s for s in stores if any(name in (known, last_part(known)) for known in s.projects)]
        or [s for s in stores if not s.projects and s.name.endswith("-" + hosts.default(env).slug_of(name))]
    )
    if not matches or not name:
        raise Problem("no-such-memory-store", f"no memory store matches '{name}'. To see them: feedback-tools list")
    if len(matches) > 1:
        paths = "".join(f"\n  {store.path}" for store in matches)
        raise Problem("ambiguous-memory-store", f"'{name}' matches several memory stores. Give one's path:{paths}")
    return matches
