"""Nearest texts in bulk, by the cosine of stemmed TF-IDF vectors."""

import heapq
import math
import sys
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter

from feedback_tools.recall import words

Vector = dict[str, float]

# A text's title and first paragraph state its rule; the rest tells the story of one occasion.
_TITLE_WEIGHT = 3
_OPENING_WEIGHT = 2
_CHARACTERS_READ = 6000
# These bound the work for each text, so that the whole grows in line with the number of texts.
_TERMS_KEPT = 80
_TEXTS_PER_TERM = 50


def vectors(texts: Iterable[tuple[str, str]]) -> list[Vector]:
    """A vector for each (title, body). Only vectors from one call can be compared."""
    counts = [_count(title, body[:_CHARACTERS_READ]) for title, body in texts]
    stem_of = words.stems({word for count in counts for word in count} - words.STOP_WORDS)
    texts_with: Counter[str] = Counter()
    for number, count in enumerate(counts):
        stemmed: dict[str, int] = {}
        for word, times in count.items():
            if stem := stem_of.get(word):
                stem = sys.intern(stem)
                stemmed[stem] = stemmed.get(stem, 0) + times
        counts[number] = stemmed
        texts_with.update(stemmed.keys())
    rarity = {stem: math.log((len(counts) + 1) / found) + 0.1 for stem, found in texts_with.items()}
    counts.reverse()
    return [_unit(counts.pop(), rarity, texts_with) for _ in range(len(counts))]


def _count(title: str, body: str) -> dict[str, int]:
    opening, _, rest = body.partition("\n\n")
    found = words.words(title) * _TITLE_WEIGHT + words.words(opening) * _OPENING_WEIGHT + words.words(rest)
    return Counter(map(sys.intern, found))


def _unit(count: dict[str, int], rarity: dict[str, float], texts_with: Counter[str]) -> Vector:
    weights = [(stem, (1 + math.log(times)) * rarity[stem]) for stem, times in count.items()]
    length = math.hypot(*map(itemgetter(1), weights))
    shared = sorted((pair for pair in weights if texts_with[pair[0]] > 1), key=itemgetter(1), reverse=True)
    return {stem: weight / length for stem, weight in shared[:_TERMS_KEPT]}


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
        self._strongest = heaps

    def nearest(self, query: Vector, limit: int, floor: float = 0.0) -> list[tuple[int, float]]:
        """Positions among the candidates with their scores, best first."""
        rough: dict[int, float] = {}
        for stem, own in query.items():
            for weight, number in self._strongest.get(stem, ()):
                rough[number] = rough.get(number, 0.0) + own * weight
        shortlist = heapq.nlargest(limit * 4, rough, key=rough.__getitem__)
        scored = [(number, _cosine(query, self._candidates[number])) for number in shortlist]
        return sorted((pair for pair in scored if pair[1] > floor), key=lambda pair: (-round(pair[1], 9), pair[0]))[
            :limit
        ]


def _cosine(one: Vector, other: Vector) -> float:
    return sum(one[stem] * other[stem] for stem in one.keys() & other.keys())
