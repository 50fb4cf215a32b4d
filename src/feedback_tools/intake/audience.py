"""Where a captured event will be briefed."""

from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word
from feedback_tools.hosts.host import Host
from feedback_tools.intake import routing
from feedback_tools.records.events import Draft
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.projects import project_names, redacted_origin
from feedback_tools.records.relapses import Status
from feedback_tools.store import registry
from feedback_tools.store.folder import Store


class Obstacle(Word):
    NOT_FEEDBACK = "not-feedback"
    PROJECT_STORE = "project-store"
    OTHER_REPOS = "other-repos"
    ADDRESSED = "addressed"
    NO_HOOK = "no-hook"
    UNTRUSTED_HOOK = "untrusted-hook"


@dataclass(frozen=True)
class Audience:
    everywhere: bool
    projects: tuple[str, ...]  # those that it came from, or that what it replaced had reached
    obstacle: Obstacle | None  # why it is not briefed there after all
    install_command: str | None  # that adds the hook, if its lack is the obstacle
    confined: bool = False  # it was meant for every project, and `projects` are its store's `repos`


def of_new_event(env: Env, store: Store, draft: Draft) -> Audience:
    projects = project_names([redacted_origin(draft.origin, Redactor(env.home))])
    obstacle = _obstacle(env, store, draft.tags, Status.OPEN)
    if not draft.everywhere and not routing.reaches(env, store, draft.origin):
        obstacle = Obstacle.OTHER_REPOS
    return _audience(env, store, draft.everywhere, projects, obstacle)


def of_lesson(env: Env, store: Store, lesson: Lesson) -> Audience:
    origins = [sighting.origin for sighting in lesson.sightings]
    origins += [each.place for each in lesson.inherited if each.place]
    globs = [glob for each in lesson.inherited for glob in each.repos]
    projects = tuple(dict.fromkeys([*project_names(origins), *globs]))
    return _audience(env, store, lesson.everywhere, projects, _obstacle(env, store, lesson.tags, lesson.status))


def _audience(
    env: Env, store: Store, everywhere: bool, projects: tuple[str, ...], obstacle: Obstacle | None
) -> Audience:
    command = hosts.install_command(_host_to_brief(env)) if obstacle is Obstacle.NO_HOOK else None
    if everywhere and store.is_dedicated:
        return Audience(False, store.repos, obstacle, command, confined=True)
    return Audience(everywhere, projects, obstacle, command)


def _host_to_brief(env: Env) -> Host:
    """Another host that runs us, or else the first installed one that can take the hook."""
    if env.harness:
        return hosts.named(env, env.harness)
    from feedback_tools.hosts.installed import installed_hosts  # most captures have a hook, and need not load it

    return next((host for host in installed_hosts(env) if host.hooks.brief), hosts.with_memories(env))


def _obstacle(env: Env, store: Store, tags: tuple[str, ...], status: Status) -> Obstacle | None:
    if "feedback" not in tags:
        return Obstacle.NOT_FEEDBACK
    if store.from_project and not _user_has_registered(env, store):
        return Obstacle.PROJECT_STORE
    if status == Status.ADDRESSED:
        return Obstacle.ADDRESSED
    if not any(host.hooks.briefs_here() for host in hosts.every(env)):
        return (
            Obstacle.UNTRUSTED_HOOK if any(host.hooks.awaits_trust() for host in hosts.every(env)) else Obstacle.NO_HOOK
        )
    return None


def _user_has_registered(env: Env, store: Store) -> bool:
    return any(each.path == store.path for each in registry.load(env).stores.values())
