"""Turning lessons into a rule."""

from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.lessons.changes import Change, Changed, addressed, run
from feedback_tools.records import rules
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.rules import Rule
from feedback_tools.rules import delivery, stored
from feedback_tools.runs import journal
from feedback_tools.store.catalog import Catalog


@dataclass(frozen=True)
class Promoted(Changed):
    name: str
    text: str
    replaced: tuple[str, ...]
    path: str
    loaded_from: str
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
        store = catalog.store
        path, copy = stored.path_of(store, name), delivery.path_of(env, store, name)
        if not delivery.is_ours(copy):
            raise Problem("rule-edited", f"{copy} has edits of yours. Move it away, or choose another --name.")
        conflicting = store.rule_conflicts().get(name, [])
        earlier = [stored.read(each) for each in (path, *conflicting) if each.exists() or each.is_symlink()]
        unseen = any(waiting.name == name and waiting.change != "retired" for waiting in delivery.pending(env, catalog))
        if unseen and earlier[0].text != text:
            raise Problem(
                "rule-conflict",
                f"conflict: the store has a rule '{name}' that this machine has not loaded, so nothing was changed.\n"
                "Read it with `feedback-tools store sync` and promote again, or choose another --name.",
            )
        replaced.extend(rule.text for rule in earlier if rule.text != text)
        behind = {lesson.id for lesson in lessons}.union(*(rule.lessons for rule in earlier))
        rule = Rule(name, text, tuple(sorted(behind)))
        texts = {path: rules.render(rule), copy: delivery.copy_of(rule), **dict.fromkeys(conflicting)}
        rewrites = [journal.rewrite(each, new) for each, new in texts.items()]
        summary = f"promoted {counted(len(lessons), 'lesson')} to rule {name}"
        return Change(summary, addressed(lessons, f"rule:{name}"), [r for r in rewrites if r.before != r.after])

    changed, catalog = run(env, "promote", ids, store_name, redact, decide)
    return Promoted(
        **vars(changed),
        name=name,
        text=text,
        replaced=tuple(replaced),
        path=str(stored.path_of(catalog.store, name)),
        loaded_from=str(delivery.path_of(env, catalog.store, name)),
        loaded_size=delivery.checked_size(env),
        budget=delivery.BUDGET,
    )
