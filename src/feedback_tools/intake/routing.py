"""Which store a capture goes to: the one for its project, or the one with the lesson that it names."""

from dataclasses import replace

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records.events import Draft
from feedback_tools.records.projects import Origin, redacted_origin
from feedback_tools.store import owners, registry
from feedback_tools.store.folder import DEFAULT, Store, event_file
from feedback_tools.store.registry import ShortIds


def route(env: Env, store_name: str, draft: Draft) -> tuple[Store, Draft]:
    addressed = registry.resolve(env, store_name, with_project=True)
    _refuse_teams(env, addressed)
    store = registry.routed(env, addressed, draft.origin)
    typed = draft.supersedes or draft.repeats or draft.replaces
    if not typed or _has(env, store, typed):
        return store, draft
    holders = [each for each in registry.present(env) if _has(env, each, typed)]
    if not holders:
        return store, draft
    holder = min(holders, key=lambda each: (each.team, not reaches(env, each, draft.origin)))
    _refuse_teams(env, holder)
    if addressed.name != DEFAULT and addressed != registry.routed(env, holder, draft.origin):
        raise _elsewhere(draft, typed, store, holder, f"To capture it there, give: --store {holder.name}")
    return _beside_its_lesson(env, store, holder, draft, typed)


def reaches(env: Env, store: Store, origin: Origin) -> bool:
    if not store.is_dedicated:
        return True
    return store.reaches(owners.project_of(env, redacted_origin(origin, Redactor(env.home)), store.repos))


def _beside_its_lesson(env: Env, own: Store, holder: Store, draft: Draft, typed: str) -> tuple[Store, Draft]:
    """`own` is this project's store, and `holder` the lesson's."""
    in_reach = reaches(env, holder, draft.origin)
    would_leak = own.is_dedicated and _would_send(env, holder, draft.origin)
    if draft.supersedes:
        return holder, draft if in_reach and not would_leak else _as_from_its_lesson(env, holder, draft, typed)
    if not in_reach:
        step = f"That store is for other repositories. Run this in one of them, or leave out {_flag(draft)}."
        raise _elsewhere(draft, typed, own, holder, step)
    if draft.replaces and own.is_dedicated:
        withdraw = "rules retire" if _has_rule(holder, typed) else "lessons retract"
        step = (
            f"This project's words stay in '{own.name}'. Capture it without --replaces; "
            f"to withdraw the old one everywhere: feedback-tools {withdraw} {typed.removeprefix('rule:')}"
        )
        raise _elsewhere(draft, typed, own, holder, step)
    if would_leak:
        env.warn(f"store '{holder.name}' has {typed}, but would send this project's words. They go to '{own.name}'.")
        return own, replace(draft, repeats=None)
    return holder, draft


def _as_from_its_lesson(env: Env, store: Store, draft: Draft, typed: str) -> Draft:
    """An amendment that names the amended event's project, since this one's must not be in that store."""
    from feedback_tools.store.catalog import Catalog  # slow to load, and most captures read nothing

    event_id = ShortIds.of_events(env).whole(typed)
    lesson = Catalog(env, store).lesson(event_id)
    if lesson is None:
        return draft
    origin = next(event.origin for event in lesson.events if event.id == event_id)
    return replace(draft, origin=origin._replace(at=draft.origin.at, session=draft.origin.session, estimated=False))


def _would_send(env: Env, store: Store, origin: Origin) -> bool:
    from feedback_tools.store.git import Git  # slow to load, and most captures run no git
    from feedback_tools.store.sending import Outbox

    return Outbox(Git(env, store.path), store).sends(origin)


def _has(env: Env, store: Store, typed: str) -> bool:
    return _has_rule(store, typed) or (store.path / event_file(ShortIds.of_events(env).whole(typed))).is_file()


def _has_rule(store: Store, typed: str) -> bool:
    return typed.removeprefix("rule:") in store.rule_files()


def _refuse_teams(env: Env, store: Store) -> None:
    aliased = store.from_project and any(each.team for each in registry.present(env) if each.path == store.path)
    if store.team or aliased:
        finding = f"store '{store.name}' is a team's, so colleagues could read the capture."
        step = f"Capture it in {DEFAULT}, naming nothing of the team's. To give them a rule: feedback-tools rules share"
        raise Problem("team-store", finding, step, own_line=True)


def _flag(draft: Draft) -> str:
    if draft.supersedes:
        return "--amend"
    return "--repeats" if draft.repeats else "--replaces"


def _elsewhere(draft: Draft, typed: str, store: Store, holder: Store, step: str) -> Problem:
    code = "amend-not-found" if draft.supersedes or draft.repeats else "no-such-lesson"
    finding = f"{_flag(draft)}: {typed} is in store '{holder.name}', not in '{store.name}'."
    return Problem(code, finding, step, own_line=True)
