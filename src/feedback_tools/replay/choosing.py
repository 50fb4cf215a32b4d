"""The rules to replay: saved ones, or a document that is not saved yet."""

from dataclasses import replace
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.records.rules import Rule
from feedback_tools.rules import listing, saving, stored
from feedback_tools.rules.stated import rule_of


def saved(env: Env, name: str | None, store_name: str | None) -> list[Rule]:
    """The rule of this name, or all that have a guard."""
    if name is None:
        return [rule for rule in _all(env, store_name) if rule.guards]
    store = stored.find(env, name, store_name)
    rule = replace(stored.confined(store, stored.versions(store, name)[0]), since=_date_of(env, name, store.name))
    return [_require_guards(rule, f"the rule '{name}'")]


def drafted(env: Env, name: str | None, store_name: str | None, document: str, file: str) -> Rule:
    """Read as saving would read it. Under a saved rule's name, it has that rule's date."""
    where = "stdin" if file == "-" else file
    rule = saving.parsed(env, name or Path(where).stem, document, where, Redactor(env.home))
    if name:
        rule = stored.confined(saving.store_for(env, name, store_name), rule)
    return _require_guards(replace(rule, since=name and _date_of(env, name, store_name)), where)


def _all(env: Env, store_name: str | None) -> list[Rule]:
    """Identical rules in two stores load once, and so count once."""
    rules: list[Rule] = []
    for each in listing.list_rules(env, store_name, None).rules:
        rule = replace(rule_of(each), since=each.since)
        if not any(known.name == rule.name and known.acts_the_same_as(rule) for known in rules):
            rules.append(rule)
    return rules


def _date_of(env: Env, name: str, store_name: str | None) -> str | None:
    return next((rule.since for rule in _all(env, store_name) if rule.name == name), None)


def _require_guards(rule: Rule, where: str) -> Rule:
    if not rule.guards:
        step = "Give it one, as in guards: [{command: git push, action: watch}]"
        raise Problem("invalid-rule", f"{where} has no guard, so there is nothing to count.", step)
    return rule
