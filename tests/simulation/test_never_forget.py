"""Whatever three machines do, a living lesson is briefed, covered by a loaded rule, or otherwise addressed."""

import pytest
from simulation import steps
from simulation.world import PROJECTS, World


def play(world, length):
    """Prints each step, which pytest shows on a failure."""
    while world.step < length:
        desk = world.random.choice(world.desks)
        (step,) = world.random.choices(list(steps.WEIGHTS), steps.WEIGHTS.values())
        if did := step(world, desk):
            world.log.append(step)
            print(f"{world.step}. {desk.name}: {step.__name__}: {did}")
            world.check(desk)


def test_a_short_history(tmp_path, remote):
    world = World(tmp_path, remote, seed=2)
    play(world, 16)
    assert {steps.capture, steps.migrate, steps.promote, steps.retract, steps.undo, steps.sync} <= set(world.log)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 104))
def test_a_long_history(tmp_path, remote, seed):
    play(World(tmp_path, remote, seed), 60)


def test_the_oracle_notices_a_lost_lesson_and_a_stray_one(tmp_path, remote):
    world = World(tmp_path, remote, seed=1)
    alpha, beta, _ = world.desks
    steps.capture(world, alpha)
    (told,) = alpha.known
    (elsewhere,) = set(PROJECTS) - {told.project}
    with pytest.raises(AssertionError, match="where it does not live"):
        alpha.check(elsewhere, alpha.brief(told.project))
    beta.known.add(told)
    with pytest.raises(AssertionError, match="beta forgot"):
        world.check(alpha)
