"""Marks: write-once facts about events."""

from pathlib import Path
from typing import NamedTuple

from feedback_tools.base import clock, state, text, yamltext
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word
from feedback_tools.base.yamltext import list_of, text_of
from feedback_tools.records.projects import Origin, redacted_origin

MOVED = "moved"  # a retraction's `by`, where the lesson went to another store


class Kind(Word):
    """A mark of any kind listed here is read, cached, joined to its lesson, and retracted along with it."""

    SEEN_AGAIN = "seen-again"
    MERGED = "merged"
    ADDRESSED = "addressed"
    RETRACTED = "retracted"
    DEFERRED = "deferred"
    ADDRESSED_IN_SCOPE = "addressed-in-scope"  # only read: it means the same as ADDRESSED

    @property
    def addresses(self) -> bool:
        return self in (Kind.ADDRESSED, Kind.ADDRESSED_IN_SCOPE)


class Mark(NamedTuple):
    id: str
    kind: Kind
    at: str
    about: tuple[str, ...]  # events; for a retraction, marks too
    by: str | None = None  # what addressed the lesson, or which run's undo retracted it
    fingerprint: str | None = None  # of the duplicate that was seen
    mistake: bool = False
    summary: str | None = None
    index_entry: str | None = None
    origin: Origin | None = None
    known: tuple[str, ...] = ()  # for a deferral or a fix, the records of the origins that the lesson had then
    after_fixes: tuple[str, ...] = ()  # as an event's
    renews: str | None = None  # in older stores, the first mark of a fix that was marked anew

    @property
    def first_id(self) -> str:
        return self.renews or self.id


def new(kind: Kind, about: tuple[str, ...], by: str | None = None, *, after: str | None = None) -> Mark:
    return Mark(clock.new_id(after=after), kind, clock.stamp(clock.now()), about, by)


def render(mark: Mark, redact: Redactor) -> str:
    return yamltext.dump(
        {
            "format": state.MARK.version,
            "id": mark.id,
            "kind": mark.kind,
            "at": mark.at,
            "about": mark.about,
            "by": mark.by and redact.name(mark.by),
            "known": mark.known,
            "after-fixes": mark.after_fixes,
            "fingerprint": mark.fingerprint,
            "mistake": mark.mistake,
            "summary": redact.optional(mark.summary),
            "index-entry": redact.optional(mark.index_entry),
            **(redacted_origin(mark.origin, redact).fields() if mark.origin else {}),
        }
    )


def parse(path: Path, data: bytes) -> Mark:
    """Raises ValueError when the file is not a mark."""
    document = yamltext.load(yamltext.with_spaces(text.decode(data), tab=2), prose_keys=("summary",))
    fields = yamltext.lower_keys(document)
    version = text_of(fields.get("format"))
    if not version or not version.isdigit():
        raise ValueError("it has no `format`")
    state.MARK.require_known(version, path)
    kind = fields.get("kind")
    at = clock.restamp(text_of(fields.get("at")))
    about = list_of(fields.get("about"))
    if kind not in list(Kind) or not at or not about:
        raise ValueError("it needs a known `kind`, an `at` time and an `about` list")
    return Mark(
        id=path.stem,
        kind=Kind(kind),
        at=at,
        about=about,
        by=text_of(fields.get("by")),
        fingerprint=text_of(fields.get("fingerprint")),
        mistake=bool(yamltext.flag(fields.get("mistake"))),
        summary=text_of(fields.get("summary")),
        index_entry=text_of(fields.get("index-entry")),
        origin=Origin.from_fields(fields, at) if kind == Kind.SEEN_AGAIN else None,
        known=list_of(fields.get("known")),
        after_fixes=list_of(fields.get("after-fixes")),
        renews=text_of(fields.get("renews")),
    )
