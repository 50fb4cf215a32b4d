"""What `doctor` reports."""

from dataclasses import dataclass, replace

from feedback_tools import hosts
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Word
from feedback_tools.hosts.host import Host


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


def about(host: Host, check: Check) -> Check:
    """The default host goes without saying."""
    return check if host.name == hosts.DEFAULT else replace(check, message=f"{host.title}: {check.message}")


def failed(name: str, problem: Problem) -> Check:
    fix = problem.step or "Mend that, then run the command again."
    return Check(name, Health.FAIL, problem.finding.removesuffix("."), fix)
