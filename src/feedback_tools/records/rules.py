"""A rule, and its place in a store."""

import re
from dataclasses import dataclass, field

from feedback_tools.guards.guard import ASK, DENY, REMIND, Guard
from feedback_tools.records.guard_entries import Entry
from feedback_tools.records.project import Project
from feedback_tools.records.scope import Scope

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
RULE_PATH = re.compile(rf"rules/(?:scoped/)?{NAME.pattern}(?:\.conflict-\w+)?\.md")


@dataclass(frozen=True)
class Rule:
    name: str
    text: str
    lessons: tuple[str, ...] = ()
    scope: Scope = field(default_factory=Scope)
    since: str | None = None  # when it was made; a rule of the first release does not say
    guards: tuple[Entry, ...] = ()
    store_repos: tuple[str, ...] = ()  # on this machine, its store reaches only these; no document says so

    def says_the_same_as(self, other: "Rule") -> bool:
        return (self.text, self.scope, self.guards) == (other.text, other.scope, other.guards)

    def acts_the_same_as(self, other: "Rule") -> bool:
        return self.says_the_same_as(other) and self.store_repos == other.store_repos

    def applies_in(self, project: Project) -> bool:
        return self.scope.applies_in(project) and Scope(self.store_repos).applies_in(project)

    def describe_reach(self) -> str:
        """Words that can follow "loaded"."""
        if self.scope.repos and self.store_repos:
            return f"{self.scope.describe()}, and only {Scope(self.store_repos).describe()}"
        return Scope(self.scope.repos or self.store_repos, self.scope.paths).describe()

    def compiled(self) -> list[Guard]:
        scope = self.scope
        return [Guard(entry, self.name, self.text, scope.repos, scope.paths, self.store_repos) for entry in self.guards]

    @property
    def is_for_some_repos(self) -> bool:
        return bool(self.scope.repos or self.store_repos)

    @property
    def is_plain(self) -> bool:
        """Text alone, which is all that the first release can load."""
        return not (self.scope or self.guards)

    @property
    def is_guarded(self) -> bool:
        """It can stop a call, so only a command that the user approves may change or remove it."""
        return any(entry["action"] in (ASK, DENY) for entry in self.guards)

    @property
    def only_reminds(self) -> bool:
        """It is said when its moment comes, and not at the start."""
        return {entry["action"] for entry in self.guards} == {REMIND}

    @property
    def is_copied(self) -> bool:
        """The host loads it, from a copy in its rules folder."""
        return not (self.is_for_some_repos or self.only_reminds)

    @property
    def is_briefed(self) -> bool:
        """It comes with the brief, since no host can tell repositories apart."""
        return self.is_for_some_repos and not self.only_reminds
