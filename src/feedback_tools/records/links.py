"""Which records bear on each other."""

from collections.abc import Sequence

from feedback_tools.records.events import Event
from feedback_tools.records.marks import Mark

Record = Event | Mark


def links(record: Record) -> set[str]:
    """The ids and fingerprints by which a record can bear on others."""
    named = (record.supersedes, record.repeats) if isinstance(record, Event) else record.about
    return set(filter(None, (record.id, record.fingerprint, *named)))


def connected(records: Sequence[Record]) -> list[list[Record]]:
    """The groups that chains of links join, each in the order given."""
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while (above := leaders.get(key, key)) != key:
            leaders[key] = leaders.get(above, above)  # shortens the way for the next search
            key = above
        return key

    for record in records:
        for key in links(record):
            leaders[leader(record.id)] = leader(key)
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(leader(record.id), []).append(record)
    return list(groups.values())
