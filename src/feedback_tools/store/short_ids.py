"""Ids as people and agents read and type them: by their last few characters."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.store import registry

LENGTH = 6


class ShortIds:
    def __init__(self, ids: Iterable[str]) -> None:
        self._by_tail: dict[str, set[str]] = defaultdict(set)
        for each in ids:
            self._by_tail[each[-LENGTH:]].add(each)

    @classmethod
    def of_events(cls, env: Env) -> "ShortIds":
        """In every store, since most commands look for an id in all of them."""
        names: list[str] = []
        with suppress(Problem):  # whatever reads the stores reports that
            for store in registry.load(env, with_project=True).stores.values():
                with suppress(OSError):
                    names += os.listdir(store.events)
        return cls(name.removesuffix(".md") for name in names)

    def short(self, whole: str) -> str:
        """Longer only where that is needed to tell it from another."""
        others = self._by_tail[whole[-LENGTH:]] - {whole}
        length = LENGTH
        while length < len(whole) and any(other.endswith(whole[-length:]) for other in others):
            length += 1
        return whole[-length:]

    def whole(self, typed: str) -> str:
        """What was typed, in capitals, if it names nothing."""
        tail = typed.strip().strip("[]").upper()
        found = sorted(each for each in self._by_tail[tail[-LENGTH:]] if each.endswith(tail))
        if len(found) > 1:
            choices = ", ".join(map(self.short, found))
            raise Problem("ambiguous-id", f"several ids end in {tail}.", f"Give one of: {choices}")
        return found[0] if found else tail
