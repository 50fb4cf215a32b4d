"""The bundle that we ship, and the closure of a collection in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from feedback_tools.base import files, frontmatter, text, yamltext
from feedback_tools.base.errors import Problem

_PACKAGED = Path(__file__).parent / "data"
CHECKOUT = None if _PACKAGED.is_dir() else Path(__file__).resolve().parents[3]
ROOT = CHECKOUT or _PACKAGED
_TYPES = {"skills": "skill", "rulebooks": "rulebook", "collections": "collection"}


class Member(NamedTuple):
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} '{self.name}'"

    @property
    def source(self) -> Path:
        """Its main file."""
        return ROOT / (f"skills/{self.name}/SKILL.md" if self.type == "skill" else f"rulebooks/{self.name}.md")


def closure(name: str) -> list[Member]:
    """The skills and rulebooks that a collection needs, each once, and after what it depends on."""
    collections = _collections()
    if name not in collections:
        raise Problem("unknown-collection", f"no collection named '{name}'. Choose one of: {', '.join(collections)}.")
    done: dict[Member, None] = {}

    def visit(member: Member, trail: tuple[Member, ...]) -> None:
        if member in trail:
            cycle = " -> ".join(each.name for each in (*trail[trail.index(member) :], member))
            raise Problem("dependency-cycle", f"a dependency cycle in {ROOT}: {cycle}. Remove one of these links.")
        if member in done:
            return
        is_collection = member.type == "collection"
        if not (
            member.name in collections if is_collection else member.type in _TYPES.values() and member.source.is_file()
        ):
            raise Problem("unknown-member", f"{trail[-1]} names the {member}, which {ROOT} lacks. Correct the name.")
        for needed in _members(collections[member.name]) if is_collection else _dependencies(member):
            visit(needed, (*trail, member))
        done[member] = None

    visit(Member("collection", name), ())
    return [member for member in done if member.type != "collection"]


def _collections() -> dict[str, Any]:
    path = ROOT / "collections.yaml"
    try:
        document = yamltext.load(text.decode(files.read(path)))
    except yamltext.BadYaml as error:
        raise Problem("invalid-collections", f"cannot read {path}: {error}. Mend the file.") from None
    if not isinstance(document, dict) or not all(isinstance(members, dict) for members in document.values()):
        raise Problem("invalid-collections", f"{path} should map each collection's name to its members by type.")
    return document


def _members(collection: dict[str, Any]) -> Iterator[Member]:
    for key, kind in _TYPES.items():
        yield from (Member(kind, name) for name in frontmatter.list_of(collection.get(key)))


def _dependencies(member: Member) -> Iterator[Member]:
    """`metadata.dependencies` lists `TYPE:NAME`, or a skill's bare name."""
    try:
        fields = frontmatter.parse(text.decode(files.read(member.source)))[0] or {}
    except yamltext.BadYaml as error:
        raise Problem("invalid-collections", f"cannot read {member.source}: {error}. Mend the file.") from None
    fields = {**fields, **(fields["metadata"] if isinstance(fields.get("metadata"), dict) else {})}
    if member.type == "skill" and fields.get("deploy") != "declared":
        raise Problem("unknown-member", f"{member.source} is not declared. Add `deploy: declared` to its metadata.")
    for dependency in frontmatter.list_of(fields.get("dependencies")):
        kind, _, name = dependency.rpartition(":")
        yield Member(kind or "skill", name)
