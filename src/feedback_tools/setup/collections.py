"""The bundle that we ship, and the closure of a collection in it."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from feedback_tools.base import files, text, yamltext
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Word

_PACKAGED = Path(__file__).parent / "data"
CHECKOUT = None if _PACKAGED.is_dir() else Path(__file__).resolve().parents[3]
ROOT = CHECKOUT or _PACKAGED
SKILLS = ROOT / "skills"
RULEBOOKS = ROOT / "rulebooks"
RECOMMENDED = "recommended"


class MemberType(Word):
    SKILL = "skill"
    RULEBOOK = "rulebook"
    COLLECTION = "collection"


class Member(NamedTuple):
    type: MemberType
    name: str

    def __str__(self) -> str:
        return f"{self.type} '{self.name}'"

    @property
    def source(self) -> Path:
        """A skill's or a rulebook's main file."""
        if self.type is MemberType.SKILL:
            return SKILLS / self.name / "SKILL.md"
        return RULEBOOKS / f"{self.name}.md"


def closure(name: str) -> list[Member]:
    """The skills and rulebooks that a collection needs, each once, and after what it depends on."""
    collections = _collections()
    if name not in collections:
        choices = ", ".join(collections)
        raise Problem("unknown-collection", f"no collection named '{name}'.", f"Choose one of: {choices}.")
    needs = _needs_from(Member(MemberType.COLLECTION, name), collections)
    return [member for member in _in_dependency_order(needs) if member.type is not MemberType.COLLECTION]


def rulebook_text(members: list[Member]) -> str:
    """Of the rulebooks among them, as one text."""
    sources = [member.source for member in members if member.type is MemberType.RULEBOOK]
    return "\n".join(yamltext.parse(text.decode(files.read(source)))[1] for source in sources)


def _needs_from(start: Member, collections: dict[str, Any]) -> dict[Member, list[Member]]:
    """Every member that can be reached from this one, with those that it names."""
    needs: dict[Member, list[Member]] = {}
    waiting = [start]
    while waiting:
        member = waiting.pop(0)
        if member in needs:
            continue
        needs[member] = _named_by(member, collections)
        for needed in needs[member]:
            if not _is_shipped(needed, collections):
                raise _unknown(member, needed.type, needed.name)
        waiting += needs[member]
    return needs


def _in_dependency_order(needs: dict[Member, list[Member]]) -> list[Member]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        needed_first = error.args[1]
        cycle = " -> ".join(member.name for member in reversed(needed_first))
        finding = f"a dependency cycle in {ROOT}: {cycle}."
        raise Problem("dependency-cycle", finding, "Remove one of these links.") from None


def _is_shipped(member: Member, collections: dict[str, Any]) -> bool:
    if member.type is MemberType.COLLECTION:
        return member.name in collections
    return member.source.is_file()


def _named_by(member: Member, collections: dict[str, Any]) -> list[Member]:
    if member.type is MemberType.COLLECTION:
        return _members(collections[member.name])
    return _dependencies(member)


def _collections() -> dict[str, Any]:
    path = ROOT / "collections.yaml"
    try:
        document = yamltext.load(text.decode(files.read(path)))
    except yamltext.BadYaml as error:
        raise _unreadable(path, error) from None
    if not isinstance(document, dict) or not all(isinstance(members, dict) for members in document.values()):
        raise Problem("invalid-collections", f"{path} should map each collection's name to its members by type.")
    return document


def _members(collection: dict[str, Any]) -> list[Member]:
    """A collection lists them under each type's plural."""
    members = []
    for member_type in MemberType:
        names = yamltext.list_of(collection.get(f"{member_type}s"))
        members += [Member(member_type, name) for name in names]
    return members


def _dependencies(member: Member) -> list[Member]:
    fields = _fields_of(member)
    if member.type is MemberType.SKILL and fields.get("deploy") != "declared":
        raise Problem("unknown-member", f"{member.source} is not declared.", "Add `deploy: declared` to its metadata.")
    return [_dependency(member, written) for written in yamltext.list_of(fields.get("dependencies"))]


def _dependency(member: Member, written: str) -> Member:
    """It is written `TYPE:NAME`, or as a skill's bare name."""
    type_word, _, name = written.rpartition(":")
    try:
        return Member(MemberType(type_word or MemberType.SKILL), name)
    except ValueError:
        raise _unknown(member, type_word, name) from None


def _fields_of(member: Member) -> dict[str, Any]:
    """Its frontmatter, with what stands under `metadata` brought to the top."""
    try:
        fields = yamltext.parse(text.decode(files.read(member.source)))[0] or {}
    except yamltext.BadYaml as error:
        raise _unreadable(member.source, error) from None
    metadata = fields.get("metadata")
    return {**fields, **metadata} if isinstance(metadata, dict) else fields


def _unknown(named_by: Member, type_word: str, name: str) -> Problem:
    finding = f"{named_by} names the {type_word} '{name}', which {ROOT} lacks."
    return Problem("unknown-member", finding, "Correct the name.")


def _unreadable(path: Path, error: Exception) -> Problem:
    return Problem("invalid-collections", f"cannot read {path}: {error}.", "Mend the file.")
