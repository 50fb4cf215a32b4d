"""An origin: one occasion on which a correction was made."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from feedback_tools.base import clock, yamltext
from feedback_tools.base.frontmatter import text_of
from feedback_tools.base.redaction import Redactor

UNKNOWN_FOLDER = "unknown"  # the other tools require a `cwd`


class Origin(NamedTuple):
    at: str
    machine: str | None = None
    session: str | None = None
    project: str | None = None
    repo: str | None = None
    memory_store: str | None = None  # set when the correction came from a migrated memory
    estimated: bool = False  # `at` is only the file's modification time
    remote: str | None = None  # host and whole path; `repo` is only owner/name, which is all that older events have

    @classmethod
    def from_fields(cls, fields: dict[str, Any], recorded_at: str) -> "Origin":
        project = text_of(fields.get("cwd"))
        return cls(
            at=clock.restamp(text_of(fields.get("origin-at"))) or recorded_at,
            machine=text_of(fields.get("machine")),
            session=text_of(fields.get("session")),
            project=None if project == UNKNOWN_FOLDER else project,
            repo=text_of(fields.get("repo")),
            memory_store=text_of(fields.get("memory-store")),
            estimated=bool(yamltext.flag(fields.get("origin-at-estimated"))),
            remote=text_of(fields.get("remote")),
        )

    def fields(self) -> dict[str, str | bool | None]:
        return {
            "session": self.session,
            "cwd": self.project or UNKNOWN_FOLDER,
            "repo": self.repo,
            "remote": self.remote,
            "machine": self.machine,
            "memory-store": self.memory_store,
            "origin-at": self.at,
            "origin-at-estimated": self.estimated,
        }

    def sentence(self) -> str:
        facts = {"project": self.project or self.memory_store, "machine": self.machine, "session": self.session}
        return ", ".join(f"{label} {fact}" for label, fact in facts.items() if fact) + "."


def project_names(origins: Iterable[Origin]) -> tuple[str, ...]:
    """As people are told them, each once."""
    names = [origin.repo or origin.project or origin.memory_store for origin in origins]
    return tuple(dict.fromkeys(filter(None, names)))


def redacted_origin(origin: Origin, redact: Redactor) -> Origin:
    return origin._replace(
        machine=redact.optional(origin.machine),
        session=origin.session and redact.name(origin.session),
        project=origin.project and redact.folder(origin.project),
        repo=origin.repo and redact.name(origin.repo),
        remote=origin.remote and redact.name(origin.remote),
        memory_store=origin.memory_store and redact.name(origin.memory_store),
    )
