"""The brief: a project's open lessons, for the agent to load at start."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.rules import delivery, stored
from feedback_tools.store import checkouts, registry, remote
from feedback_tools.store.catalog import Catalog, Heading, Place
from feedback_tools.store.folder import DEFAULT
from feedback_tools.store.git import Git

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


def place_of(env: Env, folder: Path) -> Place:
    root, redact, host = checkouts.root_of(folder), Redactor(env.home), hosts.default(env)
    slugs = tuple(redact.name(host.portable_slug(slug)) for slug in host.slugs_loaded_in(root))
    return Place(checkouts.repo_of(root), redact.folder(str(root)), slugs)


def brief(env: Env, folder: Path) -> Brief:
    """A store that cannot be read costs a warning, never the session's start."""
    headings: list[Heading] = []
    unsynced = unseen = 0
    ready: list[str] = []
    try:
        place, stores = place_of(env, folder), registry.present(env)
    except (OSError, Problem) as error:
        env.warn(env.explain(error))
        return Brief("", (), 0)
    for store in {store.path: store for store in stores}.values():
        try:
            catalog = Catalog(env, store)
            waiting = [each for each in delivery.pending(env, catalog) if delivery.is_ours(Path(each.path))]
            # A lesson stays until its rule is loaded here, not merely written somewhere.
            disputed = stored.in_conflict(env, store)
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
            if checkouts.remotes_in(store.path / ".git"):
                unsynced += remote.unsynced(Git(env, store.path))
        except (OSError, Problem) as error:
            env.warn(env.explain(error))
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
