"""A capture that repeats, amends or replaces an earlier lesson: where it goes, and what it takes from that lesson."""

from dataclasses import dataclass, replace

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.lessons.changes import Change
from feedback_tools.records import events
from feedback_tools.records.events import Draft, Event
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind
from feedback_tools.records.projects import Inherited, Origin
from feedback_tools.records.rules import Rule
from feedback_tools.rules import checks, stored
from feedback_tools.rules.editing import resting_only_on, retirement
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store, event_file
from feedback_tools.store.git import Git
from feedback_tools.store.registry import ShortIds
from feedback_tools.store.sending import Outbox


def other_store_with(env: Env, own: Store, typed: str, origin: Origin) -> Store | None:
    """The store that has this lesson or rule, unless the project's own has it, or none."""
    if _has(env, own, typed):
        return None
    holders = [each for each in registry.present(env) if _has(env, each, typed)]
    return min(holders, key=lambda each: (each.team, not registry.reaches(env, each, origin)), default=None)


def beside_its_lesson(
    env: Env, addressed: Store, own: Store, holder: Store, draft: Draft, typed: str
) -> tuple[Store, Draft]:
    """Choose between this project's `own` store and the lesson's `holder`. The user named `addressed`."""
    if addressed.name != DEFAULT and addressed != registry.routed(env, holder, draft.origin):
        raise _elsewhere(draft, typed, own, holder, f"To capture it there, give: --store {holder.name}")
    in_reach = registry.reaches(env, holder, draft.origin)
    would_leak = own.is_dedicated and Outbox(Git(env, holder.path), holder).sends(draft.origin)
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
    event_id = ShortIds.of_events(env).whole(typed)
    lesson = Catalog(env, store).lesson(event_id)
    if lesson is None:
        return draft
    origin = next(event.origin for event in lesson.events if event.id == event_id)
    return replace(draft, origin=origin._replace(at=draft.origin.at, session=draft.origin.session, estimated=False))


def _has(env: Env, store: Store, typed: str) -> bool:
    return _has_rule(store, typed) or (store.path / event_file(ShortIds.of_events(env).whole(typed))).is_file()


def _has_rule(store: Store, typed: str) -> bool:
    return typed.removeprefix("rule:") in store.rule_files()


def _flag(draft: Draft) -> str:
    if draft.supersedes:
        return "--amend"
    return "--repeats" if draft.repeats else "--replaces"


def _elsewhere(draft: Draft, typed: str, store: Store, holder: Store, step: str) -> Problem:
    code = "amend-not-found" if draft.supersedes or draft.repeats else "no-such-lesson"
    finding = f"{_flag(draft)}: {typed} is in store '{holder.name}', not in '{store.name}'."
    return Problem(code, finding, step, own_line=True)


def linked(env: Env, store: Store, draft: Draft) -> Draft:
    """Check the events that a draft names, and give it their whole ids. An amendment keeps what it does not restate."""
    if draft.repeats:
        event_id, _ = _living_event(env, store, draft.repeats, "--repeats")
        draft = replace(draft, repeats=event_id)
    if draft.supersedes:
        event_id, lesson = _living_event(env, store, draft.supersedes, "--amend")
        amended = _latest_wording(lesson, event_id)
        _, body = Catalog(env, store).file_of(amended.id)
        draft = _completed(replace(draft, supersedes=event_id, impact=draft.impact or lesson.rating), amended, body)
    return draft


def _living_event(env: Env, store: Store, typed: str, flag: str) -> tuple[str, Lesson]:
    event_id = ShortIds.of_events(env).whole(typed)
    lesson = Catalog(env, store).lesson(event_id)
    if lesson is None:
        finding = f"{flag}: store '{store.name}' has no living event {typed}."
        raise Problem("amend-not-found", finding, "To find its id: feedback-tools retrieve-events QUERY", own_line=True)
    return event_id, lesson


def _latest_wording(lesson: Lesson, event_id: str) -> Event:
    """The event as it stands after any amendments, since the id that people see is the first event's."""
    latest = next(event for event in lesson.events if event.id == event_id)
    versions = {event_id}
    for event in lesson.events:
        if event.supersedes in versions and event.id in lesson.records and not event.same_words:
            versions.add(event.id)
            latest = event
    return latest


def _completed(draft: Draft, amended: Event, amended_body: str) -> Draft:
    target = draft.target or (None if draft.skill else amended.target)
    body = draft.body
    if not body.strip():
        body = events.without_target(amended_body) if target or draft.skill else amended_body
    return replace(
        draft,
        body=body,
        target=target,
        skill=draft.skill or (None if draft.target else amended.skill),
        tags=draft.tags or amended.tags,
        impact=draft.impact or amended.impact,
    )


@dataclass(frozen=True)
class Outdated:
    name: str  # a rule's, or an event's whole id
    lessons: list[Lesson]
    retiring: list[str]
    staying: list[str]  # the rules that are guarded, or also rest on other lessons
    rules: list[Rule]  # of both kinds

    def withdrawal(self, env: Env, catalog: Catalog) -> Change:
        retractions = [catalog.new_mark(Kind.RETRACTED, lesson.records) for lesson in self.lessons]
        change = Change(f"replaced {self.name}", retractions)
        for name in self.retiring:
            change = change.and_then(retirement(env, catalog, name))
            _warn_of_namesakes(env, catalog, name)
        return change

    def passed_on_to(self, draft: Draft) -> Draft:
        """The draft, briefed wherever these lessons and rules reached."""
        if any(event.id in (draft.repeats, draft.supersedes) for lesson in self.lessons for event in lesson.events):
            raise Problem("invalid-args", "a lesson cannot replace itself.", "Leave out --replaces, or the other id.")
        if any(lesson.everywhere for lesson in self.lessons) or any(not rule.scope.repos for rule in self.rules):
            return replace(draft, replaces=self.name, everywhere=True)
        places = [Inherited(repos=rule.scope.repos) for rule in self.rules]
        for lesson in self.lessons:
            places += [Inherited(sighting.origin.place) for sighting in lesson.sightings]
            places += lesson.inherited
        return replace(draft, replaces=self.name, inherited=tuple(dict.fromkeys(places)))


def outdated(env: Env, catalog: Catalog, typed: str) -> Outdated:
    """A rule goes with its lessons, which would otherwise be briefed again."""
    rules = stored.read_all(env, catalog.store)
    name = typed.removeprefix("rule:")
    if name in rules:
        named = _require_usable(catalog, name, rules[name])
        lessons, retiring = catalog.lessons_behind(named), {name}
    else:
        name = ShortIds.of_events(env).whole(typed)
        lessons, retiring = [_require_lesson(env, catalog, typed, name)], set()
    retiring.update(resting_only_on(filter(None, rules.values()), catalog, lessons))
    affected = [
        rule
        for rule in filter(None, rules.values())
        if rule.name in retiring or any(lesson in lessons for lesson in catalog.lessons_behind(rule))
    ]
    retiring = {each for each in retiring if not checks.is_guarded(env, catalog.store, each)}
    staying = [rule.name for rule in affected if rule.name not in retiring]
    return Outdated(name, lessons, sorted(retiring), staying, affected)


def _require_usable(catalog: Catalog, name: str, rule: Rule | None) -> Rule:
    if rule is None:
        stored.require_no_conflict(catalog.store)
        raise Problem("damaged-file", f"--replaces: the rule '{name}' cannot be read.", "Mend or remove it first.")
    return rule


def _require_lesson(env: Env, catalog: Catalog, typed: str, event_id: str) -> Lesson:
    if lesson := catalog.lesson(event_id):
        return lesson
    step = "To see them: feedback-tools lessons list --all --all-kbs; feedback-tools rules list"
    finding = f"--replaces: store '{catalog.store.name}' has no living lesson or rule {typed}."
    raise Problem("no-such-lesson", finding, step, own_line=True)


def _warn_of_namesakes(env: Env, catalog: Catalog, name: str) -> None:
    for other in registry.present(env):
        if other.path != catalog.store.path and name in Catalog(env, other).rule_names:
            step = f"feedback-tools rules retire {name} --store {other.name}"
            env.warn(f"store '{other.name}' still has a rule {name}. To retire that too: {step}")
