"""Nearest texts in bulk, by the cosine of stemmed TF-IDF vectors."""

import heapq
import math
import sys
from array import array
from collections import Counter
from collections.abc import Iterable
from operator import itemgetter

from feedback_tools.search import words

Vector = dict[str, float]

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
        opening, _, rest = body[:_CHARACTERS_READ].partition("\n\n")
        titles.append(list(map(sys.intern, words.words(title))))
        weighted = titles[-1] * _TITLE_WEIGHT + words.words(opening) * _OPENING_WEIGHT + words.words(rest)
        counts.append(dict(Counter(map(sys.intern, weighted))))
    stem_of = {w: sys.intern(stem) for w, stem in words.stems(set().union(*counts) - words.STOP_WORDS).items()}
    texts_with: Counter[str] = Counter()
    for number, count in enumerate(counts):
        counts[number] = _stemmed(count, stem_of)
        texts_with.update(counts[number].keys())
    rarity = {stem: math.log((len(counts) + 1) / found) + 0.1 for stem, found in texts_with.items()}
    made = []
    while counts:  # from the end, so that each count is freed as its vector is made
        whole = _weights(counts.pop(), rarity, 1 - _TITLE_SHARE)
        heading = _weights(_stemmed(dict.fromkeys(titles.pop(), 1), stem_of), rarity, _TITLE_SHARE)
        terms = [(sys.intern(f"^{stem}"), weight) for stem, weight in heading if texts_with[stem] > 1]
        terms += [term for term in whole if texts_with[term[0]] > 1]
        made.append(dict(sorted(terms, key=itemgetter(1), reverse=True)[:_TERMS_KEPT]))
    return made[::-1]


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
        return sorted((pair for pair in scored if pair[1] > floor), key=lambda pair: (-round(pair[1], 9), pair[0]))[
            :limit
        ]


def _cosine(one: Vector, other: Vector) -> float:
    return sum(one[stem] * other[stem] for stem in one.keys() & other.keys())
