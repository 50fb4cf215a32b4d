"""Deriving lessons from events and marks. Pure, and independent of the order in which records arrived."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from feedback_tools.base.states import Word
from feedback_tools.records import marks
from feedback_tools.records.events import Event
from feedback_tools.records.impact import IMPACTS
from feedback_tools.records.marks import Mark
from feedback_tools.records.origins import Origin

Record = Event | Mark


class Status(Word):
    OPEN = "open"
    ADDRESSED = "addressed"
    RELAPSED = "relapsed"


class Sighting(NamedTuple):
    """A record that tells of an origin. Several may tell of the same one."""

    record: str
    fingerprint: str | None
    mistake: bool
    origin: Origin


class Lesson(NamedTuple):
    id: str  # of its oldest event
    shown: Event  # the wording to show: the latest amendment, else the first
    events: tuple[Event, ...]
    current: tuple[str, ...]  # the events that no amendment has replaced
    sightings: tuple[Sighting, ...]
    origins: tuple[Origin, ...]  # the independent ones
    records: tuple[str, ...]  # all that keeps it alive or addressed
    tags: tuple[str, ...]
    impact: str | None
    mistakes: int
    target: str | None
    addressed_by: tuple[str, ...]
    status: str

    @property
    def fingerprints(self) -> set[str]:
        return {event.fingerprint for event in self.events} | {s.fingerprint for s in self.sightings if s.fingerprint}

    @property
    def rank(self) -> int:
        """Higher comes first: any relapse, then two points an origin, one a mistake, and up to five for impact."""
        weight = {"low": 0, None: 1, "medium": 1, "high": 3, "critical": 5}[self.impact]
        return (1_000_000 if self.status == "relapsed" else 0) + 2 * len(self.origins) + weight + self.mistakes

    @property
    def thin(self) -> bool:
        return len(self.origins) == 1 and self.status != "relapsed"

    @property
    def ready(self) -> bool:
        """Whether it has earned a change to the guidance."""
        return self.status != "addressed" and (not self.thin or self.impact in ("high", "critical"))


def links(record: Record) -> set[str]:
    """The ids and fingerprints by which a record can bear on others."""
    named = (record.supersedes, record.repeats) if isinstance(record, Event) else record.about
    return set(filter(None, (record.id, record.fingerprint, *named)))


def derive(records: Sequence[Record]) -> Iterator[Lesson]:
    """The lessons that live."""
    retracted = _retracted([record for record in records if isinstance(record, Mark)])
    retracted |= _unseen_copies(records, retracted)
    standing = [
        r for r in records if isinstance(r, Event) or (r.kind != marks.Kind.RETRACTED and r.id not in retracted)
    ]
    for group in _groups(sorted(standing, key=lambda record: record.id)):
        events = list({record.id: record for record in group if isinstance(record, Event)}.values())
        if events and (lesson := _lesson(events, [record for record in group if isinstance(record, Mark)], retracted)):
            yield lesson


def _retracted(all_marks: list[Mark]) -> set[str]:
    """A retraction can itself be retracted, so settle first the ones that nothing unsettled names."""
    pending = {mark.id: mark for mark in all_marks if mark.kind == marks.Kind.RETRACTED}
    retracted: set[str] = set()
    while settled := pending.keys() - {name for mark in pending.values() for name in mark.about}:
        for mark in map(pending.pop, settled):
            retracted.update(() if mark.id in retracted else mark.about)
    return retracted


def _unseen_copies(records: Sequence[Record], retracted: set[str]) -> set[str]:
    """Copies and amendments that another machine had not yet synced when the user retracted their lesson."""
    copies = set()
    for mark in records:
        if isinstance(mark, Mark) and mark.kind == marks.Kind.RETRACTED and not mark.by and mark.id not in retracted:
            gone = {(r.fingerprint, r.origin.session) for r in records if r.id in mark.about and r.origin}
            for record in records:
                amends = isinstance(record, Event) and record.supersedes in mark.about
                if (
                    record.origin
                    and record.id < mark.id
                    and (amends or (record.fingerprint, record.origin.session) in gone)
                ):
                    copies.add(record.id)
    return copies


def _groups(records: Iterable[Record]) -> Iterable[list[Record]]:
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while (above := leaders.get(key, key)) != key:
            leaders[key] = leaders.get(above, above)
            key = above
        return key

    records = list(records)
    for record in records:
        for key in links(record):
            leaders[leader(record.id)] = leader(key)
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(leader(record.id), []).append(record)
    return groups.values()


def _lesson(events: list[Event], own_marks: list[Mark], retracted: set[str]) -> Lesson | None:
    live = [event for event in events if event.id not in retracted]
    known = {event.id for event in events}
    superseded = {event.supersedes for event in live}
    latest = {event.supersedes: event for event in live}
    superseded |= {e.id for e in live if e.supersedes and latest[e.supersedes] is not e}  # amended twice
    # A lesson whose events are all retracted can live on a mark, and then still needs their words.
    current = [event for event in live if event.id not in superseded] or events
    sightings = [Sighting(m.id, m.fingerprint, m.mistake, m.origin) for m in own_marks if m.origin]
    for event in live:
        if event.supersedes not in known:  # an amendment is no new occasion
            sightings.append(Sighting(event.id, event.fingerprint, "mistake" in event.tags, event.origin))
    if not sightings:
        return None
    sightings.sort(key=lambda sighting: (sighting.origin.at, sighting.record))
    occasions = _occasions(sightings)
    addressed = [(mark.at, mark.by) for mark in own_marks if mark.kind == marks.Kind.ADDRESSED]
    # The other tools do not say when they addressed an event; it cannot have been before its capture.
    addressed += [(event.origin.at, reference) for event in live for reference in event.addressed_by]
    dates = [s.origin.at for same in occasions for s in same if s is same[0] or _has_its_own_date(s, same[0])]
    from_feedback = ["feedback" for mark in own_marks if mark.origin]  # only a feedback memory leaves such a mark
    tags = tuple(dict.fromkeys([*(tag for event in current for tag in event.tags), *from_feedback]))
    return Lesson(
        id=events[0].id,
        shown=next((event for event in reversed(current) if event.supersedes), current[0]),
        events=tuple(events),
        current=tuple(event.id for event in current),
        sightings=tuple(sightings),
        origins=tuple(same[0].origin for same in occasions),
        records=(*(event.id for event in live), *(mark.id for mark in own_marks if mark.kind != marks.Kind.MERGED)),
        tags=tags,
        impact=max((event.impact for event in current if event.impact), key=IMPACTS.index, default=None),
        mistakes=max(sum(any(s.mistake for s in same) for same in occasions), int("mistake" in tags)),
        target=next((event.target for event in reversed(current) if event.target), None),
        addressed_by=tuple(dict.fromkeys(reference for _, reference in addressed if reference)),
        status="open" if not addressed else "relapsed" if max(dates) > max(at for at, _ in addressed) else "addressed",
    )


def _has_its_own_date(later: Sighting, first: Sighting) -> bool:
    """A copy of a memory is as old as the original, whatever its file's date. A correction in other words is not."""
    return not later.origin.memory_store or (later.fingerprint != first.fingerprint and not later.origin.estimated)


def _occasions(sightings: list[Sighting]) -> list[list[Sighting]]:
    """Sightings grouped by independent origin: by session, and by text for a memory that names none."""
    session_of_text = {s.fingerprint: s.origin.session for s in reversed(sightings) if s.origin.session}
    occasions: dict[object, list[Sighting]] = {}
    for sighting in sightings:
        origin = sighting.origin
        copied = session_of_text.get(sighting.fingerprint, sighting.fingerprint) if origin.memory_store else None
        by_hand = (sighting.fingerprint, origin.machine, origin.project, origin.at[:10])
        occasions.setdefault(origin.session or copied or by_hand, []).append(sighting)
    return list(occasions.values())
