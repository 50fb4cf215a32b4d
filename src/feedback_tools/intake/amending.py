"""An amendment keeps whatever it does not restate."""

from dataclasses import replace

from feedback_tools.records import events
from feedback_tools.records.events import Draft, Event
from feedback_tools.records.lessons import Lesson


def latest_wording(lesson: Lesson, event_id: str) -> Event:
    """The event as it stands after any amendments, since the id that people see is the first event's."""
    latest = next(event for event in lesson.events if event.id == event_id)
    versions = {event_id}
    for event in lesson.events:
        if event.supersedes in versions and event.id in lesson.records:
            versions.add(event.id)
            latest = event
    return latest


def completed(draft: Draft, amended: Event, amended_body: str) -> Draft:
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
