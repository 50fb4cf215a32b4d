"""Listing memory stores and their feedback memories."""

from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Skipped


@dataclass(frozen=True)
class Counted:
    memory_store: str
    repo_path: str | None
    path: str
    feedback: int
    total: int


@dataclass(frozen=True)
class Listed:
    machine: str
    projects_root: str
    stores: tuple[Counted, ...]
    skipped: tuple[Skipped, ...]
    unreadable: tuple[str, ...]


@dataclass(frozen=True)
class Found:
    path: str
    memory_store: str
    repo_path: str | None
    machine: str
    slug: str
    name: str | None
    description: str | None
    origin_session_id: str | None
    body: str
    memory_index_path: str


@dataclass(frozen=True)
class Enumerated:
    machine: str
    projects_root: str
    memories: tuple[Found, ...]
    skipped: tuple[Skipped, ...]
    unreadable: tuple[str, ...]


def _root(env: Env, scope: Selection) -> str:
    return str(env.path(scope.memory_dirs[0]) if scope.memory_dirs else hosts.default(env).projects_root)


def list_stores(env: Env, scope: Selection) -> Listed:
    surveyed = selection.survey(env, scope)
    stores = [
        Counted(c.store.name, c.store.project, str(c.store.path), len(c.feedback), len(c.memories) + len(c.skipped))
        for c in surveyed
        if c.readable or c.memories
    ]
    skipped = memory.skipped_in(surveyed)
    return Listed(env.machine, _root(env, scope), tuple(stores), skipped, memory.unreadable_stores(surveyed))


def enumerate_memories(env: Env, scope: Selection) -> Enumerated:
    surveyed = selection.survey(env, scope)
    found = [
        Found(
            path=str(each.path),
            memory_store=contents.store.name,
            repo_path=contents.store.project,
            machine=env.machine,
            slug=each.path.stem,
            name=each.name,
            description=each.description,
            origin_session_id=each.session,
            body=each.body,
            memory_index_path=index,
        )
        for contents in surveyed
        for index in [str(contents.store.index)]
        for each in contents.feedback
    ]
    skipped = memory.skipped_in(surveyed)
    root = _root(env, scope)
    return Enumerated(env.machine, root, tuple(found), skipped, memory.unreadable_stores(surveyed))
