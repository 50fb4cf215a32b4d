"""The instructions that people wrote for their agents: which files hold them, where they hold, and since when."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, files, markdown
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts import delivery
from feedback_tools.hosts.repositories import Repositories
from feedback_tools.intake import dating
from feedback_tools.records.projects import Scope
from feedback_tools.rules import guidance
from feedback_tools.rules.guidance import GuidanceFile, GuidanceType
from feedback_tools.rules.splitting import Instruction as Instruction
from feedback_tools.rules.splitting import split

_OTHER_PEOPLES = ("node_modules", "vendor", "third_party", "site-packages")
_OUR_RULEBOOK = "feedback-routing.md"
_MOST_FOLDERS = 20_000  # of one project


@dataclass(frozen=True)
class InstructionFile:
    path: Path
    text: str  # with our own block blanked
    scope: Scope
    project: Path | None  # the first that has it


@dataclass(frozen=True)
class Found:
    files: tuple[InstructionFile, ...]
    instructions: tuple[Instruction, ...]
    skipped: dict[Path, str]  # with the cause


def find(env: Env, project: Path | None) -> Found:
    """In the user's guidance, and in this project's or that of each one with transcripts."""
    skipped: dict[Path, str] = {}
    copies: dict[str, list[InstructionFile]] = defaultdict(list)
    for file in _of_user(env, skipped):
        copies[file.text.strip()].append(file)
    users = {files.real(file.path) for same in copies.values() for file in same}
    for folder in [files.real(project)] if project else _projects(env):
        env.progress(f"Reading the guidance of {env.tilde(folder)}")
        for file in _of_project(env, folder, skipped):
            copies[file.text.strip()].append(file)
    found = [(_as_one(same), _dated(env, same)) for same in copies.values()]
    return Found(
        tuple(file for file, instructions in found if instructions),
        tuple(each for _, instructions in found for each in instructions),
        {path: why for path, why in skipped.items() if path in users or files.real(path) not in users},
    )


# Files


def _projects(env: Env) -> list[Path]:
    repositories = Repositories(env)
    # A repository of dotfiles may lie around a project, and a bare one has no files.
    folders = {
        started if env.home.is_relative_to(each.folder) or os.path.isfile(f"{each.folder}/HEAD") else each.folder
        for started, each in repositories.of_sessions().items()
    }
    repositories.remember()
    return sorted(Path(folder) for folder in folders if checkouts.is_here(folder))


def _of_user(env: Env, skipped: dict[Path, str]) -> Iterator[InstructionFile]:
    for host in hosts.every(env):
        for source, content in _read(env, list(guidance.sources_in(host.guidance.of_user())), skipped):
            yield InstructionFile(source.path, content, Scope(paths=source.paths), None)


def _of_project(env: Env, folder: Path, skipped: dict[Path, str]) -> Iterator[InstructionFile]:
    top = checkouts.top_of(folder)
    top = top if top and not env.home.is_relative_to(top) else None
    remote, redact = top and checkouts.remotes_of(top).own, Redactor(env.home)
    repo = redact.name(remote) if remote else glob.escape(redact.folder(str(checkouts.root_of(top) if top else folder)))
    top = top or folder
    for level in [top, *top.parents, *_subfolders(env, top)]:
        below = level.relative_to(top).as_posix() if top in level.parents else ""
        for host in hosts.every(env):
            for source, content in _read(env, guidance.sources_at(host, level), skipped):
                paths = tuple(_under(below, each) for each in source.paths or ["**"]) if below else source.paths
                yield InstructionFile(source.path, content, Scope((repo,), paths), top)


def _under(folder: str, pattern: str) -> str:
    bare = pattern.removeprefix("!")
    anchored = bare if "/" in bare or bare == "**" else f"**/{bare}"
    return f"{pattern.removesuffix(bare)}{folder}/{anchored}"


def _subfolders(env: Env, top: Path) -> Iterator[Path]:
    """Those that may have guidance of their own, but for dependencies and other checkouts."""
    if env.home.is_relative_to(top):
        return
    places = [path for host in hosts.every(env) for kind in host.guidance.of_project([top]) for path in kind]
    telling = {path.relative_to(top).parts[0] for path in places if top in path.parents}
    for folder, subfolders, names in islice(os.walk(top), _MOST_FOLDERS):
        held = {*subfolders, *names}
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _OTHER_PEOPLES)
        if folder != str(top) and ".git" in held:
            subfolders.clear()
        elif folder != str(top) and held & telling:
            yield Path(folder)


def _read(env: Env, sources: list[GuidanceFile], skipped: dict[Path, str]) -> Iterator[tuple[GuidanceFile, str]]:
    """Without skills, and without what we wrote."""
    wanted = [each for each in sources if each.type in (GuidanceType.GENERAL, GuidanceType.RULEBOOK)]
    for source, content in guidance.read(env, wanted, skipped.setdefault):
        if source.path.name != _OUR_RULEBOOK and not delivery.is_copy(content):
            yield source, markdown.without_block(content)


def _as_one(copies: list[InstructionFile]) -> InstructionFile:
    """The first, holding wherever any of them does."""

    def widest(limits: list[tuple[str, ...]]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for limit in limits for each in limit)) if all(limits) else ()

    scope = Scope(widest([each.scope.repos for each in copies]), widest([each.scope.paths for each in copies]))
    return replace(copies[0], scope=scope)


def _dated(env: Env, copies: list[InstructionFile]) -> list[Instruction]:
    """Copies in several projects share one date: the latest, so that none is accused too early."""
    first = copies[0]
    by_project = {each.project: each for each in reversed(copies)} if first.project else {None: first}
    dates = [dating.of_lines(env, each.path, each.text) for each in by_project.values()]

    def since(instruction: Instruction) -> str | None:
        lines = dating.wordings(instruction.text)
        return max((known[line] for known in dates for line in lines if line in known), default=None)

    return [replace(each, since=since(each)) for each in split(first.path, first.text)]
