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


def on_machine(env: Env) -> list[MemoryStore]:
    known = projects.known_paths(env)
    stores = []
    for folder in _subfolders(folders.config(env) / "projects"):
        if _may_be_folder(folder / "memory"):
            paths = known.get(folder.name) or projects.paths_in_transcripts(folder)
            known[folder.name] = paths
            stores.append(MemoryStore(folder.name, str(folder / "memory"), tuple(sorted(paths)), (folder.name,)))
    stores += _configured(env, [folders.settings_file(env)], None)
    stores += _of_subagents(folders.config(env) / "agent-memory", None)
    roots = {Path(path) for paths in known.values() for path in paths} | {checkouts.root_of(env.cwd)}
    for root in sorted(roots):
        local = root / ".claude"
        # A home folder's .claude is a config folder, and may be one that CLAUDE_CONFIG_DIR has ruled out.
        if root.is_absolute() and os.path.isdir(local) and files.real(root) != files.real(env.home):
            stores += _configured(env, [local / "settings.local.json", local / "settings.json"], root)
            stores += _of_subagents(local / "agent-memory", root) + _of_subagents(local / "agent-memory-local", root)
    return stores


def _configured(env: Env, settings_files: list[Path], root: Path | None) -> list[MemoryStore]:
    """Every folder that these files name: one that another overrides may still hold memories."""
    named = [folder for path in settings_files if (folder := settings.memory_folder(env, path))]
    # One that every project uses goes by its own slug, under which each of their briefs looks.
    return [
        MemoryStore(folder.name, str(folder), (str(root),) if root else (), (slug_of(str(root or folder)),))
        for folder in filter(_may_be_folder, named)
    ]


def _of_subagents(parent: Path, root: Path | None) -> list[MemoryStore]:
    return [MemoryStore(f.name, str(f), (str(root),) if root else (), subagent=True) for f in _subfolders(parent)]


def copied(folder: Path) -> list[MemoryStore]:
    """A memory folder, or a copy of a project's folder, of `projects` or of a whole config folder."""
    if not folder.is_dir():
        raise Problem("no-such-memory-store", f"{folder} is not a folder. Give --memory-dir a folder of memories.")
    inner = [] if (folder / INDEX).exists() else [*folder.glob("projects/*/memory"), *folder.glob("*/memory")]
    stores = []
    for path in inner or [folder / "memory" if (folder / "memory").is_dir() else folder]:
        name = path.parent.name if path.name == "memory" else path.name
        stores.append(MemoryStore(name, str(path), slugs=(name,) if re.match(r"-|[A-Za-z]--", name) else ()))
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
