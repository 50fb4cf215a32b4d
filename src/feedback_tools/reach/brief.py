"""The brief: a project's open lessons, for the agent to load at start."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.hosts.protocol import Host
from feedback_tools.reach import places
from feedback_tools.reach.reach import Source, or_warn, reach_from, sources
from feedback_tools.records.lessons import Status
from feedback_tools.rules import arrivals
from feedback_tools.store import checkouts, remote
from feedback_tools.store.catalog import Heading
from feedback_tools.store.folder import DEFAULT
from feedback_tools.store.git import Git
from feedback_tools.store.short_ids import ShortIds

LIMIT = 9000
_FOR_LINES = LIMIT - 600  # the rest is for the opening and the closing lines
_WIDTHS = range(60, 2001, 10)
_OPENING = (
    "Follow these recorded corrections. This project's win over general rules, newer over older. "
    "In full: feedback-tools lessons show ID"
)


@dataclass(frozen=True)
class Brief:
    text: str
    lessons: tuple[str, ...]
    omitted: int
    nudged: bool = False  # it says that lessons are ready to be refined


@dataclass
class _Waiting:
    unsynced: int = 0
    unseen: int = 0
    ready: list[str] = field(default_factory=list)


def brief(env: Env, folder: Path, host: Host | None = None, *, nudge: bool = True) -> Brief:
    whole, quiet = with_and_without_nudge(env, folder, host)
    return whole if nudge else quiet


def with_and_without_nudge(env: Env, folder: Path, host: Host | None = None) -> tuple[Brief, Brief]:
    stores = sources(env, host or hosts.default(env))
    lessons: Sequence[Heading] = ()
    with or_warn(env):
        lessons = reach_from(stores, places.project_at(env, folder)).lessons
    lines = fitted(lessons, ShortIds.of_events(env)) if lessons else []
    omitted = len(lessons) - len(lines)
    parts = [_OPENING, *lines] if lines else []
    if omitted:
        parts.append(f"And {omitted:,} more: feedback-tools lessons list")
    waiting = _Waiting()
    for source in stores:
        with or_warn(env):
            _count_waiting(env, source, waiting)
    bare = Brief("\n".join(parts), tuple(lesson.id for lesson in lessons[: len(lines)]), omitted)
    return _with_chores(bare, waiting), _with_chores(bare, replace(waiting, ready=[]))


def _with_chores(bare: Brief, waiting: _Waiting) -> Brief:
    chores = "; ".join(_chores(waiting))
    if not chores:
        return bare
    text = f"{bare.text}\nWaiting for the user: {chores}."
    return replace(bare, text=text.lstrip(), nudged=bool(waiting.ready))


def _count_waiting(env: Env, source: Source, waiting: _Waiting) -> None:
    store = source.catalog.store
    waiting.unseen += len(arrivals.unseen(env, source.catalog))
    if count := source.catalog.count_ready():
        where = "" if store.name == DEFAULT else f" in store {store.name[:30]}"
        waiting.ready.append(counted(count, "lesson") + where)
    if checkouts.remotes_in(store.path / ".git"):
        waiting.unsynced += remote.unsynced(Git(env, store.path))


def _chores(waiting: _Waiting) -> Iterator[str]:
    if waiting.unsynced:
        yield f"{counted(waiting.unsynced, 'unsynced record')} (feedback-tools store sync)"
    if waiting.unseen:
        yield f"{counted(waiting.unseen, 'unseen rule')} (feedback-tools store sync)"
    if waiting.ready:
        yield f"{', '.join(waiting.ready[:3])} ready for /refine-guidance"


def fitted(lessons: Sequence[Heading], ids: ShortIds) -> list[str]:
    """A line a lesson. The longest lines get shorter, by no more than they must, before any is left out."""

    def lines_at(width: int) -> list[str]:
        return list(_lines_that_fit(lessons, ids, width))

    roomy = bisect_right(_WIDTHS, False, key=lambda width: len(lines_at(width)) < len(lessons))
    return lines_at(_WIDTHS[max(roomy - 1, 0)])


def _lines_that_fit(lessons: Sequence[Heading], ids: ShortIds, width: int) -> Iterator[str]:
    room = _FOR_LINES
    for lesson in lessons:
        again = "(relapsed) " if lesson.status == Status.RELAPSED else ""
        line = f"- {again}{one_line(printable(lesson.line), width)} [{ids.short(lesson.id)}]"
        room -= len(line) + 1
        if room < 0:
            return
        yield line
