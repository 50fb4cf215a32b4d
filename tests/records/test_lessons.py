"""Deriving lessons from events and marks."""

from itertools import permutations

import pytest

from feedback_tools.records.events import Event, Impact
from feedback_tools.records.lessons import derive
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.projects import Origin
from feedback_tools.records.relapses import Status


def on(day):
    return f"2026-01-{day:02}T10:00:00.000Z"


def event(day, text="knock", origin=None, **fields):
    """Every record's id is its day, and every event has a session of its own unless given an origin."""
    origin = origin or Origin(on(day), session=f"s{day}")
    return Event(str(day), on(day), text, text, ("feedback",), None, None, None, None, (), origin)._replace(**fields)


def mark(day, kind, *about, **fields):
    return Mark(str(day), kind, on(day), tuple(map(str, about)), **fields)


def memory_seen(day, text="knock", session=None):
    return mark(day, Kind.SEEN_AGAIN, 1, fingerprint=text, origin=Origin(on(day), session=session, memory_store="shop"))


def only(*records):
    (lesson,) = derive(records)
    return lesson


def ids(*records):
    return [lesson.id for lesson in derive(records)]


FIXED = (event(1), mark(2, Kind.ADDRESSED, 1, by="rule:knock"))


def test_different_words_are_different_lessons():
    assert ids(event(1), event(2, "wait")) == ["1", "2"]


def test_a_merge_joins_lessons_under_the_oldest_id():
    assert ids(event(1), event(2, "wait"), mark(3, Kind.MERGED, 2, 1)) == ["1"]


def test_a_mark_without_its_event_is_no_lesson():
    assert ids(memory_seen(2)) == []


def test_each_session_is_an_origin():
    assert len(only(event(1), event(2)).origins) == 2


def test_one_session_is_one_origin():
    assert len(only(event(1), event(2, origin=Origin(on(2), session="s1"))).origins) == 1


def test_a_copied_memory_is_no_new_origin():
    assert len(only(event(1), memory_seen(2)).origins) == 1


def test_an_amendment_is_no_new_origin():
    assert len(only(event(1), event(2, "wait", supersedes="1")).origins) == 1


def test_the_latest_amendment_replaces_the_others():
    assert only(event(1), event(2, "a", supersedes="1"), event(3, "b", supersedes="1")).current == ("3",)


def test_the_highest_impact_counts():
    assert only(event(1, impact=Impact.HIGH), event(2, impact=Impact.LOW)).impact is Impact.HIGH


def test_a_lesson_without_a_fix_is_open():
    assert only(event(1)).status is Status.OPEN


def test_a_fix_addresses_a_lesson():
    assert only(*FIXED).status is Status.ADDRESSED


def test_a_correction_after_the_fix_is_a_relapse():
    assert only(*FIXED, event(3)).status is Status.RELAPSED


def test_a_second_fix_ends_a_relapse():
    assert only(*FIXED, event(3), mark(4, Kind.ADDRESSED, 1)).status is Status.ADDRESSED


def test_a_later_copy_of_a_memory_is_no_relapse():
    assert only(*FIXED, memory_seen(3)).status is Status.ADDRESSED


def test_a_later_memory_in_other_words_is_a_relapse():
    assert only(*FIXED, memory_seen(3, "wait", session="s1")).status is Status.RELAPSED


def test_a_copy_of_a_memory_that_the_fix_knew_is_no_relapse_though_dated_between_them():
    original = event(1, origin=Origin(on(9), memory_store="shop"))
    assert only(original, mark(2, Kind.ADDRESSED, 1, known=("1",)), memory_seen(3)).status is Status.ADDRESSED


def test_what_a_fix_knew_defers_nothing():
    assert not only(event(1), mark(2, Kind.ADDRESSED, 1, known=("1",))).deferred


def test_a_relapse_outranks_any_impact():
    assert only(*FIXED, event(3)).rank > only(event(1, impact=Impact.CRITICAL), event(2)).rank


@pytest.mark.parametrize(("impact", "ready"), [(None, False), (Impact.MEDIUM, False), (Impact.HIGH, True)])
def test_a_lesson_seen_once_is_ready_only_if_it_matters_much(impact, ready):
    assert only(event(1, impact=impact)).ready is ready


def test_a_retraction_ends_a_lesson():
    assert ids(event(1), mark(2, Kind.RETRACTED, 1)) == []


def test_a_retracted_retraction_restores_it():
    assert ids(event(1), mark(2, Kind.RETRACTED, 1), mark(3, Kind.RETRACTED, 2)) == ["1"]


def test_undos_that_name_each_other_retract_nothing():
    assert ids(event(1), mark(2, Kind.RETRACTED, 1, 3, by="undo:a"), mark(3, Kind.RETRACTED, 2, by="undo:b")) == ["1"]


@pytest.mark.parametrize(("by", "left"), [(None, []), ("undo:run", ["1"])])
def test_only_the_users_retraction_covers_an_unsynced_copy(by, left):
    copy = event(2, origin=event(1).origin)
    assert ids(event(1), copy, mark(3, Kind.RETRACTED, 1, by=by)) == left


def test_the_order_of_arrival_changes_nothing():
    records = (*FIXED, event(3, "wait", supersedes="1"), event(4), mark(5, Kind.RETRACTED, 2))
    assert len({only(*order) for order in permutations(records)}) == 1
