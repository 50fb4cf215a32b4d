"""The memories that a session in a project is given."""

import os
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, clock, files
from feedback_tools.base.checkouts import comparable
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories.memory import MemoryStore
from feedback_tools.records.projects import Origin, Project, redacted_origin

# Telling which project a folder, a session or a memory store belongs to.


def project_at(env: Env, folder: Path) -> Project:
    """Without git, a folder that the running session has moved into belongs to the one where it started."""
    folder = files.real(folder)
    started_in = None if checkouts.top_of(folder) else hosts.default(env).session_folder_around(folder)
    return _project_started_in(env, started_in or folder)


def _project_started_in(env: Env, folder: Path) -> Project:
    redact, host = Redactor(env.home), hosts.default(env)
    root, remotes = checkouts.root_of(folder), checkouts.remotes_of(folder)
    folders = checkouts.project_folders(folder)
    slugs = host.slugs_loaded_in(folders)  # which the other tools record as they are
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
    return Redactor(env.home).name(hosts.default(env).portable_slug(slug))


def found_again(env: Env, source: MemoryStore) -> list[Project]:
    """The projects in which this memory store's lessons are sure to be briefed; none, if one would lose them."""
    if source.subagent:
        return []
    origins = origins_of(env, source)
    projects: list[Project] = []
    for slug in source.slugs:
        loading = _projects_loading(env, source, slug)
        if not loading or not all(any(map(project.holds, origins)) for project in loading):
            return []
        projects += loading
    return list(dict.fromkeys(projects))


def _projects_loading(env: Env, source: MemoryStore, slug: str) -> list[Project]:
    """Where no folder is at hand, the slug stands for whichever project the host gives it to."""
    by_slug = (_as_recorded(env, slug),) if hosts.default(env).gives_slug(slug) else ()
    unplaced = Project(Redactor(env.home)(env.machine), memory_stores=by_slug)
    projects = []
    for path in _paths_using(env, source, slug):
        if checkouts.is_here(path):
            projects.append(_project_started_in(env, files.real(Path(path))))
        else:
            projects.append(unplaced._replace(folder=Redactor(env.home).folder(path)))
    return projects or [unplaced]


def origin_here(env: Env) -> Origin:
    root = _root_here(env)
    remotes = checkouts.remotes_of(root)
    return Origin(clock.stamp(clock.now()), env.machine, env.session, str(root), remotes.repo, remote=remotes.own)


def _root_here(env: Env) -> Path:
    folder, host = files.real(env.cwd), hosts.default(env)
    if checkouts.top_of(folder):
        return checkouts.root_of(folder)
    return host.session_folder_around(folder) or host.known_project_around(folder) or folder


def origin_in(env: Env, folder: str | None) -> Origin:
    """Of a past session, whose folder may be gone or another system's. As yet without a session or a date."""
    if not folder or not os.path.isabs(folder) or "\0" in folder:
        return Origin("", env.machine, project=folder)
    root, top = checkouts.root_of(Path(folder)), checkouts.top_of(files.real(Path(folder)))
    if not os.path.isdir(folder) and (not top or files.real(env.home).is_relative_to(top)):
        # It may have been anyone's checkout, which a plain parent or a repository of dotfiles does not tell.
        return Origin("", env.machine, project=str(files.real(Path(folder))))
    if not top:
        root = hosts.default(env).known_project_around(root) or root
    remotes = checkouts.remotes_of(root)
    return Origin("", env.machine, None, str(root), remotes.repo, remote=remotes.own)


def origins_of(env: Env, source: MemoryStore) -> list[Origin]:
    """One for each project that uses the memory store, as yet without a session or a date."""
    return [_origin(env, source, slug) for slug in source.slugs or (None,)]


def _origin(env: Env, source: MemoryStore, slug: str | None) -> Origin:
    host = hosts.default(env)
    paths = _paths_using(env, source, slug)
    project = paths[0] if len(paths) == 1 else None
    name, remotes = slug or source.name, checkouts.Remotes()
    if project and checkouts.is_here(project):
        remotes = checkouts.remotes_of(Path(project))
        # A folder that settings name goes by its own slug, so that every project which names it is briefed.
        if (own_slug := host.slug_of(source.folder)) in host.slugs_loaded_in([Path(project)]):
            name = own_slug
    origin = Origin("", env.machine, None, project, remotes.repo, host.portable_slug(name), remote=remotes.own)
    return redacted_origin(origin, Redactor(env.home))


def _paths_using(env: Env, source: MemoryStore, slug: str | None) -> list[str]:
    """A slug that is the store's only one need not come from a path: the user may have chosen it."""
    if slug is None or len(source.slugs) == 1:
        return list(source.projects)
    host = hosts.default(env)
    return [path for path in source.projects if comparable(host.slug_of(path)) == comparable(slug)]


# The memories that a session in a project is given.


def stores_loaded_in(env: Env, folder: Path) -> list[MemoryStore]:
    project = project_at(env, folder)
    stores = selection.find(env, Selection())
    return [store for store in stores if any(map(project.holds, origins_of(env, store)))]
