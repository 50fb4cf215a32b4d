"""Claude Code's auto memory: its memory stores, and the projects that they belong to."""

import glob
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from feedback_tools.base import checkouts, files
from feedback_tools.base.checkouts import comparable
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.claude import config, settings
from feedback_tools.hosts.host import IndexLimit, Part
from feedback_tools.hosts.projects import is_of_a_path, slug_of
from feedback_tools.memories.folder import INDEX, MemoryStore

_HOME = re.compile(r"/home/[^/]+")  # one under /Users is recognised without being known
_TRANSCRIPTS_READ = 20
_LINES_READ = 50


class Memories(Part):
    index_limit = IndexLimit(lines=200, size=25_000)
    separate_stores_step = "give one of them its own autoMemoryDirectory"

    @property
    def projects_root(self) -> Path:
        """The folder under which each project's memory store usually lies."""
        return self.config / "projects"

    def usual_folder(self, slug: str) -> Path:
        return files.real(self.config) / "projects" / slug / "memory"

    def stores(self) -> list[MemoryStore]:
        env, known = self.env, _known_paths(self.env)
        stores = _usual(env, known)
        project_paths = set[str]().union(*known.values(), *(store.projects for store in stores))
        stores += _configured(env, settings.user_file(env), None)
        stores += _of_subagents(self.config / "agent-memory", None)
        here = checkouts.root_of(env.cwd), checkouts.top_of(files.real(env.cwd))
        for root in sorted({*map(Path, project_paths), *filter(None, here)}):
            stores += _inside_project(env, root)
        return stores

    def stores_copied_to(self, folder: Path) -> list[MemoryStore]:
        """A memory folder, or a copy of a project's folder, of `projects` or of a whole config folder."""
        if not folder.is_dir():
            step = "Give --memory-dir a folder of memories."
            raise Problem("no-such-memory-store", f"{folder} is not a folder.", step)
        return [_copied_store(path) for path in _memory_folders_in(folder)]

    def slugs_loaded_in(self, folders: list[Path]) -> list[str]:
        """Of the memory stores that a session may load, given its project's root, working tree and own folder.

        Also of those that a setting overrides, as their memories were made in this project too.
        """
        named = [settings.memory_folder(self.env, settings.user_file(self.env))]
        for root in folders:
            for settings_file in settings.project_files(self.env, root):
                folder = settings.memory_folder(self.env, settings_file)
                named.append(folder and files.real(folder))
        slugs = [slug_of(str(folder)) for folder in (*folders, *named) if folder]
        return list(dict.fromkeys(filter(None, [*slugs, self._chosen_slug()])))

    def folder_loaded_in(self, folder: Path) -> Path:
        """The memory store whose index a session in this folder starts with."""
        named = (settings.memory_folder(self.env, path) for path in self._settings_in(folder))
        usual = self.usual_folder(self._chosen_slug() or slug_of(str(checkouts.root_of(files.real(folder)))))
        return next(filter(None, named), usual)

    def is_on_in(self, folder: Path) -> bool:
        choices = (settings.peek(self.env, path, "autoMemoryEnabled") for path in self._settings_in(folder))
        is_on = next((choice for choice in choices if isinstance(choice, bool)), True)
        return is_on and self.env.variables.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") not in ("1", "true")

    def _settings_in(self, folder: Path) -> list[Path]:
        return [*settings.project_files(self.env, checkouts.top_of(folder) or folder), settings.user_file(self.env)]

    def gives_slug(self, slug: str) -> bool:
        """Whether a session started as we were could get this slug, in some folder."""
        return is_of_a_path(slug) or slug == self._chosen_slug()

    def _chosen_slug(self) -> str | None:
        """The host heeds this variable only beside a moved config folder."""
        variables = self.env.variables
        return variables.get("CLAUDE_CODE_PROJECT_DIR_NAME") if variables.get("CLAUDE_CONFIG_DIR") else None

    def other_homes(self, stores: Iterable[MemoryStore] = ()) -> list[str]:
        """The user's home folders on other machines, going by its own projects and by those of these memory stores."""
        own = f"{slug_of(str(self.env.home))}-"
        paths: set[str] = set()
        for folder in self.projects_root.glob("-home-*"):  # the history is too long to read for every capture
            if not folder.name.startswith(own):
                paths.update(_paths_in_transcripts(folder) or [_guessed_path(folder.name)])
        for store in stores:
            paths.update(store.projects or map(_guessed_path, store.slugs))
        homes = {found[0] for found in map(_HOME.match, paths) if found}
        return sorted(home for home in homes if not os.path.isdir(home))  # one that is here is ours or someone else's

    def session_folder_around(self, folder: Path) -> Path | None:
        """Where the session that runs us started, if that is this folder or one above it."""
        path = self.env.variables.get("CLAUDE_PROJECT_DIR")
        if not path and self.env.session:  # a hook is told; for a command, only the transcript says
            transcript = next(self.projects_root.glob(f"*/{glob.escape(Path(self.env.session).name)}.jsonl"), None)
            path = _first_folder_in(transcript) if transcript else None
        started_in = files.real(Path(path)) if path and checkouts.is_here(path) else None
        return started_in if started_in and folder.is_relative_to(started_in) else None

    def known_project_around(self, folder: Path) -> Path | None:
        """The nearest folder, from this one up, in which it has had a session. Never the home folder."""
        known = _known_paths(self.env)
        for level in (folder, *folder.parents):
            if files.real(self.env.home).is_relative_to(level):
                break
            slug = slug_of(str(level))
            if comparable(slug) in known or os.path.isdir(self.projects_root / slug):
                return level
        return None

    def known_projects(self) -> set[str]:
        return set[str]().union(*_known_paths(self.env).values())


def _usual(env: Env, paths_by_slug: dict[str, set[str]]) -> list[MemoryStore]:
    stores = []
    for folder in _subfolders(config(env) / "projects"):
        if _may_be_folder(folder / "memory"):
            slug = folder.name
            paths = paths_by_slug.get(comparable(slug)) or _paths_in_transcripts(folder)
            stores.append(MemoryStore(slug, str(folder / "memory"), tuple(sorted(paths)), (slug,)))
    return stores


def _inside_project(env: Env, root: Path) -> list[MemoryStore]:
    if not settings.has_own_settings(env, root):
        return []
    stores = []
    # A folder that the other file overrides may still hold memories.
    for settings_file in settings.project_files(env, root):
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
    return [MemoryStore(folder.name, str(folder), (str(root),) if root else (), (slug,))]


def _of_subagents(parent: Path, root: Path | None) -> list[MemoryStore]:
    return [
        MemoryStore(folder.name, str(folder), (str(root),) if root else (), subagent=True)
        for folder in _subfolders(parent)
    ]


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


# A slug cannot be decoded, so a project's paths are those that the host recorded and that match it.


def _known_paths(env: Env) -> dict[str, set[str]]:
    """Project paths by slug, in its comparable form."""
    # The list lies beside the config folder, unless that has been moved.
    beside = config(env) if env.variables.get("CLAUDE_CONFIG_DIR") else env.home
    listed = settings.peek(env, beside / ".claude.json", "projects")
    recorded = set(_values(config(env) / "history.jsonl", "project", None))
    if isinstance(listed, dict):
        recorded.update(listed)
    by_slug: dict[str, set[str]] = {}
    for path in set[str]().union(*map(_with_root, recorded)):
        by_slug.setdefault(comparable(slug_of(path)), set()).add(path)
    return {slug: _distinct(paths) for slug, paths in by_slug.items()}


def _paths_in_transcripts(folder: Path) -> set[str]:
    transcripts = islice(folder.glob("*.jsonl"), _TRANSCRIPTS_READ)
    started_in = set(filter(None, map(_first_folder_in, transcripts)))
    if not is_of_a_path(folder.name):  # the user named it, so every session that it holds has loaded it
        return _distinct({_root(path) for path in started_in if "\0" not in path})
    paths: set[str] = set()
    for path in started_in:
        paths |= _with_root(path) | _folders_above(path)
    return _distinct({path for path in paths if comparable(slug_of(path)) == comparable(folder.name)})


def _first_folder_in(transcript: Path) -> str | None:
    return next(_values(transcript, "cwd", _LINES_READ), None)


def _folders_above(path: str) -> set[str]:
    """By its text alone, since it may come from another system."""
    return {path[: separator.start()] for separator in re.finditer(r"[/\\]", path)}


def _with_root(path: str) -> set[str]:
    """The path, and that of the checkout in which it lies."""
    return set() if "\0" in path else {path, _root(path)}


def _root(path: str) -> str:
    return str(checkouts.root_of(Path(path))) if checkouts.is_here(path) else path


def _distinct(paths: set[str]) -> set[str]:
    """Windows paths are recorded with either slash, and in either case."""
    return set({comparable(path).replace("\\", "/"): path for path in sorted(paths)}.values())


def _values(path: Path, key: str, most_lines: int | None) -> Iterator[str]:
    """A key's string values in a JSON Lines file, found without parsing the lines, which can be huge."""
    pattern = re.compile(rb'"%s": ?("(?:[^"\\]|\\.){1,4096}")' % key.encode())
    seen = set()
    with suppress(OSError), io.BufferedReader(files.open_regular(path)) as file:
        for line in islice(iter(lambda: file.readline(files.MAX_BYTES), b""), most_lines):
            if (found := pattern.search(line)) and found[1] not in seen:
                seen.add(found[1])
                with suppress(ValueError):
                    yield json.loads(found[1])


def folder_worked_on(cwd: str, started_in: str) -> str:
    """Without git, a folder that a past session moved into belongs to the one where it started."""
    moved_down = started_in in _folders_above(cwd)
    return started_in if moved_down and not (checkouts.is_here(cwd) and checkouts.top_of(Path(cwd))) else cwd


def _guessed_path(slug: str) -> str:
    """Right as far as the home folder, if the user's name has only letters and digits."""
    return slug.replace("-", "/")
