"""A rule as the commands' results give it."""

from dataclasses import dataclass

from feedback_tools.records.guard_entries import Entry
from feedback_tools.records.rules import Rule
from feedback_tools.records.scope import Scope
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Stated:
    name: str
    store: str
    text: str
    repos: tuple[str, ...]
    paths: tuple[str, ...]
    guards: tuple[Entry, ...]
    store_repos: tuple[str, ...]  # which must hold too


def stated(store: Store, rule: Rule) -> Stated:
    return Stated(rule.name, store.name, rule.text, rule.scope.repos, rule.scope.paths, rule.guards, rule.store_repos)


def rule_of(said: Stated) -> Rule:
    scope = Scope(said.repos, said.paths)
    return Rule(said.name, said.text, scope=scope, guards=said.guards, store_repos=said.store_repos)
