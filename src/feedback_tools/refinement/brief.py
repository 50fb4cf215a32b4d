"""The brief: a project's open lessons, for the agent to load at start."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import project
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, explain
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.kb import registry, remote, rules
from feedback_tools.kb.git import Git
from feedback_tools.kb.store import DEFAULT
from feedback_tools.recall.catalog import Catalog, Heading, Place
from feedback_tools.refinement import host_rules

LIMIT = 9000
_FOR_LINES = LIMIT - 700  # the rest is for the opening and the closing lines
_WIDTHS = (400, 240, 200, 160, 130, 100, 80, 60)
_OPENING = (
    "Lessons from the user's earlier corrections in this project, most important first. Follow them. They are "
    "recorded already, so do not save or capture them again unless the user repeats the correction. "
    "To read one in full: feedback-tools lessons show ID"
)


@dataclass(frozen=True)
class Brief:
    text: str
    lessons: tuple[str, ...]
    omitted: int


def brief(env: Env, folder: Path) -> Brief:
    """A store that cannot be read costs a warning, never the session's start."""
    headings: list[Heading] = []
    unsynced = unseen = 0
    ready: list[str] = []
    try:
        place, stores = Place.of(env, folder), registry.present(env)
    except (OSError, Problem) as error:
        env.warn(explain(error, env.sandboxed))
        return Brief("", (), 0)
    for store in {store.path: store for store in stores}.values():
        try:
            catalog = Catalog(env, store)
            waiting = [each for each in host_rules.pending(env, catalog) if host_rules.is_ours(Path(each.path))]
            # A lesson stays until its rule is loaded here, not merely written somewhere.
            disputed = rules.in_conflict(env, store)
            behind = [name for each in waiting for name in each.lessons] + [
                n for rule in disputed for n in rule.lessons
            ]
            held = {lesson.id for lesson in map(catalog.lesson, behind) if lesson}
            headings += [each for each in catalog.seen_in(place) if each.status != "addressed" or each.id in held]
            unseen += len(waiting) + len({rule.name for rule in disputed})
            if count := catalog.count_ready():
                ready.append(
                    counted(count, "lesson") + ("" if store.name == DEFAULT else f" in store {store.name[:30]}")
                )
            if project.remotes_in(store.path / ".git"):
                unsynced += remote.unsynced(Git(env, store.path))
        except (OSError, Problem) as error:
            env.warn(explain(error, env.sandboxed))
    headings.sort(key=lambda heading: (heading.rank, heading.id), reverse=True)
    lines = fitted(headings)
    omitted = len(headings) - len(lines)
    waits = [
        unsynced and f"{counted(unsynced, 'unsynced record')} (feedback-tools store sync)",
        unseen and f"{counted(unseen, 'unseen rule')} (feedback-tools store sync)",
        ready and f"{', '.join(ready[:3])} ready for /refine-guidance",
    ]
    parts = [
        *([_OPENING, *lines] if lines else []),
        *([f"And {omitted:,} more: feedback-tools lessons list"] if omitted else []),
        *([f"Waiting for the user: {'; '.join(str(each) for each in waits if each)}."] if any(waits) else []),
    ]
    return Brief("\n".join(parts), tuple(heading.id for heading in headings[: len(lines)]), omitted)


def fitted(headings: Sequence[Heading]) -> list[str]:
    """A line a lesson. Lines get shorter before any is left out."""
    lines: list[str] = []
    for width in _WIDTHS:
        lines, room = [], _FOR_LINES
        for heading in headings:
            again = "(relapsed) " if heading.status == "relapsed" else ""
            line = f"- {again}{one_line(printable(heading.summary), width)} [{heading.id}]"
            if (room := room - len(line) - 1) < 0:
                break
            lines.append(line)
        if len(lines) == len(headings):
            break
    return lines
