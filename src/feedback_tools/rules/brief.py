"""The brief: a project's open lessons and the rules for its repository, for the agent to load at start."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts
from feedback_tools.base.env import Env
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.hosts import projects
from feedback_tools.hosts.host import Host
from feedback_tools.records import rules
from feedback_tools.records.lessons import Status
from feedback_tools.rules import arrivals
from feedback_tools.rules.reach import Reach, Source, holdings, or_warn, reach_from
from feedback_tools.store import sync
from feedback_tools.store.catalog import Heading
from feedback_tools.store.folder import DEFAULT
from feedback_tools.store.git import Git
from feedback_tools.store.registry import ShortIds

LIMIT = 9000
_FOR_LINES = LIMIT - 600  # the rest is for the lessons' opening and the closing lines
_WIDTHS = range(60, 2001, 10)
_OPENING = (
    "Follow these recorded corrections. This project's win over any rule, newer over older. "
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
    held = holdings(env, host or hosts.with_memories(env))
    bare = Brief("", (), 0)
    with or_warn(env):
        bare = _without_chores(env, reach_from(held, projects.project_at(env, folder)))
    waiting = _Waiting()
    for source in held.stores:
        with or_warn(env):
            _count_waiting(env, source, waiting)
    return _with_chores(bare, waiting), _with_chores(bare, replace(waiting, ready=[]))


def _without_chores(env: Env, found: Reach) -> Brief:
    lessons, parts = found.lessons, _rule_lines(found)
    lines = fitted(lessons, ShortIds.of_events(env), room_for_lessons(found)) if lessons else []
    if lines:
        parts += [_OPENING, *lines]
    if omitted := len(lessons) - len(lines):
        parts.append(f"And {omitted:,} more: feedback-tools lessons list")
    return Brief("\n".join(parts), tuple(lesson.id for lesson in lessons[: len(lines)]), omitted)


def _rule_lines(found: Reach) -> list[str]:
    lines = [rules.in_brief(rule) for rule in found.briefed_rules]
    if found.omitted_rules:
        left_out = counted(len(found.omitted_rules), "rule")
        lines.append(f"No room here for {left_out}. Read: feedback-tools rules list --project . --json")
    return ["Follow the user's rules for this repository.", *lines] if lines else []


def room_for_lessons(found: Reach) -> int:
    return _FOR_LINES - sum(len(line) + 1 for line in _rule_lines(found))


def _with_chores(bare: Brief, waiting: _Waiting) -> Brief:
    chores = "; ".join(_chores(waiting))
    if not chores:
        return bare
    text = f"{bare.text}\nWaiting for the user: {chores}."
    return replace(bare, text=text.lstrip(), nudged=bool(waiting.ready))


def _count_waiting(env: Env, source: Source, waiting: _Waiting) -> None:
    store = source.catalog.store
    waiting.unseen += len(arrivals.unseen(env, source.catalog))
    if not store.team and (count := source.catalog.count_ready()):
        where = "" if store.name == DEFAULT else f" in store {store.name[:30]}"
        waiting.ready.append(counted(count, "lesson") + where)
    if checkouts.remotes_in(store.path / ".git"):
        waiting.unsynced += sync.unsynced(Git(env, store.path), store)


def _chores(waiting: _Waiting) -> Iterator[str]:
    if waiting.unsynced:
        yield f"{counted(waiting.unsynced, 'unsynced record')} (feedback-tools store sync)"
    if waiting.unseen:
        yield f"{counted(waiting.unseen, 'unseen rule')} (feedback-tools store sync)"
    if waiting.ready:
        yield f"{', '.join(waiting.ready[:3])} ready for /refine-guidance"


def fitted(lessons: Sequence[Heading], ids: ShortIds, room: int = _FOR_LINES) -> list[str]:
    """A line a lesson. The longest lines get shorter, by no more than they must, before any is left out."""

    def lines_at(width: int) -> list[str]:
        return list(_lines_that_fit(lessons, ids, width, room))

    roomy = bisect_right(_WIDTHS, False, key=lambda width: len(lines_at(width)) < len(lessons))
    return lines_at(_WIDTHS[max(roomy - 1, 0)])


def _lines_that_fit(lessons: Sequence[Heading], ids: ShortIds, width: int, room: int) -> Iterator[str]:
    for lesson in lessons:
        again = "(relapsed) " if lesson.status == Status.RELAPSED else ""
        line = f"- {again}{one_line(printable(lesson.line), width)} [{ids.short(lesson.id)}]"
        room -= len(line) + 1
        if room < 0:
            return
        yield line
