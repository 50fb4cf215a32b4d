"""Where an event of the other tools came from."""

import re

from feedback_tools.base.redaction import Redactor
from feedback_tools.records.origins import Origin, redacted_origin

_ORIGIN_LINE = re.compile(r"(?m)^Origin: (project .{1,2000})")
_FACT = re.compile(r"(?:^|, )(project|machine|session) ([^,]+)")
_NO_VALUE = ("unknown", "none", "null", "n/a")
_PATH = re.compile(r"[/~]|[A-Za-z]:")


def origin_of(stated: Origin, body: str, redact: Redactor) -> Origin:
    """Spelt as ours are. Their migration states its own session and time, and the memory's origin only in the body."""
    lines = _ORIGIN_LINE.findall(body)
    facts = _facts_in(lines[-1]) if lines else {}
    if project := facts.get("project"):
        stated = _placed_in(project, stated, redact)
        stated = stated._replace(machine=facts.get("machine"), session=facts.get("session"), estimated=True)
    return redacted_origin(stated, redact)


def _facts_in(line: str) -> dict[str, str]:
    facts = {label: value.strip(" `") for label, value in _FACT.findall(line.rstrip(". "))}
    return {label: value for label, value in facts.items() if value.lower() not in _NO_VALUE}


def _placed_in(project: str, stated: Origin, redact: Redactor) -> Origin:
    """`cwd` and `repo` are the memory's if the migration found its folder, and otherwise the migration's own."""
    stated = stated._replace(memory_store=project)
    if _PATH.match(project):
        found_it = redact.folder(project) == redact.folder(stated.project or "")
        return stated if found_it else stated._replace(project=project, repo=None)
    found_it = project == stated.repo or _words(stated.project or "").endswith(_words(project))
    return stated if found_it else stated._replace(project=None, repo=None)


def _words(name: str) -> str:
    """The same for a folder and for the memory store that is named after it."""
    return re.sub(r"[^A-Za-z0-9]+", " ", f" {name}")
