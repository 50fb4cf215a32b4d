"""Capturing an event: which store it goes to, whether it is a retry, and where it will be briefed.

Most captures read no record and take no lock, so whatever does is imported only where it is needed.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from feedback_tools import hosts
from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redaction, Redactor
from feedback_tools.base.text import Word
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.projects import redactor
from feedback_tools.records import events
from feedback_tools.records.events import Draft
from feedback_tools.records.projects import project_names, redacted_origin
from feedback_tools.runs import captures
from feedback_tools.store import registry
from feedback_tools.store.folder import DEFAULT, Store, event_file
from feedback_tools.store.registry import sync_after_writing

if TYPE_CHECKING:
    from feedback_tools.records.lessons import Lesson
    from feedback_tools.runs.changing import Changes
    from feedback_tools.store.catalog import Catalog

_REPLACING = f"{captures.COMMAND} --replaces"


class Obstacle(Word):
    NOT_FEEDBACK = "not-feedback"
    PROJECT_STORE = "project-store"
    OTHER_REPOS = "other-repos"
    ADDRESSED = "addressed"
    NO_HOOK = "no-hook"
    UNTRUSTED_HOOK = "untrusted-hook"


class Audience(NamedTuple):
    everywhere: bool
    projects: tuple[str, ...]  # those that it came from, or that what it replaced had reached
    obstacle: Obstacle | None  # why it is not briefed there after all
    install_command: str | None  # that adds the hook, if its lack is the obstacle
    confined: bool = False  # it was meant for every project, and `projects` are its store's `repos`


class Replaced(NamedTuple):
    lessons: tuple[str, ...]
    retired_rules: tuple[str, ...]
    kept_rules: tuple[str, ...]  # they are guarded, or also rest on other lessons


class Captured(NamedTuple):
    id: str
    captured_at: str
    path: str
    store: str
    briefed: Audience
    redacted: int = 0
    redactions: tuple[Redaction, ...] = ()
    retried: bool = False  # this session had captured the same already
    synced: bool | None = None  # None unless the store syncs by itself
    replaced: Replaced | None = None
    run: str | None = None  # None where the state folder could not be written
    relapsed: bool = False  # its lesson came up again after it was addressed


def capture(env: Env, store_name: str, draft: Draft) -> Captured:
    store, draft = _addressed(env, store_name, replace(draft, harness=draft.harness or env.harness))
    names = store.record_names()  # listed once, since there may be thousands
    newest = store.newest_id(names)
    if newest and clock.is_ahead(newest):  # else the clocks tell the order, and nothing need be read
        draft = replace(draft, after_fixes=_catalog(env, store).fixes_dated_after(draft.origin.at))
    event_id, redact = _new_id(env, draft, after=newest), redactor(env)
    text = events.render(draft, event_id, draft.origin.at, redact)
    store = registry.ready_to_write(env, store)
    if store.from_project:
        env.warn(f"this project's .agents/kb.yaml sends store '{store.name}' to {store.path}")
    if draft.replaces:
        captured = _capture_replacing(env, store, draft, event_id)
    else:
        first_try = _first_try(env, store, names, event_id) if env.session else None
        captured = first_try or _captured(env, store, draft, event_id, captures.append(env, store, event_id, text))
        captured = captured._replace(synced=sync_after_writing(env, store))
    return captured._replace(redacted=redact.count, redactions=tuple(redact.found))


def _addressed(env: Env, store_name: str, draft: Draft) -> tuple[Store, Draft]:
    """The store for its project, or the one with the lesson that it names; and the draft as it goes there."""
    if draft.repeats:
        draft = _as_feedback(draft)
    addressed = registry.resolve(env, store_name, with_project=True)
    _refuse_teams(env, addressed)
    store = registry.routed(env, addressed, draft.origin)
    if typed := draft.supersedes or draft.repeats or draft.replaces:
        from feedback_tools.intake import follow_ups

        if holder := follow_ups.other_store_with(env, store, typed, draft.origin):
            _refuse_teams(env, holder)
            store, draft = follow_ups.beside_its_lesson(env, addressed, store, holder, draft, typed)
        store.require_writable()
        draft = follow_ups.linked(env, store, draft)
    store.require_writable()
    return store, _as_feedback(draft) if draft.everywhere or draft.replaces else draft  # only feedback is briefed


def _refuse_teams(env: Env, store: Store) -> None:
    aliased = store.from_project and any(each.team for each in registry.present(env) if each.path == store.path)
    if store.team or aliased:
        finding = f"store '{store.name}' is a team's, so colleagues could read the capture."
        step = f"Capture it in {DEFAULT}, naming nothing of the team's. To give them a rule: feedback-tools rules share"
        raise Problem("team-store", finding, step, own_line=True)


def _as_feedback(draft: Draft) -> Draft:
    return replace(draft, tags=tuple(dict.fromkeys(("feedback", *draft.tags))))


def _new_id(env: Env, draft: Draft, after: str | None) -> str:
    """In a session or a replacement, its tail is a digest of the redacted event, so a file's name shows a retry."""
    if not env.session and not draft.replaces:
        return clock.new_id(after=after)
    timeless = replace(draft, origin=draft.origin._replace(at=""), after_fixes=())
    return clock.new_id(seed=events.render(timeless, "", "", Redactor(env.home)), after=after)


def _first_try(env: Env, store: Store, names: list[str], event_id: str) -> Captured | None:
    """The same capture, made before. Once that is retracted, amended or addressed, the same words are news."""
    ending = f"{event_id[10:]}.md"
    for first_id in [name.removesuffix(".md") for name in names if name.endswith(ending)]:
        lesson = _catalog(env, store).lesson(first_id)
        if lesson and first_id in lesson.records and first_id in lesson.current and not _is_addressed(lesson):
            at = next(event.captured_at for event in lesson.events if event.id == first_id)
            path, briefed = store.path / event_file(first_id), _audience_of_lesson(env, store, lesson)
            run = captures.run_of(env, first_id)
            return Captured(
                first_id, at, str(path), store.name, briefed, retried=True, run=run, relapsed=_relapsed(lesson)
            )
    return None


def _capture_replacing(env: Env, store: Store, draft: Draft, event_id: str) -> Captured:
    """One run, so that an undo brings back the old lesson and its rules as it takes away the new."""
    from feedback_tools.runs import journal
    from feedback_tools.runs.changing import changing

    with changing(env) as changes:  # which finishes a first try that was stopped
        # In any store, since the rule that led the first try there is gone.
        tries = (_first_try(env, each, each.record_names(), event_id) for each in (store, *registry.present(env)))
        captured = next(filter(None, tries), None) or _replace(env, changes, store, draft)
    if not captured.retried:
        return captured._replace(synced=changes.synced)
    replacements = (run for run in reversed(journal.load_all(env)) if run.command == _REPLACING)
    its_runs = (run.id for run in replacements if captured.id in journal.steps_of(env, run).records[0].path)
    synced = sync_after_writing(env, registry.resolve(env, captured.store, with_project=True))
    return captured._replace(run=next(its_runs, None), synced=synced)


def _replace(env: Env, changes: "Changes", store: Store, draft: Draft) -> Captured:
    from feedback_tools.intake import follow_ups
    from feedback_tools.runs.journal import NewRecord

    redact, catalog = redactor(env), _catalog(env, store)
    outdated = follow_ups.outdated(env, catalog, draft.replaces or "")
    change = outdated.withdrawal(env, catalog)
    # Later than the retractions, which also cover earlier copies of the same words.
    event_id = _new_id(env, draft, after=max((mark.id for mark in change.marks), default=catalog.newest_id))
    draft = outdated.passed_on_to(draft)
    event = NewRecord.of_event(event_id, events.render(draft, event_id, draft.origin.at, redact))
    steps = change.steps(store, redact)
    changes.make(_REPLACING, change.summary, replace(steps, records=(event, *steps.records)))
    withdrawn = tuple(lesson.id for lesson in outdated.lessons)
    replaced = Replaced(withdrawn, tuple(outdated.retiring), tuple(outdated.staying))
    return _captured(env, store, draft, event_id, changes.run)._replace(replaced=replaced)


def _captured(env: Env, store: Store, draft: Draft, event_id: str, run: str | None) -> Captured:
    follows_up = draft.repeats or draft.supersedes or draft.replaces
    # The very words of a lesson that became a rule are a relapse too, though they name nothing.
    lesson = _catalog(env, store).lesson(event_id) if follows_up or _repeats_a_rule(store, event_id) else None
    briefed = _audience_of_lesson(env, store, lesson) if lesson else _audience_of_new_event(env, store, draft)
    path = store.path / event_file(event_id)
    at, relapsed = clock.whole_seconds(draft.origin.at), lesson is not None and _relapsed(lesson)
    return Captured(event_id, at, str(path), store.name, briefed, run=run, relapsed=relapsed)


def _repeats_a_rule(store: Store, event_id: str) -> bool:
    """Whether an event that a rule lists has this one's fingerprint. It reads only those few files."""

    def found(pattern: bytes, path: Path) -> set[bytes]:
        with suppress(OSError):
            return set(re.findall(pattern, path.read_bytes()))
        return set()

    listed = {each for paths in store.rule_files().values() for each in found(rb"\b[0-9A-Z]{26}\b", paths[0])}
    own, *theirs = (
        found(rb"sha256:\w+", store.path / event_file(each)) for each in (event_id, *map(bytes.decode, listed))
    )
    return any(own & each for each in theirs)


def _audience_of_new_event(env: Env, store: Store, draft: Draft) -> Audience:
    projects = project_names([redacted_origin(draft.origin, Redactor(env.home))])
    obstacle = _obstacle(env, store, draft.tags, addressed=False)
    if not draft.everywhere and not registry.reaches(env, store, draft.origin):
        obstacle = Obstacle.OTHER_REPOS
    return _audience(env, store, draft.everywhere, projects, obstacle)


def _audience_of_lesson(env: Env, store: Store, lesson: "Lesson") -> Audience:
    origins = [sighting.origin for sighting in lesson.sightings]
    origins += [each.place for each in lesson.inherited if each.place]
    globs = [glob for each in lesson.inherited for glob in each.repos]
    projects = tuple(dict.fromkeys([*project_names(origins), *globs]))
    obstacle = _obstacle(env, store, lesson.tags, addressed=_is_addressed(lesson))
    return _audience(env, store, lesson.everywhere, projects, obstacle)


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


def _obstacle(env: Env, store: Store, tags: tuple[str, ...], *, addressed: bool) -> Obstacle | None:
    if "feedback" not in tags:
        return Obstacle.NOT_FEEDBACK
    if store.from_project and all(each.path != store.path for each in registry.load(env).stores.values()):
        return Obstacle.PROJECT_STORE
    if addressed:
        return Obstacle.ADDRESSED
    if any(host.hooks.briefs_here() for host in hosts.every(env)):
        return None
    return Obstacle.UNTRUSTED_HOOK if any(host.hooks.awaits_trust() for host in hosts.every(env)) else Obstacle.NO_HOOK


def _is_addressed(lesson: "Lesson") -> bool:
    from feedback_tools.records.relapses import Status

    return lesson.status == Status.ADDRESSED


def _relapsed(lesson: "Lesson") -> bool:
    from feedback_tools.records.relapses import Status

    return lesson.status == Status.RELAPSED


def _catalog(env: Env, store: Store) -> "Catalog":
    from feedback_tools.store.catalog import Catalog

    return Catalog(env, store)
