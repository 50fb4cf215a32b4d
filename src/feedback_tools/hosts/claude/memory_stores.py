"""Finding Claude Code's memory stores."""

import os
from collections.abc import Iterator
from pathlib import Path

from feedback_tools.base import checkouts, files
from feedback_tools.base.checkouts import comparable
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.claude import folders, projects, settings
from feedback_tools.hosts.claude.slugs import is_of_a_path, slug_of
from feedback_tools.memories.memory import INDEX, MemoryStore


def on_machine(env: Env) -> list[MemoryStore]:
    known = projects.known_paths(env)
    stores = _usual(env, known)
    project_paths = set[str]().union(*known.values(), *(store.projects for store in stores))
    stores += _configured(env, folders.settings_file(env), None)
    stores += _of_subagents(folders.config(env) / "agent-memory", None)
    here = checkouts.root_of(env.cwd), checkouts.top_of(files.real(env.cwd))
    for root in sorted({*map(Path, project_paths), *filter(None, here)}):
        stores += _inside_project(env, root)
    return stores


def slugs_loaded_in(env: Env, project_folders: list[Path]) -> list[str]:
    """Also of those that a setting overrides, as their memories were made in this project too."""
    named = [settings.memory_folder(env, folders.settings_file(env))]
    for root in project_folders:
        for settings_file in folders.project_settings_files(env, root):
            folder = settings.memory_folder(env, settings_file)
            named.append(folder and files.real(folder))
    slugs = [slug_of(str(folder)) for folder in (*project_folders, *named) if folder]
    return list(dict.fromkeys(filter(None, [*slugs, chosen_slug(env)])))


def chosen_slug(env: Env) -> str | None:
    """The host heeds this variable only beside a moved config folder."""
    return env.variables.get("CLAUDE_CODE_PROJECT_DIR_NAME") if env.variables.get("CLAUDE_CONFIG_DIR") else None


def _usual(env: Env, paths_by_slug: dict[str, set[str]]) -> list[MemoryStore]:
    stores = []
    for folder in _subfolders(folders.config(env) / "projects"):
        if _may_be_folder(folder / "memory"):
            slug = folder.name
            paths = paths_by_slug.get(comparable(slug)) or projects.paths_in_transcripts(folder)
            stores.append(MemoryStore(slug, str(folder / "memory"), tuple(sorted(paths)), (slug,)))
    return stores


def _inside_project(env: Env, root: Path) -> list[MemoryStore]:
    if not folders.has_own_settings(env, root):
        return []
    stores = []
    # A folder that the other file overrides may still hold memories.
    for settings_file in folders.project_settings_files(env, root):
        stores += _configured(env, settings_file, root)
    for name in ("agent-memory", "agent-memory-local"):
        stores += _of_subagents(root / ".claude" / name, root)
    return stores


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
    slugs = (name,) if is_of_a_path(name) else ()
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
