"""What a lesson's line in the brief says. A memory's description often tells a story, where its entry instructs."""

import re
from collections.abc import Iterable

from feedback_tools.records.events import Event
from feedback_tools.records.marks import Mark

_STANDS_ALONE = 6  # words; a shorter entry may be a mere title


def of_memory(summary: str, entry: str | None) -> str:
    """At least what the entry said, unless that was only the file's name."""
    words = (entry or "").split()
    if not entry or len(words) < 2:
        return summary
    if len(words) < _STANDS_ALONE:
        return joined([entry, summary])
    return entry


def of_event(event: Event) -> str:
    return of_memory(event.summary, event.index_entry) if is_a_memorys(event) else event.summary


def is_a_memorys(event: Event) -> bool:
    """Whether its summary was taken from a memory, and not written for the brief."""
    return bool(event.origin.memory_store) and not event.reworded and not event.supersedes


def of_sighting(record: Event | Mark, shown: Event) -> str:
    """What a migrated memory said in its own project. Nothing, once the lesson has been given better words."""
    if not record.origin or not record.origin.memory_store:
        return ""
    if _has_better_words(shown, than=record):
        return ""
    if isinstance(record, Event):
        return of_event(record)
    if not record.index_entry and record.fingerprint == shown.fingerprint:
        # The first release kept no entry that the body said too, and only the event has the body.
        return joined([record.summary or "", of_event(shown)])
    return of_memory(record.summary or "", record.index_entry)


def _has_better_words(shown: Event, than: Event | Mark) -> bool:
    amended_since = bool(shown.supersedes) and than.id < shown.id
    return amended_since or (shown.reworded and than.fingerprint == shown.fingerprint)


def joined(texts: Iterable[str]) -> str:
    """Without any text whose words another already says."""
    kept: list[str] = []
    for text in filter(None, texts):
        if not any(_says(other, text) for other in kept):
            kept = [other for other in kept if not _says(text, other)] + [text]
    return " / ".join(kept)


def _says(text: str, other: str) -> bool:
    return _words(text) >= _words(other)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
