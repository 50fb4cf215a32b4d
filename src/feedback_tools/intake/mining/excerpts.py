"""The part of a private text that is kept and shown. It is redacted before it is cut, or half a secret could remain."""

from feedback_tools.base.text import one_line

TEXT_CHARS = 4_000  # of a person's words
BEFORE_CHARS = 200  # of the agent's
_GAP = " […] "


def ends_of(text: str, limit: int) -> str:
    """In a long turn the middle is usually pasted, and the person's own words come before or after it."""
    if len(text) <= limit:
        return text
    half = (limit - len(_GAP)) // 2
    return text[:half] + _GAP + text[-half:]


def tail_on_one_line(text: str, limit: int) -> str:
    line = one_line(text)
    return line if len(line) <= limit else "…" + line[1 - limit :]
