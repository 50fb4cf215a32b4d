"""Finding the texts and lessons that are most alike, by the cosine of stemmed TF-IDF vectors."""

import heapq
import math
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from feedback_tools.lessons import words
from feedback_tools.store.catalog import Catalog, Wording

Vector = dict[str, float]
MOST_MATCHES = 5
FAINT = 0.03  # below this, two texts share only a common word or two

# A text's title and first paragraph state its rule; the rest tells the story of one occasion.
_TITLE_WEIGHT = 3
_OPENING_WEIGHT = 2
_TITLE_SHARE = 1 / 3  # of the score comes from comparing the titles alone
_CHARACTERS_READ = 6000
# These bound the work for each text, so that the whole grows in line with the number of texts.
_TERMS_KEPT = 100
_TEXTS_PER_TERM = 50


def vectors(texts: Iterable[tuple[str, str]]) -> list[Vector]:
    """A vector for each (title, body). Only vectors from one call can be compared."""
    titles, counts = [], []
    for title, body in texts:
        title_words = list(map(sys.intern, words.words(title)))
        titles.append(title_words)
        counts.append(_weighted_count(title_words, body))
    vocabulary = set().union(*counts) - words.STOP_WORDS
    stem_of = {word: sys.intern(stem) for word, stem in words.stems(vocabulary).items()}
    texts_with: Counter[str] = Counter()
    for number, count in enumerate(counts):
        counts[number] = _stemmed(count, stem_of)
        texts_with.update(counts[number].keys())
    rarity = {stem: math.log((len(counts) + 1) / found) + 0.1 for stem, found in texts_with.items()}
    made = []
    while counts:  # from the end, so that each count is freed as its vector is made
        whole = _weights(counts.pop(), rarity, 1 - _TITLE_SHARE)
        heading = _weights(_stemmed(dict.fromkeys(titles.pop(), 1), stem_of), rarity, _TITLE_SHARE)
        made.append(_vector(heading, whole, texts_with))
    return made[::-1]


def _weighted_count(title_words: list[str], body: str) -> dict[str, int]:
    opening, _, rest = body[:_CHARACTERS_READ].partition("\n\n")
    weighted = title_words * _TITLE_WEIGHT + words.words(opening) * _OPENING_WEIGHT + words.words(rest)
    return dict(Counter(map(sys.intern, weighted)))


def _vector(heading: list[tuple[str, float]], whole: list[tuple[str, float]], texts_with: Counter[str]) -> Vector:
    """The strongest of the terms that another text has too. A `^` keeps the title's terms apart."""
    terms = [(sys.intern(f"^{stem}"), weight) for stem, weight in heading if texts_with[stem] > 1]
    terms += [(stem, weight) for stem, weight in whole if texts_with[stem] > 1]
    return dict(sorted(terms, key=itemgetter(1), reverse=True)[:_TERMS_KEPT])


def _stemmed(count: dict[str, int], stem_of: dict[str, str]) -> dict[str, int]:
    stemmed: dict[str, int] = {}
    for word, times in count.items():
        if stem := stem_of.get(word):
            stemmed[stem] = stemmed.get(stem, 0) + times
    return stemmed


def _weights(count: dict[str, int], rarity: dict[str, float], share: float) -> list[tuple[str, float]]:
    """Scaled so that two equal texts get this share of a score of 1."""
    weights = [(1 + math.log(times)) * rarity[stem] for stem, times in count.items()]
    scale = math.sqrt(share) / (math.hypot(*weights) or 1)
    return [(stem, weight * scale) for stem, weight in zip(count, weights, strict=True)]


class Neighbours:
    def __init__(self, candidates: list[Vector]) -> None:
        self._candidates = candidates
        heaps: dict[str, list[tuple[float, int]]] = {}
        for number, vector in enumerate(candidates):
            for stem, weight in vector.items():
                heap = heaps.setdefault(stem, [])
                if len(heap) < _TEXTS_PER_TERM:
                    heapq.heappush(heap, (weight, number))
                elif weight > heap[0][0]:
                    heapq.heapreplace(heap, (weight, number))
        # Packed, since a search of a large store otherwise spends its time fetching scattered tuples from memory.
        self._strongest: dict[str, tuple[array[float], array[int]]] = {}
        while heaps:
            stem, heap = heaps.popitem()
            weights, numbers = zip(*heap, strict=True)
            self._strongest[stem] = array("d", weights), array("i", numbers)

    def nearest(self, query: Vector, limit: int, floor: float = 0.0) -> list[tuple[int, float]]:
        """Positions among the candidates with their scores, best first."""
        rough: dict[int, float] = {}
        for stem, own in query.items():
            for weight, number in zip(*self._strongest.get(stem, ()), strict=True):
                rough[number] = rough.get(number, 0.0) + own * weight
        shortlist = heapq.nlargest(limit * 4, rough, key=rough.__getitem__)
        scored = [(number, _cosine(query, self._candidates[number])) for number in shortlist]
        near = [(number, score) for number, score in scored if score > floor]
        return sorted(near, key=_best_first)[:limit]


def _best_first(scored: tuple[int, float]) -> tuple[float, int]:
    """Rounded, so that the order in which floats were summed breaks no tie."""
    number, score = scored
    return -round(score, 9), number


def _cosine(one: Vector, other: Vector) -> float:
    return sum(one[stem] * other[stem] for stem in one.keys() & other.keys())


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
    found = vectors((wording.summary, wording.text) for wording in wordings)
    finder = LessonFinder(wordings, found)
    similar = {}
    for wording, vector in zip(wordings, found, strict=True):
        if wording.event in asked:
            nearest = finder.nearest(vector, besides=wording.lesson)
            similar[wording.event] = tuple(near for near, score in nearest if score > floor)
    return similar
