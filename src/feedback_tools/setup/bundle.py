"""What we ship: the program, and the skills and rulebooks in their collections."""

import os
import shutil
import sys
import sysconfig
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from feedback_tools.base import files, text, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import Word

_PACKAGED = Path(__file__).parent / "data"
CHECKOUT = None if _PACKAGED.is_dir() else Path(__file__).resolve().parents[3]
ROOT = CHECKOUT or _PACKAGED
SKILLS = ROOT / "skills"
RULEBOOKS = ROOT / "rulebooks"
RECOMMENDED = "recommended"
PROGRAM = "feedback-tools"


def executable(env: Env) -> Path:
    """The file that runs this copy of the CLI."""
    if CHECKOUT and os.name != "nt":
        return CHECKOUT / "bin" / PROGRAM
    folders = (sysconfig.get_path("scripts"), os.path.dirname(sys.argv[0]), env.variables.get("PATH", ""))
    found = shutil.which(PROGRAM, path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise Problem(
            "cli-not-found", f"cannot find the {PROGRAM} program.", "Install the package with pipx or uv tool."
        )
    return Path(found).absolute()


def program_link(env: Env) -> Path:
    """Where `install` links the program, so that it runs by name."""
    return env.home / ".local" / "bin" / PROGRAM


def program_on_path(env: Env) -> str | None:
    return shutil.which(PROGRAM, path=env.variables.get("PATH", ""))


def program_for_hooks(env: Env) -> str | None:
    """What the line that `install` writes would run: the link, or else the program on PATH."""
    return shutil.which(PROGRAM, path=str(program_link(env).parent)) or program_on_path(env)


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
    needs: dict[Member, list[Member]] = {}
    waiting = [Member(MemberType.COLLECTION, name)]
    while waiting:
        member = waiting.pop(0)
        if member not in needs:
            needs[member] = _named_by(member, collections)
            waiting += needs[member]
    try:
        return [each for each in TopologicalSorter(needs).static_order() if each.type is not MemberType.COLLECTION]
    except CycleError as error:
        cycle = " -> ".join(member.name for member in reversed(error.args[1]))
        finding = f"a dependency cycle in {ROOT}: {cycle}."
        raise Problem("dependency-cycle", finding, "Remove one of these links.") from None


def rulebook_text(members: list[Member]) -> str:
    """Of the rulebooks among them, as one text."""
    sources = [member.source for member in members if member.type is MemberType.RULEBOOK]
    return "\n".join(yamltext.parse(text.decode(files.read(source)))[1] for source in sources)


def _named_by(member: Member, collections: dict[str, Any]) -> list[Member]:
    """What it needs directly. Raises if we do not ship one."""
    if member.type is MemberType.COLLECTION:  # it lists them under each type's plural
        listed = collections[member.name]
        named = [Member(kind, name) for kind in MemberType for name in yamltext.list_of(listed.get(f"{kind}s"))]
    else:
        named = _dependencies(member)
    for each in named:
        if not (each.name in collections if each.type is MemberType.COLLECTION else each.source.is_file()):
            raise _unknown(member, each.type, each.name)
    return named


def _collections() -> dict[str, Any]:
    path = ROOT / "collections.yaml"
    try:
        document = yamltext.load(text.decode(files.read(path)))
    except yamltext.BadYaml as error:
        raise _unreadable(path, error) from None
    if not isinstance(document, dict) or not all(isinstance(members, dict) for members in document.values()):
        raise Problem("invalid-collections", f"{path} should map each collection's name to its members by type.")
    return document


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
