"""With nobody running a sync, every open session keeps up with every machine, and nothing leaks."""

import re
from functools import partial

import pytest
from machine import posix_only, text_of
from simulation import oracle, rule_oracle, steps
from simulation.privacy import EMPLOYER, HOME, NO_STORE
from simulation.world import PROJECTS, World, topics_in

pytestmark = posix_only


class OpenSession:
    """What an agent holds true, going by all that it has been told."""

    def __init__(self, desk, project):
        self.desk, self.project, self.lessons, self.rules = desk, project, {}, {}
        self.hear("".join(map(text_of, desk.loaded_rules())))
        self.hook("SessionStart")

    def hook(self, event="UserPromptSubmit"):
        reply = self.desk.machine.hook(event, f"open-{self.project}", self.desk.folders[self.project])
        self.hear(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def hear(self, text):
        for line in text.splitlines():
            lesson = re.search(r"\[(\w{6,})\]$", line)
            if not line.startswith("- Withdrawn"):
                self.rules |= {rule.name: rule.topics for rule in self.desk.rules_in(line)}
                self.lessons |= {lesson[1]: topics_in(line)} if lesson else {}
            elif lesson:
                del self.lessons[lesson[1]]
            else:
                self.rules.pop(line.split()[-1], None)

    def check(self):
        known, told = self.desk.known, set().union(*self.lessons.values())
        forgotten = oracle.owed(known, self.project).difference(told, *self.rules.values())
        assert not forgotten, f"{self.desk.name}'s session lacks {sorted(forgotten)} in {self.project}"
        strays = told - oracle.allowed(known, self.project)
        assert not strays, f"{self.desk.name}'s session still follows {sorted(strays)} in {self.project}"


def play(world, history):
    sessions = {desk.name: [OpenSession(desk, project) for project in PROJECTS] for desk in world.desks}

    def synced(desk):
        desk.known |= world.pushed
        world.pushed |= desk.known
        desk.shown |= rule_oracle.edits(desk.known)
        world.ledger.synced(desk.name)
        world.check_remotes()
        for session in sessions[desk.name]:
            session.hook()
            session.check()

    def come_back_to(desk):
        desk.machine.let_time_pass(6)
        sessions[desk.name][0].hook()
        synced(desk)
        desk.check_in_force(rule_oracle.certain(desk.known))
        world.check_notes(desk)

    last = world.desks[0]
    for desk, step in history:
        if desk is not last:
            come_back_to(last := desk)
        if did := step(world, desk):
            world.log.append(step)
            print(f"{world.step}. {desk.name}: {getattr(step, 'func', step).__name__}: {did}")
            synced(desk)
    come_back_to(next(desk for desk in world.desks if desk is not last))


def test_a_short_history(tmp_path, remote):
    world = World(tmp_path, remote, seed=2, machines=2, by_hand=False)
    alpha, beta = world.desks
    held = partial(steps.capture_note, project=NO_STORE)
    play(world, [(alpha, steps.capture), (alpha, held), (beta, steps.change_mind)])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200, 202))
def test_a_long_history(tmp_path, remote, seed):
    world = World(tmp_path, remote, seed, by_hand=False)
    notes = [partial(steps.capture_note, project=each) for each in (HOME, EMPLOYER, NO_STORE)]
    lessons = [steps.capture, steps.capture_everywhere, steps.migrate, steps.change_mind, steps.retract]
    choices = [*notes, *lessons, *lessons, steps.promote, steps.retire, steps.undo, steps.retract_note]
    play(world, [(world.random.choice(world.desks), world.random.choice(choices)) for _ in range(20)])
