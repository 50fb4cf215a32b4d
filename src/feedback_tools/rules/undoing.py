"""What undoing a run does beyond the run: to later rules, and to other machines."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.hosts import delivery
from feedback_tools.records.events import Event
from feedback_tools.records.rules import Rule
from feedback_tools.rules import moving, stored
from feedback_tools.runs import carry_out, journal
from feedback_tools.runs import undo as runs
from feedback_tools.runs.journal import Run, RunState, Steps
from feedback_tools.runs.undo import Undone
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.sending import Outbox


@dataclass(frozen=True)
class AtStake:
    store: Store
    going: set[str]  # the ids of the run's records
    sent: int  # of its events, those that the remote has
    retiring: tuple[Rule, ...]  # made since, from lessons that go with the run
    disputed: tuple[str, ...]  # the run wrote these, and so did another machine


def reasons_to_ask(env: Env, run: Run, stakes: list[AtStake], *, bare: bool) -> list[str]:
    """What the user may not expect of this undo. One that was stopped has been agreed to."""
    if run.state == RunState.UNDOING:
        return []
    reasons = []
    sent = sum(stake.sent for stake in stakes)
    if sent and not run.is_capture and not run.command.startswith("lessons "):  # those add no lesson
        reasons.append(f"other machines will lose those lessons: the run sent {counted(sent, 'event')} to them.")
    for stake in stakes:
        reasons += [f"this retires the rule '{rule.name}', whose lessons go with the run." for rule in stake.retiring]
    if bare and journal.ids_with_captures(env)[-1] != run.id:
        reasons.append(f"the latest change is undone already. This would undo an earlier one: {run.summary}.")
    elif bare and (event_id := _captured_since(env, run)):
        reasons.append(f"the later capture {event_id} is not in the history. This would undo: {run.summary}.")
    return reasons


def _captured_since(env: Env, run: Run) -> str | None:
    """A capture made here that the journal lacks, as when the state folder was read-only."""
    own = {Path(record.path).stem for record in journal.steps_of(env, run).all_records}
    machine, started = Redactor(env.home)(env.machine), clock.stamp_of_id(run.id)
    with suppress(OSError, Problem):
        for store in registry.present(env):
            later = {path.stem for path in store.events.glob("*.md") if path.stem[:10] > run.id[:10]} - own
            records = [each for linked in map(Catalog(env, store).linked, later) for each in linked] if later else []
            for event in records:
                if isinstance(event, Event) and event.origin.machine == machine and event.origin.at > started:
                    return event.id
    return None


def at_stake(env: Env, run: Run) -> list[AtStake]:
    """For each of the run's stores. One that is out of reach must not stop an undo."""
    moving.require_undoable(env, run)
    steps = journal.steps_of(env, run)
    stakes = []
    with suppress(OSError, Problem):
        stores = carry_out.stores_of(env, steps)
        records = {store.path: its for store, its in carry_out.by_store(stores, steps.all_records).items()}
        for store in registry.present(env):
            if any(store.path == each.path for each in stores.values()):
                going = {Path(record.path).stem for record in records.get(store.path, ())}
                retiring = _retiring(env, store, going, steps)
                stakes.append(AtStake(store, going, _count_sent(env, store, going), retiring, _disputed(store, steps)))
    return stakes


def undo(env: Env, run: Run, stakes: list[AtStake]) -> Undone:
    """A rule that loses its lessons unloads at once. Its file stays in the store, so its text is not lost."""
    retired: list[str] = []

    def settle_rules() -> None:
        for stake in stakes:
            _accept_restored(env, stake.store, journal.steps_of(env, run))
            retired.extend(_unload(env, stake))
        delivery.write_outputs(env)

    undone = runs.undo(env, run.id, settle_rules)
    folders = delivery.outlets_here(env).folders
    # An old journal also names the hosts' copies, which have now been written afresh.
    conflicts = [each for each in undone.conflicts if Path(each.path).parent.parent not in folders]
    return replace(undone, conflicts=conflicts, retired_rules=tuple(retired), sent=sum(stake.sent for stake in stakes))


def _accept_restored(env: Env, store: Store, steps: Steps) -> None:
    """A journal of ac5b735 has a rule's file and its copy, but no acceptance, which must follow the file back."""
    if any(Path(step.path).is_relative_to(env.state / "rules") for step in steps.rewrites):
        return
    outside = {Path(step.path).name for step in steps.rewrites if not Path(step.path).is_relative_to(store.path)}
    rules = stored.read_all(env, store)
    for step in steps.rewrites:
        path = Path(step.path)
        if path.parent == store.rules and path.name in outside and journal.rewrite(path, None).before == step.before:
            delivery.accept(env, store, {path.stem: rules.get(path.stem)})


def _unload(env: Env, stake: AtStake) -> list[str]:
    """After a stopped undo the lessons are gone already, and only the ids in a rule show that it rested on them."""
    rules = stored.usable(env, stake.store)
    resting = [rule for rule in rules if rule in stake.retiring or stake.going.intersection(rule.lessons)]
    catalog = Catalog(env, stake.store) if resting else None
    retired = [rule.name for rule in resting if catalog and not catalog.upholds(rule)]
    delivery.accept(env, stake.store, dict.fromkeys(retired))
    return retired


def _count_sent(env: Env, store: Store, record_ids: set[str]) -> int:
    event_ids = {each for each in record_ids if (store.events / f"{each}.md").exists()}
    with suppress(Problem):  # without git, nothing was sent
        return len(event_ids.intersection(Outbox(Git(env, store.path), store).sent)) if event_ids else 0
    return 0


def _retiring(env: Env, store: Store, going: set[str], steps: Steps) -> tuple[Rule, ...]:
    written = {Path(rewrite.path) for rewrite in steps.rewrites}  # a rule that was moved goes back
    catalog = Catalog(env, store)

    def rests_on_the_run(rule: Rule) -> bool:
        sightings = {each.record for lesson in catalog.lessons_behind(rule) for each in lesson.sightings}
        return bool(sightings) and sightings <= going and not rule.is_guarded

    rules = stored.usable(env, store)
    return tuple(rule for rule in rules if rests_on_the_run(rule) and stored.path_of(store, rule.name) not in written)


def _disputed(store: Store, steps: Steps) -> tuple[str, ...]:
    written = {Path(rewrite.path).stem for rewrite in steps.rewrites}
    return tuple(name for name in store.rule_conflicts() if name in written)
