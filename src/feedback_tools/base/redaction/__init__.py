"""Keeping secrets and home paths out of text that will leave the machine."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from feedback_tools.base import homes
from feedback_tools.base.redaction.detectors import DETECTORS, IN_PROSE, Detector, Span
from feedback_tools.base.text import one_line, tidy

REDACTED = "[REDACTED]"
_AROUND = 28  # characters on either side of a redaction, so that its context fits a line


class Redaction(NamedTuple):
    detector: str
    context: str  # the words around it, themselves redacted, on one line


class Redactor:
    """Cleans any number of fields, and lists the secrets that it took out."""

    def __init__(self, home: Path, other_homes: Iterable[str] = ()) -> None:
        self._homes = (str(home), home.as_posix(), *other_homes)
        self.found: list[Redaction] = []

    @property
    def count(self) -> int:
        return len(self.found)

    def __call__(self, text: str) -> str:
        return self._without_secrets(homes.in_text(tidy(text), self._homes), is_prose=True)

    def name(self, text: str) -> str:
        """For a path or other name that is matched on later, and that may look random without being a secret."""
        return self._without_secrets(homes.in_name(tidy(text), self._homes), is_prose=False)

    def folder(self, path: str) -> str:
        """A project's path, spelt alike on every system when it is under the home folder."""
        path = self.name(path)
        return path.replace("\\", "/") if path.startswith("~") else path

    def optional(self, text: str | None) -> str | None:
        return self(text) if text else None

    def _without_secrets(self, text: str, *, is_prose: bool) -> str:
        text, found = _cleaned(text, is_prose)
        self.found += found
        return text


@lru_cache(maxsize=4096)  # a migration cleans each text for the plan, and again for the event
def _cleaned(text: str, is_prose: bool) -> tuple[str, tuple[Redaction, ...]]:
    spans = _secrets_in(text, (*DETECTORS, *IN_PROSE) if is_prose else DETECTORS)
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    kept = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    found = [Redaction(span.detector, _context(kept[at], kept[at + 1])) for at, span in enumerate(spans)]
    return REDACTED.join(kept), tuple(found)


def _secrets_in(text: str, detectors: Iterable[Detector]) -> list[Span]:
    """In order. What several detectors find in one place is one secret."""
    lowered = text.lower()
    spans = [span for detector in detectors for span in detector.spans(text, lowered)]
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _context(before: str, after: str) -> str:
    if len(before) > _AROUND:
        before = "…" + before[-_AROUND:].split(" ", 1)[-1]
    if len(after) > _AROUND:
        after = after[:_AROUND].rsplit(" ", 1)[0] + "…"
    return one_line(before + REDACTED + after)
