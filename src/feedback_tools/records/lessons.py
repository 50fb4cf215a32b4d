"""Deriving lessons from events and marks. Pure, and independent of the order in which records arrived."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from feedback_tools.records.events import Event, Impact, highest
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.projects import Inherited, Origin, Scope
from feedback_tools.records.relapses import Fix, Occasion, Sighting, Status, occasions_of, oldest_first, status_of

Record = Event | Mark
_WORD = re.compile(r"\w+")
# A memory's file, named at the start of an index entry. CLAUDE.md or docs/plan.md is what the entry is about.
_MEMORY_FILE = r"[a-z0-9][\w.-]*\.md|feedback[_-][\w.-]+"
_RELAPSE_POINTS = 1_000_000
_IMPACT_POINTS = {Impact.LOW: 0, None: 1, Impact.MEDIUM: 1, Impact.HIGH: 3, Impact.CRITICAL: 5}
_STANDS_ALONE = 6  # words; a shorter index entry may be a mere title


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
    return (record.fingerprint, record.origin.session) if record.origin else None


def _amends(record: Record, event_ids: tuple[str, ...]) -> bool:
    return isinstance(record, Event) and record.supersedes in event_ids


class Lesson(NamedTuple):
    id: str  # of its oldest event
    events: tuple[Event, ...]
    wordings: tuple[Event, ...]  # the events that no amendment has replaced
    sightings: tuple[Sighting, ...]
    origins: tuple[Origin, ...]  # the independent ones
    records: tuple[str, ...]  # all that keeps it alive or addressed
    tags: tuple[str, ...]
    mistakes: int
    status: Status
    settled: bool = False  # addressed by something other than a rule, which could go
    fixes: tuple[Fix, ...] = ()
    deferred: bool = False

    def with_rules(self, names: Container[str]) -> "Lesson":
        """As it stands when only these rules exist: one that was retired or lost addresses nothing."""
        fixes = [fix for fix in self.fixes if not (fix.mark and fix.rule) or fix.rule in names]
        return self if len(fixes) == len(self.fixes) else self._with_fixes(fixes)

    def with_scopes(self, scopes: Mapping[str, Scope]) -> "Lesson":
        """As it stands when the rules of these names have these scopes."""
        return self._with_fixes([fix._replace(scope=scopes.get(fix.rule or "", fix.scope)) for fix in self.fixes])

    def _with_fixes(self, fixes: list[Fix]) -> "Lesson":
        status = status_of(occasions_of(list(self.sightings)), fixes)
        return self._replace(fixes=tuple(fixes), status=status)

    def supports(self, rule: str, listed_as: str) -> bool:
        """Whether a rule that lists this event rests on it. A lesson captured again after a retraction starts anew."""
        return listed_as in self.records or any(fix.rule == rule for fix in self.fixes)

    @property
    def shown(self) -> Event:
        """The wording to show: the latest amendment, else the first."""
        return next((event for event in reversed(self.wordings) if event.supersedes), self.wordings[0])

    @property
    def impact(self) -> Impact | None:
        rated = self._last_rated
        return highest([self.rating, *(event.impact for event in self.wordings if not rated or event.id > rated.id)])

    @property
    def rating(self) -> Impact | None:
        """The impact that an edit gave to the whole lesson."""
        return self._last_rated.impact if self._last_rated else None

    @property
    def _last_rated(self) -> Event | None:
        return next((event for event in reversed(self.events) if event.rates and event.id in self.records), None)

    @property
    def target(self) -> str | None:
        return next((event.target for event in reversed(self.wordings) if event.target), None)

    @property
    def addressed_by(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fix.reference for fix in self.fixes if fix.reference))

    @property
    def current(self) -> tuple[str, ...]:
        return _ids(self.wordings)

    @property
    def fingerprints(self) -> set[str]:
        seen = {sighting.fingerprint for sighting in self.sightings if sighting.fingerprint}
        stale = {event.stale_fingerprint for event in self.events}
        return (seen - stale) | {event.fingerprint for event in self.events}

    @property
    def everywhere(self) -> bool:
        """The user's latest word on it stands: an amendment need not say so again."""
        for event in reversed(self.events):
            if (event.everywhere or event.not_everywhere) and event.id in self.records:
                return event.everywhere
        return False

    @property
    def inherited(self) -> tuple[Inherited, ...]:
        """From what it replaced, unless the user has since confined it to where it came from; and from edits."""
        found: list[Inherited] = []
        given: list[Inherited] = []
        for event in self.events:
            if event.id in self.records:
                found = [] if event.not_everywhere else [*found, *event.inherited]
                given += event.inherited if event.same_words else ()
        return tuple(dict.fromkeys(found + given))

    @property
    def rank(self) -> int:
        """Higher comes first: any relapse, then by points."""
        earned = points(len(self.origins), self.mistakes, self.impact)
        return _RELAPSE_POINTS + earned if self.status == Status.RELAPSED else earned

    @property
    def thin(self) -> bool:
        return len(self.origins) == 1 and self.status != Status.RELAPSED

    @property
    def ready(self) -> bool:
        """Whether it has earned a change to the guidance."""
        if self.status == Status.ADDRESSED or self.deferred:
            return False
        return bool(self.fixes) or not self.thin or self.impact in (Impact.HIGH, Impact.CRITICAL)


def points(origins: int, mistakes: int, impact: Impact | None) -> int:
    return 2 * origins + mistakes + _IMPACT_POINTS[impact]


def derive(records: Sequence[Record]) -> Iterator[Lesson]:
    """The lessons that live."""
    retracted = retracted_ids(records)
    joining = [record for record in records if _joins(record, retracted)]
    for group in connected(sorted(joining, key=lambda record: record.id)):
        if lesson := _lesson(group, retracted):
            yield lesson


def _joins(record: Record, retracted: set[str]) -> bool:
    """A retracted event still holds its lesson together. A retracted mark does not, nor does a retraction."""
    if isinstance(record, Event):
        return True
    return record.kind != Kind.RETRACTED and record.id not in retracted


def _lesson(group: list[Record], retracted: set[str]) -> Lesson | None:
    events, marks = _events_and_marks(group)
    live = [event for event in events if event.id not in retracted]
    sightings = _sightings(live, marks, known=set(_ids(events)))
    if not events or not sightings:
        return None
    # A lesson whose events are all retracted can live on a mark, and then still needs their words.
    current = _not_replaced([event for event in live if not event.same_words]) or events
    occasions = occasions_of(sightings)
    fixes = _fixes(live, marks)
    tags = _tags(current, marks)
    return Lesson(
        id=events[0].id,
        events=tuple(events),
        wordings=tuple(current),
        sightings=tuple(sightings),
        origins=tuple(occasion.origin for occasion in occasions),
        records=_ids(live) + _ids([mark for mark in marks if mark.kind != Kind.MERGED]),  # a merge keeps none alive
        tags=tags,
        mistakes=_mistakes(occasions, tags),
        status=status_of(occasions, fixes),
        settled=status_of(occasions, [fix for fix in fixes if not fix.rule]) == Status.ADDRESSED,
        fixes=tuple(fixes),
        deferred=_is_deferred(occasions, marks),
    )


def _events_and_marks(group: list[Record]) -> tuple[list[Event], list[Mark]]:
    events = {record.id: record for record in group if isinstance(record, Event)}  # two files may hold the same one
    return list(events.values()), [record for record in group if isinstance(record, Mark)]


def _sightings(live: list[Event], marks: list[Mark], known: set[str]) -> list[Sighting]:
    sightings = [
        Sighting(mark.id, mark.fingerprint, mark.mistake, mark.origin, mark.after_fixes)
        for mark in marks
        if mark.origin
    ]
    for event in live:
        if event.supersedes not in known:  # an amendment is no new occasion
            mistake = "mistake" in event.tags
            sightings.append(Sighting(event.id, event.fingerprint, mistake, event.origin, event.after_fixes))
    return oldest_first(sightings)


def _not_replaced(live: list[Event]) -> list[Event]:
    """An amendment replaces the event that it names, and any earlier amendment of that event."""
    amendments = [event for event in live if event.supersedes]
    latest_of = {amendment.supersedes: amendment.id for amendment in amendments}
    outdated = set(_ids(amendments)) - set(latest_of.values())
    replaced = latest_of.keys() | outdated
    return [event for event in live if event.id not in replaced]


def _fixes(live: list[Event], marks: list[Mark]) -> list[Fix]:
    fixes = [Fix(mark.at, mark.by, mark) for mark in marks if mark.kind.addresses]
    for event in live:
        # The other tools do not say when they addressed an event; it cannot have been before its capture.
        fixes += [Fix(event.origin.at, reference) for reference in event.addressed_by]
    return fixes


def _is_deferred(occasions: list[Occasion], marks: list[Mark]) -> bool:
    """Until it has an origin that no deferral knew of, whatever the clocks say."""
    known = {record for mark in marks if mark.kind == Kind.DEFERRED for record in mark.known}
    return all(known.intersection(each.record for each in occasion.sightings) for occasion in occasions)


def _tags(current: list[Event], marks: list[Mark]) -> tuple[str, ...]:
    tags = [tag for event in current for tag in event.tags]
    if any(mark.origin for mark in marks):  # only a feedback memory leaves such a mark
        tags.append("feedback")
    return tuple(dict.fromkeys(tags))


def _mistakes(occasions: list[Occasion], tags: tuple[str, ...]) -> int:
    count = sum(occasion.mistake for occasion in occasions)
    if "mistake" in tags:  # perhaps only by an amendment, which is no occasion
        return max(count, 1)
    return count


def _ids(records: Sequence[Record]) -> tuple[str, ...]:
    return tuple(record.id for record in records)


def memory_line(summary: str, entry: str | None) -> str:
    """A memory's line in the brief: its index entry, which instructs where its description often tells a story."""
    entry = without_file_name(entry or "")
    words = entry.split()
    if len(words) < 2:
        return summary
    if len(words) < _STANDS_ALONE:
        return joined([entry, summary])
    return entry


def without_file_name(entry: str, file: Path | None = None) -> str:
    """An index entry that does not begin with its memory's file. A stem such as `pre-commit` may be its subject."""
    names = [_MEMORY_FILE]
    if file:
        is_slug = "_" in file.stem or file.stem.count("-") > 1
        names.append(re.escape(file.stem) + (r"(?:\.md)?" if is_slug else r"\.md"))
    name = rf"(?:\./|memory/)?(?:{'|'.join(names)})"
    marked_up = rf"[\[`*]*{name}[\]`*]*(?:\({name}\))?\**"
    return re.sub(rf"(?:^|(?<= / ))(?:{marked_up}\s*(?:[:—\u2013→|]|--?>?\s|$)\s*)+", "", entry)


def event_line(event: Event) -> str:
    return memory_line(event.summary, event.index_entry) if is_in_a_memorys_words(event) else event.summary


def is_in_a_memorys_words(event: Event) -> bool:
    """Whether its summary was taken from a memory, and not written for the brief."""
    return bool(event.origin.memory_store) and not event.reworded and not event.supersedes


def sighting_line(record: Record, shown: Event) -> str:
    """What a migrated memory said in its own project. Nothing, once the lesson has been given better words."""
    if not record.origin or not record.origin.memory_store or _has_better_words(shown, than=record):
        return ""
    if isinstance(record, Event):
        return event_line(record)
    if not record.index_entry and record.fingerprint == shown.fingerprint:
        # An older mark has no entry that the body said too, and only the event has the body.
        return joined([record.summary or "", event_line(shown)])
    return memory_line(record.summary or "", record.index_entry)


def _has_better_words(shown: Event, than: Record) -> bool:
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
    return set(_WORD.findall(text.casefold())) >= set(_WORD.findall(other.casefold()))
