"""The closing lines of an event's body, which say where it came from and what it is about."""

import re

from feedback_tools.base.text import one_line
from feedback_tools.records.origins import Origin

_INDEX_ENTRY = "Index entry: "
_TARGET = "Refinement target: "
_ORIGIN = "Origin: "


def render(index_entry: str | None, target: str | None, origin: Origin) -> str:
    """With a blank line before it. Empty if there is nothing to say."""
    facts = {_INDEX_ENTRY: index_entry}
    if target:
        facts[_TARGET] = target.replace(":", " ", 1)
    if origin.memory_store:
        facts[_ORIGIN] = origin.sentence()
    lines = "".join(f"{label}{one_line(fact)}\n" for label, fact in facts.items() if fact)
    return f"\n{lines}" if lines else ""


def lesson_text(body: str) -> str:
    """A body without its trailer, which would make all events look alike."""
    lines = body.rstrip().split("\n")
    while len(lines) > 1 and (lines[-1].startswith((_INDEX_ENTRY, _TARGET, _ORIGIN)) or not lines[-1].strip()):
        lines.pop()
    return "\n".join(lines)


def without_target(body: str) -> str:
    """For a new event that keeps this body, and states the target itself."""
    closing = [line for line in _lines_of(body) if not line.startswith(_TARGET)]
    return (lesson_text(body) + "\n".join(closing)).rstrip()


def index_entry_in(body: str) -> str | None:
    for line in _lines_of(body):
        if line.startswith(_INDEX_ENTRY):
            return line.removeprefix(_INDEX_ENTRY)
    return None


def target_in(body: str) -> str | None:
    line = re.search(rf"(?m)^{_TARGET}(.{{1,200}})", body)
    return line[1].rstrip(".") if line else None


def ends_with_origin(body: str) -> bool:
    return body.rstrip().rpartition("\n")[2].startswith(_ORIGIN)


def _lines_of(body: str) -> list[str]:
    return body[len(lesson_text(body)) :].split("\n")
