"""Making a plan from the turns that were not yet judged."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import checkouts, clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.intake.batch.destinations import Destinations
from feedback_tools.intake.batch.item_ids import item_ids
from feedback_tools.intake.mining import judged, reading, review
from feedback_tools.intake.mining.items import Decision, Item
from feedback_tools.intake.mining.plan import PENDING, Plan
from feedback_tools.intake.mining.reading import ScoredTurn, Transcript


@dataclass(frozen=True)
class Request:
    store: str
    since: str | None = None  # a stamp
    project: str | None = None  # a folder, as it was typed


def make_plan(env: Env, request: Request) -> Plan:
    """Write the pending plan. Decisions that wait in the one before it are kept."""
    store = Destinations(env, request.store).addressed
    read = reading.read_all(env)
    turns = _each_once(read.transcripts)
    if request.project:
        turns = _in_project(env, turns, request.project)
    if request.since:
        turns = [turn for turn in turns if turn.occurrence.at >= request.since]
    with state.locked(env):
        done = judged.keys(env)
        wordings = _ranked_wordings(turn for turn in turns if turn.occurrence.key not in done)
        kept, set_aside = _earlier_decisions(env, store.name, set(wordings))
        made = Plan(
            id=clock.new_id(),
            store=store.name,
            items=tuple(_item(item_id, same, kept.get(item_id)) for item_id, same in wordings.items()),
            pages=review.paginate({item_id: same[0].size_on_a_page for item_id, same in wordings.items()}),
            transcripts=len(read.transcripts),
            skipped=read.skipped,
            set_aside=set_aside,
        )
        PENDING.save(env, made)
    return made


def _each_once(transcripts: list[Transcript]) -> list[ScoredTurn]:
    """Oldest first. A resumed or forked session repeats turns, which belong to the transcript that ended first."""
    by_key: dict[str, ScoredTurn] = {}
    for transcript in sorted(transcripts, key=lambda transcript: transcript.modified_ns):
        for turn in transcript.turns:
            by_key.setdefault(turn.occurrence.key, turn)
    return sorted(by_key.values(), key=lambda turn: turn.occurrence.at)


def _in_project(env: Env, turns: list[ScoredTurn], typed: str) -> list[ScoredTurn]:
    """Its subfolders and worktrees count. A folder that is gone can still be named, if turns were typed there."""
    root = checkouts.root_of(env.path(typed))
    folders = {turn.occurrence.project for turn in turns}
    inside = {folder for folder in folders if folder and _lies_in(Path(folder), root)}
    if not inside:
        env.project_folder(typed)  # refuses a mistyped name
    return [turn for turn in turns if turn.occurrence.project in inside]


def _lies_in(folder: Path, root: Path) -> bool:
    return folder.is_absolute() and (files.real(folder).is_relative_to(root) or checkouts.root_of(folder) == root)


def _ranked_wordings(turns: Iterable[ScoredTurn]) -> dict[str, list[ScoredTurn]]:
    """The turns of each wording, by its id. The likeliest lesson comes first; among equals, the latest."""
    by_words: dict[str, list[ScoredTurn]] = defaultdict(list)
    for turn in turns:
        by_words[turn.words].append(turn)
    ranked = sorted(by_words.values(), key=lambda same: (same[0].score, same[-1].occurrence.at), reverse=True)
    ids = item_ids("t", [same[0].words for same in ranked])
    return dict(zip(ids, ranked, strict=True))


def _item(item_id: str, same: list[ScoredTurn], decision: Decision | None) -> Item:
    return Item(item_id, same[0].text, same[0].before, tuple(turn.occurrence for turn in same), decision)


def _earlier_decisions(env: Env, store: str, ids: set[str]) -> tuple[dict[str, Decision], dict[str, Decision]]:
    """Those that hold for these items, and those that wait for a plan with their item and the one that it repeats."""
    try:
        earlier = PENDING.load(env)
    except Problem:
        return {}, {}
    if earlier.store != store:
        return {}, {}
    decisions = earlier.set_aside | {item.id: item.decision for item in earlier.items if item.decision}
    absent = decisions.keys() - ids
    kept, set_aside = {}, {}
    for item_id, decision in decisions.items():
        if item_id in absent or decision.duplicate_of in absent:
            set_aside[item_id] = decision
        else:
            kept[item_id] = decision
    return kept, set_aside
