"""Turning lessons into a rule."""

import os
from dataclasses import dataclass

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons.changes import Change, Changed, addressed, run
from feedback_tools.records import rule_document, rules
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.rules import Rule
from feedback_tools.rules import arrivals, copies, delivery, stored
from feedback_tools.rules.arrivals import Difference
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Rewrite
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Promoted(Changed):
    name: str
    text: str
    replaced: tuple[str, ...]
    path: str
    loaded_from: str
    loaded_by: str
    not_loaded_by: tuple[str, ...]
    loaded_size: int
    budget: int


def promote(env: Env, ids: tuple[str, ...], name: str, text: str, store_name: str | None) -> Promoted:
    if not rules.NAME.fullmatch(name) or Redactor(env.home)(name) != name:
        raise Problem("invalid-args", f"'{name}' cannot name a rule. Use small letters, digits and -, as in ask-first.")
    redact = Redactor(env.home)
    if not (text := redact(text).strip()):
        raise Problem("invalid-args", "the rule's text is empty. Give it on stdin or with --file.")
    replaced: list[str] = []

    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        earlier = _earlier_texts(env, catalog, name, text)
        replaced.extend(rule.text for rule in earlier if rule.text != text)
        behind = {lesson.id for lesson in lessons}.union(*(rule.lessons for rule in earlier))
        rewrites = _rewrites(env, catalog.store, Rule(name, text, tuple(sorted(behind))))
        summary = f"promoted {counted(len(lessons), 'lesson')} to rule {name}"
        return Change(summary, addressed(lessons, f"rule:{name}"), rewrites)

    changed, catalog = run(env, "promote", ids, store_name, redact, decide)
    return Promoted(
        **vars(changed),
        name=name,
        text=text,
        replaced=tuple(replaced),
        path=str(stored.path_of(catalog.store, name)),
        loaded_from=str(delivery.path_of(env, catalog.store, name)),
        loaded_by=hosts.default(env).title,
        not_loaded_by=_hosts_without_rules(env),
        loaded_size=delivery.checked_size(env),
        budget=delivery.BUDGET,
    )


def _hosts_without_rules(env: Env) -> tuple[str, ...]:
    in_use = [host for host in hosts.every(env) if host.skills_folder.is_dir()]
    return tuple(host.title for host in in_use if host.rules_folder is None)


def _earlier_texts(env: Env, catalog: Catalog, name: str, text: str) -> list[Rule]:
    """What the store has under this name. Refuses where replacing it would lose words that the user has not seen."""
    store = catalog.store
    copy = delivery.path_of(env, store, name)
    if not copies.is_ours(copy):
        raise Problem("rule-edited", f"{copy} has edits of yours.", "Move it away, or choose another --name.")
    paths = [stored.path_of(store, name), *store.rule_conflicts().get(name, [])]
    earlier = [stored.read(path) for path in paths if os.path.lexists(path)]
    unseen = [each.name for each in arrivals.pending(env, catalog) if each.change != Difference.RETIRED]
    if name in unseen and earlier[0].text != text:
        raise Problem(
            "rule-conflict",
            f"conflict: the store has a rule '{name}' that this machine has not loaded, so nothing was changed.",
            "Read it with `feedback-tools store sync` and promote again, or choose another --name.",
            own_line=True,
        )
    return earlier


def _rewrites(env: Env, store: Store, rule: Rule) -> list[Rewrite]:
    """Write the rule and the host's copy, and remove any text that was in conflict with it."""
    rewrites = [
        journal.rewrite(stored.path_of(store, rule.name), rule_document.render(rule)),
        *delivery.rewrites_for(env, store, rule.name, rule),
        *(journal.rewrite(path, None) for path in store.rule_conflicts().get(rule.name, [])),
    ]
    return [rewrite for rewrite in rewrites if rewrite.before != rewrite.after]
