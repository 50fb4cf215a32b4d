"""Choosing the memory stores that a command looks at."""

from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.projects import origins_of, project_at, slug_of
from feedback_tools.memories import memory
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.memories.memory import Contents, last_part


@dataclass(frozen=True)
class Selection:
    """Which memory stores a command looks at."""

    memory_stores: tuple[str, ...] = ()
    memory_dirs: tuple[str, ...] = ()


def survey(env: Env, scope: Selection) -> list[Contents]:
    return memory.survey(env, find(env, scope))


def find(env: Env, scope: Selection) -> list[MemoryStore]:
    stores = _one_for_each_folder(_candidates(env, scope.memory_dirs))
    named = [_named(env, stores, name) for name in scope.memory_stores]
    return [store for store in stores if store in named or not named]


def stores_loaded_in(env: Env, folder: Path) -> list[MemoryStore]:
    """The memory stores that a session in this folder is given."""
    project = project_at(env, folder)
    return [store for store in find(env, Selection()) if any(map(project.holds, origins_of(env, store)))]


def _candidates(env: Env, memory_dirs: tuple[str, ...]) -> list[MemoryStore]:
    if not memory_dirs:
        return hosts.memories(env).stores()
    if "" in memory_dirs:  # as from an unset variable
        raise Problem("invalid-args", "--memory-dir is empty.", "Give it a folder of memories.")
    stores = []
    for folder in memory_dirs:
        stores += hosts.memories(env).stores_copied_to(env.path(folder))
    return stores


def _one_for_each_folder(stores: list[MemoryStore]) -> list[MemoryStore]:
    """Stores that lead to one folder become one, named after the one that is no link."""
    by_folder: dict[Path, MemoryStore] = {}
    for store in sorted(stores, key=_is_behind_a_link):
        folder = files.real(store.path)
        first = by_folder.get(folder, store)
        by_folder[folder] = replace(
            first,
            folder=str(folder),
            projects=tuple(dict.fromkeys(first.projects + store.projects)),
            slugs=tuple(dict.fromkeys(first.slugs + store.slugs)),
        )
    return sorted(by_folder.values(), key=lambda store: (store.name, store.path))


def _is_behind_a_link(store: MemoryStore) -> bool:
    return store.path.is_symlink() or store.path.parent.is_symlink()


def _named(env: Env, stores: list[MemoryStore], name: str) -> MemoryStore:
    matches = _best_matches(env, stores, name) if name else []
    if not matches:
        raise Problem("no-such-memory-store", f"no memory store matches '{name}'.", "To see them: feedback-tools list")
    if len(matches) > 1:
        paths = "".join(f"\n  {store.path}" for store in matches)
        finding = f"'{name}' matches several memory stores."
        raise Problem("ambiguous-memory-store", finding, f"Give one's path:{paths}")
    return matches[0]


def _best_matches(env: Env, stores: list[MemoryStore], name: str) -> list[MemoryStore]:
    """Those that match in the surest way in which any does."""
    path = files.real(env.path(name))
    slug = slug_of(name)
    slugs = {name, slug, slug_of(str(path))}

    def is_the_store(store: MemoryStore) -> bool:
        return name == store.name or path == store.path or not slugs.isdisjoint(store.slugs)

    def is_its_project(store: MemoryStore) -> bool:
        return any(name in (project, last_part(project)) for project in store.projects)

    def ends_its_slug(store: MemoryStore) -> bool:
        return not store.projects and store.name.endswith(f"-{slug}")

    for way in (is_the_store, is_its_project, ends_its_slug):
        if matches := list(filter(way, stores)):
            return matches
    return []
