"""The ids by which a decision names a plan's item."""

from collections import Counter
from collections.abc import Collection

_SHORT = 7
_LONG = 14  # for items whose short ids would be the same


def item_ids(letter: str, digests: Collection[str]) -> list[str]:
    """One for each digest, so that an item keeps its id from one plan to the next."""
    sharing = Counter(digest[:_SHORT] for digest in digests)
    ids = []
    for digest in digests:
        length = _SHORT if sharing[digest[:_SHORT]] == 1 else _LONG
        ids.append(letter + digest[:length])
    return ids
