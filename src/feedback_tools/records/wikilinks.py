"""Hiding wikilinks from the other tools' `kb check`, which refuses one that does not resolve. In a store none does.

That check has its own idea of code, narrower than Markdown's, and the patterns here follow it.
"""

import re
from collections.abc import Iterator

from feedback_tools.base import markdown

_PLAIN_LINK = re.compile(r"!?\[\[(?!:\w+:\]\])[^\[\]\n`]{1,300}\]\]")
_CHARACTER_CLASS = re.compile(r"\[\[:\w+:\]\]")
_FENCE = re.compile(r"\s{0,3}(`{3,}|~{3,})")
_DEEP_INDENT_OF_A_FENCE = re.compile(r"(?m)^[ \t]{4,}(?=```|~~~)")
_CODE_SPAN = re.compile(r"((?<!`)`+[^`]+`+)")
_OPENING_AND_END = re.compile(r"(?<!\\)\[\[[^\]]*(\]\])?")


def quoted(text: str) -> str:
    """With its plain links in backticks. Stored fingerprints are of this form, so it must not change."""
    return _in_backticks(_PLAIN_LINK, text) if "[[" in text else text


def hidden(body: str) -> str:
    """With nothing that the check would take for a link."""
    if "[[" not in body:
        return body
    if any(not fenced and _shows_a_link(line) for line, fenced in _lines(quoted(body))):
        body = _DEEP_INDENT_OF_A_FENCE.sub("   ", body)  # or the code in it would have to change
    return "\n".join(line if fenced else _hidden_in(line) for line, fenced in _lines(body))


def _hidden_in(line: str) -> str:
    """Backticks where they work. After a stray one they do not, and the brackets are escaped."""
    backticked = _in_backticks(_CHARACTER_CLASS, quoted(line))
    if not _shows_a_link(backticked):
        return backticked
    pieces = _CODE_SPAN.split(line)
    pieces[::2] = [re.sub(r"\[{2,}", lambda run: r"\[" * len(run[0]), prose) for prose in pieces[::2]]
    return "".join(pieces)


def _in_backticks(pattern: re.Pattern[str], text: str) -> str:
    return markdown.change_prose(text, lambda prose: pattern.sub(r"`\g<0>`", prose).replace("]]``[[", "]][["))


def _shows_a_link(line: str) -> bool:
    return any(_OPENING_AND_END.findall(_CODE_SPAN.sub(" ", line)))


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it lies between two fences."""
    opening = ""
    for line in text.split("\n"):
        before, fence = opening, _FENCE.match(line)
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening):
            opening = ""
        yield line, bool(before and opening)
