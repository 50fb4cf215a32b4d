"""Finding every memory store on the machine."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import files, project, settings
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.memories import projects

INDEX = "MEMORY.md"


@dataclass(frozen=True)
class MemoryStore:
    name: str
    path: Path  # the real folder
    repo_paths: tuple[str, ...] = ()  # the projects known to use it
    slugs: tuple[str, ...] = ()  # the host's names for them, of which links make several
    subagent: bool = False

    @property
    def repo_path(self) -> str | None:
        return self.repo_paths[0] if len(self.repo_paths) == 1 else None

    @property
    def index(self) -> Path:
        return self.path / INDEX


@dataclass(frozen=True)
class Scope:
    """Which memory stores a command looks at."""

    memory_store: str | None = None
    memory_dirs: tuple[str, ...] = ()


def find(env: Env, scope: Scope) -> list[MemoryStore]:
    if "" in scope.memory_dirs:  # as from an unset variable
        raise Problem("invalid-args", "--memory-dir is empty. Give it a folder of memories.")
    found = [store for folder in scope.memory_dirs for store in _copied(env.path(folder))] or _of_host(env)
    by_folder: dict[Path, MemoryStore] = {}
    for store in sorted(found, key=lambda store: store.path.is_symlink() or store.path.parent.is_symlink()):
        folder = files.real(store.path)
        first = by_folder.get(folder, store)
        by_folder[folder] = replace(
            first,
            path=folder,
            repo_paths=tuple(dict.fromkeys(first.repo_paths + store.repo_paths)),
            slugs=tuple(dict.fromkeys(first.slugs + store.slugs)),
        )
    stores = sorted(by_folder.values(), key=lambda store: (store.name, store.path))
    return _named(env, stores, scope.memory_store) if scope.memory_store is not None else stores


def _of_host(env: Env) -> list[MemoryStore]:
    known = projects.known_paths(env)
    stores = []
    for folder in _subfolders(env.config / "projects"):
        if _may_be_folder(folder / "memory"):
            paths = known.get(folder.name) or projects.paths_in_transcripts(folder)
            known[folder.name] = paths
            stores.append(MemoryStore(folder.name, folder / "memory", tuple(sorted(paths)), (folder.name,)))
    stores += _configured(env, [env.settings_file], None)
    stores += _of_subagents(env.config / "agent-memory", None)
    roots = {Path(path) for paths in known.values() for path in paths} | {project.root_of(env.cwd)}
    for root in sorted(roots):
        local = root / ".claude"
        # A home folder's .claude is a config folder, and may be one that CLAUDE_CONFIG_DIR has ruled out.
        if root.is_absolute() and os.path.isdir(local) and files.real(root) != files.real(env.home):
            stores += _configured(env, [local / "settings.local.json", local / "settings.json"], root)
            stores += _of_subagents(local / "agent-memory", root) + _of_subagents(local / "agent-memory-local", root)
    return stores


def _configured(env: Env, settings_files: list[Path], root: Path | None) -> list[MemoryStore]:
    """Every folder that these files name: one that another overrides may still hold memories."""
    folders = [folder for path in settings_files if (folder := settings.memory_folder(env, path))]
    # One that every project uses goes by its own slug, under which each of their briefs looks.
    return [
        MemoryStore(folder.name, folder, (str(root),) if root else (), (project.slug_of(str(root or folder)),))
        for folder in filter(_may_be_folder, folders)
    ]


def _of_subagents(parent: Path, root: Path | None) -> list[MemoryStore]:
    return [MemoryStore(f.name, f, (str(root),) if root else (), subagent=True) for f in _subfolders(parent)]


def _copied(folder: Path) -> list[MemoryStore]:
    """A memory folder, or a copy of a project's folder, of `projects` or of a whole config folder."""
    if not folder.is_dir():
        raise Problem("no-such-memory-store", f"{folder} is not a folder. Give --memory-dir a folder of memories.")
    inner = [] if (folder / INDEX).exists() else [*folder.glob("projects/*/memory"), *folder.glob("*/memory")]
    stores = []
    for path in inner or [folder / "memory" if (folder / "memory").is_dir() else folder]:
        name = path.parent.name if path.name == "memory" else path.name
        stores.append(MemoryStore(name, path, slugs=(name,) if re.match(r"-|[A-Za-z]--", name) else ()))
    return stores


def _subfolders(parent: Path) -> Iterator[Path]:
    if _may_be_folder(parent):
        yield from (parent / name for name in sorted(os.listdir(parent)) if _may_be_folder(parent / name))


def _may_be_folder(path: Path) -> bool:
    """True also where we may not look, or a link leads nowhere, so that it is reported instead of missed."""
    try:
        os.lstat(path)
    except PermissionError:
        return True
    except (OSError, ValueError):
        return False
    return not os.path.isfile(path)


def _named(env: Env, stores: list[MemoryStore], name: str) -> list[MemoryStore]:
    path = files.real(env.path(name))
    slugs = {name, project.slug_of(name), project.slug_of(str(path))}
    matches = (
        [s for s in stores if name == s.name or path == s.path or slugs & set(s.slugs)]
        or [s for s in stores if any(name in (known, projects.last_part(known)) for known in s.repo_paths)]
        or [s for s in stores if not s.repo_paths and s.name.endswith("-" + project.slug_of(name))]
    )
    if not matches or not name:
        raise Problem("no-such-memory-store", f"no memory store matches '{name}'. To see them: feedback-tools list")
    if len(matches) > 1:
        paths = "".join(f"\n  {store.path}" for store in matches)
        raise Problem("ambiguous-memory-store", f"'{name}' matches several memory stores. Give one's path:{paths}")
    return matches
