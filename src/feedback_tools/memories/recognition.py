"""Recognising an index entry: whether a line lists memories or only mentions them. Start at `recognise`."""

import re
from dataclasses import dataclass
from itertools import dropwhile

from feedback_tools.base.states import Word
from feedback_tools.memories.outline import is_table_row, marker_end
from feedback_tools.memories.references import Reference
from feedback_tools.memories.shares import HOOK_START, Share, divide

_ONLY_DECORATION = re.compile(r"[\W_]*")
_LABEL = re.compile(r"[^\n:：,]{0,60}[:：][*_\s]*")
_CELL_END = re.compile(r"(?<!\\)\|")
_MOST_REFERENCES = 500
_MOST_LABEL_WORDS = 3


class Verdict(Word):
    ENTRY = "entry"
    DOUBTFUL = "doubtful"  # prose with a name in it, which is that memory's entry only if it has no other
    PROSE = "prose"


@dataclass(frozen=True)
class Recognition:
    verdict: Verdict
    shares: tuple[Share, ...] = ()


@dataclass(frozen=True)
class _Setting:
    """How the first reference sits in its line."""

    before: str  # without the list marker
    after: str
    is_link: bool
    is_one_of_several: bool

    @property
    def leads(self) -> bool:
        return bool(_ONLY_DECORATION.fullmatch(self.before))

    @property
    def follows_label(self) -> bool:
        return bool(_LABEL.fullmatch(self.before))

    @property
    def follows_short_label(self) -> bool:
        return self.follows_label and len(self.before.split()) <= _MOST_LABEL_WORDS

    @property
    def has_hook(self) -> bool:
        return bool(HOOK_START.match(self.after))

    @property
    def stands_alone(self) -> bool:
        """Whether no sentence runs on from it."""
        return self.is_one_of_several or self.has_hook or bool(_ONLY_DECORATION.fullmatch(self.after))


def recognise(text: str, references: list[Reference], *, follows_prose: bool) -> Recognition:
    """Judge one line, joined with any lines that it wraps onto."""
    references = _candidates(text, references)
    if not references:
        return Recognition(Verdict.PROSE)
    first = references[0]
    shares = _shares_of(text, references)
    setting = _Setting(
        before=text[marker_end(text) : first.start],
        after=text[first.end :],
        is_link=first.is_link,
        is_one_of_several=len(shares) > 1,
    )
    if is_table_row(text):
        return Recognition(_judge_table_row(setting), shares)
    if marker_end(text):
        return Recognition(_judge_list_item(setting), shares)
    return Recognition(_judge_plain_line(setting, follows_prose), shares)


def _judge_list_item(first: _Setting) -> Verdict:
    if first.is_one_of_several:
        return Verdict.ENTRY
    if first.leads:
        return Verdict.ENTRY if first.is_link or first.stands_alone else Verdict.DOUBTFUL
    if first.stands_alone:
        return Verdict.ENTRY if first.follows_label else Verdict.DOUBTFUL
    return Verdict.DOUBTFUL if first.is_link else Verdict.PROSE


def _judge_table_row(first: _Setting) -> Verdict:
    starts_cell = first.before.rstrip().endswith("|")
    if starts_cell or _judge_list_item(first) is Verdict.ENTRY:
        return Verdict.ENTRY
    return Verdict.DOUBTFUL


def _judge_plain_line(first: _Setting, follows_prose: bool) -> Verdict:
    """Outside a list, a sentence can end with "see: file.md" or begin with "file.md explains"."""
    ends_wrapped_sentence = follows_prose and not first.has_hook
    if ends_wrapped_sentence or not first.stands_alone:
        return Verdict.PROSE
    if first.leads:
        return Verdict.ENTRY
    if not first.follows_short_label:
        return Verdict.PROSE
    return Verdict.ENTRY if first.is_one_of_several else Verdict.DOUBTFUL


def _candidates(text: str, references: list[Reference]) -> list[Reference]:
    """The references that the line may list; none unless one names a memory."""
    start = marker_end(text)
    found = [_with_emphasis(text, reference) for reference in references if reference.start >= start]
    from_first_memory = list(dropwhile(lambda reference: reference.file is None, found))
    if not from_first_memory or len(found) > _MOST_REFERENCES:
        return []
    # A link to elsewhere owns the line that it leads. Further in, it is only part of the words.
    leads = _ONLY_DECORATION.fullmatch(text, start, found[0].start)
    return found if leads else from_first_memory


def _with_emphasis(text: str, reference: Reference) -> Reference:
    start, end = reference.start, reference.end
    while start and text[start - 1] in "*_~" and text[start - 1] == text[end : end + 1]:
        start, end = start - 1, end + 1
    return reference._replace(start=start, end=end)


def _shares_of(text: str, references: list[Reference]) -> tuple[Share, ...]:
    """In a table, only the cell of the first reference lists memories."""
    first, *others = references
    listing = text.rstrip()
    if is_table_row(text) and (cell_end := _CELL_END.search(text[first.end :])):
        listing = text[: first.end] + text[first.end : first.end + cell_end.start()].rstrip()
    within = [reference for reference in others if reference.end <= len(listing)]
    return divide(listing, [first, *within])
