"""Review pages: memories in full, related ones together, each page small enough for an agent to read whole."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, one_line, printable
from feedback_tools.intake.migration import plan
from feedback_tools.intake.migration.plan import Decision, Item, Match, Part

PAGE_LIMIT = 25_000
_ROOM = PAGE_LIMIT - 400  # the rest is for the page's own lines
_REASON = 100
_CHUNK = 2_000
_WORTH_A_PLACE = 15  # percent; an event or guidance this close is shown even when three memories are closer


@dataclass(frozen=True)
class Reviewed:
    id: str
    path: str
    project: str
    name: str
    description: str
    body: str
    continued: bool  # the body began on an earlier page
    route: str
    reason: str | None
    redacted: int
    similar: tuple[Match, ...]


@dataclass(frozen=True)
class Page:
    page: int
    pages: int
    items: tuple[Reviewed, ...]


def page(env: Env, number: int) -> Page:
    pending = plan.load(env)
    if number > max(len(pending.pages), 1):
        raise Problem("invalid-args", f"there is no page {number}. The plan has {counted(len(pending.pages), 'page')}.")
    items, routes = {item.id: item for item in pending.items}, pending.routes()
    parts = pending.pages[number - 1] if pending.pages else ()
    return Page(number, len(pending.pages), tuple(_reviewed(items[p.item], p, routes[p.item]) for p in parts))


def paginate(items: tuple[Item, ...]) -> tuple[tuple[Part, ...], ...]:
    sized = {item.id: list(_parts(item)) for item in items}
    sizes = {item_id: sum(size for _, size in parts) for item_id, parts in sized.items()}
    pages: list[list[Part]] = []
    rooms: list[int] = []
    for group in _related(items, sizes):
        parts = [pair for item_id in group for pair in sized[item_id]]
        needed = sum(size for _, size in parts)
        # A group fills a gap on a recent page if it can do so whole.
        gap = next((n for n in range(max(len(pages) - 30, 0), len(pages)) if rooms[n] >= needed), None)
        for position, (part, size) in enumerate(parts):
            if gap is None and (position == 0 or rooms[-1] < size):
                pages.append([])
                rooms.append(_ROOM)
            pages[-1 if gap is None else gap].append(part)
            rooms[-1 if gap is None else gap] -= size
    return tuple(map(tuple, pages))


def _related(items: tuple[Item, ...], sizes: dict[str, int]) -> list[list[str]]:
    """Groups that fit on a page, largest first, made by joining the closest pairs first."""
    group_of = {item.id: [item.id] for item in items}
    pairs = [(match.percent, item.id, match.ref) for item in items for match in item.similar if match.kind == "memory"]
    for _, one, other in sorted(pairs, reverse=True):
        first, second = group_of[one], group_of[other]
        if first is not second and sum(sizes[item_id] for item_id in first + second) <= _ROOM:
            first += second
            group_of.update(dict.fromkeys(second, first))
    groups = {group[0]: group for group in group_of.values()}.values()
    return sorted(groups, key=lambda group: -sum(sizes[item_id] for item_id in group))


def _parts(item: Item) -> Iterator[tuple[Part, int]]:
    """With the characters that each takes, as JSON or as text."""
    frame = _printed_size(asdict(_reviewed(item, Part(item.id, 0, 0), Decision(plan.CAPTURE)))) + 2 * _REASON
    start, size = 0, frame
    for offset in range(0, len(item.body), _CHUNK):
        chunk = _printed_size(item.body[offset : offset + _CHUNK])
        if size + chunk > _ROOM and offset > start:
            yield Part(item.id, start, offset), size
            start, size = offset, frame
        size += chunk
    yield Part(item.id, start, len(item.body)), size


def _printed_size(value: object) -> int:
    printed = printable(json.dumps(value, ensure_ascii=False))
    return len(printed) + printed.count("\\n")


def _reviewed(item: Item, part: Part, decision: Decision) -> Reviewed:
    ranked = sorted(item.similar, key=lambda match: -match.percent)
    firsts = {match.kind: match for match in reversed(ranked) if match.percent >= _WORTH_A_PLACE}
    best = sorted(ranked, key=lambda match: match not in firsts.values())[:3]
    return Reviewed(
        id=item.id,
        path=item.path,
        project=item.source.label,
        name=item.name,
        description=item.summary,
        body=item.body[part.start : part.end],
        continued=part.start > 0,
        route=decision.route,
        reason=decision.reason and one_line(printable(decision.reason), _REASON),
        redacted=item.secrets,
        similar=tuple(match for match in ranked if match in best),
    )
