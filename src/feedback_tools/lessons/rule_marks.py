"""Keeping the marks that say "addressed by this rule" true to the rule."""

from collections.abc import Sequence

from feedback_tools.base import clock
from feedback_tools.lessons.changes import addressed
from feedback_tools.records import marks
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.rules import Rule
from feedback_tools.store.catalog import Catalog


def for_writing(catalog: Catalog, rule: Rule, promoted: Sequence[Lesson] = ()) -> list[Mark]:
    """Marks for the lessons promoted now. Earlier ones follow the rule's scope and keep their time, and so any relapse.

    The first release loads no scoped rule, so it must not take that rule's lessons for addressed.
    """
    kind = Kind.ADDRESSED_IN_SCOPE if rule.scope else Kind.ADDRESSED
    behind = catalog.lessons_of(rule.lessons)
    new = addressed(promoted, f"rule:{rule.name}", kind)
    for mark in catalog.marks_of_rule(rule.name):
        if not behind & catalog.lessons_of(mark.about):  # left by a lost rule of the same name
            new.append(_retraction(mark))
        elif mark.kind != kind:
            new += [_retraction(mark), mark._replace(id=clock.new_id(), kind=kind)]
    return new


def for_retiring(catalog: Catalog, name: str) -> list[Mark]:
    """Its lessons are open again, in the first release too."""
    return [_retraction(mark) for mark in catalog.marks_of_rule(name)]


def _retraction(mark: Mark) -> Mark:
    return marks.new(Kind.RETRACTED, (mark.id,), mark.by)
