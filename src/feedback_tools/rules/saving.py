"""Writing a rule: from a document, or by promoting lessons. Each is a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from feedback_tools import hosts
from feedback_tools.base import clock, files, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import counted
from feedback_tools.hosts import guidance_block
from feedback_tools.hosts.projects import redactor
from feedback_tools.lessons import listing, rule_marks
from feedback_tools.lessons.changes import Change, Changed
from feedback_tools.records import rules
from feedback_tools.records.guard_entries import Entry, Mistake
from feedback_tools.records.lessons import Lesson
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule
from feedback_tools.rules import accepted, arrivals, copies, delivery, guard_checks, guarded, stored
from feedback_tools.rules.arrivals import Difference
from feedback_tools.rules.stored import Stated, stated
from feedback_tools.runs.changing import changing
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store


@dataclass(frozen=True)
class Saved(Stated, Changed):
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


@dataclass(frozen=True)
class _Writing:
    catalog: Catalog
    rule: Rule
    earlier: list[Rule]
    change: Change


def store_for(env: Env, name: str, store_name: str | None) -> Store:
    """Where a rule of this name is, or else where a new one goes."""
    stored.require_valid_name(env, name)
    try:
        return stored.find(env, name, store_name)
    except Problem as problem:
        if problem.code != "no-such-rule":
            raise
        return registry.resolve(env, store_name or DEFAULT)


def save(env: Env, store: Store, name: str, document: str, file: str | None = None, shown: str | None = None) -> Saved:
    """Bare text keeps the scope and guards, unless it is an edit of `shown`, which must still be what the store has."""
    redact = redactor(env)
    wanted = parsed(env, name, document, file, redact)
    with changing(env) as changes:
        catalog = Catalog(env, registry.ready_to_write(env, store))
        earlier = _earlier_or_mended(env, catalog, wanted)
        if shown is None and not rules.has_frontmatter(document):
            wanted = framed_as(earlier, wanted)
        if shown is not None and shown.strip() != document_of(catalog.store, name).strip():
            raise Problem("rule-changed", f"the rule '{name}' has changed since you began, so nothing was saved.")
        writing = _writing(env, catalog, wanted, earlier, f"saved rule {name}")
        changes.make("rules save", writing.change.summary, writing.change.steps(catalog.store, redact))
    return _saved(env, writing, changes.run, writing.rule.lessons, redact)


def promote(
    env: Env, ids: tuple[str, ...], name: str, document: str, file: str | None, store_name: str | None
) -> Saved:
    """Bare text keeps the scope and guards that the rule has."""
    stored.require_valid_name(env, name)
    if not document.strip():
        raise Problem("invalid-args", "the rule's text is empty. Give it on stdin or with --file.")
    redact = redactor(env)
    wanted = parsed(env, name, document, file, redact)
    with changing(env) as changes:
        catalog, lessons = listing.find(env, ids, store_name)
        stored.require_meant(catalog.store, store_name)
        catalog.store.require_writable()
        earlier = stored.versions(catalog.store, name)
        if not rules.has_frontmatter(document):
            wanted = framed_as(earlier, wanted)
        if not _is_promoted(lessons, wanted, earlier):  # as by a run of this command that was stopped
            guarded.require_unguarded(env, catalog.store, name)
        summary = f"promoted {counted(len(lessons), 'lesson')} to rule {name}"
        writing = _writing(env, catalog, wanted, earlier, summary, lessons)
        changes.make("lessons promote", summary, writing.change.steps(catalog.store, redact))
    return _saved(env, writing, changes.run, tuple(lesson.id for lesson in lessons), redact)


def _is_promoted(lessons: list[Lesson], wanted: Rule, earlier: list[Rule]) -> bool:
    ids = {lesson.id for lesson in lessons}
    return bool(earlier) and all(rule.says_the_same_as(wanted) and ids <= set(rule.lessons) for rule in earlier)


def document_of(store: Store, name: str) -> str:
    """Texts in conflict stand one below the other, and an invalid rule is given as it is, to be mended."""
    try:
        versions = stored.versions(store, name)
    except Problem as problem:
        if problem.code != "invalid-rule":
            raise
        return text.decode(files.read(stored.path_of(store, name)))
    texts = "\n\n".join(dict.fromkeys(rule.text for rule in versions))
    return rules.for_editing(framed_as(versions, Rule(name, texts)))


def framed_as(versions: list[Rule], bare: Rule) -> Rule:
    """With their scope and guards. Where two machines disagree, a scope wins over none, and no guard is dropped."""
    scope = next((rule.scope for rule in versions if rule.scope), Scope())
    guards: list[Entry] = []
    for rule in versions:
        guards += [entry for entry in rule.guards if entry not in guards]
    return replace(bare, scope=scope, guards=tuple(guards))


def require_replaceable(env: Env, catalog: Catalog, name: str, wanted: Rule | None = None) -> None:
    """Refuses where replacing a rule would lose the user's edits, or words that they have not seen."""
    copy = delivery.path_of(env, catalog.store, name)
    if not copies.is_ours(copy):
        raise Problem("rule-edited", f"{copy} has edits of yours.", "Move it away, or choose another name.")
    for arrival in arrivals.pending(env, catalog):
        if arrival.name != name or arrival.change == Difference.RETIRED:
            continue
        if wanted is None or not wanted.says_the_same_as(arrival.rule):
            raise Problem(
                "rule-conflict",
                f"conflict: the store has a rule '{name}' that this machine has not loaded, so nothing was changed.",
                "Read it with `feedback-tools store sync` and try again, or choose another name.",
                own_line=True,
            )


def parsed(env: Env, name: str, document: str, file: str | None, redact: Redactor) -> Rule:
    """Its lessons and its date are not a document's to set."""
    where = file or "the document"
    rule = rules.parse(name, document, where, strict=True)
    try:
        guard_checks.require_sound(rule.guards)
        guards = guard_checks.without_secrets(env, rule.guards)
    except Mistake as mistake:
        raise rules.refusal(mistake, document, where) from None
    return Rule(name, redact(rule.text), scope=rule.scope.spelt(redact.folder), guards=guards)


def _earlier_or_mended(env: Env, catalog: Catalog, wanted: Rule) -> list[Rule]:
    """Saving mends an invalid rule. The marks tell its lessons, and what was accepted its scope and guards."""
    try:
        return stored.versions(catalog.store, wanted.name)
    except Problem as problem:
        if problem.code != "invalid-rule":
            raise
        marked = tuple(lesson for mark in catalog.marks_of_rule(wanted.name) for lesson in mark.about)
        held = accepted.among(accepted.all_of(env), catalog.store, wanted.name)
        return [replace(framed_as([held.rule], wanted) if held else wanted, lessons=marked)]


def _writing(
    env: Env, catalog: Catalog, wanted: Rule, earlier: list[Rule], summary: str, promoted: Sequence[Lesson] = ()
) -> _Writing:
    store = catalog.store
    require_replaceable(env, catalog, wanted.name, wanted)
    if store.team and wanted.scope.names_a_folder():
        finding = f"`repos` names a folder of yours, and others read the store '{store.name}'."
        raise Problem("invalid-rule", finding, "Name the repository by its remote, as in github.com/acme/shop.")
    standing = [rule for rule in earlier if arrivals.stands(catalog, rule)]
    behind = {lesson.id for lesson in promoted}.union(*(rule.lessons for rule in standing))
    since = standing[0].since if standing else clock.whole_seconds(clock.stamp(clock.now()))
    rule = replace(wanted, lessons=tuple(sorted(behind)), since=since)
    rewrites = [*stored.rewrites(store, rule.name, rule), *delivery.rewrites_for(env, store, rule.name, rule)]
    return _Writing(catalog, rule, earlier, Change(summary, rule_marks.for_writing(catalog, rule, promoted), rewrites))


def _saved(env: Env, writing: _Writing, run: str | None, lessons: tuple[str, ...], redact: Redactor) -> Saved:
    store, rule = writing.catalog.store, stored.confined(writing.catalog.store, writing.rule)
    loading, load = _hosts_with_rules(env), delivery.checked_load(env)
    has_copy = rule.is_copied and delivery.makes_copies(env)
    return Saved(
        run=run,
        summary=writing.change.summary,
        lessons=lessons,
        redacted=redact.count,
        **vars(stated(store, rule)),
        dropped_guards=tuple(entry for old in writing.earlier for entry in old.guards if entry not in rule.guards),
        replaced=tuple(old.text for old in writing.earlier if old.text != rule.text),
        earlier_scope=next((old.scope for old in writing.earlier if old.scope != rule.scope), None),
        path=str(stored.path_for(store, rule)),
        loaded_from=str(delivery.path_of(env, store, rule.name)) if has_copy else None,
        loaded_by=", ".join(loading),
        not_loaded_by=_hosts_without_rules(env, loading),
        loaded_size=load.size,
        budget=delivery.BUDGET,
        block_in=load.block_in,
    )


def _hosts_with_rules(env: Env) -> list[str]:
    return [
        host.title
        for host in delivery.served_hosts(env)
        if host.guidance.rules_folder or guidance_block.is_current(host)
    ]


def _hosts_without_rules(env: Env, loading: list[str]) -> tuple[str, ...]:
    """Skills in the shared folder tell of some other host, unless they came with a block."""
    in_use = delivery.hosts_taking_a_block(env)
    if not any(map(guidance_block.is_installed, in_use)):
        in_use += [host for host in hosts.every(env) if not host.guidance.block_files and host.skills_folder.is_dir()]
    return tuple(host.title for host in in_use if host.title not in loading)
