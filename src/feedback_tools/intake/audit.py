"""Auditing the instructions that people already wrote: the judge gives them guards, replay counts, the user chooses."""

from base64 import b32encode
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, one_line
from feedback_tools.guards.guard import ASK
from feedback_tools.hosts import delivery
from feedback_tools.hosts.projects import redactor
from feedback_tools.intake import batch, instructions
from feedback_tools.intake.batch import PAGE_ROOM, Batch, Decided, Entry, Item, Page, Plan, Route
from feedback_tools.intake.destinations import Destinations
from feedback_tools.lessons.listing import Wanted
from feedback_tools.memories.memory import Skipped
from feedback_tools.records import guard_entries, rules
from feedback_tools.records.guard_entries import Mistake
from feedback_tools.records.projects import Scope
from feedback_tools.records.rules import Rule, Source, digest_of_words
from feedback_tools.rules import checks, editing, effects, listing, sources, stored
from feedback_tools.rules.replay import Hits, replay_as_written
from feedback_tools.runs import journal
from feedback_tools.runs.changing import changing
from feedback_tools.store import registry
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store

_ID_CHARS = 4  # of base 32. One stands beside nearly every line
_LESSONS_SHOWN = 40


@dataclass(frozen=True)
class Instruction(Item):
    key: str  # the same while its file and its words are
    path: str
    text: str  # redacted
    since: str | None
    source: Source
    scope: Scope
    project: str | None


@dataclass(frozen=True)
class Passage:
    """Some lines of a page."""

    under: str  # their file and its scope, or another title
    text: str
    id: str | None = None  # of the instruction that they are


@dataclass(frozen=True)
class AuditPlan(Plan[Instruction, Passage]):
    project: str | None = None  # if only one was asked for


def _route_faults(entry: Entry) -> Iterator[str]:
    if entry.get("route") == Route.GUARD:
        yield from (f"a guard needs `{key}`" for key in ("name", "guards") if not entry.get(key))
    elif entry.get("route") == Route.SKIP:
        yield from (f"`{key}` does not go with skip" for key in ("name", "guards", "summary") if key in entry)


def _is_sound(plan: Plan[Instruction, Passage]) -> bool:
    return rules.NAME.fullmatch(plan.id.lower()) is not None  # it names a file


AUDIT = Batch(
    command="audit",
    file="audit-plan.json",
    stored_as=AuditPlan,
    is_sound=_is_sound,
    routes=(Route.GUARD, Route.SKIP),
    options=("name", "guards", "summary", "reason"),
    route_faults=_route_faults,
)


# What applied audits found.


@dataclass(frozen=True)
class Finding(Hits):
    id: str
    name: str
    path: str
    line: int
    text: str
    since: str | None
    conditional: bool  # the user may have asked for it, so its hits are occasions and not breaches
    guards: tuple[str, ...]
    reach: str


@dataclass(frozen=True)
class Audit:
    """An applied plan. Its run writes it, so undoing that brings its instructions up again."""

    at: str
    calls: int
    instructions: tuple[Finding, ...]
    rules: tuple[str, ...]  # those that were made
    judged: tuple[str, ...]  # the instructions' keys


def past_audits(env: Env) -> dict[str, Audit]:
    """By their plans' ids, the latest last."""
    audits = {}
    for path in sorted((env.state / "audits").glob("[0-9]*.json")):
        with env.or_warn():
            audits[path.stem] = state.load(path, Audit, state.AUDIT, "Its instructions will come up again.")
    return audits


# The plan and its pages.


@dataclass(frozen=True)
class Listed:
    id: str
    path: str
    line: int
    text: str
    since: str | None


@dataclass(frozen=True)
class Listing:
    files: tuple[str, ...]
    pages: int
    transcripts: int
    judged: int  # before, and so left out
    decided: int
    items: tuple[Listed, ...]
    stale: tuple[str, ...]
    skipped: tuple[Skipped, ...]


def make_plan(env: Env, project: str | None, *, again: bool) -> Listing:
    folder = env.path(project) if project else None
    if folder and not folder.is_dir():
        raise Problem("invalid-args", f"{folder} is not a folder.", "Give --project a project's folder.")
    found = instructions.find(env, folder)
    judged = set() if again else {key for audit in past_audits(env).values() for key in audit.judged}
    every = _items(env, found)
    items = {each: item for each, item in every.items() if item.key not in judged}
    passages = [passage for file in found.files for passage in _passages(env, file, items)]
    pages = _paged([*passages, *_already_told(env)] if items else [])
    plan = AuditPlan(clock.new_id(), DEFAULT, tuple(items.values()), pages, project=str(folder) if folder else None)
    with state.locked(env):
        kept = AUDIT.with_earlier_decisions(env, plan, Destinations(env, DEFAULT))
        AUDIT.save(env, kept)
    return Listing(
        files=tuple(str(file.path) for file in found.files),
        pages=len(pages),
        transcripts=sum(len(paths) for host in hosts.every(env) for paths in host.transcripts.sessions()),
        judged=len(every) - len(items),
        decided=len(kept.decisions),
        items=tuple(Listed(each.id, each.path, each.source.line, each.text, each.since) for each in plan.items),
        stale=tuple(each.rule.name for each in sources.stale_sources(env)),
        skipped=tuple(Skipped(str(path), why) for path, why in found.skipped.items()),
    )


def _items(env: Env, found: instructions.Found) -> dict[instructions.Instruction, Instruction]:
    redact, by_path = redactor(env), {file.path: file for file in found.files}
    repeats: Counter[str] = Counter()
    keys = []
    for each in found.instructions:
        words = f"{digest_of_words(each.text)} {each.path}"
        repeats[words] += 1
        digest = files.digest(f"{repeats[words]} {words}".encode(errors="replace"))
        keys.append(b32encode(bytes.fromhex(digest[:20])).decode().lower())
    items = {}
    for each, key, item_id in zip(found.instructions, keys, batch.item_ids("", keys, _ID_CHARS), strict=True):
        file = by_path[each.path]
        source = Source(_name_of(env, file), each.line, digest_of_words(each.text))
        project = str(file.project) if file.project else None
        items[each] = Instruction(
            item_id, key, str(file.path), redact(each.text), each.since, source, file.scope, project
        )
    return items


def _name_of(env: Env, file: instructions.InstructionFile) -> str:
    if file.project and file.path.is_relative_to(file.project):
        return file.path.relative_to(file.project).as_posix()
    return env.tilde(file.path)


def _passages(
    env: Env, file: instructions.InstructionFile, items: dict[instructions.Instruction, Instruction]
) -> list[Passage]:
    """The whole file, if it has anything to judge."""
    redact, lines = redactor(env), file.text.split("\n")
    under = one_line(f"{env.tilde(file.path)} ({file.scope.describe()})", 300)
    passages, shown = [], 0
    for each, item in items.items():
        if each.path == file.path:
            passages.append(Passage(under, "\n".join(lines[shown : each.line - 1])))
            passages.append(Passage(under, "\n".join(lines[each.line - 1 : each.last_line]), item.id))
            shown = each.last_line
    passages += [Passage(under, "\n".join(lines[shown:]))] if passages else []
    return [replace(each, text=redact(each.text)) for each in passages if each.text.strip()]


def _already_told(env: Env) -> Iterator[Passage]:
    """For finding contradictions and repeats."""
    redact = redactor(env)
    for each in listing.list_rules(env, None, None).rules:
        if each.loaded:
            said = f"{each.rule.name} ({each.rule.describe_reach()}): {one_line(redact(each.rule.text), 300)}"
            yield Passage("Rules in force", said)
    lessons = [each for store in registry.present(env) for each in Wanted().passing(Catalog(env, store))]
    for lesson in sorted(lessons, key=lambda each: -each.rank)[:_LESSONS_SHOWN]:
        yield Passage(f"Lessons, {min(len(lessons), _LESSONS_SHOWN)} of {len(lessons)}", one_line(lesson.line, 120))


def _paged(passages: Iterable[Passage]) -> tuple[tuple[Passage, ...], ...]:
    """A passage that could overfill a page, once quoted, is cut up."""
    most, sized, under = PAGE_ROOM // 3, [], ""
    for passage in passages:
        for start in range(0, len(passage.text), most):
            text = passage.text[start : start + most]
            title = len(passage.under) + 2 if passage.under != under else 0
            sized.append(
                (replace(passage, text=text), title + len(text) + len(passage.id or "") + 2 * text.count("\n") + 3)
            )
            under = passage.under
    return batch.fill_pages(sized)


def review_page(env: Env, number: int) -> Page[Passage]:
    with state.locked(env):
        plan = AUDIT.load(env)
        passages = batch.parts_on_page(plan.pages, number)
        if passages:
            AUDIT.save(env, replace(plan, reviewed=tuple(sorted({*plan.reviewed, number}))))
    return Page(number, len(plan.pages), passages)


# Decisions, and the rules that they would make.


def decide(env: Env, source: str) -> Decided:
    redact = redactor(env)
    with state.locked(env):
        plan = AUDIT.with_written_decisions(env, AUDIT.load(env), source, redact, more_faults=partial(_faults, env))
        AUDIT.save(env, plan)
    return Decided(AUDIT.counts(plan.decisions), len(plan.items) - len(plan.decisions), redact.count)


def _guarded(plan: Plan[Instruction, Passage]) -> list[Instruction]:
    return [item for item in plan.items if item.decision and item.decision.route is Route.GUARD]


def _faults(env: Env, plan: Plan[Instruction, Passage]) -> Iterator[str]:
    first_with: dict[str, str] = {}
    for item_id, decision in plan.decisions.items():
        if decision.rule and first_with.setdefault(decision.rule, item_id) != item_id:
            yield f"{item_id}: {first_with[decision.rule]} has the name '{decision.rule}' too"
        for number, written in enumerate(decision.guards, 1):
            try:
                guards = guard_entries.read([written])
                effects.require_effect(Rule("", "", guards=guards))
                checks.require_sound(guards)
                checks.without_secrets(env, guards)
            except Mistake as mistake:
                yield f"{item_id}: guard {number}: {mistake.finding}. {mistake.step}"
    for item in _guarded(plan):
        try:
            _require_own_name(env, item)
        except Problem as problem:
            yield f"{item.id}: {problem}"


def _require_own_name(env: Env, item: Instruction) -> None:
    """A rule may have the name already only if it is this very one."""
    name = (item.decision and item.decision.rule) or ""
    checks.require_valid_name(env, name)
    for other in (rule for store in registry.present(env) for rule in stored.versions(store, name)):
        try:
            is_same = other.says_the_same_as(_rule_of(env, item))
        except Mistake:
            is_same = False
        if not is_same:
            raise Problem("rule-conflict", f"there is another rule named '{name}'.", "Choose another name.")


def _rule_of(env: Env, item: Instruction) -> Rule:
    """With the instruction's date."""
    decision = item.decision or batch.Decision(Route.GUARD)
    return Rule(
        decision.rule or "",
        decision.summary or rules.LIST_MARK.sub("", item.text).strip(),
        scope=item.scope.spelt(redactor(env).folder),
        since=item.since,
        guards=checks.without_secrets(env, guard_entries.read(list(decision.guards))),
        at_start=True if item.scope.paths else None,  # `paths` are refused on a rule that only reminds
    )


@dataclass(frozen=True)
class Overview:
    digest: str
    calls: int  # in the scope of some instruction, and since its date
    instructions: tuple[Finding, ...]  # the worst first
    skipped: tuple[Skipped, ...]


def overview(env: Env, examples: int) -> Overview:
    return _replayed(env, AUDIT.load(env), examples)


def _replayed(env: Env, plan: Plan[Instruction, Passage], examples: int) -> Overview:
    items = _guarded(plan)
    drafts = [_rule_of(env, item) for item in items]
    calls, counts, skipped = replay_as_written(env, drafts, examples) if drafts else (0, [], [])
    findings = [
        Finding(
            **vars(hits),
            id=item.id,
            name=rule.name,
            path=item.path,
            line=item.source.line,
            text=rule.text,
            since=item.since,
            conditional=any(entry["action"] == ASK for entry in rule.guards),
            guards=tuple(map(guard_entries.describe, rule.guards)),
            reach=rule.describe_reach(),
        )
        for item, rule, hits in zip(items, drafts, counts, strict=True)
    ]
    findings.sort(key=lambda each: (not each.hits, each.conditional, each.stopped - each.hits, -each.hits))
    return Overview(AUDIT.digest(plan), calls, tuple(findings), tuple(skipped))


# Applying.


@dataclass(frozen=True)
class Applied:
    run: str | None
    rules: tuple[str, ...]
    stores: tuple[str, ...]
    judged: int


def apply_pending(env: Env, approved: str | None, ids: Collection[str] | None) -> Applied:
    """Make rules of these instructions, or with None of all, and remember what was judged, as one run."""
    plan = AUDIT.load(env, approved=approved, applied_too=True)
    found = _replayed(env, plan, examples=1)  # before the lock, since it can take long
    with changing(env) as changes:
        plan = AUDIT.load(env, approved=found.digest, applied_too=True)
        earlier = past_audits(env).get(plan.id)
        chosen = _guarded(plan) if ids is None and not earlier else AUDIT.items_named(plan, ids or (), "instruction")
        by_store = _rewrites_by_store(env, plan, chosen)
        names = tuple(_rule_of(env, item).name for item in chosen)
        shown = {passage.id for number in plan.reviewed for passage in plan.pages[number - 1]}
        judged = tuple(item.key for item in plan.items if item.decision or item.id in shown)
        rewrites = [step for steps in by_store.values() for step in steps]
        if rewrites or (judged and not earlier):
            made = tuple(dict.fromkeys((*(earlier.rules if earlier else ()), *names)))
            redact = redactor(env)
            findings = tuple(replace(each, path=redact.folder(each.path)) for each in found.instructions)
            audit = Audit(clock.stamp(clock.now()), found.calls, findings, made, judged)
            rewrites.append(journal.rewrite(env.state / "audits" / f"{plan.id}.json", state.render(audit, state.AUDIT)))
        stores = list(by_store)
        steps = journal.Steps(stores[0].name, str(stores[0].path)) if stores else journal.Steps()
        summary = f"made {counted(len(names), 'rule')} of {counted(len(judged), 'instruction')}"
        changes.make("audit", summary, replace(steps, rewrites=tuple(rewrites)))
        AUDIT.save(env, replace(plan, applied=True))
        delivery.checked_load(env)
    for store in stores[1:]:  # a run syncs only the store that it names
        registry.sync_after_writing(env, store)
    return Applied(changes.run, names, tuple(store.name for store in stores), len(judged))


def _rewrites_by_store(
    env: Env, plan: Plan[Instruction, Passage], chosen: list[Instruction]
) -> dict[Store, list[journal.Rewrite]]:
    """Refuses all if one has no guard, has changed, or would replace another rule."""
    folder = Path(plan.project) if isinstance(plan, AuditPlan) and plan.project else None
    now = {item.key: item for item in _items(env, instructions.find(env, folder)).values()} if chosen else {}
    for item in chosen:
        if item not in _guarded(plan):
            raise Problem(
                "invalid-args", f"{item.id} was given no guard.", "Those that were: feedback-tools audit show"
            )
        if item.key not in now or now[item.key].scope != item.scope:
            finding = f"the instruction at {item.path}:{item.source.line} has changed, so no rule was made."
            raise Problem("plan-changed", finding, "The other decisions are kept by: feedback-tools audit plan")
        _require_own_name(env, item)
    stores = Destinations(env, plan.store)
    by_store: dict[Store, list[journal.Rewrite]] = defaultdict(list)
    for item in chosen:
        store = registry.ready_to_write(env, stores.store_in(item.project) if item.project else stores.addressed)
        rule, source = _rule_of(env, item), now[item.key].source
        change = editing.promotion(
            env, Catalog(env, store), rule.name, rules.for_editing(rule), [], redactor(env), source
        )
        by_store[store] += change.rewrites
    return by_store
