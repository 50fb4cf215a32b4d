"""Which records no longer count."""

from collections.abc import Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from feedback_tools.records.events import Event
from feedback_tools.records.links import Record
from feedback_tools.records.marks import Kind, Mark


def retracted_ids(records: Sequence[Record]) -> set[str]:
    retractions = {mark.id: mark for mark in records if isinstance(mark, Mark) and mark.kind == Kind.RETRACTED}
    if not retractions:
        return set()
    named = _named_by_those_in_force(retractions)
    copies: set[str] = set()
    for retraction in retractions.values():
        by_the_user = not retraction.by  # an undo names its run, and takes back only what that run wrote
        if by_the_user and retraction.id not in named:
            copies |= _unseen_copies(retraction, records)
    return named | copies


def retracted_by_the_user(records: Sequence[Record]) -> set[str]:
    """Unlike an undo, which takes back the recording and says nothing about the lesson."""
    gone = retracted_ids(records)
    retractions = [mark for mark in records if isinstance(mark, Mark) and mark.kind == Kind.RETRACTED]
    standing = [mark for mark in retractions if not mark.by and mark.id not in gone]
    return {name for mark in standing for name in mark.about}


def _named_by_those_in_force(retractions: dict[str, Mark]) -> set[str]:
    """A retraction can itself be retracted, so each is settled after all that name it."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for retraction in retractions.values():
        for name in retraction.about:
            order.add(name, retraction.id)
    with suppress(CycleError):  # those that name each other never become ready, and so retract nothing
        order.prepare()
    retracted: set[str] = set()
    while ready := order.get_ready():
        for name in ready:
            if name in retractions and name not in retracted:
                retracted.update(retractions[name].about)
        order.done(*ready)
    return retracted


def _unseen_copies(retraction: Mark, records: Sequence[Record]) -> set[str]:
    """Copies and amendments that another machine had not yet synced when the user retracted their lesson."""
    gone = {_text_and_session(record) for record in records if record.id in retraction.about}
    earlier = [record for record in records if record.origin and record.id < retraction.id]
    return {record.id for record in earlier if _text_and_session(record) in gone or _amends(record, retraction.about)}


def _text_and_session(record: Record) -> tuple[str | None, str | None] | None:
    """What a record and its copy have in common."""
    if not record.origin:
        return None
    return record.fingerprint, record.origin.session


def _amends(record: Record, event_ids: tuple[str, ...]) -> bool:
    return isinstance(record, Event) and record.supersedes in event_ids
