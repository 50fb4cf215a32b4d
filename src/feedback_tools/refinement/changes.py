"""Merging, addressing, retracting and promoting lessons. Each is a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line
from feedback_tools.kb import marks, remote, rules
from feedback_tools.kb.lessons import Lesson
from feedback_tools.kb.marks import Mark
from feedback_tools.kb.rules import Rule
from feedback_tools.kb.store import mark_file
from feedback_tools.recall.catalog import Catalog
from feedback_tools.refinement import host_rules, ranking
from feedback_tools.runs import journal
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import NewRecord, Rewrite, Steps


@dataclass(frozen=True)
class Changed:
    run: str | None
    summary: str
    lessons: tuple[str, ...]
    redacted: int


@dataclass(frozen=True)
class Promoted(Changed):
    name: str
    text: str
    replaced: tuple[str, ...]
    path: str
    loaded_from: str
    loaded_size: int
    budget: int


@dataclass(frozen=True)
class _Change:
    summary: str
    marks: Sequence[Mark] = ()
    rewrites: Sequence[Rewrite] = ()


def merge(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    def decide(_: Catalog, lessons: list[Lesson]) -> _Change:
        if len(lessons) < 2:
            return _Change("these are one lesson already")
        about = tuple(sorted(lesson.id for lesson in lessons))
        return _Change(f"merged {len(about)} lessons into {about[0]}", [marks.new(marks.MERGED, about)])

    return _run(env, "merge", ids, store_name, Redactor(env.home), decide)[0]


def address(env: Env, ids: tuple[str, ...], by: str, store_name: str | None) -> Changed:
    if not (by := one_line(by)):
        raise Problem("invalid-args", "--by is empty. Name the commit, skill or file that addressed the lessons.")

    def decide(_: Catalog, lessons: list[Lesson]) -> _Change:
        new = _addressed(lessons, by)
        return _Change(f"marked {counted(len(new), 'lesson')} addressed", new)

    return _run(env, "address", ids, store_name, Redactor(env.home), decide)[0]


def retract(env: Env, ids: tuple[str, ...], store_name: str | None) -> Changed:
    def decide(catalog: Catalog, lessons: list[Lesson]) -> _Change:
        going = {event.id for lesson in lessons for event in lesson.events}
        retired = [
            rule.name
            for rule in rules.read_all(env, catalog.store).values()
            if rule and going & set(rule.lessons) and not any(map(catalog.lesson, set(rule.lessons) - going))
        ]
        paths = [rules.path_of(catalog.store, name) for name in retired]
        for copy in (host_rules.path_of(env, catalog.store, name) for name in retired):
            if host_rules.is_ours(copy):
                paths.append(copy)
            else:
                env.warn(f"kept {copy}, which you have edited. Delete it to stop it loading.")
        summary = f"retracted {counted(len(lessons), 'lesson')}" + "".join(f", retired rule {n}" for n in retired)
        new = [marks.new(marks.RETRACTED, lesson.records) for lesson in lessons]
        return _Change(summary, new, [journal.rewrite(path, None) for path in paths])

    return _run(env, "retract", ids, store_name, Redactor(env.home), decide)[0]


def promote(env: Env, ids: tuple[str, ...], name: str, text: str, store_name: str | None) -> Promoted:
    if not rules.NAME.fullmatch(name) or Redactor(env.home)(name) != name:
        raise Problem("invalid-args", f"'{name}' cannot name a rule. Use small letters, digits and -, as in ask-first.")
    redact = Redactor(env.home)
    if not (text := redact(text).strip()):
        raise Problem("invalid-args", "the rule's text is empty. Give it on stdin or with --file.")
    replaced: list[str] = []

    def decide(catalog: Catalog, lessons: list[Lesson]) -> _Change:
        store = catalog.store
        path, copy = rules.path_of(store, name), host_rules.path_of(env, store, name)
        if not host_rules.is_ours(copy):
            raise Problem("rule-edited", f"{copy} has edits of yours. Move it away, or choose another --name.")
        conflicting = rules.conflicts(store).get(name, [])
        earlier = [rules.read(each) for each in (path, *conflicting) if each.exists() or each.is_symlink()]
        unseen = any(
            waiting.name == name and waiting.change != "retired" for waiting in host_rules.pending(env, catalog)
        )
        if unseen and earlier[0].text != text:
            raise Problem(
                "rule-conflict",
                f"conflict: the store has a rule '{name}' that this machine has not loaded, so nothing was changed.\n"
                "Read it with `feedback-tools store sync` and promote again, or choose another --name.",
            )
        replaced.extend(rule.text for rule in earlier if rule.text != text)
        behind = {lesson.id for lesson in lessons}.union(*(rule.lessons for rule in earlier))
        rule = Rule(name, text, tuple(sorted(behind)))
        texts = {path: rules.render(rule), copy: host_rules.copy_of(rule), **dict.fromkeys(conflicting)}
        rewrites = [journal.rewrite(each, new) for each, new in texts.items()]
        summary = f"promoted {counted(len(lessons), 'lesson')} to rule {name}"
        return _Change(summary, _addressed(lessons, f"rule:{name}"), [r for r in rewrites if r.before != r.after])

    changed, catalog = _run(env, "promote", ids, store_name, redact, decide)
    return Promoted(
        **vars(changed),
        name=name,
        text=text,
        replaced=tuple(replaced),
        path=str(rules.path_of(catalog.store, name)),
        loaded_from=str(host_rules.path_of(env, catalog.store, name)),
        loaded_size=host_rules.checked_size(env),
        budget=host_rules.BUDGET,
    )


def _addressed(lessons: list[Lesson], by: str) -> list[Mark]:
    """A mark a lesson: one mark about several would make them one lesson."""
    fresh = [lesson for lesson in lessons if lesson.status != "addressed" or by not in lesson.addressed_by]
    return [marks.new(marks.ADDRESSED, (lesson.id,), by) for lesson in fresh]


def _run(
    env: Env,
    verb: str,
    ids: tuple[str, ...],
    store_name: str | None,
    redact: Redactor,
    decide: Callable[[Catalog, list[Lesson]], _Change],
) -> tuple[Changed, Catalog]:
    with changing(env) as changes:
        catalog, lessons = ranking.find(env, ids, store_name)
        store = catalog.store
        store.require_writable()
        change = decide(catalog, lessons)
        records = tuple(NewRecord(mark_file(mark.id), marks.render(mark, redact)) for mark in change.marks)
        steps = Steps(store.name, str(store.path), rewrites=tuple(change.rewrites), records=records)
        changes.make(f"lessons {verb}", change.summary, steps)
    remote.auto_sync(env, store)
    return Changed(changes.run, change.summary, tuple(lesson.id for lesson in lessons), redact.count), catalog
