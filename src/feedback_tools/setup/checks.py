"""What `doctor` reports."""

from dataclasses import dataclass

from feedback_tools.base.errors import Problem
from feedback_tools.base.states import Word


class Health(Word):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class Check:
    name: str
    status: Health
    message: str
    fix: str | None = None


def passed(name: str, message: str) -> Check:
    return Check(name, Health.OK, message)


def warning(name: str, message: str, fix: str) -> Check:
    return Check(name, Health.WARN, message, fix)


def failed(name: str, problem: Problem) -> Check:
    fix = problem.step or "Mend that, then run the command again."
    return Check(name, Health.FAIL, problem.finding.removesuffix("."), fix)
