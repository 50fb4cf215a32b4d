"""Whatever three machines do, no lesson is forgotten or leaked, and a rule is given just where and while it stands."""

from functools import partial

import pytest
from machine import put
from simulation import oracle, rule_oracle, steps
from simulation.privacy import EMPLOYER, HOME, NO_STORE
from simulation.rule_oracle import Wording
from simulation.world import PROJECTS, World, lesson_about


def take(world, desk, step):
    """Prints the step, which pytest shows on a failure."""
    if did := step(world, desk):
        world.log.append(step)
        print(f"{world.step}. {desk.name}: {getattr(step, 'func', step).__name__}: {did}")
        desk.check_all()  # a step changes nothing on the other machines
        world.check_notes(desk)
        world.check_remotes()
    return did


def play(world, length):
    while world.step < length:
        desk = world.random.choice(world.desks)
        (step,) = world.random.choices(list(steps.WEIGHTS), steps.WEIGHTS.values())
        take(world, desk, step)


def test_a_short_history(tmp_path, remote):
    world = World(tmp_path, remote, seed=2, machines=2)
    alpha, beta = world.desks
    for step in (steps.capture, steps.migrate, steps.defer, steps.promote, steps.save, steps.sync):
        assert take(world, alpha, step)
    for step in (steps.sync, steps.retire, steps.undo, steps.change_mind, steps.retract, steps.sync):
        assert take(world, beta, step)
    assert take(world, alpha, steps.sync)


def test_a_short_history_of_several_owners(tmp_path, remote):
    world = World(tmp_path, remote, seed=2, machines=2)
    alpha, beta = world.desks
    at_home, at_work, held = (partial(steps.capture_note, project=each) for each in (HOME, EMPLOYER, NO_STORE))
    for step in (held, steps.share_rule, at_home, steps.retract_note, steps.undo_a_capture, at_work, steps.sync):
        assert take(world, alpha, step)
    assert take(world, beta, steps.sync)
    for step in (steps.move_note, steps.sync):
        assert take(world, alpha, step)


@pytest.mark.parametrize(("project", "retracted"), [(NO_STORE, False), (HOME, True)])
def test_the_oracle_notices_a_leak_that_no_branch_shows(tmp_path, remote, project, retracted):
    world = World(tmp_path, remote, seed=1, machines=1)
    alpha = world.desks[0]
    steps.capture_note(world, alpha, project)
    (event,) = alpha.machine.store.glob("content/events/*.md")
    if retracted:
        steps.retract_note(world, alpha)
    world.ledger.synced(alpha.name)
    world.check_remotes()
    alpha.machine.git("hash-object", "-w", event, cwd=remote)
    with pytest.raises(AssertionError, match=r"the remote of codeassembly holds .*secret0note"):
        world.check_remotes()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 104))
def test_a_long_history(tmp_path, remote, seed):
    play(World(tmp_path, remote, seed), 60)


def test_the_oracle_notices_a_lost_lesson_and_a_stray_one(tmp_path, remote):
    world = World(tmp_path, remote, seed=1, machines=2)
    alpha, beta = world.desks
    steps.capture(world, alpha)
    (told,) = alpha.known
    (elsewhere,) = set(PROJECTS) - {told.project}
    with pytest.raises(AssertionError, match="where it does not live"):
        alpha.check(elsewhere, alpha.brief(told.project))
    beta.known.add(told)
    with pytest.raises(AssertionError, match="beta forgot"):
        beta.check_all()


def test_the_oracle_notices_a_rule_that_is_missing_out_of_scope_or_retired(tmp_path, remote):
    alpha = World(tmp_path, remote, seed=1, machines=1).desks[0]
    here, elsewhere = PROJECTS
    rule = Wording("Heed", (), here, waits_for_files=True)
    alpha.learn([rule_oracle.written(alpha.known, rule)])
    with pytest.raises(AssertionError, match="alpha lacks"):
        alpha.check_in_force({rule})
    put(alpha.machine.config / "rules/copy.md", rule.text)
    with pytest.raises(AssertionError, match="out of its scope"):
        alpha.check(elsewhere, brief="")
    with pytest.raises(AssertionError, match="wrong paths"):
        alpha.check_paths()
    alpha.learn([rule_oracle.removed(alpha.known, rule.name)])
    with pytest.raises(AssertionError, match="former rule"):
        alpha.check(here, brief="")


def test_the_oracle_notices_a_proposal_that_was_put_off(tmp_path, remote):
    world = World(tmp_path, remote, seed=1, machines=1)
    alpha = world.desks[0]
    steps.capture(world, alpha)
    (told,) = alpha.known
    alpha.machine.capture(lesson_about(told.topic), session="another")
    alpha.learn([oracle.Deferred(told.topic, frozenset({told.session}))])
    with pytest.raises(AssertionError, match="which the user put off"):
        alpha.check_ready()
