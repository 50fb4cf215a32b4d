"""Mining: finding in transcripts the corrections that nobody captured.

A turn is private. It is redacted before it is cut, or half a secret could remain, and it gives the store its place
and time, but never its words.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from feedback_tools import __version__, hosts
from feedback_tools.base import clock, files, parallel, state
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line, printable_json
from feedback_tools.hosts import projects
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.projects import redactor
from feedback_tools.hosts.repositories import Repositories, Repository
from feedback_tools.hosts.transcripts import end_of
from feedback_tools.intake import batch
from feedback_tools.intake.batch import Batch, Decided, Decision, Entry, Item, Page, Plan, Route
from feedback_tools.intake.destinations import Destinations, Filled, Original
from feedback_tools.intake.habits import Habits, Said, habits_among
from feedback_tools.memories.memory import Skipped
from feedback_tools.records import events
from feedback_tools.records.projects import Origin
from feedback_tools.records.relapses import Status
from feedback_tools.runs import journal
from feedback_tools.runs.journal import NewRecord

_TEXT_CHARS = 4_000  # of a person's words
_TEXT_ON_A_PAGE = 600  # longer turns hold almost no lessons
_TEXT_ON_A_SHORT_PAGE = 240
_FEWEST_ON_A_SHORT_PAGE = 110
# With these, the text view stays within the page limit, and JSON within the 30,000 characters that a host shows.
_MOST_ON_A_SHORT_PAGE = 180
_SHORT_FRAME = 40
_QUOTED_CHARS = 160
_BEFORE_CHARS = 200  # of the agent's words
_TELLING_CHARS = 40  # a shorter reply, such as "Done.", does not tell what a turn is about
_FRAME = 110  # an item's keys, id, time and count on a page
_SESSIONS_OF_A_FIXED_PROMPT = 3
_GAP = " […] "
_CACHE = "turns.json"
_MAX_CACHE_BYTES = 256 << 20
_BYTES_WORTH_SPREADING = 50 << 20


@dataclass(frozen=True)
class Occurrence:
    """One turn in which an item's words were typed."""

    key: str  # the same in every transcript that repeats the turn; a judged turn is remembered by it
    path: str
    line: int
    host: str
    session: str | None
    at: str
    project: str | None  # the folder that the session was in


@dataclass(frozen=True)
class TurnItem(Item):
    """Words that a person typed, once or many times, redacted."""

    text: str
    before: str  # the end of what the agent had said before the first turn
    turns: tuple[Occurrence, ...]  # oldest first


MiningPlan = Plan[TurnItem, str]


def _is_sound(plan: MiningPlan) -> bool:
    return (
        set(chain.from_iterable(plan.pages)) <= {item.id for item in plan.items}
        and all(1 <= number <= len(plan.pages) for number in plan.reviewed)
        and all(item.turns for item in plan.items)
    )


def _route_faults(entry: Entry) -> Iterator[str]:
    if entry.get("route") == Route.CAPTURE and entry.keys().isdisjoint(("summary", "duplicateOf")):
        yield "a capture needs a `summary` in your own words, or `duplicateOf`"
    if entry.get("route") == Route.SKIP and "duplicateOf" in entry:
        yield "`duplicateOf` goes only with `route: capture`"


MINING: Batch[TurnItem, str] = Batch(
    command="mine",
    file="mining-plan.json",
    stored_as=MiningPlan,
    is_sound=_is_sound,
    routes=(Route.CAPTURE, Route.SKIP),
    options=batch.LESSON_KEYS,
    route_faults=_route_faults,
)


@dataclass(frozen=True)
class _Judged:
    """The turns that one run captured or skipped. Each run has its own file, so undoing it brings back just those."""

    keys: tuple[str, ...]


def _judged_keys(env: Env) -> set[str]:
    keys: set[str] = set()
    for path in (env.state / "judged").glob("[0-9]*.json"):
        with env.or_warn():
            keys.update(state.load(path, _Judged, state.JUDGED_TURNS, "Its turns will come up again.").keys)
    return keys


# Reading every host's typed turns. A transcript is read again only when it has changed.


class _ScoredTurn(msgspec.Struct):
    words: str  # a digest of the whole text, and of any context that it leans on, which a repeat shares
    text: str
    before: str
    score: float
    size_on_a_page: int
    occurrence: Occurrence
    imported: bool
    relayed: bool


class _Transcript(msgspec.Struct):
    size: int
    modified_ns: int
    turns: list[_ScoredTurn]


class _Cache(msgspec.Struct):
    release: str  # another may read, redact or score differently
    transcripts: dict[str, _Transcript]


class _Unread(NamedTuple):
    host: Host
    path: Path
    size: int
    modified_ns: int  # from before the reading, so that a line which is added meanwhile is found next time


def _read_transcripts(env: Env) -> tuple[list[_Transcript], tuple[Skipped, ...]]:
    """The cache is left with only the transcripts that exist, so it keeps no words longer than their host does."""
    cached = _load_cache(env)
    readable, unread, skipped = {}, [], []
    for host in hosts.every(env.detached()):
        for path in host.transcripts.files():
            try:
                version = host.transcripts.version(path)
            except OSError as error:
                skipped.append(Skipped.unreadable(path, error))
                continue
            known = cached.get(str(path))
            if known and (known.size, known.modified_ns) == version:
                readable[str(path)] = known
            else:
                unread.append(_Unread(host, path, *version))
    for path, result in _read_each(env, unread):
        if isinstance(result, Skipped):
            skipped.append(result)
        else:
            readable[str(path)] = result
    if readable != cached:
        with suppress(OSError, UnicodeEncodeError):  # without a cache the next run is only slower
            files.write(env.cache / _CACHE, msgspec.json.encode(_Cache(__version__, readable)), 0o600)
    return [readable[path] for path in sorted(readable)], tuple(sorted(skipped, key=lambda each: each.path))


def _load_cache(env: Env) -> dict[str, _Transcript]:
    try:
        cache = msgspec.json.decode(files.read(env.cache / _CACHE, _MAX_CACHE_BYTES), type=_Cache)
    except (OSError, ValueError, msgspec.DecodeError):
        return {}
    return cache.transcripts if cache.release == __version__ else {}


def _read_each(env: Env, unread: list[_Unread]) -> Iterator[tuple[Path, _Transcript | Skipped]]:
    is_much = sum(each.size for each in unread) > _BYTES_WORTH_SPREADING
    results = parallel.spread(_read, unread) if is_much else map(_read, unread)
    for count, (each, result) in enumerate(zip(unread, results, strict=True), 1):
        env.progress(f"Reading transcript {count} of {len(unread)}")
        yield each.path, result


def _read(unread: _Unread) -> _Transcript | Skipped:
    try:
        return _Transcript(unread.size, unread.modified_ns, list(_scored_turns(unread.host, unread.path)))
    except OSError as error:
        return Skipped.unreadable(unread.path, error)


def _scored_turns(host: Host, path: Path) -> Iterator[_ScoredTurn]:
    from feedback_tools.intake.cues import (  # slow to load, and a run with nothing new does without
        leans_on_context,
        score,
    )

    redact, previous = Redactor(host.env.home), ""
    for turn in host.transcripts.turns(path):
        whole = redact(turn.text)
        text = _ends_of(whole, _TEXT_CHARS)
        said = one_line(redact(end_of(turn.before, 2 * _BEFORE_CHARS)))  # more than is kept, to hold a secret's label
        before = said if len(said) <= _BEFORE_CHARS else "…" + said[1 - _BEFORE_CHARS :]
        context = said if len(said) >= _TELLING_CHARS else previous + said
        words, previous = one_line(whole), text
        key = _import_key(turn.at, text) if turn.imported else turn.key
        yield _ScoredTurn(
            words=files.digest((words + context if leans_on_context(words) else words).encode()),
            text=text,
            before=before,
            score=score(whole),
            size_on_a_page=_FRAME + len(printable_json([_paged(text), before, turn.cwd])),
            occurrence=Occurrence(key, str(path), turn.line, host.name, turn.session, turn.at, turn.cwd),
            imported=turn.imported,
            relayed=turn.relayed,
        )


def _import_key(at: str, text: str) -> str:
    """The key that a turn has once another host has imported it, which keeps only its second and its words."""
    return files.digest(f"{clock.whole_seconds(at)} {one_line(text)}".encode())


def _ends_of(text: str, limit: int) -> str:
    """In a long turn the middle is usually pasted, and the person's own words come before or after it."""
    if len(text) <= limit:
        return text
    half = (limit - len(_GAP)) // 2
    return text[:half] + _GAP + text[-half:]


def _paged(text: str) -> str:
    return _ends_of(one_line(text), _TEXT_ON_A_PAGE)


# Making a plan, and showing its pages.


@dataclass(frozen=True)
class Turn:
    """An item as it is shown, at one of the turns in which it was typed."""

    id: str
    at: str
    project: str | None
    count: int
    text: str
    before: str


@dataclass(frozen=True)
class TurnInContext(Turn):
    previous: str = ""  # what the person had typed last
    after: str = ""  # the agent's answer


@dataclass(frozen=True)
class ListedTurn(Turn):
    path: str
    line: int
    host: str
    session: str | None
    store: str
    repeats: tuple[Occurrence, ...]


@dataclass(frozen=True)
class Listing:
    store: str
    transcripts: int
    pages: int
    short_pages: int
    decided: int
    items: list[ListedTurn]
    skipped: tuple[Skipped, ...]


def make_plan(env: Env, store: str, since: str | None, project: str | None) -> Listing:
    """Write the pending plan, of the turns that were not yet judged, likeliest lesson first."""
    stores = Destinations(env, store)
    transcripts, skipped = _read_transcripts(env)
    turns = _without_fixed_prompts(_each_once(transcripts))
    if project:
        turns = _in_project(env, turns, project, stores.repositories)
    with state.locked(env):
        judged = _judged_keys(env)
        wordings = _ranked_wordings(
            turn for turn in turns if turn.occurrence.key not in judged and turn.occurrence.at >= (since or "")
        )
        items = [
            TurnItem(item_id, same[0].text, same[0].before, tuple(turn.occurrence for turn in same))
            for item_id, same in wordings.items()
        ]
        plan = Plan(
            id=clock.new_id(),
            store=stores.addressed.name,
            items=tuple(items),
            pages=batch.fill_pages((item_id, same[0].size_on_a_page) for item_id, same in wordings.items()),
        )
        plan = MINING.with_earlier_decisions(env, plan, stores)
        MINING.save(env, plan)
    listed = [_listed(item, stores) for item in plan.items]
    stores.repositories.remember()
    short_pages = len(_short_pages(plan))
    return Listing(plan.store, len(transcripts), len(plan.pages), short_pages, len(plan.decisions), listed, skipped)


def _each_once(transcripts: list[_Transcript]) -> list[_ScoredTurn]:
    """Oldest first. A resumed or forked session repeats turns, which belong to the transcript that ended first.

    A copy may bear a later time than its turn had. An import counts only once its original is gone.
    """
    turns = [turn for each in sorted(transcripts, key=lambda each: each.modified_ns) for turn in each.turns]
    by_key: dict[str, _ScoredTurn] = {}
    hosts_of: dict[str, set[str]] = defaultdict(set)  # where each text has been typed so far
    for turn in sorted(turns, key=lambda turn: (turn.occurrence.at[:19], turn.imported, turn.occurrence.at)):
        typed_in = hosts_of[one_line(turn.text)]
        if not turn.imported:
            typed_in.add(turn.occurrence.host)
        elif typed_in - {turn.occurrence.host}:
            continue
        by_key.setdefault(turn.occurrence.key, turn)
    return list(by_key.values())


def _without_fixed_prompts(turns: list[_ScoredTurn]) -> list[_ScoredTurn]:
    """People type through programs too, but only a program opens session after session with the same words."""
    relayed = [(turn.occurrence.session, turn.text) for turn in turns if turn.relayed]
    openings = dict(reversed(relayed))
    uses = Counter(openings.values())
    scripted = {each for each in relayed if uses[openings[each[0]]] >= _SESSIONS_OF_A_FIXED_PROMPT}
    sessions = Counter(text for _, text in scripted)
    fixed = {each for each in scripted if sessions[each[1]] >= _SESSIONS_OF_A_FIXED_PROMPT}
    return [turn for turn in turns if (turn.occurrence.session, turn.text) not in fixed]


def _in_project(env: Env, turns: list[_ScoredTurn], typed: str, repositories: Repositories) -> list[_ScoredTurn]:
    """Its subfolders, worktrees and clones count. One that is gone can still be named, if turns were typed there."""
    project = repositories.of(str(env.path(typed)))
    found = {folder: repositories.of(folder) for turn in turns if (folder := turn.occurrence.project)}
    inside = {folder for folder, each in found.items() if _is_part_of(each, project)}
    if not inside:
        env.project_folder(typed)  # refuses a mistyped name
    return [turn for turn in turns if turn.occurrence.project in inside]


def _is_part_of(found: Repository, project: Repository) -> bool:
    return found.name == project.name or Path(found.folder).is_relative_to(project.folder)


def _ranked_wordings(turns: Iterable[_ScoredTurn]) -> dict[str, list[_ScoredTurn]]:
    """The turns of each wording, by its id. The likeliest lesson comes first; among equals, the latest."""
    by_words: dict[str, list[_ScoredTurn]] = defaultdict(list)
    for turn in turns:
        by_words[turn.words].append(turn)
    ranked = sorted(by_words.values(), key=lambda same: (same[0].score, same[-1].occurrence.at), reverse=True)
    ids = batch.item_ids("t", [same[0].words for same in ranked])
    return dict(zip(ids, ranked, strict=True))


def _listed(item: TurnItem, stores: Destinations) -> ListedTurn:
    first = item.turns[0]
    store = stores.store_in(first.project)
    return ListedTurn(
        **vars(_shown(item, item.text)),
        path=first.path,
        line=first.line,
        host=first.host,
        session=first.session,
        store=store.name,
        repeats=item.turns[1:],
    )


def _shown(item: TurnItem, text: str, turn: int = 0) -> Turn:
    return Turn(item.id, item.turns[turn].at, item.turns[turn].project, len(item.turns), text, item.before)


def review_page(env: Env, number: int) -> Page[Turn]:
    """From now on the page counts as judged."""
    with state.locked(env):
        plan = MINING.load(env)
        items = MINING.items_named(plan, batch.parts_on_page(plan.pages, number), "turn")
        if items and number not in plan.reviewed:
            MINING.save(env, replace(plan, reviewed=(*plan.reviewed, number)))
    return Page(number, len(plan.pages), [_shown(item, _paged(item.text)) for item in items])


@dataclass(frozen=True)
class ShortTurn:
    id: str
    at: str  # the day
    count: int
    project: str  # its folder's name
    before: str  # empty unless the turn leans on it
    text: str


def review_short_page(env: Env, number: int) -> Page[ShortTurn]:
    """From now on its turns count as judged."""
    with state.locked(env):
        plan = MINING.load(env)
        pages = _short_pages(plan)
        turns = batch.parts_on_page(pages, number)
        MINING.save(env, replace(plan, skimmed=tuple(sorted({*plan.skimmed, *(turn.id for turn in turns)}))))
    return Page(number, len(pages), turns)


def _short_pages(plan: MiningPlan) -> tuple[tuple[ShortTurn, ...], ...]:
    """Where too few turns would fit on a page, its longest are cut further."""
    pages, start = [], 0
    while start < len(plan.items):
        for limit in range(_TEXT_ON_A_SHORT_PAGE, 0, -10):
            page = tuple(_filling_a_page(plan.items[start : start + _MOST_ON_A_SHORT_PAGE], limit))
            if len(page) >= min(_FEWEST_ON_A_SHORT_PAGE, len(plan.items) - start):
                break
        pages.append(page)
        start += len(page)
    return tuple(pages)


def _filling_a_page(items: Iterable[TurnItem], limit: int) -> Iterator[ShortTurn]:
    from feedback_tools.intake.cues import leans_on_context  # slow to load

    room = batch.PAGE_ROOM
    for item in items:
        text, aside = one_line(item.text), limit // 3
        turn = ShortTurn(
            id=item.id,
            at=item.turns[0].at[:10],
            count=len(item.turns),
            project=one_line(Path(item.turns[0].project or "").name, min(aside, 12)),
            before=one_line(item.before[::-1], aside)[::-1] if leans_on_context(text) else "",  # its end
            text=_ends_of(text, limit if len(text) <= _TEXT_ON_A_PAGE else max(aside, 10)),
        )
        room -= len(printable_json([turn.id, turn.project, turn.before, turn.text])) + _SHORT_FRAME
        if room < 0:
            return
        yield turn


def review_in_context(env: Env, ids: Sequence[str]) -> Page[Turn]:
    plan = MINING.load(env)
    return Page(None, len(plan.pages), [_in_context(env, item) for item in MINING.items_named(plan, ids, "turn")])


def _in_context(env: Env, item: TurnItem) -> TurnInContext:
    """The context is there for as long as the transcript lasts."""
    first, redact = item.turns[0], Redactor(env.home)
    shown, previous = TurnInContext(**vars(_shown(item, item.text))), ""
    with suppress(OSError):
        for turn in hosts.named(env, first.host).transcripts.turns(Path(first.path)):
            if turn.key == first.key or (turn.imported and turn.line == first.line):
                previous = _ends_of(redact(previous), _TEXT_ON_A_PAGE)
                return replace(shown, previous=previous, before=redact(turn.before), after=redact(turn.after))
            previous = turn.text
    return shown


# What the decisions come to, given the store and the judged turns as they are now.


@dataclass(frozen=True)
class Tally:
    """The counts are of items: words that were typed many times count once."""

    store: str
    stores: tuple[Filled, ...]
    captured: int
    seen_again: int
    skipped: int
    left: int
    without_project: int  # of the new lessons


@dataclass
class _Finding:
    """A lesson, and the items that tell of it."""

    summary: str
    body: str
    original: Original  # its id is empty until it is written
    stored: str | None = None  # the lesson's id, if the store has it already
    items: dict[str, TurnItem] = field(default_factory=dict)  # with its own turns; an original before its duplicates


class _Findings:
    """Gives each captured turn to a lesson that can stand for it."""

    def __init__(self, env: Env, plan: MiningPlan, stores: Destinations) -> None:
        self._stores, self.decisions = stores, plan.decisions
        self._new: dict[str, list[_Finding]] = {}  # by fingerprint
        self.lessons: dict[str | Original, _Finding] = {}
        self.unplaced: dict[str, str] = {}  # by item: why its capture cannot be recorded
        self.skipped: list[TurnItem] = []
        self.left = 0  # the items that will come up again
        reviewed = {item_id for number in plan.reviewed for item_id in plan.pages[number - 1]} | set(plan.skimmed)
        items = _not_yet_judged(env, plan)
        for item in sorted(items, key=lambda item: bool(item.decision and item.decision.duplicate_of)):
            if plan.applied or not (item.decision or item.id in reviewed):  # even if its run was undone since
                self.left += 1
            elif item.decision and item.decision.route is Route.CAPTURE:
                self._add(item, item.decision)
            else:
                self.skipped.append(item)

    def tally(self, env: Env) -> Tally:
        """Count the items, and warn of each capture that has to wait."""
        for item_id, why in self.unplaced.items():
            env.warn(f"{item_id} is left for another run: {why}")
        new = [finding.original.origin for finding in self.lessons.values() if not finding.stored]
        return Tally(
            store=self._stores.addressed.name,
            stores=self._stores.filled(new),
            captured=len(new),
            seen_again=sum(len(finding.items) for finding in self.lessons.values()) - len(new),
            skipped=len(self.skipped),
            left=self.left + len(self.unplaced),
            without_project=sum(not each.stored and self._is_lost(each) for each in self.lessons.values()),
        )

    def _is_lost(self, finding: _Finding) -> bool:
        origins = (self._stores.origin_in(turn.project) for item in finding.items.values() for turn in item.turns)
        is_habit = any(self.decisions[item_id].everywhere for item_id in finding.items)
        return not is_habit and all(map(self._stores.is_lost, origins))

    def _add(self, item: TurnItem, decision: Decision) -> None:
        for turn in item.turns:
            if finding := self._finding_for(item, decision, self._stores.origin_in(turn.project)):
                earlier = finding.items[item.id].turns if item.id in finding.items else ()
                finding.items[item.id] = replace(item, turns=(*earlier, turn))

    def _finding_for(self, item: TurnItem, decision: Decision, origin: Origin) -> _Finding | None:
        original = decision.duplicate_of
        if original in self.decisions:
            finding = self._with_words_of(self.decisions[original], origin)
        elif original and not self._stores.catalog_with(original):
            self.unplaced[item.id] = f"its lesson, {original}, is no longer in the store"
            return None
        else:
            finding = self._stored(original, origin)
        if finding or decision.summary:
            return finding or self._with_words_of(decision, origin) or self._begun(item, decision, origin)
        self.unplaced[item.id] = f"it needs a `summary` in its own words, since {original} does not go where it would"
        return None

    def _with_words_of(self, decision: Decision, origin: Origin) -> _Finding | None:
        fingerprint = _fingerprint(decision)
        if stored := self._stored(self._stores.catalog_for(origin).exact_match(fingerprint), origin):
            return stored
        begun = self._new.get(fingerprint, [])
        return next((each for each in begun if self._stores.standing_for(origin, [each.original])), None)

    def _begun(self, item: TurnItem, decision: Decision, origin: Origin) -> _Finding:
        summary = one_line(decision.summary or "")
        new = _Finding(summary, decision.lesson or summary, Original("", self._stores.store_for(origin), origin))
        finding = self.lessons.setdefault(new.original._replace(id=item.id), new)
        self._new.setdefault(_fingerprint(decision), []).append(finding)
        return finding

    def _stored(self, event_id: str | None, origin: Origin) -> _Finding | None:
        catalog = self._stores.catalog_for(origin)
        lesson = catalog.lesson(event_id) if event_id else None
        if lesson is None:
            return None
        originals = self._stores.originals(lesson.id)
        original = self._stores.standing_for(origin, originals)
        if original is None:
            return None
        # The words may be copied into a new event, so they too must be free to go where that goes.
        worded = self._stores.standing_for(origin, [each for each in originals if each.id == lesson.shown.id])
        event = next(each for each in lesson.events if each.id == (worded or original).id)
        body = events.lesson_text(catalog.file_of(event.id)[1])
        return self.lessons.setdefault(f"{original.id} {event.id}", _Finding(event.summary, body, original, lesson.id))


def _fingerprint(decision: Decision) -> str:
    summary = one_line(decision.summary or "")
    return events.fingerprint(decision.lesson or summary, summary)


def _not_yet_judged(env: Env, pending: MiningPlan) -> list[TurnItem]:
    """A stopped run may have been finished since the plan was made."""
    done = _judged_keys(env)
    items = [replace(item, turns=tuple(turn for turn in item.turns if turn.key not in done)) for item in pending.items]
    return [item for item in items if item.turns]


def decide(env: Env, source: str) -> Decided:
    redact = redactor(env)
    with state.locked(env):
        pending = MINING.load(env)
        plan = MINING.with_written_decisions(env, pending, source, redact)
        stores = Destinations(env, plan.store)
        unplaced = _Findings(env, plan, stores).unplaced
        batch.refuse_faults([f"{item_id}: {why}" for item_id, why in unplaced.items()])
        MINING.save(env, plan)
    stores.repositories.remember()
    return Decided(MINING.counts(plan.decisions), len(plan.items) - len(plan.decisions), redact.count)


@dataclass(frozen=True)
class ToRecord:
    summary: str
    store: str
    wordings: list[str]  # all else that will be stored
    duplicate_of: str | None
    impact: events.Impact | None
    mistake: bool
    everywhere: bool
    targets: list[str]
    turns: list[Turn]  # each item at its latest


@dataclass(frozen=True)
class Overview(Tally):
    digest: str
    lessons: list[ToRecord]
    habits: Habits


def overview(env: Env) -> Overview:
    """The plan as it is put up for approval."""
    plan = MINING.load(env)
    stores = Destinations(env, plan.store)
    found = _Findings(env, plan, stores)
    lessons = [_to_record(each, [found.decisions[key] for key in each.items]) for each in found.lessons.values()]
    habits = habits_among(env, stores, [_said(each, found) for each in found.lessons.values()])
    return Overview(**vars(found.tally(env)), digest=MINING.digest(plan), lessons=lessons, habits=habits)


def _said(finding: _Finding, found: _Findings) -> Said:
    name, decisions = finding.stored or next(iter(finding.items)), [found.decisions[key] for key in finding.items]
    return Said(name, finding.summary, finding.body, [finding.original.origin], decisions)


def _to_record(finding: _Finding, decisions: list[Decision]) -> ToRecord:
    wordings = dict.fromkeys(text for each in decisions for text in (each.summary, each.lesson) if text)
    return ToRecord(
        summary=finding.summary,
        store=finding.original.store.name,
        wordings=[text for text in wordings if one_line(text) != finding.summary],
        duplicate_of=finding.stored,
        impact=events.highest(each.impact for each in decisions),
        mistake=any(each.mistake for each in decisions),
        everywhere=any(each.everywhere for each in decisions),
        targets=list(dict.fromkeys(each.target for each in decisions if each.target)),
        turns=[_shown(item, one_line(item.text, _QUOTED_CHARS), turn=-1) for item in finding.items.values()],
    )


class Relapse(NamedTuple):
    id: str
    line: str


@dataclass(frozen=True)
class Applied(Tally):
    run: str | None
    relapsed: list[Relapse]
    synced: bool | None


def apply_pending(env: Env, approved: str | None) -> Applied:
    """Record the lessons and remember the judged turns, as one run."""
    from feedback_tools.runs.changing import changing  # slow to load, and `mine plan` does without

    with changing(env) as changes:
        plan = MINING.load(env, approved=approved, applied_too=True)
        stores = Destinations(env, plan.store)
        found = _Findings(env, plan, stores)
        tally = found.tally(env)
        records = tuple(_records(env, found, stores))
        steps = replace(stores.steps_to_write(records), rewrites=tuple(_remembering(env, found)), records=records)
        summary = f"{tally.captured} captured, {tally.seen_again} seen again, {tally.skipped} skipped"
        changes.make("mine", summary, steps)
        MINING.save(env, replace(plan, applied=True))
    relapsed = _relapses(found, Destinations(env, plan.store))
    return Applied(**vars(tally), run=changes.run, relapsed=relapsed, synced=changes.synced)


def _remembering(env: Env, found: _Findings) -> Iterator[journal.Rewrite]:
    captured = [item for finding in found.lessons.values() for item in finding.items.values()]
    turns = [(turn, item.text) for item in captured + found.skipped for turn in item.turns]
    # An import may outlast the transcript that it was made from.
    if keys := tuple(key for turn, words in turns for key in (turn.key, _import_key(turn.at, words))):
        text = state.render(_Judged(keys), state.JUDGED_TURNS)
        yield journal.rewrite(env.state / "judged" / f"{clock.new_id()}.json", text)


def _records(env: Env, found: _Findings, stores: Destinations) -> Iterator[NewRecord]:
    """One for each turn: an event where there is something new to say, and else a seen-again mark."""
    redact = redactor(env)
    for finding in found.lessons.values():
        original = finding.original
        for item in finding.items.values():
            decision = found.decisions[item.id]
            says_more = any((decision.lesson, decision.impact, decision.target, decision.everywhere))
            for turn in item.turns:
                origin = projects.origin_in(env, turn.project, stores.repositories.of)
                origin = origin._replace(at=turn.at, session=turn.session)
                draft = decision.added_to(events.Draft(finding.summary, decision.summary or finding.body, origin))
                if not original.id:
                    original, record = stores.new_event(original.store, draft, redact)
                elif says_more and turn is item.turns[0]:
                    _, record = stores.new_event(original.store, replace(draft, repeats=original.id), redact)
                else:
                    record = stores.seen_again(original, draft, decision.summary, redact)
                yield record


def _relapses(found: _Findings, stores: Destinations) -> list[Relapse]:
    """Among the lessons that were seen again."""
    headings = dict.fromkeys(
        stores.catalog(each.original.store).heading(each.stored) for each in found.lessons.values() if each.stored
    )
    return [Relapse(each.id, each.line) for each in headings if each and each.status is Status.RELAPSED]
