"""What rules there are, what each rests on, and what each costs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.text import Word
from feedback_tools.hosts import delivery
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.projects import Project
from feedback_tools.records.relapses import Status, occasions_of, relapses_among
from feedback_tools.records.rules import NAME, Rule, RuleReport, Source, for_editing
from feedback_tools.rules import stored
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store


class State(Word):
    CURRENT = "current"  # this machine loads it as the store has it
    UNSEEN = "unseen"  # it is new or changed in the store, and waits for a sync
    RETIRED = "retired"  # in the store, but it loads here until a sync
    CONFLICT = "conflict"
    INVALID = "invalid"  # in the store; the text that was accepted earlier still loads


@dataclass(frozen=True)
class ListedRule(RuleReport):
    relapses: int
    loaded: bool  # this very text, scope and guards
    state: State
    size: int


@dataclass(frozen=True)
class RuleListing:
    rules: tuple[ListedRule, ...]
    loaded_size: int
    budget: int
    for_project: bool  # the size includes the rules for one project's repository
    block_in: str | None  # the guidance file, if the size is that of our block


@dataclass(frozen=True)
class Behind:
    id: str
    summary: str
    status: Status


@dataclass(frozen=True)
class ShownRule:
    name: str
    store: str
    path: str
    document: str
    conflicting: tuple[str, ...]  # the documents that other machines wrote under this name
    lessons: tuple[Behind, ...]
    source: Source | None


def list_rules(env: Env, store_name: str | None, project: Project | None) -> RuleListing:
    loaded = delivery.loaded_by(env, delivery.served_hosts(env)[0])
    listed: list[ListedRule] = []
    for store in _stores(env, store_name):
        loaded_here = {rule.name: rule for rule in loaded if rule.store == store.name}
        with env.or_warn():
            listed += _of_store(env, Catalog(env, store), loaded_here, project)
    size, block_in = delivery.checked_load(env)
    if project:
        briefed = [rule for rule in loaded if rule.is_briefed and rule.applies_in(project)]
        size += sum({rule.text: _size(rule) for rule in briefed}.values())
    return RuleListing(tuple(listed), size, delivery.BUDGET, project is not None, block_in)


def names(env: Env, store_name: str | None) -> list[str]:
    return sorted({name for store in _stores(env, store_name) for name in store.rule_files() if NAME.fullmatch(name)})


def show(env: Env, name: str, store_name: str | None) -> ShownRule:
    store = stored.find(env, name, store_name)
    versions, catalog = stored.versions(store, name), Catalog(env, store)
    document, *conflicting = map(for_editing, versions)
    lessons = {lesson.id: lesson for rule in versions for lesson in catalog.lessons_behind(rule)}
    behind = tuple(Behind(lesson.id, lesson.shown.summary, lesson.status) for lesson in lessons.values())
    return ShownRule(
        name, store.name, str(stored.path_of(store, name)), document, tuple(conflicting), behind, versions[0].source
    )


def _stores(env: Env, store_name: str | None) -> list[Store]:
    return [store for store in stored.searched(env, store_name) if store.registered]


def _of_store(env: Env, catalog: Catalog, loaded: dict[str, Rule], project: Project | None) -> Iterator[ListedRule]:
    for written, state in _with_states(env, catalog, loaded):
        rule = catalog.store.confined(written)
        if project and not rule.applies_in(project):
            continue
        lessons = catalog.lessons_behind(rule)
        since = rule.since or _first_promoted(rule, lessons)
        yield ListedRule(
            replace(rule, lessons=tuple(lesson.id for lesson in lessons), since=since),
            relapses=sum(relapses_among(occasions_of(list(each.sightings)), each.fixes) for each in lessons),
            loaded=rule.name in loaded and state != State.UNSEEN,
            state=state,
            size=_size(rule),
        )


def _with_states(env: Env, catalog: Catalog, loaded: dict[str, Rule]) -> Iterator[tuple[Rule, State]]:
    """By name, each rule as the store has it. Where the store has none to use, as this machine loads it."""
    in_store, disputed = stored.read_all(env, catalog.store), catalog.store.rule_conflicts()
    for name in sorted(in_store.keys() | loaded.keys()):
        written, held = in_store.get(name), loaded.get(name)
        if name in disputed:
            yield held or Rule(name, ""), State.CONFLICT
        elif written and catalog.upholds(written):
            yield written, State.CURRENT if held and held.says_the_same_as(written) else State.UNSEEN
        elif held:
            yield held, State.INVALID if name in in_store and not written else State.RETIRED


def _first_promoted(rule: Rule, lessons: list[Lesson]) -> str | None:
    """For a rule that does not say when it was made."""
    times = [fix.at for lesson in lessons for fix in lesson.fixes if fix.rule == rule.name]
    return clock.whole_seconds(min(times)) if times else None


def _size(rule: Rule) -> int:
    return len(delivery.body_of(delivery.render_copy(rule))) if rule.loads_at_start else 0
