"""Three machines with three clocks, a personal, a work and a team's store, and what the agent is given on each."""

import random
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import frontmatter
from machine import Machine, put, text_of
from simulation import oracle, rule_oracle
from simulation.privacy import EMPLOYER, NO_STORE, PERSONAL, REMOTE_OWNERS, TEAM, WORK, Ledger

TOPICS = ("quokka", "narwhal", "axolotl", "pangolin", "okapi")
# Two clients' repositories, whose paths end alike. Each machine has its own folders, and its own way to write a remote.
PROJECTS = ("client-a", "client-b")
REMOTES = {
    "alpha": "git@git.example:{}/backend/api.git",
    "beta": "https://git.example/{}/backend/api",
    "gamma": "ssh://git@git.example/{}/backend/api.git",
}
# The personal remote has the first client's owner, and is chosen for the second.
STORE_OPTIONS = {
    PERSONAL: ("--repos", "git.example/client-b/*"),
    WORK: ("--repos", f"git.example/{EMPLOYER}/*"),
    TEAM: ("--team",),
}
NOTE_RULE = "note-"  # begins the name of a rule made from a note
MINUTES_AHEAD = (0, 30, 60)  # further apart than any history lasts


def lesson_about(topic):
    return f"Always take care over the {topic}, whatever the hurry."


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
    minutes_ahead: int
    known: set = field(default_factory=set)
    shown: set = field(default_factory=set)  # the edits of rules that it made itself, or that a sync has met
    memories: dict = field(default_factory=dict)  # what each memory on the disk tells, by its path
    runs: list[Run] = field(default_factory=list)

    def command(self, *arguments, **options):
        """Every step goes through here."""
        reply = self.machine.json(*arguments, **options)
        self.machine.settle()
        return reply

    def ran(self, reply, facts=(), memories=None):
        self.learn(facts)
        if reply["run"]:
            self.runs.append(Run(reply["run"], frozenset(facts), memories or {}))

    def learn(self, facts):
        self.known.update(facts)
        self.shown |= rule_oracle.edits(facts)

    def lesson_ids(self, topic):
        lessons = self.machine.quick("lessons", "list", "--all")["lessons"]
        ids = [lesson["id"] for lesson in lessons if topic in lesson["summary"]]
        assert ids, f"{self.name} does not list {topic}"
        return ids

    def rule_names(self):
        """Of the rules that its store still has, but for those made from notes."""
        rules = [rule for rule in self.machine.quick("rules", "list")["rules"] if NOTE_RULE not in rule["name"]]
        return sorted(rule["name"] for rule in rules if rule["state"] != "retired")

    def loaded_rules(self):
        return sorted(self.machine.config.glob("rules/**/*.md"))

    def brief(self, project):
        return self.machine.quick("brief", "--project", self.folders[project])["text"]

    def printed_brief(self, project):
        """As the hook works it out, without the full command line."""
        return self.machine.run("brief", cwd=self.folders[project]).stdout

    def rules_in(self, text):
        return {wording for wording in rule_oracle.wordings(self.known) if wording.text in text}

    def rules_given(self, brief):
        return self.rules_in(brief + "".join(map(text_of, self.loaded_rules())))

    def rules_given_anywhere(self):
        return self.rules_given("".join(map(self.brief, PROJECTS)))

    def check_all(self):
        for project in PROJECTS:
            self.check(project, self.brief(project))
            self.check(project, self.printed_brief(project))
        self.check_paths()
        self.check_guards()
        self.check_ready()

    def check(self, project, brief):
        rules = self.rules_given(brief)
        for rule in rules:
            assert rule in rule_oracle.allowed(self.shown), f"{self.name} gives an unseen or former rule: {rule.text}"
            assert rule.applies_in(project), f"{self.name} gives a rule out of its scope, in {project}: {rule.text}"
        briefed = {topic for topic in TOPICS if lesson_about(topic) in brief}
        ruled = {topic for rule in rules for topic in rule.topics}
        forgotten = oracle.owed(self.known, project) - briefed - ruled
        assert not forgotten, f"{self.name} forgot {sorted(forgotten)} in {project}"
        strays = briefed - oracle.allowed(self.known, project)
        assert not strays, f"{self.name} briefs {sorted(strays)} in {project}, where it does not live"

    def rules_enforced(self):
        compiled = self.machine.state / "guards.json"
        return self.rules_in(text_of(compiled)) if compiled.exists() else set()

    def check_guards(self):
        strays = self.rules_enforced() - rule_oracle.allowed(self.shown)
        assert not strays, f"{self.name} enforces an unseen or former rule: {sorted(rule.text for rule in strays)}"

    def check_in_force(self, rules):
        idle = {rule for rule in rules if rule.action} - self.rules_enforced()
        assert not idle, f"{self.name} does not enforce {sorted(rule.text for rule in idle)}"
        for project in PROJECTS:
            missing = {rule for rule in rules if rule.applies_in(project)} - self.rules_given(self.brief(project))
            assert not missing, f"{self.name} lacks {sorted(rule.text for rule in missing)} in {project}"

    def check_paths(self):
        """The host holds back a copy by its `paths`."""
        for path in self.loaded_rules():
            copy = frontmatter.loads(text_of(path))
            for rule in self.rules_in(copy.content):
                wanted = [rule_oracle.FILES] if rule.waits_for_files else None
                assert copy.get("paths") == wanted, f"{self.name} has the wrong paths for: {rule.text}"

    def check_ready(self):
        lessons = self.machine.quick("lessons", "list", "--ready")["lessons"]
        ready = topics_in(" ".join(lesson["summary"] for lesson in lessons))
        nagging = ready & oracle.put_off(self.known)
        assert not nagging, f"{self.name} proposes {sorted(nagging)}, which the user put off"
        reopened = ready & oracle.closed(self.known)
        assert not reopened, f"{self.name} proposes {sorted(reopened)}, which nobody has told again"
        ruled = topics_in(" ".join(rule_oracle.not_surely_gone(self.known)))
        overlooked = oracle.due(self.known) - ruled - ready
        assert not overlooked, f"{self.name} does not propose {sorted(overlooked)}"


class World:
    def __init__(self, folder, remote, seed, machines=3, by_hand=True):
        self.random = random.Random(seed)
        clocks = random.Random(seed).sample(MINUTES_AHEAD, len(REMOTES))
        self.remotes = {PERSONAL: remote} | {
            name: shutil.copytree(remote, folder / f"{name}.git") for name in (WORK, TEAM)
        }
        self.ledger = Ledger()
        named = list(zip(REMOTES, clocks, strict=True))[:machines]
        self.desks = [_desk(folder, name, self.remotes, ahead, by_hand) for name, ahead in named]
        self.pushed = set()  # the facts that the remote has
        self.log = []

    @property
    def step(self):
        return len(self.log)

    def moment(self, desk):
        """The time by its clock, and what it knows."""
        return (desk.minutes_ahead, self.step), frozenset(desk.known)

    def check_remotes(self):
        """Every object, whether or not a branch leads to it."""
        for store, remote in self.remotes.items():
            command = ["git", "cat-file", "--batch-all-objects", "--batch"]
            objects = subprocess.check_output(command, cwd=remote, env=self.desks[0].machine.variables)
            self.ledger.check_remote(store, objects)

    def check_notes(self, desk):
        rules = "".join(map(text_of, desk.loaded_rules()))
        for project in desk.folders if self.ledger.notes else ():
            self.ledger.check_told(desk.name, project, desk.brief(project), rules)

    def some_living(self, desk, count=1):
        topics = sorted(oracle.living(desk.known))
        return sorted(self.random.sample(topics, min(count, len(topics))))


def _desk(folder, name, remotes, minutes_ahead, by_hand):
    machine = Machine(folder / name, name)
    machine.syncs_by_hand = by_hand
    machine.set_clock(minutes_ahead)
    config = '[protocol]\nallow = never\n[protocol "file"]\nallow = always\n'
    urls = {store: f"https://git.example/{owner}/kb.git" for store, owner in REMOTE_OWNERS.items()}
    config += "".join(f'[url "{remotes[store].as_posix()}"]\ninsteadOf = {url}\n' for store, url in urls.items())
    put(machine.home / ".gitconfig", config)
    for store, url in urls.items():
        machine.run("store", "add", store, "--remote", url, *STORE_OPTIONS[store])
        machine.settle()
    projects = (*PROJECTS, EMPLOYER, NO_STORE)
    folders = {each: machine.project(f"{name}-src/{each}", REMOTES[name].format(each)) for each in projects}
    return Desk(name, machine, folders, minutes_ahead)
