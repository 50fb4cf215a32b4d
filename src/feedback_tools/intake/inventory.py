"""Listing memory stores and their feedback memories."""

from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories import memory
from feedback_tools.memories.memory import Contents, Skipped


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
class FeedbackMemory:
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
    memories: tuple[FeedbackMemory, ...]
    skipped: tuple[Skipped, ...]
    unreadable: tuple[str, ...]


def _root(env: Env, scope: Selection) -> str:
    return str(env.path(scope.memory_dirs[0]) if scope.memory_dirs else hosts.memories(env).projects_root)


def list_stores(env: Env, scope: Selection) -> Listed:
    surveyed = selection.survey(env, scope)
    return Listed(
        machine=env.machine,
        projects_root=_root(env, scope),
        stores=tuple(_counted(contents) for contents in surveyed if contents.readable or contents.memories),
        skipped=memory.skipped_in(surveyed),
        unreadable=memory.unreadable_stores(surveyed),
    )


def _counted(contents: Contents) -> Counted:
    return Counted(
        memory_store=contents.store.name,
        repo_path=contents.store.project,
        path=str(contents.store.path),
        feedback=len(contents.feedback),
        total=len(contents.memories) + len(contents.skipped),
    )


def enumerate_memories(env: Env, scope: Selection) -> Enumerated:
    surveyed = selection.survey(env, scope)
    memories = [
        FeedbackMemory(
            path=str(each.path),
            memory_store=contents.store.name,
            repo_path=contents.store.project,
            machine=env.machine,
            slug=each.path.stem,
            name=each.name,
            description=each.description,
            origin_session_id=each.session,
            body=each.body,
            memory_index_path=str(contents.store.index),
        )
        for contents in surveyed
        for each in contents.feedback
    ]
    return Enumerated(
        machine=env.machine,
        projects_root=_root(env, scope),
        memories=tuple(memories),
        skipped=memory.skipped_in(surveyed),
        unreadable=memory.unreadable_stores(surveyed),
    )
