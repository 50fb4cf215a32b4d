"""Older local state is upgraded once, by whatever comes first."""

import pytest
from machine import tree

from feedback_tools.setup import upgrade


@pytest.mark.parametrize("command", [["history"], ["brief"], ["brief", "--hook"]])
def test_a_command_or_a_brief_upgrades_and_a_machine_without_state_gets_no_files(alpha, command):
    alpha.run(*command)
    assert tree(alpha.home / ".local") == {}
    alpha.state.mkdir(parents=True)
    alpha.run(*command)
    assert list(alpha.state.glob("upgraded-*"))


def test_a_step_that_fails_stops_no_command_and_is_tried_until_it_works(alpha, monkeypatch):
    tries = []

    def step(env):
        tries.append(env.state)
        if len(tries) == 1:
            raise PermissionError

    monkeypatch.setattr(upgrade, "_STEPS", (step,))
    alpha.state.mkdir(parents=True)
    for _ in range(3):
        alpha.quick("history")
    assert tries == [alpha.state] * 2
