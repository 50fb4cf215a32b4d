"""The instructions that people wrote for their agents: which files hold them, where they hold, and since when."""

import glob
import os
import re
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

_FRONTMATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:)(?:.*\n)*?---[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_BULLET = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|[•・])")
_LEADS_IN = re.compile(r"[:\uff1a][*_\s]*$")
# Two words, or as much in a script without spaces. A longer heading may be a rule in itself.
_MERE_TITLE = re.compile(r"[\w/&-]+(?: [\w/&-]+)?|[^`]{0,4}", re.ASCII)
_OTHER_PEOPLES = ("node_modules", "vendor", "third_party", "site-packages")
_OUR_RULEBOOK = "feedback-routing.md"
_MOST_FOLDERS = 20_000  # of one project


@dataclass(frozen=True)
class InstructionFile:
    path: Path
    text: str  # with our own block blanked
    scope: Scope
    project: Path | None  # the first that has it
    hosts: tuple[str, ...]


@dataclass(frozen=True)
class Instruction:
    path: Path
    line: int
    last_line: int
    heading: str
    text: str  # its lines as written, below the lead-ins or the table's head that it depends on
    since: str | None = None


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
            yield InstructionFile(source.path, content, Scope(paths=source.paths), None, (host.name,))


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
                yield InstructionFile(source.path, content, Scope((repo,), paths), top, (host.name,))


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
    return replace(copies[0], scope=scope, hosts=widest([each.hosts for each in copies]))


def _dated(env: Env, copies: list[InstructionFile]) -> list[Instruction]:
    """Copies in several projects share one date: the latest, so that none is accused too early."""
    first = copies[0]
    by_project = {each.project: each for each in reversed(copies)} if first.project else {None: first}
    dates = [dating.of_lines(env, each.path, each.text) for each in by_project.values()]

    def since(instruction: Instruction) -> str | None:
        lines = dating.wordings(instruction.text)
        return max((known[line] for known in dates for line in lines if line in known), default=None)

    return [replace(each, since=since(each)) for each in split(first.path, first.text)]


# Instructions


def split(path: Path, content: str) -> Iterator[Instruction]:
    """Bullets, paragraphs and rows. A bullet keeps those nested in it, unless it only leads in to them."""
    lines = _FRONTMATTER.sub(lambda header: "\n" * header[0].count("\n"), content).split("\n")
    heading = ""
    leads: list[tuple[int, str]] = []  # each with the indent that a bullet must pass to stand under it
    for first, last in _spans(lines):
        opening, written = lines[first], "\n".join(lines[first : last + 1]).strip()
        is_listed, is_row = _BULLET.match(opening), opening.lstrip().startswith("|")
        depth = _indent(opening) if is_listed or is_row else -1
        leads = [lead for lead in leads if lead[0] < depth]
        if titled := _HEADING.match(opening):
            heading = titled[1].strip()
            if _MERE_TITLE.fullmatch(heading):
                continue
        if any(map(str.isalpha, written)):
            yield Instruction(path, first + 1, last + 1, heading, "\n".join([*(lead for _, lead in leads), written]))
        if is_row and re.fullmatch(r"[\s|:]*-[\s|:-]*", "".join(lines[last + 1 : last + 2])):
            leads.append((depth - 1, written))
        elif _LEADS_IN.search(written) and not is_row:
            leads.append((depth, written if is_listed else lines[last].strip()))


def _spans(lines: list[str]) -> list[tuple[int, int]]:
    """The first and last index of each heading and instruction. Code goes with the words above it."""
    spans: list[tuple[int, int]] = []
    in_code = list(markdown.fenced(lines))
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        first, last = spans[-1] if spans else (0, 0)
        opening = lines[first]
        is_nested = _BULLET.match(opening) and _indent(line) > _indent(opening)
        if not spans or _HEADING.match(opening):
            goes_on = False
        elif in_code[number]:
            goes_on = any(map(str.isalpha, opening)) or in_code[first]
        elif _HEADING.match(line) or "|" in (line.lstrip()[0], opening.lstrip()[0]):
            goes_on = False
        elif _BULLET.match(line):
            goes_on = bool(is_nested and not (first == last and _LEADS_IN.search(opening)))
        else:
            goes_on = bool(is_nested or (last == number - 1 and not _LEADS_IN.search(line)))
        if goes_on:
            spans[-1] = first, number
        else:
            spans.append((number, number))
    return spans


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
