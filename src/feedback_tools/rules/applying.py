"""Making several rules, and settling their lessons, as one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import msgspec

from feedback_tools.base import yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted, one_line
from feedback_tools.hosts import delivery
from feedback_tools.hosts.projects import redactor
from feedback_tools.lessons import listing
from feedback_tools.lessons.changes import Change, addressed, deferral, merging
from feedback_tools.records.rules import Source
from feedback_tools.rules import checks, editing
from feedback_tools.runs.changing import changing
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT

_SHAPE = "Write a list of {name, document, lessons, merge}, {lessons, by} or {defer}. Nothing was changed."


class Approved(msgspec.Struct, forbid_unknown_fields=True):
    """One change that the user has agreed to."""

    name: str = ""
    document: str = ""
    lessons: tuple[str, ...] = ()
    merge: bool = False
    by: str = ""  # what addressed the lessons, if no rule does
    defer: tuple[str, ...] = ()
    source: Source | None = None

    def __post_init__(self) -> None:
        if bool(self.name) != bool(self.document):
            raise ValueError("`name` and `document` go together")
        if (self.merge or self.by) and not self.lessons:
            raise ValueError("`merge` and `by` need `lessons`")
        if not (self.name or self.merge or self.by.strip()) and (self.lessons or not self.defer):
            raise ValueError("an entry changes nothing")


@dataclass(frozen=True)
class Applied:
    run: str | None
    rules: tuple[str, ...]
    changes: tuple[str, ...]
    redacted: int
    scopes: dict[str, str]  # where each rule applies, in words
    loaded_size: int
    block_in: str | None  # the guidance file, if the size is that of our block
    budget: int = delivery.BUDGET


def parse(source: str, where: str) -> list[Approved]:
    try:
        return msgspec.convert(yamltext.load(source), list[Approved], strict=False)
    except (yamltext.BadYaml, msgspec.ValidationError) as error:
        raise Problem("invalid-args", f"{where}: {error}.", _SHAPE) from None


def apply(env: Env, entries: Sequence[Approved], store_name: str | None, command: str = "rules apply") -> Applied:
    """All or nothing, in the store that has their lessons."""
    if not entries:
        raise Problem("invalid-args", "the list is empty.", _SHAPE)
    redact, names = redactor(env), tuple(entry.name for entry in entries if entry.name)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Problem("invalid-args", f"the rule '{repeated[0]}' is given twice.", "Give each rule one entry.")
    with changing(env) as changes:
        if ids := tuple(each for entry in entries for each in (*entry.lessons, *entry.defer)):
            catalog, _ = listing.find(env, ids, store_name)
        else:
            catalog = Catalog(env, registry.ready_to_write(env, registry.resolve(env, store_name or DEFAULT)))
        checks.require_meant(catalog.store, store_name)
        catalog.store.require_writable()
        parts = [part for entry in entries for part in _changes_for(env, catalog, entry, redact)]
        whole = reduce(Change.and_then, parts)
        changes.make(command, whole.summary, whole.steps(catalog.store, redact))
    in_force = delivery.in_force_from(env, catalog.store)
    scopes = {name: in_force[name].describe_reach() for name in names if name in in_force}
    return Applied(
        changes.run, names, tuple(part.summary for part in parts), redact.count, scopes, *delivery.checked_load(env)
    )


def _changes_for(env: Env, catalog: Catalog, entry: Approved, redact: Redactor) -> Iterator[Change]:
    lessons = listing.find(env, entry.lessons, catalog.store.name)[1] if entry.lessons else []
    if entry.merge:
        yield merging(catalog, lessons)
    if entry.name:
        yield editing.promotion(env, catalog, entry.name, entry.document, lessons, redact, entry.source)
    if by := one_line(entry.by):
        yield Change(f"marked {counted(len(lessons), 'lesson')} addressed", addressed(catalog, lessons, by))
    if entry.defer:
        yield deferral(catalog, listing.find(env, entry.defer, catalog.store.name)[1])
