"""The base of every closed set of states."""

from enum import Enum


class Word(str, Enum):
    """A state that is stored and printed as its word. It stands in for StrEnum, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)
