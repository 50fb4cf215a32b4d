"""What already says something like this: guidance, a project's memories, and lessons in the stores."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.records.project import Project
from feedback_tools.search import fulltext, guidance, similarity
from feedback_tools.search.fulltext import Filters
from feedback_tools.search.guidance import Passage
from feedback_tools.search.nearby import FAINT, MOST_MATCHES
from feedback_tools.search.similarity import Neighbours
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store

_MOST_PASSAGES = 10


@dataclass(frozen=True)
class GuidanceMatch:
    path: str
    line: int
    type: str
    name: str
    text: str


@dataclass(frozen=True)
class EarlierLesson:
    id: str
    summary: str
    store: str


@dataclass(frozen=True)
class AlreadySaid:
    matches: tuple[GuidanceMatch, ...]
    lessons: tuple[EarlierLesson, ...]


def find_guidance(
    env: Env, query: str, folder: Path, project: Project, memory_stores: Iterable[MemoryStore], store_name: str | None
) -> AlreadySaid:
    """Without a store's name, in all the user's own that reach the project."""
    told = guidance.of_project(env, folder) + guidance.of_user(env) + guidance.of_memories(env, memory_stores)
    redact = Redactor(env.home)
    matches = tuple(_match(passage, redact) for passage in _passages_like(query, told))
    lessons: list[EarlierLesson] = []
    for store in _stores(env, store_name, project):
        try:
            lessons += _lessons_like(env, query, store)
        except (OSError, Problem) as error:
            env.warn(f"the lessons of {store.name} were not searched: {env.explain(error)}")
    return AlreadySaid(matches, tuple(lessons))


def _passages_like(query: str, everything: list[Passage]) -> list[Passage]:
    by_place = {(passage.source.path, passage.line): passage for passage in everything}
    passages = list(by_place.values())
    texts = [passage.title_and_body for passage in passages]
    *vectors, asked = similarity.vectors([*texts, (query, "")])
    return [passages[number] for number, _ in Neighbours(vectors).nearest(asked, _MOST_PASSAGES, FAINT)]


def _match(passage: Passage, redact: Redactor) -> GuidanceMatch:
    source = passage.source
    return GuidanceMatch(str(source.path), passage.line, source.type, source.name, one_line(redact(passage.text), 600))


def _stores(env: Env, store_name: str | None, project: Project) -> list[Store]:
    """A store that is named but has no feedback for here stands for all, since that must lie elsewhere."""
    try:
        reaching = [store for store in registry.present(env) if not store.team and store.reaches(project)]
        named = registry.resolve(env, store_name, with_project=True) if store_name else None
        if not (named and named.reaches(project) and Catalog(env, named).ranked()):
            return reaching
        # A capture into the default store is passed on to these.
        return [named, *(store for store in reaching if store.is_dedicated and named.name == DEFAULT)]
    except (OSError, Problem) as error:
        env.warn(f"lessons were not searched: {env.explain(error)}")
        return []


def _lessons_like(env: Env, query: str, store: Store) -> list[EarlierLesson]:
    """The best of each store are kept, since the scores of two stores cannot be compared."""
    catalog = Catalog(env, store)
    env.progress(f"Searching {store.name}")
    near = []
    for hit in fulltext.search(catalog, query, Filters(tags=("feedback",)), MOST_MATCHES).best:
        if lesson := catalog.lesson(hit.lesson):
            near.append(EarlierLesson(hit.lesson, lesson.shown.summary, store.name))
    return near
