"""Which store each correction of a plan goes to, what may stand for it there, and the record that it leaves."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from feedback_tools.base import clock
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts import projects
from feedback_tools.hosts.repositories import Repositories
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.records import events, marks
from feedback_tools.records.events import Draft
from feedback_tools.records.projects import Origin, Scope, redacted_origin
from feedback_tools.records.rules import Rule
from feedback_tools.runs.journal import NewRecord, Steps
from feedback_tools.store import owners, registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.sending import Outbox


class Original(NamedTuple):
    """An event, stored or still to be written, that a correction may repeat."""

    id: str
    store: Store
    origin: Origin


@dataclass(frozen=True)
class Filled:
    store: str
    lessons: int  # new ones
    held: int  # of those, the ones that will not be sent to its remote


class Destinations:
    """As the registry and the stores are now, which may differ from when the plan was made."""

    def __init__(self, env: Env, addressed_to: str) -> None:
        self._env = env
        self.addressed = registry.resolve(env, addressed_to)
        if self.addressed.team:
            finding = f"store '{self.addressed.name}' is a team's, where colleagues could read your lessons."
            raise Problem("team-store", finding, "Choose one of your own with --store.")
        redact = Redactor(env.home)
        self.repositories = Repositories(env)
        find = self.repositories.of
        self.origins_of = cache(lambda source: projects.origins_of(env, source, find))
        self.origin_in = cache(lambda folder: redacted_origin(projects.origin_in(env, folder, find), redact))
        self.store_for = cache(lambda origin: registry.routed(env, self.addressed, origin))
        self.has_dedicated = any(each.is_dedicated for each in registry.load(env).stores.values())
        self.catalog = cache(lambda store: Catalog(env, store))
        self._outbox = cache(lambda store: Outbox(Git(env, store.path), store))
        self._project = cache(lambda store, origin: owners.project_of(env, origin, store.repos))
        self._newest_ids: dict[Store, str] = {}  # of the events that were drawn up here

    def of_memories(self, sources: Iterable[MemoryStore]) -> list[Store]:
        """The stores that they would fill; without any, the one that was addressed."""
        stores = [self.store_for(origin) for source in sources for origin in self.origins_of(source)]
        return list(dict.fromkeys(stores)) or [self.addressed]

    def store_in(self, folder: str | None) -> Store:
        """Finding a folder's repository may mean searching transcripts, so it is spared where it cannot matter."""
        return self.store_for(self.origin_in(folder)) if self.has_dedicated else self.addressed

    def is_lost(self, origin: Origin) -> bool:
        """Whether its project cannot be found: it has no remote that we know of, and no folder here."""
        return owners.project_of(self._env, origin).remote == owners.UNKNOWN

    def catalog_for(self, origin: Origin) -> Catalog:
        return self.catalog(self.store_for(origin))

    def catalog_with(self, event_id: str) -> Catalog | None:
        """Of the store in which this event is part of a living lesson."""
        if self.catalog(self.addressed).heading(event_id):
            return self.catalog(self.addressed)
        return next((each for each in map(self.catalog, registry.present(self._env)) if each.heading(event_id)), None)

    def originals(self, event_id: str | None) -> list[Original]:
        """The events of its lesson, itself first. One that was retracted before it was sent will never be."""
        catalog = self.catalog_with(event_id) if event_id else None
        lesson = catalog.lesson(event_id) if catalog and event_id else None
        if not catalog or not lesson:
            return []
        return [
            Original(event.id, catalog.store, event.origin)
            for event in sorted(lesson.events, key=lambda event: event.id != event_id)
            if event.id in lesson.records or self._was_sent(catalog.store, event.id)
        ]

    def standing_for(self, origin: Origin, originals: Iterable[Original]) -> Original | None:
        """The first that will reach this origin's project, and is sent wherever a record of that origin would be."""
        store = self.store_for(origin)
        if not store.reaches(self._project(store, origin)):
            return None
        return next((each for each in originals if each.store == store and self._travels_with(each, origin)), None)

    def rule_stands_for(self, origin: Origin, rule: Rule) -> bool:
        """Whether the rule reaches this origin's project, and is sent wherever a record of that origin would be."""
        store = self.store_for(origin)
        outbox = self._outbox(store)
        if not rule.applies_in(self._project(store, origin)):
            return False
        if not outbox.remote:  # once there is one, a rule goes where its lessons go
            return not rule.lessons or any(self.standing_for(origin, self.originals(each)) for each in rule.lessons)
        if not outbox.sends(origin):
            return True
        paths = [path.relative_to(store.path).as_posix() for path in store.rule_files().get(rule.name, ())]
        return rule.store == store.name and bool(paths) and not outbox.held(paths)

    def _travels_with(self, original: Original, origin: Origin) -> bool:
        """This must hold for a remote that is added later, too."""
        store, scope = original.store, Scope(original.store.repos).spelt(Redactor(self._env.home).folder)
        first, second = self._project(store, original.origin), self._project(store, origin)
        allowed = Scope(tuple(f"!{pattern}" for pattern in scope.excluded))
        if not allowed.applies_in(first):
            return not allowed.applies_in(second) or self._was_sent(store, original.id)
        if first.remote is None or (scope.included and scope.applies_in(first)):
            return True
        is_named = scope.included and scope.applies_in(second)
        if not is_named and second.remote and owners.owner_of(first.remote) == owners.owner_of(second.remote):
            return True
        outbox = self._outbox(store)
        return bool(outbox.remote) and (original.id in outbox.sent or outbox.sends(original.origin))

    def _was_sent(self, store: Store, event_id: str) -> bool:
        return bool(self._outbox(store).remote) and event_id in self._outbox(store).sent

    def filled(self, new_lessons: Iterable[Origin]) -> tuple[Filled, ...]:
        """Takes the origin of each new lesson."""
        lessons: Counter[str] = Counter()
        held: Counter[str] = Counter()
        for origin, count in Counter(new_lessons).items():
            store = self.store_for(origin)
            lessons[store.name] += count
            if self._outbox(store).remote and not self._outbox(store).sends(origin):
                held[store.name] += count
        return tuple(Filled(name, count, held[name]) for name, count in lessons.items())

    def new_event(self, store: Store, draft: Draft, redact: Redactor) -> tuple[Original, NewRecord]:
        event_id = clock.new_id(after=self._newest_id(store))
        self._newest_ids[store] = event_id
        text = events.render(self._dated(store, draft), event_id, clock.stamp(clock.now()), redact)
        return Original(event_id, store, draft.origin), replace(NewRecord.of_event(event_id, text), store=store.name)

    def seen_again(self, original: Original, draft: Draft, summary: str | None, redact: Redactor) -> NewRecord:
        """The mark that takes the draft's place, since the original says the same."""
        draft = self._dated(original.store, draft)
        mark = marks.new(marks.Kind.SEEN_AGAIN, (original.id,), after=self._newest_id(original.store))._replace(
            fingerprint=draft.fingerprint,
            mistake="mistake" in draft.tags,
            summary=summary,
            index_entry=draft.listed_as,
            origin=draft.origin,
            after_fixes=draft.after_fixes,
        )
        return replace(NewRecord.of_mark(mark, redact), store=original.store.name)

    def _newest_id(self, store: Store) -> str | None:
        return self._newest_ids.get(store) or self.catalog(store).newest_id

    def _dated(self, store: Store, draft: Draft) -> Draft:
        """A correction follows the fixes that had reached this machine when it was made, whatever their dates."""
        made = draft.origin.at
        at = min(made, clock.stamp(clock.now()))  # a date in the future would be a relapse for ever
        after_fixes = self.catalog(store).fixes_dated_after(at, arrived_by=made)
        return replace(draft, origin=draft.origin._replace(at=at), after_fixes=after_fixes)

    def steps_to_write(self, records: Collection[NewRecord]) -> Steps:
        """Empty steps that name a store. A store is made only when there is something to write to it."""
        names = dict.fromkeys(record.store or self.addressed.name for record in records)
        ready = [registry.ready_to_write(self._env, registry.resolve(self._env, name)) for name in names]
        return Steps(ready[0].name, str(ready[0].path)) if ready else Steps()
