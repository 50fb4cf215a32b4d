"""Telling a correction that was made again from one that was only recorded again."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from feedback_tools.records.projects import Origin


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
