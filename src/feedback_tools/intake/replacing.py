"""A change of mind: what a new lesson withdraws, and the reach that it takes over."""

from dataclasses import dataclass, replace

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.lessons.changes import Change
from feedback_tools.records.events import Draft
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind
from feedback_tools.records.projects import Inherited
from feedback_tools.records.rules import Rule
from feedback_tools.rules import checks, stored
from feedback_tools.rules.editing import resting_only_on, retirement
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.registry import ShortIds


@dataclass(frozen=True)
class Outdated:
    name: str  # a rule's, or an event's whole id
    lessons: list[Lesson]
    retiring: list[str]
    staying: list[str]  # the rules that are guarded, or also rest on other lessons
    rules: list[Rule]  # of both kinds

    def withdrawal(self, env: Env, catalog: Catalog) -> Change:
        retractions = [catalog.new_mark(Kind.RETRACTED, lesson.records) for lesson in self.lessons]
        change = Change(f"replaced {self.name}", retractions)
        for name in self.retiring:
            change = change.and_then(retirement(env, catalog, name))
            _warn_of_namesakes(env, catalog, name)
        return change

    def passed_on_to(self, draft: Draft) -> Draft:
        """The draft, briefed wherever these lessons and rules reached."""
        if any(_continues(draft, lesson) for lesson in self.lessons):
            raise Problem("invalid-args", "a lesson cannot replace itself.", "Leave out --replaces, or the other id.")
        draft = replace(draft, replaces=self.name)
        if self._reached_everywhere():
            return replace(draft, everywhere=True)
        return replace(draft, inherited=self._places_reached())

    def _reached_everywhere(self) -> bool:
        return any(lesson.everywhere for lesson in self.lessons) or any(not rule.scope.repos for rule in self.rules)

    def _places_reached(self) -> tuple[Inherited, ...]:
        places = [Inherited(repos=rule.scope.repos) for rule in self.rules]
        for lesson in self.lessons:
            places += [Inherited.from_origin(sighting.origin) for sighting in lesson.sightings]
            places += lesson.inherited
        return tuple(dict.fromkeys(places))


def find(env: Env, catalog: Catalog, typed: str) -> Outdated:
    """A rule goes with its lessons, which would otherwise be briefed again."""
    rules = stored.read_all(env, catalog.store)
    name = typed.removeprefix("rule:")
    if name in rules:
        named = _require_usable(catalog, name, rules[name])
        lessons, retiring = catalog.lessons_behind(named), {name}
    else:
        name = ShortIds.of_events(env).whole(typed)
        lessons, retiring = [_require_lesson(env, catalog, typed, name)], set()
    retiring.update(resting_only_on(env, catalog, lessons))
    affected = [
        rule
        for rule in filter(None, rules.values())
        if rule.name in retiring or any(lesson in lessons for lesson in catalog.lessons_behind(rule))
    ]
    retiring = {each for each in retiring if not checks.is_guarded(env, catalog.store, each)}
    staying = [rule.name for rule in affected if rule.name not in retiring]
    return Outdated(name, lessons, sorted(retiring), staying, affected)


def _continues(draft: Draft, lesson: Lesson) -> bool:
    return any(event.id in (draft.repeats, draft.supersedes) for event in lesson.events)


def _require_usable(catalog: Catalog, name: str, rule: Rule | None) -> Rule:
    if rule is None:
        stored.require_no_conflict(catalog.store)
        raise Problem("damaged-file", f"--replaces: the rule '{name}' cannot be read.", "Mend or remove it first.")
    return rule


def _require_lesson(env: Env, catalog: Catalog, typed: str, event_id: str) -> Lesson:
    if lesson := catalog.lesson(event_id):
        return lesson
    step = "To see them: feedback-tools lessons list --all --all-kbs; feedback-tools rules list"
    finding = f"--replaces: store '{catalog.store.name}' has no living lesson or rule {typed}."
    raise Problem("no-such-lesson", finding, step, own_line=True)


def _warn_of_namesakes(env: Env, catalog: Catalog, name: str) -> None:
    for other in _other_catalogs(env, catalog):
        if name in other.rule_names:
            step = f"feedback-tools rules retire {name} --store {other.store.name}"
            env.warn(f"store '{other.store.name}' still has a rule {name}. To retire that too: {step}")


def _other_catalogs(env: Env, catalog: Catalog) -> list[Catalog]:
    return [Catalog(env, store) for store in registry.present(env) if store.path != catalog.store.path]
