"""What a migrated memory leaves in the store: an event, or a seen-again mark."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from feedback_tools.base import clock
from feedback_tools.base.redaction import Redactor
from feedback_tools.intake.migration.items import Decision, Item
from feedback_tools.lessons import words
from feedback_tools.memories import index
from feedback_tools.memories.memory import Memory
from feedback_tools.records import events, marks
from feedback_tools.records.events import Draft, SummaryFrom
from feedback_tools.records.projects import Origin
from feedback_tools.store.append import NewRecord
from feedback_tools.store.catalog import Catalog


class Dated(NamedTuple):
    """An origin, and its place among the store's records."""

    origin: Origin
    after_fixes: tuple[str, ...]
    newest_id: str | None
    store: str


def dated(catalog: Catalog, origin: Origin, memory: Memory, modified_ns: int) -> Dated:
    """A memory follows the fixes that had reached this machine when it was written."""
    stated = clock.restamp(memory.modified)
    written = stated or clock.stamp_of_file(modified_ns)
    at = min(written, clock.stamp(clock.now()))  # a date in the future would be a relapse for ever
    after_fixes = catalog.fixes_dated_after(at, arrived_by=written)
    origin = origin._replace(at=at, estimated=not stated, session=memory.session)
    return Dated(origin, after_fixes, catalog.newest_id, catalog.store.name)


def entry_of(item: Item, entries_by_file: dict[str, list[str]]) -> str | None:
    """All that the index says of it."""
    return " / ".join(entries_by_file.get(index.key_of(Path(item.path), Path(item.source.folder)), [])) or None


def _adds_words(entry: str, item: Item) -> bool:
    known = {*words.words(f"{Path(item.path).name} {item.name} {item.summary} {item.body}"), *words.STOP_WORDS}
    return not known.issuperset(words.words(entry))


def event(item: Item, decision: Decision, when: Dated, entry: str | None, redact: Redactor) -> tuple[str, NewRecord]:
    reworded = decision.summary not in (None, "", item.summary)
    draft = Draft(
        summary=decision.summary or item.summary,
        body=decision.lesson or item.body,
        origin=when.origin,
        after_fixes=when.after_fixes,
        tags=("feedback", "mistake") if decision.mistake else ("feedback",),
        impact=decision.impact,
        target=decision.target or events.UNDETERMINED,
        fingerprint=item.fingerprint,
        index_entry=entry if entry and _adds_words(entry, item) else None,
        listed_as=entry,
        summary_from=SummaryFrom.REVIEW if reworded else SummaryFrom.MEMORY,
    )
    event_id = clock.new_id(after=when.newest_id)
    text = events.render(draft, event_id, clock.stamp(clock.now()), redact)
    return event_id, replace(NewRecord.of_event(event_id, text), store=when.store)


def seen_again(
    event_id: str, item: Item, decision: Decision, when: Dated, entry: str | None, redact: Redactor
) -> NewRecord:
    mark = marks.new(marks.Kind.SEEN_AGAIN, (event_id,), after=when.newest_id)._replace(
        fingerprint=item.fingerprint,
        mistake=decision.mistake,
        summary=item.summary,
        index_entry=entry,
        origin=when.origin,
        after_fixes=when.after_fixes,
    )
    return replace(NewRecord.of_mark(mark, redact), store=when.store)
