"""Saving, promoting, sharing and retiring rules. Each is a run, which rewrites a rule's file and its acceptance."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import clock, files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.hosts import delivery
from feedback_tools.hosts.projects import redactor
from feedback_tools.lessons import changes as lesson_changes
from feedback_tools.lessons import listing
from feedback_tools.lessons.changes import Change, Changed, addressed, sent_among
from feedback_tools.records import rules
from feedback_tools.records.guard_entries import Entry
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.marks import Kind, Mark
from feedback_tools.records.projects import Scope
from feedback_tools.records.relapses import Status
from feedback_tools.records.rules import Rule, RuleReport, Source
from feedback_tools.rules import checks, stored
from feedback_tools.runs import journal
from feedback_tools.runs.changing import changing
from feedback_tools.runs.journal import Rewrite, Run, RunState, Steps
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store


def rule_rewrites(env: Env, store: Store, name: str, rule: Rule | None) -> list[Rewrite]:
    """The steps that put a rule in its store and in force, or with None take it out of both."""
    if rule and store.team:  # its source is a file of this user's
        rule = replace(rule, source=None)
    texts = stored.documents(store, name, rule) | delivery.acceptances(env, store, {name: rule})
    steps = [journal.rewrite(path, content) for path, content in texts.items()]
    return [step for step in steps if step.before != step.after]


# Saving and promoting.


@dataclass(frozen=True)
class SavedRule(RuleReport):
    run: str | None
    summary: str
    lessons: tuple[str, ...]
    redacted: int
    dropped_guards: tuple[Entry, ...]
    replaced: tuple[str, ...]
    earlier_scope: Scope | None  # if it was another
    path: str
    loaded_from: str | None  # its copy; None for a rule that comes only in a block, with the brief or as a reminder
    loaded_by: str
    not_loaded_by: tuple[str, ...]
    loaded_size: int
    budget: int
    block_in: str | None  # the guidance file, if the size is that of our block


def save(
    env: Env, store: Store, name: str, document: str, file: str | None = None, shown: str | None = None
) -> SavedRule:
    """Bare text keeps the scope and guards, unless it is an edit of `shown`, which must still be what the store has."""
    redact, summary = redactor(env), f"saved rule {name}"
    wanted = checks.checked_rule(env, name, document, file, redact)
    with changing(env) as changes:
        catalog = Catalog(env, registry.ready_to_write(env, store))
        earlier = _earlier_or_mended(env, catalog, wanted)
        if shown is None and not rules.has_frontmatter(document):
            wanted = _framed_as(earlier, wanted)
        if shown is not None and shown.strip() != document_of(catalog.store, name).strip():
            raise Problem("rule-changed", f"the rule '{name}' has changed since you began, so nothing was saved.")
        rule = _successor(catalog, earlier, wanted)
        changes.make("rules save", summary, _writing(env, catalog, rule, earlier, summary).steps(catalog.store, redact))
    return _saved(env, catalog.store, rule, earlier, Changed(changes.run, summary, rule.lessons, redact.count))


def detach(env: Env, store: Store, name: str) -> SavedRule:
    """Make a rule forget its source, so that it stands by itself."""
    summary = f"detached rule {name}"
    with changing(env) as changes:
        catalog = Catalog(env, registry.ready_to_write(env, stored.find(env, name, store.name)))
        old, *in_conflict = stored.versions(store, name)
        if in_conflict:
            raise stored.conflict(store, name)
        rule = replace(old, source=None)
        changes.make("rules save", summary, _writing(env, catalog, rule, [old], summary).steps(store, redactor(env)))
    return _saved(env, store, rule, [old], Changed(changes.run, summary, rule.lessons, 0))


def promote(
    env: Env, ids: tuple[str, ...], name: str, document: str, file: str | None, store_name: str | None
) -> SavedRule:
    """Make a rule of lessons. Bare text keeps the scope and guards that the rule has."""
    checks.require_valid_name(env, name)
    if not document.strip():
        raise Problem("invalid-args", "the rule's text is empty. Give it on stdin or with --file.")
    redact = redactor(env)
    wanted = checks.checked_rule(env, name, document, file, redact)
    with changing(env) as changes:
        catalog, lessons = listing.find(env, ids, store_name)
        checks.require_meant(catalog.store, store_name)
        catalog.store.require_writable()
        earlier, promoted = stored.versions(catalog.store, name), tuple(lesson.id for lesson in lessons)
        rule = _promoted(env, catalog, earlier, replace(wanted, lessons=promoted), document)
        summary = f"promoted {counted(len(lessons), 'lesson')} to rule {name}"
        change = _writing(env, catalog, rule, earlier, summary, lessons)
        changes.make("lessons promote", summary, change.steps(catalog.store, redact))
    return _saved(env, catalog.store, rule, earlier, Changed(changes.run, summary, promoted, redact.count))


def _promoted(env: Env, catalog: Catalog, earlier: list[Rule], wanted: Rule, document: str) -> Rule:
    """The rule to write for an agent, which may not change one that asks or denies."""
    rule = _successor(catalog, earlier, wanted if rules.has_frontmatter(document) else _framed_as(earlier, wanted))
    if earlier != [rule]:  # it is the same after a run of this command that was stopped
        checks.require_unguarded(env, catalog.store, rule.name)
    return rule


def promotion(
    env: Env, catalog: Catalog, name: str, document: str, lessons: list[Lesson], redact: Redactor, source: Source | None
) -> Change:
    """What makes a rule of a document and any lessons, as part of a run."""
    checks.require_valid_name(env, name)
    wanted = checks.checked_rule(env, name, document, f"the document of {name}", redact)
    if source:
        wanted = replace(wanted, source=replace(source, file=redact.folder(source.file), machine=redact(env.machine)))
    earlier = stored.versions(catalog.store, name)
    rule = _promoted(env, catalog, earlier, replace(wanted, lessons=tuple(each.id for each in lessons)), document)
    return _writing(env, catalog, rule, earlier, f"saved rule {name}", lessons)


def store_for(env: Env, name: str, store_name: str | None) -> Store:
    """Where a rule of this name is, or else where a new one goes."""
    checks.require_valid_name(env, name)
    holding = (store for store in stored.searched(env, store_name) if name in store.rule_files())
    return next(holding, None) or registry.resolve(env, store_name or DEFAULT)


def document_of(store: Store, name: str) -> str:
    """A rule for editing. Texts in conflict stand one below the other, and an invalid rule is given as it is."""
    try:
        versions = stored.versions(store, name)
    except Problem as problem:
        if problem.code != "invalid-rule":
            raise
        return text.decode(files.read(stored.path_of(store, name)))
    texts = "\n\n".join(dict.fromkeys(rule.text for rule in versions))
    return rules.for_editing(_framed_as(versions, Rule(name, texts)))


def _framed_as(versions: list[Rule], bare: Rule) -> Rule:
    """With their scope and guards. Where two machines disagree, a scope wins over none, and no guard is dropped."""
    scope = next((rule.scope for rule in versions if rule.scope), Scope())
    guards: list[Entry] = []
    for rule in versions:
        guards += [entry for entry in rule.guards if entry not in guards]
    at_start = max((rule.at_start for rule in versions if rule.at_start is not None), default=None)
    return replace(bare, scope=scope, guards=tuple(guards), at_start=at_start)


def _earlier_or_mended(env: Env, catalog: Catalog, wanted: Rule) -> list[Rule]:
    """Saving mends an invalid rule. The marks tell its lessons, and the rule in force its scope and guards."""
    try:
        return stored.versions(catalog.store, wanted.name)
    except Problem as problem:
        if problem.code != "invalid-rule":
            raise
        held = delivery.in_force_from(env, catalog.store).get(wanted.name, wanted)
        return [replace(_framed_as([held], wanted), lessons=_marked_lessons(catalog, wanted.name))]


def _marked_lessons(catalog: Catalog, name: str) -> tuple[str, ...]:
    return tuple(lesson for mark in catalog.marks_of_rule(name) for lesson in mark.about)


def _successor(catalog: Catalog, earlier: list[Rule], wanted: Rule) -> Rule:
    """The wanted rule, with the lessons, the date and the source of those that it replaces."""
    standing = [rule for rule in earlier if catalog.upholds(rule)]
    if wanted.at_start is None and not wanted.loads_at_start and any(rule.loads_at_start for rule in standing):
        wanted = replace(wanted, at_start=True)  # a reminder is added to what the agent is told, not put in its place
    lessons = set(wanted.lessons).union(*(rule.lessons for rule in standing))
    source = wanted.source
    for old in standing:
        if old.source and not source:
            is_reworded = rules.digest_of_words(wanted.text) != old.source.digest
            source = old.source if wanted.text == old.text else replace(old.source, reworded=is_reworded)
    return replace(
        wanted, lessons=tuple(sorted(lessons)), since=standing[0].since if standing else _now(), source=source
    )


def _now() -> str:
    return clock.whole_seconds(clock.stamp(clock.now()))


def _writing(
    env: Env, catalog: Catalog, rule: Rule, earlier: list[Rule], summary: str, promoted: Sequence[Lesson] = ()
) -> Change:
    store = catalog.store
    checks.require_replaceable(env, catalog, rule.name, rule)
    if store.team and rule.scope.names_a_folder():
        finding = f"`repos` names a folder of yours, and others read the store '{store.name}'."
        raise Problem("invalid-rule", finding, "Name the repository by its remote, as in github.com/acme/shop.")
    return Change(summary, _marks_for(catalog, rule, earlier, promoted), rule_rewrites(env, store, rule.name, rule))


def _marks_for(catalog: Catalog, rule: Rule, earlier: list[Rule], promoted: Sequence[Lesson]) -> list[Mark]:
    """Marks for the lessons that the rule addresses from now on. Earlier ones keep their time, and so any relapse."""
    fresh = {lesson.id: lesson for lesson in [*promoted, *_newly_reached(catalog, rule)]}
    new = addressed(catalog, list(fresh.values()), f"rule:{rule.name}")
    behind = catalog.lessons_of(rule.lessons)
    gains_repos = rule.scope.repos and not any(old.scope.repos for old in earlier)
    for mark in catalog.marks_of_rule(rule.name):
        if not behind & catalog.lessons_of(mark.about):  # left by a lost rule of the same name
            new += _retractions(catalog, [mark])
        elif gains_repos:  # the same fix under a new id, which says that it held everywhere until now
            new.append(catalog.new_mark(Kind.ADDRESSED, mark.about, mark.by)._replace(at=mark.at, known=mark.known))
    return new


def _newly_reached(catalog: Catalog, rule: Rule) -> list[Lesson]:
    """The lessons that came up where the rule did not reach, and now will. That must not make relapses of them."""
    reopened = [lesson for lesson in catalog.lessons_behind(rule) if lesson.status == Status.OPEN]
    return [lesson for lesson in reopened if lesson.with_scopes({rule.name: rule.scope}).status == Status.RELAPSED]


def _retractions(catalog: Catalog, marks: list[Mark]) -> list[Mark]:
    return [catalog.new_mark(Kind.RETRACTED, (mark.id,), mark.by) for mark in marks]


def _saved(env: Env, store: Store, rule: Rule, earlier: list[Rule], changed: Changed) -> SavedRule:
    rule = store.confined(rule)
    loading = _hosts_loading_rules(env)
    size, block_in = delivery.checked_load(env)
    copy = delivery.copy_of(env, rule)
    return SavedRule(
        rule,
        **vars(changed),
        dropped_guards=tuple(entry for old in earlier for entry in old.guards if entry not in rule.guards),
        replaced=tuple(old.text for old in earlier if old.text != rule.text),
        earlier_scope=next((old.scope for old in earlier if old.scope != rule.scope), None),
        path=str(stored.path_of(store, rule.name)),
        loaded_from=str(copy) if copy else None,
        loaded_by=", ".join(loading),
        not_loaded_by=tuple(title for title in _other_hosts_in_use(env) if title not in loading),
        loaded_size=size,
        budget=delivery.BUDGET,
        block_in=block_in,
    )


def _hosts_loading_rules(env: Env) -> list[str]:
    served = delivery.served_hosts(env)
    return [host.title for host in served if host.guidance.rules_folder or delivery.has_current_block(host)]


def _other_hosts_in_use(env: Env) -> list[str]:
    """Skills in the shared folder tell of some other host, unless they came with a block."""
    in_use = delivery.hosts_taking_a_block(env)
    if len(delivery.hosts_to_install(env)) == len(in_use):
        in_use += [host for host in hosts.every(env) if not host.guidance.block_files and host.skills_folder.is_dir()]
    return [host.title for host in in_use]


@dataclass(frozen=True)
class RuleDraft:
    """The file in which a rule is edited. It stays until the rule is saved, so that no failure costs the text."""

    path: Path

    @classmethod
    def for_rule(cls, env: Env, store: Store, name: str) -> "RuleDraft":
        return cls(env.state / "drafts" / delivery.folder_name(store.name) / f"{name}.md")

    def original(self) -> str:
        """The rule as it stood when the draft was begun."""
        return text.decode(files.read_if_present(self.path.with_suffix(".original")) or b"")

    def edited(self) -> str | None:
        """None if there is no draft, or it was emptied, or says what it said."""
        document = text.decode_saved(files.read_if_present(self.path) or b"")
        return None if document.strip() in ("", self.original().strip()) else document

    def begin(self, document: str) -> None:
        self.discard()
        files.make_folder(self.path.parent, 0o700)
        files.write(self.path.with_suffix(".original"), document.encode())
        files.write(self.path, document.encode())

    def discard(self) -> None:
        files.remove(self.path)
        files.remove(self.path.with_suffix(".original"))


# Sharing.


@dataclass(frozen=True)
class Shared:
    run: str | None
    name: str
    store: str
    path: str
    document: str
    replaced: tuple[str, ...]
    synced: bool | None
    redacted: int


def share(env: Env, name: str, to: str, store_name: str | None) -> Shared:
    """Give a rule to another store, without its lessons. A rule that it replaces there keeps its date and lessons."""
    redact = redactor(env)
    with changing(env) as changes:
        rule = checks.shareable_rule(env, _source_to_share(env, name, to, store_name), name, redact)
        target = registry.ready_to_write(env, registry.resolve(env, to))
        checks.require_replaceable(env, Catalog(env, target), name, rule)
        earlier = stored.versions(target, name)
        differing = [each for each in earlier if not each.says_the_same_as(rule)]
        if differing or not earlier:
            checks.require_unguarded(env, target, name)
        old = earlier[0] if earlier else replace(rule, since=_now())
        rule = replace(rule, lessons=old.lessons, since=old.since)
        change = Change(f"shared rule {name} with {target.name}", rewrites=rule_rewrites(env, target, name, rule))
        changes.make("rules share", change.summary, change.steps(target, redact))
    return Shared(
        run=changes.run,
        name=name,
        store=target.name,
        path=str(stored.path_of(target, name)),
        document=rules.for_editing(rule),
        replaced=tuple(map(rules.for_editing, differing)),
        synced=changes.synced,
        redacted=redact.count,
    )


def _source_to_share(env: Env, name: str, to: str, store_name: str | None) -> Store:
    """When the command is run again, the store that got the rule may be the first in which it is found."""
    found = stored.find(env, name, store_name)
    if found.name != to:
        return found
    rule = stored.versions(found, name)[0]
    for store in [] if store_name else registry.present(env):
        if store.name != to and any(map(rule.says_the_same_as, stored.versions(store, name))):
            return store
    raise Problem("invalid-args", f"the rule '{name}' is in '{to}' already.", "Give --to another store.")


# Retiring.


@dataclass(frozen=True)
class Retired:
    run: str | None
    name: str
    store: str
    text: str | None  # None if it was in conflict, or not valid
    lessons: tuple[str, ...]  # those that are open again
    also_in: tuple[str, ...]  # the other stores from which a rule of this name still loads


@dataclass(frozen=True)
class Retracted(Changed):
    sent: tuple[str, ...]  # the lessons that a remote already has


def retire(env: Env, name: str, store_name: str | None) -> Retired:
    """Unload a rule on every machine. Its lessons are open again."""
    with changing(env) as changes:
        run = _just_retired(env, name, store_name)
        # A run that was stopped has done the work. Going on could retire a namesake in another store.
        if run and (run.id == changes.run or not _retirable(env, name, store_name)):
            changes.run, changes.asked = run.id, journal.steps_of(env, run)
            store, rule = registry.resolve(env, changes.asked.store_name or DEFAULT), _removed_by(changes.asked, name)
            marked = Catalog(env, store).lessons_of(rule.lessons if rule else ())
        else:
            store = _retirable(env, name, store_name) or stored.find(env, name, store_name)  # which then refuses
            checks.require_meant(store, store_name)
            store.require_writable()
            catalog, rule = Catalog(env, store), stored.read_all(env, store).get(name)
            marked = catalog.lessons_of(_marked_lessons(catalog, name))
            change = retirement(env, catalog, name)
            changes.make("rules retire", change.summary, change.steps(store, Redactor(env.home)))
    lessons = filter(None, map(Catalog(env, store).lesson, sorted(marked)))
    reopened = tuple(lesson.id for lesson in lessons if lesson.status != Status.ADDRESSED)
    also_in = tuple(each.store for each in delivery.rules_in_force(env) if each.name == name)
    return Retired(changes.run, name, store.name, rule.text if rule else None, reopened, also_in)


def retract(env: Env, ids: tuple[str, ...], store_name: str | None) -> Retracted:
    """Retract lessons, and retire the rules that rest on nothing else."""
    sent: list[str] = []

    def decide(catalog: Catalog, lessons: list[Lesson]) -> Change:
        sent.extend(sent_among(env, lessons, registry.present(env)))  # it may have been sent before it was moved
        return retraction(env, catalog, lessons)

    changed = lesson_changes.run(env, "retract", ids, store_name, decide)
    return Retracted(**vars(changed), sent=tuple(sent))


def retraction(env: Env, catalog: Catalog, lessons: list[Lesson]) -> Change:
    retractions = [catalog.new_mark(Kind.RETRACTED, lesson.records) for lesson in lessons]
    change = Change(f"retracted {counted(len(lessons), 'lesson')}", retractions)
    for name in resting_only_on(stored.usable(env, catalog.store), catalog, lessons):
        if checks.is_guarded(env, catalog.store, name):
            env.warn(f"the rule {name} stays, since it has a guard that asks or denies.")
        else:
            change = change.and_then(retirement(env, catalog, name))
    return change


def retirement(env: Env, catalog: Catalog, name: str) -> Change:
    """What retires a rule, as a run or as part of one. Its marks go, or a later rule of its name would inherit them."""
    marks = _retractions(catalog, catalog.marks_of_rule(name))
    return Change(f"retired rule {name}", marks, rule_rewrites(env, catalog.store, name, None))


def resting_only_on(among: Iterable[Rule], catalog: Catalog, lessons: list[Lesson]) -> Iterator[str]:
    """The names of the rules that would have no living lesson without these."""
    going = {lesson.id for lesson in lessons}
    for rule in among:
        behind = {lesson.id for lesson in catalog.lessons_behind(rule)}
        if behind and behind <= going:
            yield rule.name


def _just_retired(env: Env, name: str, store_name: str | None) -> Run | None:
    """The latest run, if it retired this rule."""
    for run in journal.load_all(env)[-1:]:
        if (run.summary, run.state) == (f"retired rule {name}", RunState.DONE):
            return run if store_name in (None, journal.steps_of(env, run).store_name) else None
    return None


def _retirable(env: Env, name: str, store_name: str | None) -> Store | None:
    """The store to retire a rule from. One that has left its store loads until the next sync, so it counts too."""
    with suppress(Problem):
        return stored.find(env, name, store_name)
    for rule in delivery.rules_in_force(env):
        if rule.name == name and store_name in (None, rule.store):
            return registry.resolve(env, rule.store)
    return None


def _removed_by(steps: Steps, name: str) -> Rule | None:
    """The rule that a run removed. None if it was in conflict, or not valid."""
    documents = [each.before for each in steps.rewrites if Path(each.path).is_relative_to(steps.store_path or "")]
    with suppress(Problem, ValueError):
        (document,) = filter(None, documents)
        return rules.parse(name, text.decode(journal.unpacked(document)))
    return None
