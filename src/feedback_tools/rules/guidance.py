"""What already says something like this: guidance, a project's memories, and lessons in the stores."""

import errno
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, files, markdown, text, yamltext
from feedback_tools.base.env import Env, expand
from feedback_tools.base.errors import cause
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import Word, one_line
from feedback_tools.hosts import delivery, projects, selection
from feedback_tools.hosts.host import GuidancePlaces, Host
from feedback_tools.lessons import search, similarity
from feedback_tools.lessons.search import Filters
from feedback_tools.lessons.similarity import FAINT, MOST_MATCHES, NearLesson, Neighbours
from feedback_tools.memories import memory
from feedback_tools.records.projects import Project
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store

_STARTS_PASSAGE = re.compile(r"\s*(?:[-*+] |\d+[.)] |#|\||---|[a-z-]+:(?: |$))")
_COMMENT = re.compile(r"(?s)<!--.{0,2000}?-->")
_IN_OUR_SKILLS = "Bash(feedback-tools "
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+)")
_GLOBS = re.compile(r"(?m)^(?:paths|globs|applyTo):(.*(?:\n[ \t-].*)*)")
_GLOB = re.compile(r"""(?:\{[^{}]*\}|\[[^][\s,"'*]*\](?=[^\s,])|[^\s,"'\[\]])+""")
_IMPORT_DEPTH = 5
_FOLDER_DEPTH = 6
_MOST_PASSAGES = 10
_WORDS_OF_A_RULE = 3  # a heading this long may be a rule in itself


class GuidanceType(Word):
    GENERAL = "general"
    RULEBOOK = "rulebook"
    SKILL = "skill"
    SUBAGENT = "subagent"
    MEMORY = "memory"


@dataclass(frozen=True)
class GuidanceFile:
    path: Path
    type: GuidanceType
    name: str
    within: Path | None = None  # a project may be a stranger's, so its links and imports must stay in this folder
    paths: tuple[str, ...] = ()  # once it is read, the globs for which it holds


@dataclass(frozen=True)
class Passage:
    source: GuidanceFile
    line: int
    heading: str
    text: str

    @property
    def title_and_body(self) -> tuple[str, str]:
        """For similarity, in which its own words count for more than where it stands."""
        return self.text[:2000], f"\n\n{self.heading} {self.source.name}"


def split(source: GuidanceFile, content: str) -> Iterator[Passage]:
    """A passage is a paragraph, a list item or a table row."""
    header = _header(content)
    header_lines = header.count("\n") + 1 if header else 0
    lines = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), content).split("\n")  # each keeps its number
    if _IN_OUR_SKILLS in header:  # their examples of feedback would pass for the user's guidance
        lines = [line.partition(". ")[0] if line.startswith("description:") else "" for line in lines]
    heading = ""
    for number, block in _blocks(lines).items():
        passage = text.one_line(" ".join(block))
        if passage.startswith("#"):
            heading = passage.lstrip("# ")
            if len(heading.split()) < _WORDS_OF_A_RULE:
                continue
        if number <= header_lines and not passage.startswith("description:"):
            continue
        if any(map(str.isalpha, passage)):
            yield Passage(source, number, heading, passage)


def _header(content: str) -> str:
    try:
        header, _ = yamltext.split(content)
    except ValueError:
        return ""
    return header or ""


def _blocks(lines: list[str]) -> dict[int, list[str]]:
    """The lines of each passage, by the number of its first."""
    blocks: dict[int, list[str]] = {}
    start = 1
    for number, (above, line) in enumerate(pairwise(["", *lines]), start=1):
        if not line.strip():
            continue
        if not above.strip() or above.startswith(("#", "---")) or _STARTS_PASSAGE.match(line):
            start = number
        blocks.setdefault(start, []).append(line)
    return blocks


def of_user(env: Env) -> list[Passage]:
    return _passages(env, [source for host in hosts.every(env) for source in sources_in(host.guidance.of_user())])


def of_project(env: Env, folder: Path) -> list[Passage]:
    sources = [each for level in levels_of(folder) for host in hosts.every(env) for each in sources_at(host, level)]
    return _passages(env, sources)


def levels_of(folder: Path) -> list[Path]:
    """From the folder upwards, as a host reads it."""
    return list(dict.fromkeys([folder, *folder.parents, checkouts.root_of(folder)]))


def loaded_files(env: Env, host: Host, folder: Path) -> list[Path]:
    """The real paths of the files that a session of this host begins with in this folder, imports included."""
    sources = sources_in(host.guidance.at_start(folder))
    found = read(env, sources, lambda _path, _cause: None, text.decode, host.guidance.follows_imports)
    return [files.real(source.path) for source, _ in found if not source.paths]


def sources_at(host: Host, level: Path) -> list[GuidanceFile]:
    """A project's files in one folder."""
    top = checkouts.top_of(level)
    within = files.real(top if top and not host.env.home.is_relative_to(top) else level)
    # What lies in the home folder or above it is the user's own.
    confined = None if host.env.home.is_relative_to(level) else within
    return [replace(source, within=confined) for source in sources_in(host.guidance.of_project([level]))]


def sources_in(places: GuidancePlaces) -> Iterator[GuidanceFile]:
    yield from (GuidanceFile(path, GuidanceType.GENERAL, path.name) for path in places.general if os.path.lexists(path))
    for folder in places.folders:
        yield from _sources_under(folder / "rules", GuidanceType.RULEBOOK)
        for path in sorted(folder.glob("skills/*/SKILL.md")):
            yield GuidanceFile(path, GuidanceType.SKILL, path.parent.name)
        yield from _sources_under(folder / "commands", GuidanceType.SKILL)
        yield from _sources_under(folder / "agents", GuidanceType.SUBAGENT)
    for folder in places.rulebook_folders:
        yield from _sources_under(folder, GuidanceType.RULEBOOK)


def _sources_under(top: Path, of_type: GuidanceType) -> Iterator[GuidanceFile]:
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        depth = len(Path(folder).relative_to(top).parts)
        if real in visited or depth > _FOLDER_DEPTH:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders.sort()
        paths = [Path(folder, name) for name in sorted(names) if name.lower().endswith((".md", ".mdc"))]
        yield from (GuidanceFile(path, of_type, path.stem) for path in paths)


def _legible(data: bytes) -> str:
    content = text.decode_saved(data)
    if "\0" in content:
        raise OSError(errno.EINVAL, "not text")
    return content


def read(
    env: Env,
    sources: Iterable[GuidanceFile],
    skip: Callable[[Path, str], object],
    decode: Callable[[bytes], str] = _legible,
    imports: bool = True,
) -> Iterator[tuple[GuidanceFile, str]]:
    """Each file with its text, and then those that they import. `skip` is told of each that is passed over, and why."""
    seen = set()
    pending = [(source, 0) for source in sources]
    for source, depth in pending:  # grows as imports are found
        if (real := files.real(source.path)) in seen:
            continue
        if source.within and (not real.is_relative_to(source.within) or ".git" in real.parts):
            skip(source.path, "it lies outside the project's files")
            continue
        seen.add(real)
        try:
            content = decode(files.read(source.path))
        except OSError as error:
            skip(source.path, cause(error))
            continue
        paths = source.paths if depth else _globs_in(_header(content))
        yield replace(source, paths=paths), content
        if imports and source.type in (GuidanceType.GENERAL, GuidanceType.RULEBOOK) and depth < _IMPORT_DEPTH:
            for path in _imports(env, source, content):
                pending.append((replace(source, path=path, name=path.name, paths=paths), depth + 1))


def _globs_in(header: str) -> tuple[str, ...]:
    """Read by pattern, since Cursor's bare `globs: *.ts` is not YAML."""
    listed = " ".join(_GLOBS.findall(re.sub(r"(?<!\S)#.*", "", header)))
    globs = tuple(glob for glob in _GLOB.findall(listed) if glob not in ("-", "null"))
    return () if {"**", "**/*"} & set(globs) or re.search(r"(?m)^alwaysApply: *true", header) else globs


def _passages(env: Env, sources: Iterable[GuidanceFile]) -> list[Passage]:
    passages: list[Passage] = []
    for source, content in read(env, sources, lambda path, why: env.warn(f"skipped {path}: {why}")):
        passages += _without_repeats(source, content, passages)
    return passages


def _without_repeats(source: GuidanceFile, content: str, earlier: list[Passage]) -> list[Passage]:
    """We give each host the same skills, and in a block the same rules. One copy tells as much as all."""
    if source.type is GuidanceType.SKILL:
        repeats = {each.text for each in earlier if (each.source.type, each.source.name) == (source.type, source.name)}
    elif block := text.one_line(markdown.text_in(content)):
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


@dataclass(frozen=True)
class GuidanceMatch:
    path: str
    line: int
    type: str
    name: str
    text: str


@dataclass(frozen=True)
class RuleInForce:
    name: str
    store: str
    text: str
    scope: str
    guarded: bool


class Told(Word):
    EVERYWHERE = "everywhere"
    HERE = "here"
    ELSEWHERE = "elsewhere"  # only in another project


@dataclass(frozen=True)
class EarlierLesson(NearLesson):
    store: str
    told: Told
    addressed_by: tuple[str, ...]


@dataclass(frozen=True)
class AlreadySaid:
    matches: tuple[GuidanceMatch, ...]
    lessons: tuple[EarlierLesson, ...]
    rules: tuple[RuleInForce, ...]


def find_guidance(env: Env, query: str, folder: Path, store_name: str | None, all_projects: bool) -> AlreadySaid:
    """Search guidance, memories and lessons. Without a store's name, in all the user's own that reach the project."""
    project = projects.project_at(env, folder)
    memory_stores = (
        selection.find(env, selection.Selection()) if all_projects else selection.stores_loaded_in(env, folder)
    )
    paths = [each.path for contents in memory.survey(env, list(memory_stores)) for each in contents.memories]
    paths += [
        path for host in hosts.every(env) for path in host.guidance.memory_files(None if all_projects else folder)
    ]
    remembered = _passages(env, [GuidanceFile(path, GuidanceType.MEMORY, path.stem) for path in paths])
    matches = tuple(_matches(query, of_project(env, folder) + of_user(env) + remembered, Redactor(env.home)))
    lessons: list[EarlierLesson] = []
    for store in _stores(env, store_name, project):
        with env.or_warn(f"the lessons of {store.name} were not searched: "):
            lessons += _lessons_like(env, query, store, project)
    return AlreadySaid(matches, tuple(lessons), tuple(_rules_in(env, project)))


def _rules_in(env: Env, project: Project) -> Iterator[RuleInForce]:
    with env.or_warn("rules were not read: "):
        for rule in delivery.rules_in_force(env):
            if rule.applies_in(project):
                yield RuleInForce(rule.name, rule.store, rule.text, rule.describe_reach(), rule.is_guarded)


def _matches(query: str, everything: list[Passage], redact: Redactor) -> Iterator[GuidanceMatch]:
    passages = list({(passage.source.path, passage.line): passage for passage in everything}.values())
    *vectors, asked = similarity.vectors([*(passage.title_and_body for passage in passages), (query, "")])
    # The vector has only words that some passage has. Synonyms and translations that none has must not weaken those.
    floor = FAINT * math.hypot(*asked.values())
    for number, _ in Neighbours(vectors).nearest(asked, _MOST_PASSAGES, floor):
        found, source = passages[number], passages[number].source
        yield GuidanceMatch(str(source.path), found.line, source.type, source.name, one_line(redact(found.text), 600))


def _stores(env: Env, store_name: str | None, project: Project) -> list[Store]:
    """A store that is named but has no feedback for here stands for all, since that must lie elsewhere."""
    with env.or_warn("lessons were not searched: "):
        reaching = [store for store in registry.present(env) if not store.team and store.reaches(project)]
        named = registry.resolve(env, store_name, with_project=True) if store_name else None
        if not (named and named.reaches(project) and Catalog(env, named).headings()):
            return reaching
        # A capture into the default store is passed on to these.
        return [named, *(store for store in reaching if store.is_dedicated and named.name == DEFAULT)]
    return []


def _lessons_like(env: Env, query: str, store: Store, project: Project) -> list[EarlierLesson]:
    """The best of each store are kept, since the scores of two stores cannot be compared."""
    catalog = Catalog(env, store)
    env.progress(f"Searching {store.name}")
    near, here = [], {heading.id for heading in catalog.seen_in(project)}
    for hit in search.search(catalog, query, Filters(tags=("feedback",)), MOST_MATCHES).best:
        if lesson := catalog.lesson(hit.lesson):
            told = Told.HERE if lesson.id in here else Told.ELSEWHERE
            if lesson.everywhere and not store.is_dedicated:
                told = Told.EVERYWHERE
            near.append(EarlierLesson(hit.lesson, lesson.shown.summary, store.name, told, lesson.addressed_by))
    return near
