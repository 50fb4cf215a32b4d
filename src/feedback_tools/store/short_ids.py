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
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        for each in ids:
            self._by_tail[each[-LENGTH:].upper()].append(each)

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
        """Longer where that is needed to tell it from another, and whole if no tail would lead back to it."""
        for length in range(LENGTH, len(whole)):
            if self._ending_in(whole[-length:]) == [whole]:
                return whole[-length:]
        return whole

    def whole(self, typed: str) -> str:
        """What was typed, in capitals, if it names nothing."""
        tail = typed.strip().strip("[]").upper()
        found = self._ending_in(tail)
        found = [each for each in found if len(each) == len(tail)] or found
        if len(found) > 1:
            choices = ", ".join(map(self.short, found))
            raise Problem("ambiguous-id", f"several ids end in {tail}.", f"Give one of: {choices}")
        return found[0] if found else tail

    def _ending_in(self, tail: str) -> list[str]:
        tail = tail.upper()
        return sorted({each for each in self._by_tail.get(tail[-LENGTH:], ()) if each.upper().endswith(tail)})
