"""Reading an index: which lines are the entry of which memory. `recognition.py` judges each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise

from feedback_tools.base.text import Word, one_line
from feedback_tools.memories.references import BULLET, DEFINITION, Names, Outline, Reference, is_table_row, marker_end

# Dividing one entry among the memories that it lists side by side.


# A hook is what an entry says of a memory, after naming it: "[Push](push.md) — ask first".
HOOK_START = re.compile(r"\)?\s*(?:[—–:：(（→|]|--? )")
_NO_HOOK = re.compile(r"\s*(?:\([^()]*\))?\s*")
_STRONG_SEPARATOR = re.compile(r"\s?(?:[·•]|\s\||<br ?/?>)\s*$")
_WEAK_SEPARATOR = re.compile(r"(?:,? (?:and|or|&|\+|/)\s|[,;，、；]|\.\s)\s*$")
_LIST_JOINT = re.compile(r"\s*(?:[,，、]|,? ?(?:and|or|[&+/]))\s*")
_ABOUT_ALL = re.compile(r"(?i)[)\]*_]|\W*(?:$|(?:both|these|all (?:of these|three|four))\b)")
_LONGEST_SEPARATOR = 40


@dataclass(frozen=True)
class Share:
    """One memory's share of an entry: from its reference to the end of its hook, as offsets into the entry's text."""

    reference: Reference
    end: int

    @property
    def start(self) -> int:
        return self.reference.start

    @property
    def file(self) -> str:
        """Empty for a link that leads elsewhere."""
        return self.reference.file or ""

    @property
    def has_hook(self) -> bool:
        return self.end != self.reference.end


@dataclass(frozen=True)
class _Gap:
    """What stands between two references."""

    words_end: int  # where the text ends that comes before any separator
    has_separator: bool
    has_strong_separator: bool  # one that no sentence would hold


def divide(text: str, references: list[Reference]) -> tuple[Share, ...]:
    """A share for each reference that the text lists. The other references are mentions within a hook."""
    shares = []
    owner = references[0]
    for previous, reference in pairwise(references):
        gap = _gap_between(text, previous, reference)
        if _starts_share(text, owner, gap, reference):
            shares.append(Share(owner, gap.words_end))
            owner = reference
    tail_is_common = bool(shares) and _tail_is_common(text, shares, owner)
    return (*shares, Share(owner, owner.end if tail_is_common else len(text)))


def _tail_is_common(text: str, earlier: list[Share], last: Reference) -> bool:
    """Whether what follows the last reference is about them all, as in "A and B — for releases"."""
    tail = text[last.end :]
    if any(share.has_hook for share in earlier):
        return False
    if _ABOUT_ALL.match(tail):  # it says so, says nothing, or closes a bracket around them
        return True
    if _NO_HOOK.fullmatch(tail) or not _LIST_JOINT.fullmatch(text, earlier[-1].end, last.start):
        return False
    return not _is_named(last, tail) or any(_is_named(share.reference, tail) for share in earlier)


def _is_named(reference: Reference, words: str) -> bool:
    return bool(reference.title and re.search(rf"(?<!\w){re.escape(reference.title)}(?!\w)", words))


def _gap_between(text: str, previous: Reference, reference: Reference) -> _Gap:
    between = text[previous.end : reference.start]
    tail = max(len(between) - _LONGEST_SEPARATOR, 0)
    strong = _STRONG_SEPARATOR.search(between, tail)
    separator = strong or _WEAK_SEPARATOR.search(between, tail)
    words = between[: separator.start()] if separator else between
    return _Gap(previous.end + len(words.rstrip()), has_separator=bool(separator), has_strong_separator=bool(strong))


def _starts_share(text: str, owner: Reference, gap: _Gap, reference: Reference) -> bool:
    """Whether a reference stands beside the owner of the share before it, rather than within that one's hook."""
    hook = text[owner.end : gap.words_end]
    in_brackets = hook.count("(") > hook.count(")")
    if in_brackets or reference.file == owner.file:
        return False
    if gap.has_strong_separator or _NO_HOOK.fullmatch(hook):
        return True
    # After a hook, a comma may be part of a sentence, unless what follows has a hook of its own.
    return gap.has_separator and bool(HOOK_START.match(text, reference.end))


# Recognising an index entry: whether a line lists memories or only mentions them. Start at `recognise`.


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


@dataclass(frozen=True)
class Entry:
    lines: range
    text: str
    parts: tuple[Share, ...]
    certain: bool  # False for prose with a name in it, which is an entry because the memory has no other
    details: tuple[int, ...] = ()  # the lines below it that belong to it and to no other entry

    @property
    def files(self) -> set[str]:
        return {share.file for share in self.parts}


@dataclass(frozen=True)
class LinkDefinition:
    """A line such as `[label]: file.md`."""

    label: str  # case-folded
    url: str


class Index(Outline):
    def __init__(self, text: str, names: Names) -> None:
        super().__init__(text)
        self.names = names
        self.definitions = _definitions_in(self.lines)
        self.urls = {definition.label: definition.url for definition in self.definitions.values()}
        items = list(self._items())
        self.bullets = [lines for lines in items if BULLET.match(self._text_of(lines))]  # entries or not
        self.entries = self._entries_among(items)

    def words_of(self, entry: Entry, share: Share) -> str:
        """What the entry says, without its marker and the link's target."""
        if len(entry.parts) > 1:
            start, end = share.start, share.end
        else:
            start, end = marker_end(entry.text), len(entry.text)
        link = share.reference
        own = entry.text[start : link.start] + link.title + entry.text[link.end : end]
        details = " ".join(self.lines[number] for number in entry.details)
        return one_line(own + details).strip("|#—–-: ")

    def references_on(self, number: int) -> list[Reference]:
        if self.inert[number]:
            return []
        return self.names.references(self.lines[number], self.urls)

    def _text_of(self, lines: range) -> str:
        return "".join(self.lines[lines.start : lines.stop])

    def _items(self) -> Iterator[range]:
        """Each line that could be an entry, with the lines that it wraps onto."""
        first = 0
        while first < len(self.lines):
            end = self._end_of_wrapping(first)
            if not self.inert[first] and first not in self.definitions:
                yield range(first, end)
            first = end

    def _end_of_wrapping(self, first: int) -> int:
        end = first + 1
        if self.is_blank(first) or not self.is_body(first):
            return end
        while end < len(self.lines) and self._continues(first, end):
            end += 1
        return end

    def _continues(self, first: int, number: int) -> bool:
        return self.is_indented_under(first, number) and not self.is_blank(number) and not self._starts_item(number)

    def _starts_item(self, number: int) -> bool:
        """Whether the line begins with a bullet, or with a reference and its hook."""
        line = self.lines[number]
        if BULLET.match(line):
            return True
        references = self.references_on(number)
        if not references:
            return False
        first = references[0]
        return not line[: first.start].strip() and bool(HOOK_START.match(line, first.end))

    def _entries_among(self, items: list[range]) -> list[Entry]:
        candidates = [entry for entry in map(self._as_entry, items) if entry]
        entries = _without_mentions(candidates)
        starts = {entry.lines.start for entry in entries}
        return [replace(entry, details=self._details(entry.lines, starts)) for entry in entries]

    def _as_entry(self, lines: range) -> Entry | None:
        text = self._text_of(lines)
        references = self.names.references(text, self.urls)
        found = recognise(text, references, follows_prose=self._follows_prose(lines.start))
        if found.verdict is Verdict.PROSE:
            return None
        return Entry(lines, text, found.shares, certain=found.verdict is Verdict.ENTRY)

    def _follows_prose(self, number: int) -> bool:
        """Whether the line may be the middle of a wrapped sentence."""
        if number == 0 or BULLET.match(self.lines[number]):
            return False
        above = number - 1
        breaks_off = self.lines[above].rstrip()[-1:].isalpha()
        return breaks_off and not self.levels[above] and not self.references_on(above)

    def _details(self, lines: range, entry_starts: set[int]) -> tuple[int, ...]:
        end = lines.stop
        for number in range(lines.stop, len(self.lines)):
            if self.is_blank(number):
                continue
            if number in entry_starts or not self._belongs_under(lines.start, number):
                break
            end = number + 1
        return tuple(range(lines.stop, end))

    def _belongs_under(self, first: int, number: int) -> bool:
        """A heading owns the text below it; any other entry, only what is indented."""
        if self.levels[first]:
            return self.is_body(number)
        return self.is_indented_under(first, number)


def _definitions_in(lines: list[str]) -> dict[int, LinkDefinition]:
    definitions = {}
    for number, line in enumerate(lines):
        if found := DEFINITION.match(line.rstrip()):
            definitions[number] = LinkDefinition(found[1].casefold(), found[2])
    return definitions


def _without_mentions(candidates: list[Entry]) -> list[Entry]:
    """A doubtful entry is a mere mention when its memory has a certain one."""
    listed: set[str] = set()
    for entry in candidates:
        if entry.certain:
            listed |= entry.files
    return [entry for entry in candidates if entry.certain or entry.parts[0].file not in listed]
