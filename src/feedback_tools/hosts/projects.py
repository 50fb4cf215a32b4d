"""Telling which project a folder, a session or a memory store belongs to, and the slug that names it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, clock, files
from feedback_tools.base.checkouts import comparable
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts.repositories import Repository
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.records.projects import Origin, Project, redacted_origin

Finder = Callable[[str], Repository]  # of a folder that may be gone

_SLUG_LIMIT = 200
_OF_A_PATH = re.compile(r"-|[A-Za-z]--")  # from / or from a drive


def project_at(env: Env, folder: Path) -> Project:
    """Without git, a folder that the running session has moved into belongs to the one where it started."""
    folder = files.real(folder)
    started_in = None if checkouts.top_of(folder) else hosts.memories(env).session_folder_around(folder)
    return _project_started_in(env, started_in or folder)


def _project_started_in(env: Env, folder: Path) -> Project:
    redact, memories = Redactor(env.home), hosts.memories(env)
    root, remotes = checkouts.root_of(folder), checkouts.remotes_of(folder)
    folders = checkouts.project_folders(folder)
    slugs = memories.slugs_loaded_in(folders)  # which the other tools record as they are
    return Project(
        machine=redact(env.machine),
        folder=redact.folder(str(root)),
        repo=remotes.repo and redact.name(remotes.repo),
        remote=remotes.own and redact.name(remotes.own),
        remotes=tuple(map(redact.name, remotes.every)),
        memory_stores=(*(_as_recorded(env, slug) for slug in slugs), *slugs),
        other_folders=tuple(redact.folder(str(each)) for each in folders[1:]),
    )


def _as_recorded(env: Env, slug: str) -> str:
    return Redactor(env.home).name(portable_slug(slug, env.home))


def found_again(env: Env, source: MemoryStore, find: Finder = Repository) -> list[Project]:
    """The projects in which this memory store's lessons are sure to be briefed; none, if one would lose them."""
    if source.subagent:
        return []
    origins = origins_of(env, source, find)
    projects: list[Project] = []
    for slug in source.slugs:
        loading = _projects_loading(env, source, slug, find)
        if not loading or not all(any(map(project.holds, origins)) for project in loading):
            return []
        projects += loading
    return list(dict.fromkeys(projects))


def _projects_loading(env: Env, source: MemoryStore, slug: str, find: Finder) -> list[Project]:
    """Where no folder is at hand, the slug stands for whichever project the host gives it to."""
    by_slug = (_as_recorded(env, slug),) if hosts.memories(env).gives_slug(slug) else ()
    unplaced = Project(Redactor(env.home)(env.machine), memory_stores=by_slug)
    projects = []
    for path in _paths_using(env, source, slug):
        found = Repository(path) if checkouts.is_here(path) else find(path)
        if checkouts.is_here(found.folder):
            projects.append(_project_started_in(env, files.real(Path(found.folder))))
        else:
            origin = redacted_origin(origin_in(env, path, find), Redactor(env.home))
            projects.append(unplaced._replace(folder=origin.project, repo=origin.repo, remote=origin.remote))
    return projects or [unplaced]


def origin_here(env: Env) -> Origin:
    root = _root_here(env)
    remotes = checkouts.remotes_of(root)
    return Origin(clock.stamp(clock.now()), env.machine, env.session, str(root), remotes.repo, remote=remotes.own)


def _root_here(env: Env) -> Path:
    folder, memories = files.real(env.cwd), hosts.memories(env)
    if checkouts.top_of(folder):
        return checkouts.root_of(folder)
    return memories.session_folder_around(folder) or memories.known_project_around(folder) or folder


def origin_in(env: Env, folder: str | None, find: Finder) -> Origin:
    """Of a past session, whose folder may be gone or another system's. As yet without a session or a date."""
    if not folder:
        return Origin("", env.machine)
    found = find(folder)
    return Origin("", env.machine, None, found.folder, found.repo, remote=found.remote)


def origins_of(env: Env, source: MemoryStore, find: Finder = Repository) -> list[Origin]:
    """One for each project that uses the memory store, as yet without a session or a date.

    Without `find`, a folder that is gone stands for itself.
    """
    return [_origin(env, source, slug, find) for slug in source.slugs or (None,)]


def _origin(env: Env, source: MemoryStore, slug: str | None, find: Finder) -> Origin:
    memories = hosts.memories(env)
    paths = _paths_using(env, source, slug)
    project = paths[0] if len(paths) == 1 else None
    name, remotes = slug or source.name, checkouts.Remotes()
    if project and checkouts.is_here(project):
        remotes = checkouts.remotes_of(Path(project))
        # A folder that settings name goes by its own slug, so that every project which names it is briefed.
        if (own_slug := slug_of(source.folder)) in memories.slugs_loaded_in([Path(project)]):
            name = own_slug
    elif project:
        found = find(project)
        project, remotes = found.folder, checkouts.Remotes(found.repo, found.remote)
    origin = Origin("", env.machine, None, project, remotes.repo, portable_slug(name, env.home), remote=remotes.own)
    return redacted_origin(origin, Redactor(env.home))


def _paths_using(env: Env, source: MemoryStore, slug: str | None) -> list[str]:
    """A slug that is the store's only one need not come from a path: the user may have chosen it."""
    if slug is None or len(source.slugs) == 1:
        return list(source.projects)
    return [path for path in source.projects if comparable(slug_of(path)) == comparable(slug)]


def redactor(env: Env, stores: Iterable[MemoryStore] = ()) -> Redactor:
    """It also hides the user's home folders on other machines, which the host's projects and these stores show."""
    return Redactor(env.home, hosts.memories(env).other_homes(stores))


# Slugs are Claude Code's names for projects, and events hold them.


def slug_of(path: str) -> str:
    """The host's folder name for a project. It counts UTF-16 units, so an emoji becomes two dashes."""
    units = memoryview(path.encode("utf-16", "surrogatepass")[2:]).cast("H")
    slug = "".join(map(_letter_or_dash, units))
    if len(slug) <= _SLUG_LIMIT:
        return slug
    return f"{slug[:_SLUG_LIMIT]}-{_base_36(_hash_of(units))}"


def is_of_a_path(slug: str) -> bool:
    """Any other is a name that the user chose."""
    return bool(_OF_A_PATH.match(slug))


def _letter_or_dash(unit: int) -> str:
    character = chr(unit)
    return character if character.isascii() and character.isalnum() else "-"


def _hash_of(units: Iterable[int]) -> int:
    """The absolute value of a signed 32-bit hash."""
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    return min(number, 2**32 - number)


def _base_36(number: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"


def portable_slug(slug: str, home: Path) -> str:
    """A slug with `~` for the home folder, so that it names no user and is the same on every machine."""
    return re.sub(rf"^(?:{slug_of(str(home))}|(?:[A-Za-z]-)?-(?:Users|home)-[^-]+)(?=-|$)", "~", slug)
