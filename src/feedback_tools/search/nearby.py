"""The lessons in a store that are most like a text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from feedback_tools.search import similarity
from feedback_tools.search.similarity import Neighbours, Vector
from feedback_tools.store.catalog import Catalog, Wording

MOST_MATCHES = 5
FAINT = 0.03  # below this, two texts share only a common word or two


@dataclass(frozen=True)
class NearLesson:
    id: str
    summary: str


class LessonFinder:
    def __init__(self, wordings: Sequence[Wording], vectors: list[Vector]) -> None:
        self._wordings = wordings
        self._neighbours = Neighbours(vectors)

    def nearest(self, query: Vector, besides: str | None = None) -> list[tuple[NearLesson, float]]:
        """One wording of each of the nearest lessons, with its score."""
        best: dict[str, tuple[NearLesson, float]] = {}
        for number, score in self._neighbours.nearest(query, MOST_MATCHES * 2, FAINT):
            wording = self._wordings[number]
            best.setdefault(wording.lesson, (NearLesson(wording.event, wording.summary), score))
        return [match for lesson, match in best.items() if lesson != besides][:MOST_MATCHES]


def lessons_near(catalog: Catalog, event_ids: Iterable[str], floor: float = FAINT) -> dict[str, tuple[NearLesson, ...]]:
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
