"""Claude Code's names for projects."""

import re
from collections.abc import Iterable
from pathlib import Path

_SLUG_LIMIT = 200
_OF_A_PATH = re.compile(r"-|[A-Za-z]--")  # from / or from a drive


def slug_of(path: str) -> str:
    """The host's folder name for a project. It counts UTF-16 units, so an emoji becomes two dashes."""
    units = memoryview(path.encode("utf-16", "surrogatepass")[2:]).cast("H")
    slug = "".join(map(_letter_or_dash, units))
    if len(slug) <= _SLUG_LIMIT:
        return slug
    return f"{slug[:_SLUG_LIMIT]}-{_base_36(_hash_of(units))}"


def is_of_a_path(slug: str) -> bool:
    """Any other is a name that the user chose."""
    return bool(_OF_A_PATH.match(slug))


def _letter_or_dash(unit: int) -> str:
    character = chr(unit)
    return character if character.isascii() and character.isalnum() else "-"


def _hash_of(units: Iterable[int]) -> int:
    """The absolute value of a signed 32-bit hash."""
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    return min(number, 2**32 - number)


def _base_36(number: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"


def portable_slug(slug: str, home: Path) -> str:
    """A slug with `~` for the home folder, so that it names no user and is the same on every machine."""
    return re.sub(rf"^(?:{slug_of(str(home))}|(?:[A-Za-z]-)?-(?:Users|home)-[^-]+)(?=-|$)", "~", slug)
