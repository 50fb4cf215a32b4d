"""Claude Code's names for projects."""

import re
from pathlib import Path

_SLUG_LIMIT = 200


def slug_of(path: str) -> str:
    """The host's folder name for a project. It counts UTF-16 units, so an emoji becomes two dashes."""
    units = memoryview(path.encode("utf-16", "surrogatepass")[2:]).cast("H")
    slug = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(slug) <= _SLUG_LIMIT:
        return slug
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_SLUG_LIMIT]}-{digits or 0}"


def portable_slug(slug: str, home: Path) -> str:
    """A slug with `~` for the home folder, so that it names no user and is the same on every machine."""
    return re.sub(rf"^(?:{slug_of(str(home))}|(?:[A-Za-z]-)?-(?:Users|home)-[^-]+)(?=-|$)", "~", slug)
