"""Review pages: turns in their order of rank, each page small enough for an agent to read whole."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line, printable_json
from feedback_tools.intake.batch.pages import PAGE_ROOM, require_page
from feedback_tools.intake.mining.excerpts import ends_of
from feedback_tools.intake.mining.items import Item
from feedback_tools.intake.mining.plan import PENDING, Plan

_FRAME = 110  # an item's keys, id, time and count
_TEXT_ON_A_PAGE = 600  # longer turns hold almost no lessons


@dataclass(frozen=True)
class Reviewed:
    id: str
    at: str
    project: str | None
    count: int  # how many times it was typed
    before: str
    text: str


@dataclass(frozen=True)
class InContext(Reviewed):
    previous: str = ""  # what the person had typed last
    after: str = ""  # the start of the agent's answer


@dataclass(frozen=True)
class Page:
    page: int | None  # None for turns that were asked for by id
    pages: int
    items: tuple[Reviewed, ...]


def size_on_a_page(text: str, before: str, project: str | None) -> int:
    """In characters of JSON. As text it takes less."""
    return _FRAME + len(printable_json([_paged(text), before, project]))


def paginate(sizes: dict[str, int]) -> tuple[tuple[str, ...], ...]:
    """Deal out the items' ids, in order."""
    pages: list[list[str]] = []
    room = 0
    for item_id, size in sizes.items():
        if size > room:
            pages.append([])
            room = PAGE_ROOM
        pages[-1].append(item_id)
        room -= size
    return tuple(map(tuple, pages))


def page(env: Env, number: int) -> Page:
    """From now on the page counts as reviewed."""
    with state.locked(env):
        pending = PENDING.load(env)
        pages = len(pending.pages)
        require_page(number, pages, of="plan")
        if not pages:
            return Page(number, pages, ())
        if number not in pending.reviewed:
            PENDING.save(env, replace(pending, reviewed=(*pending.reviewed, number)))
    return Page(number, pages, tuple(map(_on_a_page, _items_named(pending, pending.pages[number - 1]))))


def in_context(env: Env, ids: Sequence[str]) -> Page:
    pending = PENDING.load(env)
    return Page(None, len(pending.pages), tuple(_in_context(env, item) for item in _items_named(pending, ids)))


def _items_named(pending: Plan, ids: Sequence[str]) -> list[Item]:
    items = {item.id: item for item in pending.items}
    if unknown := [each for each in ids if each not in items]:
        finding = f"the plan has no turn {', '.join(unknown)}."
        raise Problem("invalid-args", finding, "The ids are on its pages: feedback-tools mine review")
    return [items[each] for each in dict.fromkeys(ids)]


def _on_a_page(item: Item) -> Reviewed:
    first = item.turns[0]
    return Reviewed(item.id, first.at, first.project, len(item.turns), item.before, _paged(item.text))


def _paged(text: str) -> str:
    return ends_of(one_line(text), _TEXT_ON_A_PAGE)


def _in_context(env: Env, item: Item) -> InContext:
    """The context comes from the transcript. Once that is gone, there is only what the plan holds."""
    from feedback_tools.base.redaction import Redactor  # slow to load, and a page is redacted already

    first, redact = item.turns[0], Redactor(env.home)
    planned = InContext(item.id, first.at, first.project, len(item.turns), item.before, item.text)
    previous = ""
    with suppress(OSError):
        for turn in hosts.named(env, first.host).transcripts.turns(Path(first.path)):
            if turn.key == first.key:
                previous = ends_of(redact(previous), _TEXT_ON_A_PAGE)
                return replace(planned, previous=previous, before=redact(turn.before), after=redact(turn.after))
            previous = turn.text
    return planned
