"""Events: the one way in which they are written, and how ours and other tools' are read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from feedback_tools.base import clock, files, state, text, yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word, one_line
from feedback_tools.base.yamltext import list_of, text_of
from feedback_tools.records import wikilinks
from feedback_tools.records.projects import Inherited, Origin, parse_inherited, redacted_origin

TARGET_TYPES = ("skill", "subagent", "rulebook", "general", "helper")
UNDETERMINED = "undetermined"
MAX_FILE_BYTES = 4 << 20  # a body at the limit can triple in size on its way to UTF-8
MAX_SUMMARY = 1000
_MAX_ENTRY = 2000
_STANDS_ALONE = 25  # characters; a shorter body, such as "No.", means nothing without its summary
_HEADING = re.compile(r"(?m)^#+ .*")
# How the lines of a body's trailer start. They say where it came from and what it is about.
_INDEX_ENTRY = "Index entry: "
_TARGET = "Refinement target: "
_ORIGIN = "Origin: "
# The other tools' origin line.
_ORIGIN_LINE = re.compile(r"(?m)^Origin: (project .{1,2000})")
_FACT = re.compile(r"(?:^|, )(project|machine|session) ([^,]+)")
_NO_VALUE = ("unknown", "none", "null", "n/a")
_PATH = re.compile(r"[/~]|[A-Za-z]:")


class Impact(Word):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


IMPACTS = tuple(Impact)  # the least first


def highest(ratings: Iterable[str | None]) -> Impact | None:
    """None if nothing was rated."""
    return max((Impact(rating) for rating in ratings if rating), key=IMPACTS.index, default=None)


class SummaryFrom(Word):
    MEMORY = "memory"
    REVIEW = "review"
    AMENDED = "amended"  # the event that it amends


class Event(NamedTuple):
    id: str
    captured_at: str
    summary: str
    fingerprint: str
    tags: tuple[str, ...]
    impact: Impact | None
    target: str | None
    supersedes: str | None
    repeats: str | None
    addressed_by: tuple[str, ...]
    origin: Origin
    everywhere: bool = False  # the user said that it holds in every project
    not_everywhere: bool = False  # the user took that back
    index_entry: str | None = None  # of the memory that it was
    reworded: bool = False  # a migration's review, or another tool, wrote the summary
    inherited: tuple[Inherited, ...] = ()
    skill: str | None = None  # which need not be its target
    stale_fingerprint: str | None = None  # of the text that it had before an edit in place
    after_fixes: tuple[str, ...] = ()  # marks that were here when the correction was made, though dated later
    same_words: bool = False  # an amendment that is no new wording: it changes only the rating or the reach
    rates: bool = False  # its impact is the whole lesson's, in place of every earlier one


@dataclass(frozen=True)
class Draft:
    """An event before it has an id. Its text is raw: `render` redacts it."""

    summary: str
    body: str
    origin: Origin
    tags: tuple[str, ...] = ()
    impact: str | None = None
    target: str | None = None  # TYPE:NAME, TYPE or "undetermined"
    skill: str | None = None
    model: str | None = None
    harness: str | None = None
    supersedes: str | None = None
    repeats: str | None = None
    fingerprint: str | None = None  # of a memory's own text, which `body` may have replaced
    index_entry: str | None = None  # for the body, where the entry has words that the memory lacks
    everywhere: bool = False
    not_everywhere: bool = False
    listed_as: str | None = None  # for the brief: the entry, whatever it says
    summary_from: SummaryFrom | None = None
    replaces: str | None = None  # a lesson's id or a rule's name
    inherited: tuple[Inherited, ...] = ()  # from stored records, and so redacted already
    after_fixes: tuple[str, ...] = ()
    rates: bool = False


def checked_target(target: str) -> str:
    kind, *named = re.split(r"[:\s]", text.one_line(target), maxsplit=1)
    kind, name = kind.lower(), "".join(named).strip()
    if kind not in (*TARGET_TYPES, UNDETERMINED):
        step = f"Write TYPE:NAME, with one of {', '.join(TARGET_TYPES)}."
        raise Problem("invalid-args", f"'{target}' is no target.", step)
    return f"{kind}:{name}" if name else kind


def lesson_text(body: str) -> str:
    """A body without its trailer, which would make all events look alike."""
    lines = body.rstrip().split("\n")
    while len(lines) > 1 and (lines[-1].startswith((_INDEX_ENTRY, _TARGET, _ORIGIN)) or not lines[-1].strip()):
        lines.pop()
    return "\n".join(lines)


def without_target(body: str) -> str:
    """For a new event that keeps this body, and states the target itself."""
    closing = [line for line in _trailer_lines(body) if not line.startswith(_TARGET)]
    return (lesson_text(body) + "\n".join(closing)).rstrip()


def _trailer_lines(body: str) -> list[str]:
    return body[len(lesson_text(body)) :].split("\n")


def fingerprint(redacted_body: str, redacted_summary: str) -> str:
    words = text.one_line(wikilinks.quoted(redacted_body))
    own_words = text.one_line(wikilinks.quoted(lesson_text(redacted_body)))
    if len(own_words) < _STANDS_ALONE:
        words = f"{text.one_line(redacted_summary)}\n{own_words}"
    return "sha256:" + files.digest(words.encode())


def render(draft: Draft, event_id: str, captured_at: str, redact: Redactor) -> str:
    if not draft.body.strip() or not draft.summary.strip():
        raise Problem(
            "invalid-args", "an event needs a summary and a body.", "Give the body with --body, --file or stdin."
        )
    summary = text.one_line(redact(draft.summary))
    body = redact(draft.body).strip("\n")
    origin = redacted_origin(draft.origin, redact)
    target = redact.optional(draft.target)
    closing = _trailer(redact.optional(draft.index_entry), target, origin)
    written = wikilinks.hidden(f"{body}\n{closing}")
    header = {
        "recordType": "event",
        "id": event_id,
        "captured-at": clock.whole_seconds(captured_at),
        "summary": wikilinks.quoted(summary),
        "tags": [redact(tag) for tag in draft.tags],
        "impact": draft.impact,
        "rates-lesson": draft.rates,
        "skill": redact.optional(draft.skill) or skill_in(target),
        "model": redact.optional(draft.model),
        "harness": redact.optional(draft.harness),
        **origin.fields(),
        "target": target,
        "supersedes": draft.supersedes,
        "repeats": draft.repeats,
        "after-fixes": draft.after_fixes,
        "replaces": draft.replaces and redact.name(draft.replaces),
        "also-in": [each.fields() for each in draft.inherited],
        "everywhere": draft.everywhere,
        "not-everywhere": draft.not_everywhere,
        "summary-from": draft.summary_from,
        "index-entry": draft.listed_as and wikilinks.quoted(text.one_line(redact(draft.listed_as), _MAX_ENTRY)),
        "fingerprint": draft.fingerprint or fingerprint(body, summary),
        "wording": _wording(written, wikilinks.quoted(summary)),
    }
    return _file_text(yamltext.dump(header), written)


def _file_text(front: str, body: str) -> str:
    """Raises if the file would be too large to read back."""
    rendered = f"---\n{front}---\n\n{body}"
    if len(front) > yamltext.MAX_HEADER - 2 or len(rendered.encode()) > MAX_FILE_BYTES:
        finding = "the event is too large (the limits are 1 MB of body, 64 KB of the rest)."
        raise Problem("too-large", finding, "Shorten it.")
    return rendered


def _trailer(index_entry: str | None, target: str | None, origin: Origin) -> str:
    """With a blank line before it. Empty if there is nothing to say."""
    facts = {_INDEX_ENTRY: index_entry}
    if target:
        facts[_TARGET] = target.replace(":", " ", 1)
    if origin.memory_store:
        facts[_ORIGIN] = origin.sentence()
    lines = "".join(f"{label}{one_line(fact)}\n" for label, fact in facts.items() if fact)
    return f"\n{lines}" if lines else ""


def skill_in(target: str | None) -> str | None:
    if target and target.startswith("skill:"):
        return target.removeprefix("skill:")
    return None


def parse(path: Path, data: bytes, redact: Redactor) -> tuple[Event, str]:
    """The event and its body. Raises ValueError when the file is not an event."""
    fields, body = _fields_and_body(path, data)
    summary, captured_at = text_of(fields.get("summary")), clock.restamp(text_of(fields.get("captured-at")))
    if not summary or not captured_at:
        raise ValueError("it needs a `summary` and a `captured-at` time")
    stated = text_of(fields.get("fingerprint"))
    holding = stated if _is_as_written(fields, body, summary) else None
    origin = Origin.from_fields(fields, captured_at)
    event = Event(
        id=text_of(fields.get("id")) or path.stem,
        captured_at=clock.whole_seconds(captured_at),
        summary=text.one_line(summary, MAX_SUMMARY),
        fingerprint=holding or fingerprint(redact(lesson_text(body)), summary),
        stale_fingerprint=None if holding else stated,
        skill=text_of(fields.get("skill")),
        tags=list_of(fields.get("tags")),
        impact=_known_impact(fields.get("impact")),
        target=_known_target(fields, body),
        supersedes=text_of(fields.get("supersedes")),
        repeats=text_of(fields.get("repeats")),
        addressed_by=list_of(fields.get("addressed-by")),
        origin=origin if stated else _foreign_origin(origin, body, redact),
        everywhere=bool(yamltext.flag(fields.get("everywhere"))),
        not_everywhere=bool(yamltext.flag(fields.get("not-everywhere"))),
        inherited=parse_inherited(fields.get("also-in")),
        after_fixes=list_of(fields.get("after-fixes")),
        same_words=bool(holding) and fields.get("summary-from") == SummaryFrom.AMENDED,
        rates=bool(yamltext.flag(fields.get("rates-lesson"))),
    )
    if event.origin.memory_store:
        reworded = not holding or fields.get("summary-from") == SummaryFrom.REVIEW
        event = event._replace(index_entry=_index_entry(fields, body, summary), reworded=reworded)
    return event, body.removesuffix("\n")


def _is_as_written(fields: dict[str, Any], body: str, summary: str) -> bool:
    """Whether its fingerprint still stands for its text. The other tools amend the one and leave the other."""
    if "wording" in fields:
        return bool(fields["wording"] == _wording(body, summary))
    # Older events have no `wording`. A memory's text may have given way to a lesson, so only the trailer tells.
    if "memory-store" in fields:
        return body.rstrip().rpartition("\n")[2].startswith(_ORIGIN)
    texts = (lesson_text(body), without_target(body), body)
    return any(fields.get("fingerprint") == fingerprint(each, summary) for each in texts)


def _wording(body: str, summary: str) -> str:
    return fingerprint(lesson_text(body), summary)


def _index_entry(fields: dict[str, Any], body: str, summary: str) -> str | None:
    """An event without `summary-from` has an entry only if it added words. Else the body's opening serves."""
    entry = text_of(fields.get("index-entry"))
    if fields.get("summary-from") and not _only_a_name(summary, entry):
        return entry
    for line in _trailer_lines(body):
        if line.startswith(_INDEX_ENTRY):
            return text.one_line(line.removeprefix(_INDEX_ENTRY), _MAX_ENTRY)
    lesson = lesson_text(body)
    opening = text.one_line(_HEADING.sub("", lesson).strip().partition("\n\n")[0], 240)
    return summary if opening.rstrip(".") in summary else f"{summary} / {opening}"


def _only_a_name(summary: str, entry: str | None) -> bool:
    """As `deploys` is, which instructs nobody."""
    return all(re.fullmatch(r"[\w.-]*", said, re.ASCII) for said in (summary, entry or ""))


def _fields_and_body(path: Path, data: bytes) -> tuple[dict[str, Any], str]:
    fields, body = yamltext.parse(text.decode(data))
    if fields is None or fields.get("recordtype") != "event":
        raise ValueError("it has no frontmatter with `recordType: event`")
    state.EVENT.require_known(fields.get("format") or 1, path)
    return fields, body


def _known_impact(written: object) -> Impact | None:
    word = str(written).strip().lower()
    return Impact(word) if word in IMPACTS else None


def _known_target(fields: dict[str, Any], body: str) -> str | None:
    in_body = re.search(rf"(?m)^{_TARGET}(.{{1,200}})", body)
    try:
        target = checked_target(text_of(fields.get("target")) or (in_body[1].rstrip(".") if in_body else UNDETERMINED))
    except Problem:
        target = UNDETERMINED
    skill = text_of(fields.get("skill"))
    if skill and (target in (UNDETERMINED, "skill") or "target" not in fields):
        return f"skill:{skill}"
    return None if target == UNDETERMINED else target


def _foreign_origin(stated: Origin, body: str, redact: Redactor) -> Origin:
    """The origin of another tool's event. Its migration states its own session, and the memory's only in the body."""
    lines = _ORIGIN_LINE.findall(body)
    facts = _facts_in(lines[-1]) if lines else {}
    if project := facts.get("project"):
        stated = _placed_in(project, stated, redact)
        stated = stated._replace(machine=facts.get("machine"), session=facts.get("session"), estimated=True)
    return redacted_origin(stated, redact)


def _facts_in(line: str) -> dict[str, str]:
    facts = {label: value.strip(" `") for label, value in _FACT.findall(line.rstrip(". "))}
    return {label: value for label, value in facts.items() if value.lower() not in _NO_VALUE}


def _placed_in(project: str, stated: Origin, redact: Redactor) -> Origin:
    """`cwd` and `repo` are the memory's if the migration found its folder, and otherwise the migration's own."""
    stated = stated._replace(memory_store=project)
    if _PATH.match(project):
        found_it = redact.folder(project) == redact.folder(stated.project or "")
        return stated if found_it else stated._replace(project=project, repo=None)
    found_it = project == stated.repo or _words(stated.project or "").endswith(_words(project))
    return stated if found_it else stated._replace(project=None, repo=None)


def _words(name: str) -> str:
    """The same for a folder and for the memory store that is named after it."""
    return re.sub(r"[^A-Za-z0-9]+", " ", f" {name}")
