"""Reading an index: which lines are the entry of which memory, and which only mention one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise

from feedback_tools.base.text import Word, one_line
from feedback_tools.memories.outline import BULLET, Outline, is_table_row, marker_end
from feedback_tools.memories.references import Names, Reference

_DEFINITION = re.compile(r" {0,3}\[([^\[\]\n]{1,100})\]:[ \t]*(\S.*)")  # as in "[label]: file.md"
# A hook is what an entry says of a memory, after naming it: "[Push](push.md) — ask first".
_HOOK_START = re.compile(r"\)?\s*(?:[—–:：(（→|]|--? )")
_NO_HOOK = re.compile(r"\s*(?:\([^()]*\))?\s*")
_STRONG_SEPARATOR = re.compile(r"\s?(?:[·•]|\s\||<br ?/?>)\s*$")
_WEAK_SEPARATOR = re.compile(r"(?:,? (?:and|or|&|\+|/)\s|[,;，、；]|\.\s)\s*$")
_LIST_JOINT = re.compile(r"\s*(?:[,，、]|,? ?(?:and|or|[&+/]))\s*")
_ABOUT_ALL = re.compile(r"(?i)[)\]*_]|\W*(?:$|(?:both|these|all (?:of these|three|four))\b)")
_LONGEST_SEPARATOR = 40
_ONLY_DECORATION = re.compile(r"[\W_]*")
_LABEL = re.compile(r"[^\n:：,]{0,60}[:：][*_\s]*")
_CELL_END = re.compile(r"(?<!\\)\|")
_MOST_REFERENCES = 500
_MOST_LABEL_WORDS = 3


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


class Verdict(Word):
    ENTRY = "entry"
    DOUBTFUL = "doubtful"  # prose with a name in it, which is that memory's entry only if it has no other
    PROSE = "prose"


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


class Index(Outline):
    def __init__(self, text: str, names: Names) -> None:
        super().__init__(text)
        self.names = names
        self.definitions = {  # by line, the label in small letters and the URL
            number: (found[1].casefold(), found[2])
            for number, line in enumerate(self.lines)
            if (found := _DEFINITION.match(line.rstrip()))
        }
        self.urls = dict(self.definitions.values())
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
        return not line[: first.start].strip() and bool(_HOOK_START.match(line, first.end))

    def _entries_among(self, items: list[range]) -> list[Entry]:
        """A doubtful entry is a mere mention when its memory has a certain one."""
        candidates = list(filter(None, map(self._as_entry, items)))
        listed = {file for entry in candidates if entry.certain for file in entry.files}
        entries = [entry for entry in candidates if entry.certain or entry.parts[0].file not in listed]
        starts = {entry.lines.start for entry in entries}
        return [replace(entry, details=self._details(entry.lines, starts)) for entry in entries]

    def _as_entry(self, lines: range) -> Entry | None:
        text = self._text_of(lines)
        shares = shares_in(text, self.names.references(text, self.urls))
        verdict = judge(text, shares, follows_prose=self._follows_prose(lines.start))
        return None if verdict is Verdict.PROSE else Entry(lines, text, shares, certain=verdict is Verdict.ENTRY)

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


def judge(text: str, shares: tuple[Share, ...], *, follows_prose: bool) -> Verdict:
    """Whether a line, with any that it wraps onto, lists memories. That shows in how its first reference sits."""
    if not shares:
        return Verdict.PROSE
    first, several = shares[0].reference, len(shares) > 1
    before, after = text[marker_end(text) : first.start], text[first.end :]
    if is_table_row(text):
        starts_cell = before.rstrip().endswith("|")
        is_entry = starts_cell or several or _judge_item(before, after, first) is Verdict.ENTRY
        return Verdict.ENTRY if is_entry else Verdict.DOUBTFUL
    if marker_end(text):
        return Verdict.ENTRY if several else _judge_item(before, after, first)
    if follows_prose and not _HOOK_START.match(after):  # it ends a wrapped sentence
        return Verdict.PROSE
    return _judge_plain_line(before, after, several)


def _judge_item(before: str, after: str, reference: Reference) -> Verdict:
    if _ONLY_DECORATION.fullmatch(before):
        return Verdict.ENTRY if reference.is_link or _ends_sentence(after) else Verdict.DOUBTFUL
    if _ends_sentence(after):
        return Verdict.ENTRY if _LABEL.fullmatch(before) else Verdict.DOUBTFUL
    return Verdict.DOUBTFUL if reference.is_link else Verdict.PROSE


def _judge_plain_line(before: str, after: str, several: bool) -> Verdict:
    """Outside a list, a sentence can end with "see: file.md" or begin with "file.md explains"."""
    if not several and not _ends_sentence(after):
        return Verdict.PROSE
    if _ONLY_DECORATION.fullmatch(before):
        return Verdict.ENTRY
    if not _LABEL.fullmatch(before) or len(before.split()) > _MOST_LABEL_WORDS:
        return Verdict.PROSE
    return Verdict.ENTRY if several else Verdict.DOUBTFUL


def _ends_sentence(after: str) -> bool:
    """Whether no sentence runs on from the reference that these words follow."""
    return bool(_HOOK_START.match(after) or _ONLY_DECORATION.fullmatch(after))


def shares_in(text: str, references: list[Reference]) -> tuple[Share, ...]:
    """A share for each reference that a line sets side by side. The others are mentions within a hook."""
    references = _candidates(text, references)
    if not references:
        return ()
    owner, *others = references
    text = _listing_part(text, owner)
    shares = []
    for previous, reference in pairwise([owner, *(each for each in others if each.end <= len(text))]):
        if (end := _end_of_share(text, owner, previous, reference)) is not None:
            shares.append(Share(owner, end))
            owner = reference
    tail_is_common = bool(shares) and _tail_is_common(text, shares, owner)
    return (*shares, Share(owner, owner.end if tail_is_common else len(text)))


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


def _listing_part(text: str, first: Reference) -> str:
    """In a table, only the cell of the first reference lists memories."""
    if is_table_row(text) and (cell_end := _CELL_END.search(text[first.end :])):
        return text[: first.end] + text[first.end : first.end + cell_end.start()].rstrip()
    return text.rstrip()


def _end_of_share(text: str, owner: Reference, previous: Reference, reference: Reference) -> int | None:
    """Where the owner's share ends, if `reference` stands beside it. None if that is within the owner's hook."""
    between = text[previous.end : reference.start]
    tail = max(len(between) - _LONGEST_SEPARATOR, 0)
    strong = _STRONG_SEPARATOR.search(between, tail)  # one that no sentence would hold
    separator = strong or _WEAK_SEPARATOR.search(between, tail)
    words = between[: separator.start()] if separator else between
    end = previous.end + len(words.rstrip())
    hook = text[owner.end : end]
    if hook.count("(") > hook.count(")") or reference.file == owner.file:
        return None
    # After a hook, a comma may be part of a sentence, unless what follows has a hook of its own.
    has_own_hook = separator and _HOOK_START.match(text, reference.end)
    return end if strong or has_own_hook or _NO_HOOK.fullmatch(hook) else None


def _tail_is_common(text: str, earlier: list[Share], last: Reference) -> bool:
    """Whether what follows the last reference is about them all, as in "A and B — for releases"."""
    tail = text[last.end :]
    if any(share.end != share.reference.end for share in earlier):
        return False
    if _ABOUT_ALL.match(tail):  # it says so, says nothing, or closes a bracket around them
        return True
    if _NO_HOOK.fullmatch(tail) or not _LIST_JOINT.fullmatch(text, earlier[-1].end, last.start):
        return False
    return not _is_named(last, tail) or any(_is_named(share.reference, tail) for share in earlier)


def _is_named(reference: Reference, words: str) -> bool:
    return bool(reference.title and re.search(rf"(?<!\w){re.escape(reference.title)}(?!\w)", words))
