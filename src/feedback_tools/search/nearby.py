"""What already says something like this: guidance, and lessons in a store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.search import guidance, similarity
from feedback_tools.search.similarity import Neighbours, Vector
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog, Filters, Wording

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
class Found:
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
    return {
        wording.event: tuple(near for near, score in finder.nearest(vector, besides=wording.lesson) if score > floor)
        for wording, vector in zip(wordings, vectors, strict=True)
        if wording.event in asked
    }


def find_guidance(env: Env, query: str, folder: Path, store_name: str) -> Found:
    if not folder.is_dir():
        raise Problem("invalid-args", f"{folder} is not a folder. Give --project the project's folder.")
    everything = guidance.of_project(env, folder) + guidance.of_user(env)
    passages = list({(passage.source.path, passage.line): passage for passage in everything}.values())
    *vectors, asked = similarity.vectors([*(passage.title_and_body for passage in passages), (query, "")])
    redact = Redactor(env.home)
    best = [passages[number] for number, _ in Neighbours(vectors).nearest(asked, _MOST_PASSAGES, _FAINT)]
    matches = [
        GuidanceMatch(str(p.source.path), p.line, p.source.type, p.source.name, one_line(redact(p.text), 600))
        for p in best
    ]
    return Found(tuple(matches), _lessons_like(env, query, store_name))


def _lessons_like(env: Env, query: str, store_name: str) -> tuple[NearLesson, ...]:
    try:
        catalog = Catalog(env, registry.resolve(env, store_name, with_project=True))
    except (OSError, Problem) as error:
        env.warn(f"lessons were not searched: {env.explain(error)}")
        return ()
    _, best = catalog.search(query, Filters(tags=("feedback",)), MOST_MATCHES)
    return tuple(NearLesson(id_, lesson.shown.summary) for _, id_ in best if (lesson := catalog.lesson(id_)))
