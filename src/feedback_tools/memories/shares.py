"""Dividing one entry among the memories that it lists side by side."""

import re
from dataclasses import dataclass
from itertools import pairwise

from feedback_tools.memories.references import Reference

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
