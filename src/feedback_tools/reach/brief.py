"""The brief: a project's open lessons, for the agent to load at start."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.records.lessons import Status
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


@dataclass
class _Gathered:
    headings: list[Heading] = field(default_factory=list)
    unsynced: int = 0
    unseen: int = 0
    ready: list[str] = field(default_factory=list)


def brief(env: Env, folder: Path) -> Brief:
    """A store that cannot be read costs a warning, never the session's start."""
    found = _Gathered()
    with _or_warn(env):
        place = place_of(env, folder)
        for store in {store.path: store for store in registry.present(env)}.values():
            with _or_warn(env):
                _gather(env, Catalog(env, store), place, found)
    headings = sorted(found.headings, key=lambda heading: (heading.rank, heading.id), reverse=True)
    lines = fitted(headings)
    omitted = len(headings) - len(lines)
    parts = [_OPENING, *lines] if lines else []
    if omitted:
        parts.append(f"And {omitted:,} more: feedback-tools lessons list")
    if waiting := "; ".join(_waiting(found)):
        parts.append(f"Waiting for the user: {waiting}.")
    return Brief("\n".join(parts), tuple(heading.id for heading in headings[: len(lines)]), omitted)


@contextmanager
def _or_warn(env: Env) -> Iterator[None]:
    try:
        yield
    except (OSError, Problem) as error:
        env.warn(env.explain(error))


def _gather(env: Env, catalog: Catalog, place: Place, found: _Gathered) -> None:
    store = catalog.store
    unseen = _rules_not_loaded(env, catalog)
    # A lesson stays until its rule is loaded here, not merely written somewhere.
    held = {lesson.id for lesson in map(catalog.lesson, chain(*unseen.values())) if lesson}
    found.headings += [each for each in catalog.seen_in(place) if each.status != Status.ADDRESSED or each.id in held]
    found.unseen += len(unseen)
    if count := catalog.count_ready():
        where = "" if store.name == DEFAULT else f" in store {store.name[:30]}"
        found.ready.append(counted(count, "lesson") + where)
    if checkouts.remotes_in(store.path / ".git"):
        found.unsynced += remote.unsynced(Git(env, store.path))


def _rules_not_loaded(env: Env, catalog: Catalog) -> dict[str, list[str]]:
    """By name, with the lessons behind each."""
    unseen: dict[str, list[str]] = {}
    for each in delivery.pending(env, catalog):
        if delivery.is_ours(Path(each.path)):
            unseen[each.name] = list(each.lessons)
    for rule in stored.in_conflict(env, catalog.store):
        unseen.setdefault(rule.name, []).extend(rule.lessons)
    return unseen


def _waiting(found: _Gathered) -> Iterator[str]:
    if found.unsynced:
        yield f"{counted(found.unsynced, 'unsynced record')} (feedback-tools store sync)"
    if found.unseen:
        yield f"{counted(found.unseen, 'unseen rule')} (feedback-tools store sync)"
    if found.ready:
        yield f"{', '.join(found.ready[:3])} ready for /refine-guidance"


def fitted(headings: Sequence[Heading]) -> list[str]:
    """A line a lesson. Lines get shorter before any is left out."""
    lines: list[str] = []
    for width in _WIDTHS:
        lines = list(_lines_that_fit(headings, width))
        if len(lines) == len(headings):
            break
    return lines


def _lines_that_fit(headings: Sequence[Heading], width: int) -> Iterator[str]:
    room = _FOR_LINES
    for heading in headings:
        again = "(relapsed) " if heading.status == Status.RELAPSED else ""
        line = f"- {again}{one_line(printable(heading.summary), width)} [{heading.id}]"
        room -= len(line) + 1
        if room < 0:
            return
        yield line
