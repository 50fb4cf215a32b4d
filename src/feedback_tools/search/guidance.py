"""What the agent is told, found in the files that its hosts read."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, markdown, marked_block, text
from feedback_tools.base.env import Env, expand
from feedback_tools.base.errors import cause
from feedback_tools.hosts.protocol import GuidancePlaces
from feedback_tools.memories import memory
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.search.passages import GuidanceFile, GuidanceType, Passage, split
from feedback_tools.store import checkouts

__all__ = ["Passage", "of_memories", "of_project", "of_user"]

_IMPORT_DEPTH = 5
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_FOLDER_DEPTH = 6


def of_user(env: Env) -> list[Passage]:
    return _passages(env, _sources_in([host.user_guidance() for host in hosts.every(env)]))


def of_project(env: Env, folder: Path) -> list[Passage]:
    """From the folder upwards, as a host reads it."""
    levels = list(dict.fromkeys([folder, *folder.parents, checkouts.root_of(folder)]))
    return _passages(env, _sources_in([host.project_guidance(levels) for host in hosts.every(env)]))


def of_memories(env: Env, stores: Iterable[MemoryStore]) -> list[Passage]:
    sources = []
    for contents in memory.survey(env, list(stores)):
        for each in contents.memories:
            sources.append(GuidanceFile(each.path, GuidanceType.MEMORY, each.path.stem))
    return _passages(env, sources)


def _sources_in(all_places: list[GuidancePlaces]) -> Iterator[GuidanceFile]:
    for places in all_places:
        yield from (
            GuidanceFile(path, GuidanceType.GENERAL, path.name) for path in places.general if os.path.isfile(path)
        )
        for folder in places.folders:
            yield from _sources_under(folder / "rules", GuidanceType.RULEBOOK)
            for path in sorted(folder.glob("skills/*/SKILL.md")):
                yield GuidanceFile(path, GuidanceType.SKILL, path.parent.name)
            yield from _sources_under(folder / "commands", GuidanceType.SKILL)
            yield from _sources_under(folder / "agents", GuidanceType.SUBAGENT)
        for folder in places.rulebook_folders:
            yield from _sources_under(folder, GuidanceType.RULEBOOK)


def _sources_under(folder: Path, of_type: GuidanceType) -> list[GuidanceFile]:
    return [GuidanceFile(path, of_type, path.stem) for path in _markdown_under(folder)]


def _markdown_under(top: Path) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        depth = len(Path(folder).relative_to(top).parts)
        if real in visited or depth > _FOLDER_DEPTH:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders.sort()
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(".md"))


def _passages(env: Env, sources: Iterable[GuidanceFile]) -> list[Passage]:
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
        passages += _without_repeats(source, content, passages)
        if source.type in (GuidanceType.GENERAL, GuidanceType.RULEBOOK) and depth < _IMPORT_DEPTH:
            pending += [
                (GuidanceFile(path, source.type, path.name), depth + 1) for path in _imports(env, source, content)
            ]
    return passages


def _without_repeats(source: GuidanceFile, content: str, earlier: list[Passage]) -> list[Passage]:
    """We give each host the same skills, and in a block the same rules. One copy tells as much as all."""
    if source.type is GuidanceType.SKILL:
        repeats = {each.text for each in earlier if (each.source.type, each.source.name) == (source.type, source.name)}
    elif block := text.one_line(marked_block.text_in(content)):
        repeats = {each.text for each in earlier if each.text in block}
    else:
        repeats = set()
    return [passage for passage in split(source, content) if passage.text not in repeats]


def _imports(env: Env, source: GuidanceFile, content: str) -> Iterator[Path]:
    for found in _IMPORT.finditer(markdown.prose(content)):
        typed = found[1].replace("\\ ", " ").partition("#")[0]
        for spelling in (typed, typed.rstrip(".,;:)")):  # a sentence may go on after the path
            path = expand(spelling, env.home, source.path.parent)
            if os.path.isfile(path):
                yield path
                break
