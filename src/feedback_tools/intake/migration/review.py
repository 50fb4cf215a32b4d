"""Review pages: memories or their leads, related ones together, each page small enough for an agent to read."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import one_line, printable, printable_json
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.batch.pages import PAGE_ROOM, require_page
from feedback_tools.intake.migration import plan
from feedback_tools.intake.migration.items import Decision, Excerpt, Item, Match, MatchKind, Route
from feedback_tools.intake.migration.routes import Routes

_REASON = 100
_REASON_ROOM = 2 * _REASON  # kept free for each item, so that no decision moves it to another page
_SHORT_REASON = 60
_LEAD = 280
_SHORT_SUMMARY = 100
_STRONG = 20  # percent
_CHUNK = 2_000
_RECENT_PAGES = 30  # only these are searched for a gap, so that the work grows in line with the items
_MATCHES_SHOWN = 3
_WORTH_A_PLACE = 15  # percent; an event or guidance this close is shown even when three memories are closer

_Pages = tuple[tuple[Excerpt, ...], ...]


@dataclass(frozen=True)
class Reviewed:
    id: str
    path: str
    project: str
    name: str
    description: str
    body: str
    continued: bool  # the body began on an earlier page
    route: Route
    reason: str | None
    redacted: int
    similar: tuple[Match, ...]


@dataclass(frozen=True)
class Page:
    page: int
    pages: int
    items: tuple[Reviewed, ...]


class _SizedExcerpt(NamedTuple):
    excerpt: Excerpt
    size: int  # the characters that it takes, as JSON or as text


@dataclass
class _Sheet:
    """A page that is being filled."""

    excerpts: list[Excerpt] = field(default_factory=list)
    room: int = PAGE_ROOM

    def add(self, sized: _SizedExcerpt) -> None:
        self.excerpts.append(sized.excerpt)
        self.room -= sized.size


def page(env: Env, number: int) -> Page:
    pending = plan.load(env)
    return _page(number, pending.pages, pending.items, pending.routes(Destinations(env, pending.store)))


def short_page(env: Env, number: int) -> Page:
    """Only the lead of each memory, and its strong matches."""
    pending = plan.load(env)
    items = tuple(map(_shortened, pending.items))
    routes = pending.routes(Destinations(env, pending.store))
    hints = {item.id: _hint(item, routes[item.id]) for item in items}
    return _page(number, paginate(items, _SHORT_REASON), items, hints)


def page_of(env: Env, ids: tuple[str, ...], number: int) -> Page:
    """These memories, whole."""
    pending = plan.load(env)
    items = tuple(item for item in pending.items if item.id in ids)
    if unknown := set(ids) - {item.id for item in items}:
        finding = f"the plan has no memory {one_line(', '.join(sorted(unknown)), 200)}."
        raise Problem("invalid-args", finding, "To see the ids: feedback-tools migrate show")
    return _page(number, paginate(items), items, pending.routes(Destinations(env, pending.store)))


def lead(item: Item) -> str:
    """How a memory begins, which is mostly its rule and the start of the story behind it."""
    return one_line(item.body, _LEAD)


def _shortened(item: Item) -> Item:
    strong = [match for match in item.similar if match.percent >= _STRONG]
    similar = tuple(replace(match, summary=one_line(match.summary, _SHORT_SUMMARY)) for match in strong)
    return replace(item, summary=one_line(item.summary, _LEAD), body=lead(item), similar=similar)


def _hint(item: Item, decision: Decision) -> Decision:
    """The route, with a reason only where that is news to the reader: a proposal not to capture."""
    if item.decision or decision.route is Route.CAPTURE:
        return Decision(decision.route)
    return Decision(decision.route, one_line(decision.reason or "", _SHORT_REASON))


def _page(number: int, pages: _Pages, items: tuple[Item, ...], routes: Routes) -> Page:
    require_page(number, len(pages), of="review")
    by_id = {item.id: item for item in items}
    excerpts = pages[number - 1] if pages else ()
    return Page(number, len(pages), tuple(_reviewed(by_id[each.item], each, routes[each.item]) for each in excerpts))


def paginate(items: tuple[Item, ...], reason_room: int = _REASON_ROOM) -> _Pages:
    excerpts = {item.id: list(_excerpts(item, reason_room)) for item in items}
    sizes = {item_id: _size_of(own) for item_id, own in excerpts.items()}
    sheets: list[_Sheet] = []
    for group in _related(items, sizes):
        _place(list(chain.from_iterable(excerpts[item_id] for item_id in group)), sheets)
    return tuple(tuple(sheet.excerpts) for sheet in sheets)


def _size_of(excerpts: list[_SizedExcerpt]) -> int:
    return sum(each.size for each in excerpts)


def _place(group: list[_SizedExcerpt], sheets: list[_Sheet]) -> None:
    """A group fills a gap on a recent page if it can do so whole. Otherwise it starts a page."""
    sheet = _with_room(sheets[-_RECENT_PAGES:], _size_of(group))
    for sized in group:
        if sheet is None or sheet.room < sized.size:
            sheet = _Sheet()
            sheets.append(sheet)
        sheet.add(sized)


def _with_room(sheets: list[_Sheet], needed: int) -> _Sheet | None:
    return next((sheet for sheet in sheets if sheet.room >= needed), None)


def _related(items: tuple[Item, ...], sizes: dict[str, int]) -> list[list[str]]:
    """Groups that fit on a page, largest first, made by joining the closest pairs first."""

    def size_of(group: list[str]) -> int:
        return sum(sizes[item_id] for item_id in group)

    group_of = {item.id: [item.id] for item in items}
    for _, one, other in sorted(_alike_pairs(items), reverse=True):
        first, second = group_of[one], group_of[other]
        if first is not second and size_of(first + second) <= PAGE_ROOM:
            first += second
            group_of.update(dict.fromkeys(second, first))
    distinct = {group[0]: group for group in group_of.values()}
    return sorted(distinct.values(), key=size_of, reverse=True)


def _alike_pairs(items: tuple[Item, ...]) -> Iterator[tuple[int, str, str]]:
    """How alike two items are, and their ids."""
    ids = {item.id for item in items}
    for item in items:
        for match in item.similar:
            if match.kind is MatchKind.MEMORY and match.ref in ids:
                yield match.percent, item.id, match.ref


def _excerpts(item: Item, reason_room: int) -> Iterator[_SizedExcerpt]:
    without_body = _reviewed(item, Excerpt(item.id, 0, 0), Decision(Route.CAPTURE))
    frame = _printed_size(asdict(without_body)) + reason_room
    start, size = 0, frame
    for offset in range(0, len(item.body), _CHUNK):
        chunk = _printed_size(item.body[offset : offset + _CHUNK])
        if size + chunk > PAGE_ROOM and offset > start:
            yield _SizedExcerpt(Excerpt(item.id, start, offset), size)
            start, size = offset, frame
        size += chunk
    yield _SizedExcerpt(Excerpt(item.id, start, len(item.body)), size)


def _printed_size(value: object) -> int:
    printed = printable_json(value)
    return len(printed) + printed.count("\\n")


def _worth_showing(matches: tuple[Match, ...]) -> tuple[Match, ...]:
    """The closest of each kind, then the closest of the rest. They are shown closest first."""
    ranked = sorted(matches, key=lambda match: -match.percent)
    closest: dict[MatchKind, Match] = {}
    for match in ranked:
        if match.percent >= _WORTH_A_PLACE:
            closest.setdefault(match.kind, match)
    shown = sorted(ranked, key=lambda match: match not in closest.values())[:_MATCHES_SHOWN]
    return tuple(match for match in ranked if match in shown)


def _reviewed(item: Item, excerpt: Excerpt, decision: Decision) -> Reviewed:
    return Reviewed(
        id=item.id,
        path=item.path,
        project=item.source.label,
        name=item.name,
        description=item.summary,
        body=item.body[excerpt.start : excerpt.end],
        continued=excerpt.start > 0,
        route=decision.route,
        reason=decision.reason and one_line(printable(decision.reason), _REASON),
        redacted=item.secrets,
        similar=_worth_showing(item.similar),
    )
