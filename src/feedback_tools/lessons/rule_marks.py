"""Keeping the marks that say "addressed by this rule" true to the rule."""

from collections.abc import Sequence

from feedback_tools.base import clock
from feedback_tools.lessons.changes import addressed
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.relapses import Status
from feedback_tools.records.rules import Rule
from feedback_tools.store.catalog import Catalog


def for_writing(catalog: Catalog, rule: Rule, promoted: Sequence[Lesson] = ()) -> list[Mark]:
    """Marks for the lessons promoted now. Earlier ones follow the rule's scope and keep their time, and so any relapse.

    The first release loads only plain rules, so it must not take another's lessons for addressed.
    """
    kind = Kind.ADDRESSED if rule.is_plain else Kind.ADDRESSED_IN_SCOPE
    behind = catalog.lessons_of(rule.lessons)
    fresh = {lesson.id: lesson for lesson in [*promoted, *_newly_reached(catalog, rule)]}
    new = addressed(catalog, list(fresh.values()), f"rule:{rule.name}", kind)
    for mark in catalog.marks_of_rule(rule.name):
        if not behind & catalog.lessons_of(mark.about):  # left by a lost rule of the same name
            new.append(_retraction(catalog, mark))
        elif mark.kind != kind:
            new += _remade(catalog, mark, kind)
    return new


def for_scoping_by_hand(catalog: Catalog, rule: Rule) -> list[Mark]:
    """What `for_writing` would have made of the marks that the first release reads."""
    if rule.is_plain:
        return []
    remade: list[Mark] = []
    for mark in catalog.marks_of_rule(rule.name):
        if mark.kind == Kind.ADDRESSED:
            remade += _remade(catalog, mark, Kind.ADDRESSED_IN_SCOPE)
    return remade


def for_retiring(catalog: Catalog, name: str) -> list[Mark]:
    """Its lessons are open again, in the first release too."""
    return [_retraction(catalog, mark) for mark in catalog.marks_of_rule(name)]


def _newly_reached(catalog: Catalog, rule: Rule) -> list[Lesson]:
    """Those that came up where the rule did not reach, and now will. A wider scope must not make relapses of them."""
    reopened = [lesson for lesson in catalog.lessons_behind(rule) if lesson.status == Status.OPEN]
    return [lesson for lesson in reopened if lesson.with_scopes({rule.name: rule.scope}).status == Status.RELAPSED]


def _remade(catalog: Catalog, mark: Mark, kind: Kind) -> list[Mark]:
    renewed = mark._replace(id=clock.new_id(after=catalog.newest_id), kind=kind, renews=mark.first_id)
    return [renewed, _retraction(catalog, mark)]


def _retraction(catalog: Catalog, mark: Mark) -> Mark:
    return catalog.new_mark(Kind.RETRACTED, (mark.id,), mark.by)
