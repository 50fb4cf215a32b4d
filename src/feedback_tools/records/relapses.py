"""Deciding a relapse: a correction that was made again, not only recorded again, after a fix that reached it.

Sightings are grouped into occasions, and a lesson's status follows from its occasions and its fixes.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from feedback_tools.base.text import Word
from feedback_tools.records.marks import Mark
from feedback_tools.records.projects import Origin, Project, Scope


class Sighting(NamedTuple):
    """A record that tells of an origin. Several may tell of the same one."""

    record: str
    fingerprint: str | None
    mistake: bool
    origin: Origin
    after_fixes: tuple[str, ...] = ()


class Occasion(NamedTuple):
    """The sightings of one independent origin, oldest first."""

    sightings: list[Sighting]

    @property
    def origin(self) -> Origin:
        return self.sightings[0].origin

    @property
    def mistake(self) -> bool:
        return any(sighting.mistake for sighting in self.sightings)

    @property
    def corrections(self) -> list[Sighting]:
        """Without the copies."""
        first = self.sightings[0]
        return [sighting for sighting in self.sightings if _has_its_own_date(sighting, first)] or [first]

    def records_of(self, correction: Sighting) -> set[str]:
        """Its own, and for a memory those of its copies."""
        if not correction.origin.memory_store:
            return {correction.record}
        return {sighting.record for sighting in self.sightings if sighting.fingerprint == correction.fingerprint}


def oldest_first(sightings: Iterable[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda sighting: (sighting.origin.at, sighting.record))


def occasions_of(sightings: list[Sighting]) -> list[Occasion]:
    """Takes the sightings oldest first."""
    session_of_text: dict[str | None, str] = {}
    for sighting in sightings:
        if sighting.origin.session:
            session_of_text.setdefault(sighting.fingerprint, sighting.origin.session)
    grouped: dict[Hashable, list[Sighting]] = {}
    for sighting in sightings:
        grouped.setdefault(_occasion_key(sighting, session_of_text), []).append(sighting)
    return [Occasion(same) for same in grouped.values()]


def _occasion_key(sighting: Sighting, session_of_text: dict[str | None, str]) -> Hashable:
    """Its session. A memory that names none goes by its text, and a capture by hand by its text, place and day."""
    origin = sighting.origin
    if origin.session:
        return origin.session
    if origin.memory_store:
        copy_of = session_of_text.get(sighting.fingerprint, sighting.fingerprint)
        if copy_of:
            return copy_of
    day = origin.at[:10]
    return sighting.fingerprint, origin.machine, origin.project, day


def _has_its_own_date(later: Sighting, first: Sighting) -> bool:
    """A copy of a memory is as old as the original, whatever its file's date. A correction in other words is not."""
    if not later.origin.memory_store:
        return True
    return later.fingerprint != first.fingerprint and not later.origin.estimated


class Status(Word):
    OPEN = "open"
    ADDRESSED = "addressed"
    RELAPSED = "relapsed"


class Fix(NamedTuple):
    """A change that addressed a lesson."""

    at: str
    reference: str | None
    mark: Mark | None = None  # None where another tool wrote it into the event
    scope: Scope = Scope()  # its rule's, which a mark does not tell

    @property
    def rule(self) -> str | None:
        """Its name, if the change was a rule."""
        kind, _, name = (self.reference or "").partition(":")
        return name if kind == "rule" else None

    def came_before(self, occasion: Occasion) -> bool:
        return any(self._precedes(correction, occasion.records_of(correction)) for correction in occasion.corrections)

    def _precedes(self, correction: Sighting, its_records: set[str]) -> bool:
        """Clocks differ, so they decide only where neither record names the other."""
        if self.mark and its_records.intersection(self.mark.known):
            return False
        if self.mark and self.mark.first_id in correction.after_fixes:
            return True
        return self.at < correction.origin.at

    def reached(self, occasion: Occasion) -> bool:
        """Whether it was in force there. A rule that gains a scope is marked anew, and until then held everywhere."""
        latest = occasion.sightings[-1]
        if self.mark and latest.record < self.mark.id:
            return True
        origin = latest.origin
        return self.scope.applies_in(Project(origin.machine or "", origin.project, origin.repo, origin.remote))


def status_of(occasions: Sequence[Occasion], fixes: Sequence[Fix]) -> Status:
    """A correction made again after the latest fix is a relapse. Where no fix reached, it only reopens the lesson."""
    if not fixes:
        return Status.OPEN
    if relapses_among(occasions, fixes):
        return Status.RELAPSED
    return Status.OPEN if _repeats(occasions, fixes) else Status.ADDRESSED


def relapses_among(occasions: Sequence[Occasion], fixes: Sequence[Fix]) -> int:
    return sum(any(fix.reached(occasion) for fix in fixes) for occasion in _repeats(occasions, fixes))


def _repeats(occasions: Sequence[Occasion], fixes: Sequence[Fix]) -> list[Occasion]:
    """The occasions that came after every fix. One that is marked twice came before if either mark says so."""
    every = {(fix.at, fix.reference) for fix in fixes}
    return [each for each in occasions if every == {(fix.at, fix.reference) for fix in fixes if fix.came_before(each)}]
