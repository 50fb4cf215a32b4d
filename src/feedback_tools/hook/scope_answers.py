"""Whether a rule applies in a folder, kept between runs of the guard hook, since finding out takes slow imports."""

import json
import os
from collections.abc import Callable

_MOST_KEPT = 200


class ScopeAnswers:
    def __init__(self, state: str) -> None:
        self._path = os.path.join(state, "scopes.json")

    def to(self, question: object, find_out: Callable[[], bool]) -> bool:
        """`question` holds all that the answer depends on, so an answer is never out of date, only unused."""
        answers, key = self._read(), json.dumps(question)
        if not isinstance(answers.get(key), bool):
            answers[key] = find_out()
            self._write(dict(list(answers.items())[-_MOST_KEPT:]))
        return answers[key]

    def _read(self) -> dict[str, bool]:
        try:
            with open(self._path, "rb") as file:
                return {**json.load(file)}
        except (OSError, ValueError, TypeError, RecursionError):
            return {}

    def _write(self, answers: dict[str, bool]) -> None:
        try:
            with open(f"{self._path}.{os.getpid()}.tmp", "w", encoding="ascii") as draft:
                json.dump(answers, draft)
            os.replace(draft.name, self._path)
        except OSError:
            return  # the next call finds out again
