"""Finding Claude Code's memory stores."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.claude import folders, projects, settings
from feedback_tools.hosts.claude.slugs import slug_of
from feedback_tools.memories.stores import INDEX, MemoryStore
from feedback_tools.store import checkouts

_LIKE_A_SLUG = re.compile(r"-|[A-Za-z]--")  # from / or from a drive


def on_machine(env: Env) -> list[MemoryStore]:
    known = projects.known_paths(env)
    stores = _usual(env, known)
    project_paths = set[str]().union(*known.values(), *(store.projects for store in stores))
    stores += _configured(env, folders.settings_file(env), None)
    stores += _of_subagents(folders.config(env) / "agent-memory", None)
    for root in sorted({*map(Path, project_paths), checkouts.root_of(env.cwd)}):
        stores += _inside_project(env, root)
    return stores


def _usual(env: Env, paths_by_slug: dict[str, set[str]]) -> list[MemoryStore]:
    stores = []
    for folder in _subfolders(folders.config(env) / "projects"):
        if _may_be_folder(folder / "memory"):
            slug = folder.name
            paths = paths_by_slug.get(slug) or projects.paths_in_transcripts(folder)
            stores.append(MemoryStore(slug, str(folder / "memory"), tuple(sorted(paths)), (slug,)))
    return stores


def _inside_project(env: Env, root: Path) -> list[MemoryStore]:
    local = root / ".claude"
    if not root.is_absolute() or not os.path.isdir(local):
        return []
    if files.real(root) == files.real(env.home):
        return []  # there it is a config folder, and may be one that CLAUDE_CONFIG_DIR has ruled out
    return [
        # Both count: a folder that the other file overrides may still hold memories.
        *_configured(env, local / "settings.local.json", root),
        *_configured(env, local / "settings.json", root),
        *_of_subagents(local / "agent-memory", root),
        *_of_subagents(local / "agent-memory-local", root),
    ]


def _configured(env: Env, settings_file: Path, root: Path | None) -> list[MemoryStore]:
    folder = settings.memory_folder(env, settings_file)
    if folder is None or not _may_be_folder(folder):
        return []
    # One that every project uses goes by its own slug, under which each of their briefs looks.
    slug = slug_of(str(root or folder))
    return [MemoryStore(folder.name, str(folder), _as_projects(root), (slug,))]


def _of_subagents(parent: Path, root: Path | None) -> list[MemoryStore]:
    return [MemoryStore(folder.name, str(folder), _as_projects(root), subagent=True) for folder in _subfolders(parent)]


def _as_projects(root: Path | None) -> tuple[str, ...]:
    return (str(root),) if root else ()


def copied(folder: Path) -> list[MemoryStore]:
    """A memory folder, or a copy of a project's folder, of `projects` or of a whole config folder."""
    if not folder.is_dir():
        raise Problem("no-such-memory-store", f"{folder} is not a folder.", "Give --memory-dir a folder of memories.")
    return [_copied_store(path) for path in _memory_folders_in(folder)]


def _memory_folders_in(folder: Path) -> list[Path]:
    if not (folder / INDEX).exists():
        of_projects = [*folder.glob("projects/*/memory"), *folder.glob("*/memory")]
        if of_projects:
            return of_projects
    if (folder / "memory").is_dir():
        return [folder / "memory"]
    return [folder]


def _copied_store(path: Path) -> MemoryStore:
    name = path.parent.name if path.name == "memory" else path.name
    slugs = (name,) if _LIKE_A_SLUG.match(name) else ()
    return MemoryStore(name, str(path), slugs=slugs)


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
