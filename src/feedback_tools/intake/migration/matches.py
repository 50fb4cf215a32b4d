"""Attaching to each item its nearest events, memories and guidance."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.intake.migration.items import Item, Match, MatchKind
from feedback_tools.lessons import similarity
from feedback_tools.lessons.similarity import MOST_MATCHES, LessonFinder, Neighbours, Vector
from feedback_tools.rules import guidance
from feedback_tools.rules.guidance import Passage
from feedback_tools.store.catalog import Catalog, Wording

_SUMMARY = 200
_SAME_PROJECT = 0.8  # memories of one project share its vocabulary, whatever their lessons
_GUIDANCE_FLOOR = 0.12  # most guidance is about something else, so a faint match is only noise
_USER = ""  # in place of a project's path, for the guidance that every project loads

_Guidance = dict[str, list[Passage]]  # by project


def attach(env: Env, catalogs: list[Catalog], items: tuple[Item, ...]) -> tuple[Item, ...]:
    if not items:
        return ()
    env.progress("Reading events and guidance")
    wordings = [wording for catalog in catalogs for wording in catalog.wordings()]
    matcher = _Matcher(items, wordings, _guidance_for(env, items), Redactor(env.home))
    attached = []
    for position, item in enumerate(items):
        env.progress(f"Matching {position} of {len(items)}")
        attached.append(replace(item, similar=matcher.similar_to(item)))
    return tuple(attached)


def _guidance_for(env: Env, items: tuple[Item, ...]) -> _Guidance:
    projects = set(chain.from_iterable(item.source.projects for item in items))
    passages = {_USER: guidance.of_user(env)}
    for project in sorted(projects):
        if os.path.isabs(project) and os.path.isdir(project):
            passages[project] = guidance.of_project(env, Path(project))
    return passages


def _texts(items: tuple[Item, ...], wordings: list[Wording], passages: _Guidance) -> Iterator[tuple[str, str]]:
    """The title and body of each."""
    for item in items:
        yield f"{item.name} {item.summary}", item.body
    for wording in wordings:
        yield wording.summary, wording.text
    for passage in chain.from_iterable(passages.values()):
        yield passage.title_and_body


class _Matcher:
    def __init__(self, items: tuple[Item, ...], wordings: list[Wording], passages: _Guidance, redact: Redactor) -> None:
        self._items = items
        self._passages = passages
        self._redact = redact
        # Only vectors from one call can be compared, so they are made together and dealt out in the same order.
        vectors = iter(similarity.vectors(_texts(items, wordings, passages)))
        self._vector_of = {item.id: next(vectors) for item in items}
        self._memories = Neighbours(list(self._vector_of.values()))
        self._lessons = LessonFinder(wordings, list(islice(vectors, len(wordings))))
        self._guidance = {project: Neighbours(list(islice(vectors, len(own)))) for project, own in passages.items()}

    def similar_to(self, item: Item) -> tuple[Match, ...]:
        vector = self._vector_of[item.id]
        return (*self._near_events(vector), *self._near_memories(item, vector), *self._near_guidance(item, vector))

    def _near_events(self, vector: Vector) -> list[Match]:
        return [_match(MatchKind.EVENT, near.id, near.summary, score) for near, score in self._lessons.nearest(vector)]

    def _near_memories(self, item: Item, vector: Vector) -> list[Match]:
        scores: dict[str, float] = {}
        summaries: dict[str, str] = {}
        for position, score in self._memories.nearest(vector, 2 * MOST_MATCHES):
            other = self._items[position]
            if other is item:
                continue
            scores[other.id] = score * _SAME_PROJECT if other.source == item.source else score
            summaries[other.id] = other.summary
        return [_match(MatchKind.MEMORY, ref, summaries[ref], scores[ref]) for ref in _best(scores)]

    def _near_guidance(self, item: Item, vector: Vector) -> list[Match]:
        scores: dict[str, float] = {}
        texts: dict[str, str] = {}
        for project in (_USER, *item.source.projects):
            if project not in self._guidance:
                continue
            for position, score in self._guidance[project].nearest(vector, MOST_MATCHES, _GUIDANCE_FLOOR):
                passage = self._passages[project][position]
                ref = f"{passage.source.path}:{passage.line}"
                scores[ref] = score
                texts[ref] = passage.text
        return [_match(MatchKind.GUIDANCE, ref, self._redact(texts[ref]), scores[ref]) for ref in _best(scores)]


def _best(scores: dict[str, float]) -> list[str]:
    return sorted(scores, key=lambda ref: -scores[ref])[:MOST_MATCHES]


def _match(kind: MatchKind, ref: str, summary: str, score: float) -> Match:
    return Match(kind, ref, one_line(summary, _SUMMARY), round(score * 100))
