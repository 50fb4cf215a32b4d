"""Reading an index: which lines are the entry of which memory. `recognition.py` judges each line."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from feedback_tools.base.text import one_line
from feedback_tools.memories.outline import BULLET, Outline, marker_end
from feedback_tools.memories.recognition import Verdict, recognise
from feedback_tools.memories.references import DEFINITION, Names, Reference
from feedback_tools.memories.shares import HOOK_START, Share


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
