"""Telling which project a folder, a session or a memory store belongs to."""

import os
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.records.origins import Origin, redacted_origin
from feedback_tools.records.project import Project
from feedback_tools.store import checkouts


def project_at(env: Env, folder: Path) -> Project:
    root, redact, host = checkouts.root_of(folder), Redactor(env.home), hosts.default(env)
    slugs = tuple(redact.name(host.portable_slug(slug)) for slug in host.slugs_loaded_in(root))
    return Project(env.machine, redact.folder(str(root)), checkouts.repo_of(root), memory_stores=slugs)


def found_again(env: Env, source: MemoryStore) -> list[Project]:
    """The projects in which this memory store's lessons are sure to be briefed."""
    return [project_at(env, Path(path)) for path in source.projects if not source.subagent]


def origin_here(env: Env) -> Origin:
    root = checkouts.root_of(env.cwd)
    return Origin(clock.stamp(clock.now()), env.machine, env.session, str(root), checkouts.repo_of(root))


def origins_of(env: Env, source: MemoryStore) -> list[Origin]:
    """One for each project that uses the memory store, as yet without a session or a date."""
    return [_origin(env, source, slug) for slug in source.slugs or (None,)]


def _origin(env: Env, source: MemoryStore, slug: str | None) -> Origin:
    host = hosts.default(env)
    projects = [path for path in source.projects if slug in (None, host.slug_of(path))]
    project = projects[0] if len(projects) == 1 else None
    name = host.portable_slug(slug or source.name)
    return redacted_origin(Origin("", env.machine, None, project, _repo_of(project), name), Redactor(env.home))


def _repo_of(project: str | None) -> str | None:
    if project and os.path.isabs(project) and os.path.isdir(project):
        return checkouts.repo_of(Path(project))
    return None
