"""Attaching to each item its nearest events, memories and guidance."""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.intake.migration.plan import Item, Match
from feedback_tools.search import guidance, similarity
from feedback_tools.search.guidance import Passage
from feedback_tools.search.nearby import MOST_MATCHES, LessonFinder
from feedback_tools.search.similarity import Neighbours
from feedback_tools.store.catalog import Catalog

_SUMMARY = 200
_SAME_PROJECT = 0.8  # memories of one project share its vocabulary, whatever their lessons
_GUIDANCE_FLOOR = 0.12  # most guidance is about something else, so a faint match is only noise


def attach(env: Env, catalog: Catalog, items: tuple[Item, ...]) -> tuple[Item, ...]:
    if not items:
        return ()
    env.progress("Reading events and guidance")
    wordings = list(catalog.wordings())
    projects = {path for item in items for path in item.source.projects if os.path.isabs(path) and os.path.isdir(path)}
    told = {"": guidance.of_user(env), **{path: guidance.of_project(env, Path(path)) for path in sorted(projects)}}
    vectors = iter(
        similarity.vectors(
            chain(
                ((f"{item.name} {item.summary}", item.body) for item in items),
                ((wording.summary, wording.text) for wording in wordings),
                (passage.title_and_body for passages in told.values() for passage in passages),
            )
        )
    )
    own = [next(vectors) for _ in items]
    memories, lessons = Neighbours(own), LessonFinder(wordings, [next(vectors) for _ in wordings])
    near_guidance = {project: Neighbours([next(vectors) for _ in passages]) for project, passages in told.items()}
    redact = Redactor(env.home)
    attached = []
    for position, (item, vector) in enumerate(zip(items, own, strict=True)):
        env.progress(f"Matching {position} of {len(items)}")
        others = [
            (items[n], score * (_SAME_PROJECT if items[n].source == item.source else 1))
            for n, score in memories.nearest(vector, 2 * MOST_MATCHES)
            if n != position
        ]
        others.sort(key=lambda other: -other[1])
        passages: dict[str, tuple[float, Passage]] = {
            f"{told[project][n].source.path}:{told[project][n].line}": (score, told[project][n])
            for project in ("", *item.source.projects)
            if project in told
            for n, score in near_guidance[project].nearest(vector, MOST_MATCHES, _GUIDANCE_FLOOR)
        }
        best_passages = sorted(passages.items(), key=lambda each: -each[1][0])[:MOST_MATCHES]
        similar = [
            *(_match("event", near.id, near.summary, score) for near, score in lessons.nearest(vector)),
            *(_match("memory", other.id, other.summary, score) for other, score in others[:MOST_MATCHES]),
            *(_match("guidance", ref, redact(passage.text), score) for ref, (score, passage) in best_passages),
        ]
        attached.append(replace(item, similar=tuple(similar)))
    return tuple(attached)


def _match(kind: str, ref: str, summary: str, score: float) -> Match:
    return Match(kind, ref, one_line(summary, _SUMMARY), round(score * 100))
