"""Three machines with one remote, and what the agent is given on each."""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

from machine import Machine, text_of
from simulation import oracle

TOPICS = ("quokka", "narwhal", "axolotl", "pangolin", "okapi")
# Two clients' repositories, whose paths end alike. Each machine has its own folders, and its own way to write a remote.
PROJECTS = ("client-a", "client-b")
REMOTES = {
    "alpha": "git@git.example:{}/backend/api.git",
    "beta": "https://git.example/{}/backend/api",
    "gamma": "ssh://git@git.example/{}/backend/api.git",
}


def topics_in(text):
    return set(re.findall("|".join(TOPICS), text))


@dataclass
class Run:
    """Something that `undo` can take back."""

    id: str
    facts: frozenset = frozenset()
    memories: dict = field(default_factory=dict)


@dataclass
class Desk:
    """A machine, and the oracle's account of it."""

    name: str
    machine: Machine
    folders: dict[str, Path]
    known: set = field(default_factory=set)
    memories: dict = field(default_factory=dict)  # what each memory on the disk tells, by its path
    runs: list[Run] = field(default_factory=list)

    def command(self, *arguments, **options):
        """Every step goes through here."""
        return self.machine.json(*arguments, **options)

    def lesson_ids(self, topic):
        lessons = self.machine.quick("lessons", "list", "--all")["lessons"]
        ids = [lesson["id"] for lesson in lessons if topic in lesson["summary"]]
        assert ids, f"{self.name} does not list {topic}"
        return ids

    def loaded_rules(self):
        return sorted(self.machine.config.glob("rules/**/*.md"))

    def brief(self, project):
        return self.machine.quick("brief", "--project", self.folders[project])["text"]

    def remembered_brief(self, project):
        """From the hook's memo. The hook itself may give an outdated one on a busy machine; this waits."""
        return self.machine.run("brief", cwd=self.folders[project]).stdout

    def check(self, project, brief):
        briefed = topics_in(brief)
        ruled = topics_in("".join(map(text_of, self.loaded_rules())))
        forgotten = oracle.owed(self.known, project) - briefed - ruled
        assert not forgotten, f"{self.name} forgot {sorted(forgotten)} in {project}"
        strays = briefed - oracle.living(self.known, project)
        assert not strays, f"{self.name} briefs {sorted(strays)} in {project}, where it does not live"


class World:
    def __init__(self, folder, remote, seed):
        self.random = random.Random(seed)
        self.desks = [_desk(folder, name, remote) for name in REMOTES]
        self.pushed = set()  # the facts that the remote has
        self.log = []

    @property
    def step(self):
        return len(self.log)

    def check(self, acting):
        for desk in self.desks:
            for project in PROJECTS:
                desk.check(project, desk.brief(project))
        # Only a step on its own machine can outdate a memo.
        for project in PROJECTS:
            acting.check(project, acting.remembered_brief(project))


def _desk(folder, name, remote):
    machine = Machine(folder / name, name)
    machine.run("store", "add", "codeassembly", "--remote", remote)
    folders = {each: machine.project(f"{name}-work/{each}", REMOTES[name].format(each)) for each in PROJECTS}
    return Desk(name, machine, folders)
