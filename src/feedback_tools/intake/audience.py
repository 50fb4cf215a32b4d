"""Where a captured event will be briefed."""

from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.states import Word
from feedback_tools.records.events import Draft
from feedback_tools.records.lessons import Lesson, Status
from feedback_tools.records.origins import project_names, redacted_origin
from feedback_tools.store import registry
from feedback_tools.store.folder import Store


class Obstacle(Word):
    NOT_FEEDBACK = "not-feedback"
    PROJECT_STORE = "project-store"
    TEAM_STORE = "team-store"
    ADDRESSED = "addressed"
    NO_HOOK = "no-hook"
    UNTRUSTED_HOOK = "untrusted-hook"


@dataclass(frozen=True)
class Audience:
    everywhere: bool
    projects: tuple[str, ...]  # those that it came from, or that what it replaced had reached
    obstacle: Obstacle | None  # why it is not briefed there after all


def of_new_event(env: Env, store: Store, draft: Draft) -> Audience:
    projects = project_names([redacted_origin(draft.origin, Redactor(env.home))])
    return Audience(draft.everywhere, projects, _obstacle(env, store, draft.tags, Status.OPEN))


def of_lesson(env: Env, store: Store, lesson: Lesson) -> Audience:
    origins = [sighting.origin for sighting in lesson.sightings]
    origins += [each.place for each in lesson.inherited if each.place]
    globs = [glob for each in lesson.inherited for glob in each.repos]
    projects = tuple(dict.fromkeys([*project_names(origins), *globs]))
    return Audience(lesson.everywhere, projects, _obstacle(env, store, lesson.tags, lesson.status))


def _obstacle(env: Env, store: Store, tags: tuple[str, ...], status: Status) -> Obstacle | None:
    if "feedback" not in tags:
        return Obstacle.NOT_FEEDBACK
    if store.from_project and not _user_has_registered(env, store):
        return Obstacle.PROJECT_STORE
    if store.team:
        return Obstacle.TEAM_STORE
    if status == Status.ADDRESSED:
        return Obstacle.ADDRESSED
    if not any(host.briefs_here() for host in hosts.every(env)):
        return Obstacle.UNTRUSTED_HOOK if any(host.awaits_trust() for host in hosts.every(env)) else Obstacle.NO_HOOK
    return None


def _user_has_registered(env: Env, store: Store) -> bool:
    return any(each.path == store.path for each in registry.load(env).stores.values())
