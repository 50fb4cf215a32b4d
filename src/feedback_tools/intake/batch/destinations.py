"""Which store each correction of a plan goes to, and which event may stand for it there."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts import projects
from feedback_tools.memories.memory import MemoryStore
from feedback_tools.records.projects import Origin, Scope, redacted_origin
from feedback_tools.runs.journal import Steps
from feedback_tools.store import owners, registry
from feedback_tools.store.append import NewRecord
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
        self.origins_of = cache(lambda source: projects.origins_of(env, source))
        self.origin_in = cache(lambda folder: redacted_origin(projects.origin_in(env, folder), redact))
        self.store_for = cache(lambda origin: registry.routed(env, self.addressed, origin))
        self.catalog = cache(lambda store: Catalog(env, store))
        self._outbox = cache(lambda store: Outbox(Git(env, store.path), store))
        self._project = cache(lambda store, origin: owners.project_of(env, origin, store.repos))

    @property
    def may_route(self) -> bool:
        return any(store.is_dedicated for store in registry.load(self._env).stores.values())

    def of_memories(self, sources: Iterable[MemoryStore]) -> list[Store]:
        """The stores that they would fill; without any, the one that was addressed."""
        stores = [self.store_for(origin) for source in sources for origin in self.origins_of(source)]
        return list(dict.fromkeys(stores)) or [self.addressed]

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

    def steps_to_write(self, records: Collection[NewRecord]) -> Steps:
        """Empty steps that name a store. A store is made only when there is something to write to it."""
        names = dict.fromkeys(record.store or self.addressed.name for record in records)
        ready = [registry.ready_to_write(self._env, registry.resolve(self._env, name)) for name in names]
        return Steps(ready[0].name, str(ready[0].path)) if ready else Steps()
