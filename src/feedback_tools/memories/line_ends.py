"""Adding lines to an index in the style that it already has."""

import re


def line_end_of(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def ended(text: str, end: str) -> str:
    """The text, ready for another line."""
    if not text or text.endswith(("\r", "\n")):
        return text
    return text + end
