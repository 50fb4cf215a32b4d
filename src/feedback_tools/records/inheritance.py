"""Where a lesson is briefed because a lesson or rule that it replaced reached there. These are not its origins."""

from typing import Any, NamedTuple

from feedback_tools.base.frontmatter import list_of
from feedback_tools.records.origins import Origin
from feedback_tools.records.project import Project
from feedback_tools.records.scope import Scope


class Inherited(NamedTuple):
    """A project that the replaced lesson came from, or the repositories of a replaced rule."""

    place: Origin | None = None
    repos: tuple[str, ...] = ()

    @classmethod
    def from_origin(cls, origin: Origin) -> "Inherited":
        return cls(place=origin._replace(at="", session=None, estimated=False))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Inherited":
        if repos := list_of(fields.get("repos")):
            return cls(repos=repos)
        return cls.from_origin(Origin.from_fields(fields, ""))

    def fields(self) -> dict[str, Any]:
        return self.place.fields() if self.place else {"repos": self.repos}

    def reaches(self, project: Project) -> bool:
        if self.place:
            return project.holds(self.place)
        return Scope(repos=self.repos).applies_in(project)


def parse(written: object) -> tuple[Inherited, ...]:
    if not isinstance(written, list):
        return ()
    return tuple(Inherited.from_fields(each) for each in written if isinstance(each, dict))
