"""What already says something like this: guidance, and lessons in a store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.search import fulltext, guidance, similarity
from feedback_tools.search.fulltext import Filters
from feedback_tools.search.guidance import Passage
from feedback_tools.search.similarity import Neighbours, Vector
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Wording

MOST_MATCHES = 5
_MOST_PASSAGES = 10
_FAINT = 0.03  # below this, two texts share only a common word or two


@dataclass(frozen=True)
class GuidanceMatch:
    path: str
    line: int
    type: str
    name: str
    text: str


@dataclass(frozen=True)
class NearLesson:
    id: str
    summary: str


@dataclass(frozen=True)
class AlreadySaid:
    matches: tuple[GuidanceMatch, ...]
    lessons: tuple[NearLesson, ...]


class LessonFinder:
    def __init__(self, wordings: Sequence[Wording], vectors: list[Vector]) -> None:
        self._wordings = wordings
        self._neighbours = Neighbours(vectors)

    def nearest(self, query: Vector, besides: str | None = None) -> list[tuple[NearLesson, float]]:
        """One wording of each of the nearest lessons, with its score."""
        best: dict[str, tuple[NearLesson, float]] = {}
        for number, score in self._neighbours.nearest(query, MOST_MATCHES * 2, _FAINT):
            wording = self._wordings[number]
            best.setdefault(wording.lesson, (NearLesson(wording.event, wording.summary), score))
        return [match for lesson, match in best.items() if lesson != besides][:MOST_MATCHES]


def lessons_near(
    catalog: Catalog, event_ids: Iterable[str], floor: float = _FAINT
) -> dict[str, tuple[NearLesson, ...]]:
    """For each of these events, the other lessons that are most like it."""
    asked, wordings = set(event_ids), list(catalog.wordings())
    vectors = similarity.vectors((wording.summary, wording.text) for wording in wordings)
    finder = LessonFinder(wordings, vectors)
    similar = {}
    for wording, vector in zip(wordings, vectors, strict=True):
        if wording.event in asked:
            nearest = finder.nearest(vector, besides=wording.lesson)
            similar[wording.event] = tuple(near for near, score in nearest if score > floor)
    return similar


def find_guidance(env: Env, query: str, folder: Path, store_name: str) -> AlreadySaid:
    if not folder.is_dir():
        raise Problem("invalid-args", f"{folder} is not a folder. Give --project the project's folder.")
    best = _passages_like(query, guidance.of_project(env, folder) + guidance.of_user(env))
    redact = Redactor(env.home)
    matches = tuple(_match(passage, redact) for passage in best)
    return AlreadySaid(matches, _lessons_like(env, query, store_name))


def _passages_like(query: str, everything: list[Passage]) -> list[Passage]:
    by_place = {(passage.source.path, passage.line): passage for passage in everything}
    passages = list(by_place.values())
    texts = [passage.title_and_body for passage in passages]
    *vectors, asked = similarity.vectors([*texts, (query, "")])
    return [passages[number] for number, _ in Neighbours(vectors).nearest(asked, _MOST_PASSAGES, _FAINT)]


def _match(passage: Passage, redact: Redactor) -> GuidanceMatch:
    source = passage.source
    return GuidanceMatch(str(source.path), passage.line, source.type, source.name, one_line(redact(passage.text), 600))


def _lessons_like(env: Env, query: str, store_name: str) -> tuple[NearLesson, ...]:
    try:
        catalog = Catalog(env, registry.resolve(env, store_name, with_project=True))
    except (OSError, Problem) as error:
        env.warn(f"lessons were not searched: {env.explain(error)}")
        return ()
    env.progress(f"Searching {catalog.store.name}")
    near = []
    for hit in fulltext.search(catalog, query, Filters(tags=("feedback",)), MOST_MATCHES).best:
        if lesson := catalog.lesson(hit.lesson):
            near.append(NearLesson(hit.lesson, lesson.shown.summary))
    return tuple(near)
