"""Editing lessons: their words, their rating and where they are told.

An amendment has the origin and the body of the event that it amends, so it is held or sent as that event is.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.lessons import changes
from feedback_tools.lessons.changes import Change, Changed
from feedback_tools.records import events
from feedback_tools.records.events import Draft, Event, SummaryFrom
from feedback_tools.records.lessons import Lesson, event_line
from feedback_tools.records.projects import Inherited, Origin
from feedback_tools.records.relapses import Status
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import event_file
from feedback_tools.store.git import Git
from feedback_tools.store.sending import Outbox


@dataclass(frozen=True)
class Edit:
    """What is None stays as it is."""

    summary: str | None = None
    impact: str | None = None
    everywhere: bool | None = None
    project: Origin | None = None  # redacted


def edit(env: Env, ids: tuple[str, ...], wanted: Edit, store_name: str | None) -> Changed:
    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        return amendments(env, catalog, [(lesson, wanted) for lesson in lessons])

    return changes.run(env, "edit", ids, store_name, decide)


def amendments(env: Env, catalog: Catalog, edits: Iterable[tuple[Lesson, Edit]]) -> Change:
    """The change that makes all these edits. One that is so already leaves no record."""
    outbox = Outbox(Git(env, catalog.store.path), catalog.store)
    drafts: list[Draft] = []
    edited = 0
    for lesson, wanted in edits:
        _check(env, catalog, lesson, wanted)
        held = outbox.held(event_file(event.id) for event in lesson.events)
        new = list(_drafts(env, catalog, lesson, _news(lesson, wanted), set(held)))
        drafts += new
        edited += bool(new)
    summary = f"edited {counted(edited, 'lesson')}" if edited else "nothing to change"
    return Change(summary, drafts=drafts, after=catalog.newest_id)


def _check(env: Env, catalog: Catalog, lesson: Lesson, wanted: Edit) -> None:
    store = catalog.store
    if store.team:
        raise Problem("team-store", f"store '{store.name}' is a team's, whose lessons are never briefed.")
    if wanted.project and not registry.reaches(env, store, wanted.project):
        finding = f"store '{store.name}' is for other repositories than {wanted.project.project}."
        raise Problem("invalid-args", finding, "First move the lesson: feedback-tools lessons move ID --to STORE")
    if wanted.everywhere and store.is_dedicated:
        env.warn(f"store '{store.name}' tells its lessons only in {', '.join(store.repos)}.")
    if lesson.status == Status.ADDRESSED:
        env.warn(f"this does not change {', '.join(lesson.addressed_by)}, which addressed the lesson.")


def _news(lesson: Lesson, wanted: Edit) -> Edit:
    """Without what the lesson says already."""
    summary = wanted.summary if wanted.summary != event_line(lesson.shown) or len(lesson.sightings) > 1 else None
    if "feedback" not in lesson.tags and (wanted.everywhere or wanted.project):  # it takes a new wording to be briefed
        summary = wanted.summary or event_line(lesson.shown)
    is_so = lesson.everywhere if wanted.everywhere else not (lesson.everywhere or lesson.inherited)
    return Edit(
        summary,
        None if wanted.impact == lesson.impact else wanted.impact,
        None if is_so else wanted.everywhere,
        None if Inherited(wanted.project) in lesson.inherited else wanted.project,
    )


def _where_widened(live: list[Event], worded: list[Event]) -> list[list[Event]]:
    """The worded events of each place from which the lesson was given a wider reach."""
    places = {each.origin.place for each in live if each.everywhere or each.inherited}
    return list(filter(None, ([each for each in worded if each.origin.place == place] for place in places)))


def _drafts(env: Env, catalog: Catalog, lesson: Lesson, wanted: Edit, held: set[str]) -> Iterator[Draft]:
    """New words go with a held wording, of which they may tell. All else goes with an event that is sent."""
    live = [event for event in lesson.events if event.id in lesson.records]
    worded = [event for event in live if not event.same_words] or list(lesson.wordings)

    def restating(event: Event) -> Draft:
        return Draft(
            summary=event_line(event),
            body=events.lesson_text(catalog.file_of(event.id)[1]),
            origin=event.origin._replace(at=clock.stamp(clock.now()), session=env.session, estimated=False),
            tags=tuple(dict.fromkeys([*event.tags, *["feedback"] * bool(wanted.everywhere or wanted.project)])),
            impact=wanted.impact or lesson.rating or event.impact,
            target=event.target,
            skill=event.skill,
            supersedes=event.id,
            fingerprint=event.fingerprint,
            summary_from=SummaryFrom.AMENDED,
        )

    def best_sent(among: list[Event]) -> Event:
        return max(among, key=lambda event: (event_file(event.id) not in held, event == lesson.shown, event.id))

    if wanted.impact or wanted.everywhere is not None:
        # A narrowing must follow each record that widened it, also to a remote that is added later.
        narrowed = _where_widened(live, worded) if wanted.everywhere is False else []
        for group in narrowed or [worded]:
            rated = replace(restating(best_sent(group)), rates=bool(wanted.impact))
            yield replace(rated, everywhere=wanted.everywhere is True, not_everywhere=wanted.everywhere is False)
    if wanted.project:  # apart, since that project's name may be held
        yield replace(restating(best_sent(worded)), inherited=(Inherited(wanted.project),))
    if wanted.summary:
        event = next((each for each in lesson.wordings if event_file(each.id) in held), lesson.shown)
        first = event.supersedes if event.supersedes in lesson.records else event.id
        old = restating(event)
        body = wanted.summary if old.body.strip(" .") == old.summary.strip(" .") else old.body  # if it said no more
        yield replace(old, summary=wanted.summary, body=body, summary_from=None, supersedes=first)
