"""What the agent is told, as passages that can be searched."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, frontmatter, markdown, text
from feedback_tools.base.env import Env, expand
from feedback_tools.base.errors import cause
from feedback_tools.hosts.protocol import GuidancePlaces
from feedback_tools.store import checkouts

_IMPORT_DEPTH = 5
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_STARTS_PASSAGE = re.compile(r"\s*(?:[-*+] |\d+[.)] |#|\||---|[a-z-]+:(?: |$))")
_FOLDER_DEPTH = 6


@dataclass(frozen=True)
class Source:
    path: Path
    type: str
    name: str


@dataclass(frozen=True)
class Passage:
    source: Source
    line: int
    heading: str
    text: str

    @property
    def title_and_body(self) -> tuple[str, str]:
        """For similarity, in which its own words count for more than where it stands."""
        return self.text[:2000], f"\n\n{self.heading} {self.source.name}"


def of_user(env: Env) -> list[Passage]:
    return _passages(env, _sources_in([host.user_guidance() for host in hosts.every(env)]))


def of_project(env: Env, folder: Path) -> list[Passage]:
    """From the folder upwards, as a host reads it."""
    levels = list(dict.fromkeys([folder, *folder.parents, checkouts.root_of(folder)]))
    return _passages(env, _sources_in([host.project_guidance(levels) for host in hosts.every(env)]))


def _sources_in(all_places: list[GuidancePlaces]) -> Iterator[Source]:
    for places in all_places:
        yield from _sources(places.general, places.folders)
        for folder in places.rulebook_folders:
            yield from (Source(path, "rulebook", path.stem) for path in _markdown_under(folder))


def _sources(general: Iterable[Path], folders: Iterable[Path]) -> Iterator[Source]:
    yield from (Source(path, "general", path.name) for path in general if os.path.isfile(path))
    for folder in folders:
        yield from (Source(path, "rulebook", path.stem) for path in _markdown_under(folder / "rules"))
        yield from (Source(path, "skill", path.parent.name) for path in sorted(folder.glob("skills/*/SKILL.md")))
        yield from (Source(path, "skill", path.stem) for path in _markdown_under(folder / "commands"))
        yield from (Source(path, "subagent", path.stem) for path in _markdown_under(folder / "agents"))


def _markdown_under(top: Path) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        if (real := os.path.realpath(folder)) in visited or len(Path(folder).relative_to(top).parts) > _FOLDER_DEPTH:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders.sort()
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(".md"))


def _passages(env: Env, sources: Iterable[Source]) -> list[Passage]:
    passages: list[Passage] = []
    seen = set()
    pending = [(source, 0) for source in sources]
    for source, depth in pending:  # grows as imports are found
        if (real := files.real(source.path)) in seen:
            continue
        seen.add(real)
        try:
            content = text.decode(files.read(source.path))
        except OSError as error:
            env.warn(f"skipped {source.path}: {cause(error)}")
            continue
        passages += _split(source, content)
        if source.type in ("general", "rulebook") and depth < _IMPORT_DEPTH:
            pending += [(Source(path, source.type, path.name), depth + 1) for path in _imports(env, source, content)]
    return passages


def _imports(env: Env, source: Source, content: str) -> Iterator[Path]:
    for found in _IMPORT.finditer(markdown.prose(content)):
        typed = found[1].replace("\\ ", " ").partition("#")[0]
        paths = [expand(spelling, env.home, source.path.parent) for spelling in (typed, typed.rstrip(".,;:)"))]
        yield from [path for path in paths if os.path.isfile(path)][:1]


def _split(source: Source, content: str) -> Iterator[Passage]:
    """A passage is a paragraph, a list item or a table row. Of the frontmatter, only the description instructs."""
    lines = re.sub(r"(?s)<!--.{0,2000}?-->", lambda comment: "\n" * comment[0].count("\n"), content).split("\n")
    try:
        header, _ = frontmatter.split(content)
    except ValueError:
        header = None
    if header and "Bash(feedback-tools " in header:
        # One of our own skills, whose examples of feedback would pass for the user's guidance. Keep only its purpose.
        lines = [line.partition(". ")[0] if line.startswith("description:") else "" for line in lines]
    header_lines = header.count("\n") + 1 if header else 0
    blocks: list[tuple[int, list[str]]] = []
    for number, (above, line) in enumerate(pairwise(["", *lines]), start=1):
        if line.strip():
            if not above.strip() or above.startswith(("#", "---")) or _STARTS_PASSAGE.match(line):
                blocks.append((number, []))
            blocks[-1][1].append(line)
    heading = ""
    for number, block in blocks:
        passage = text.one_line(" ".join(block))
        if passage.startswith("#"):
            heading = passage.lstrip("# ")
            if len(heading.split()) < 3:  # a longer one may be a rule in itself
                continue
        if any(map(str.isalpha, passage)) and (number > header_lines or passage.startswith("description:")):
            yield Passage(source, number, heading, passage)
