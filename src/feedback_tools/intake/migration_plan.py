"""Making a migration's plan: a proposed route for each feedback memory, what is most like it, and any warnings."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, clock, files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.text import one_line
from feedback_tools.hosts import selection
from feedback_tools.hosts.projects import slug_of
from feedback_tools.hosts.selection import Selection
from feedback_tools.intake import migration
from feedback_tools.intake.batch import Decision, Plan, Route, item_ids
from feedback_tools.intake.destinations import Destinations
from feedback_tools.intake.migration import MIGRATION, Applied, Ending, Match, MatchKind, MemoryItem, MigrationPlan
from feedback_tools.intake.migration_views import paginate
from feedback_tools.lessons import similarity
from feedback_tools.lessons.similarity import MOST_MATCHES, LessonFinder, Neighbours, Vector
from feedback_tools.memories import memory
from feedback_tools.memories.folder import MemoryStore
from feedback_tools.memories.memory import Contents, Memory, last_part
from feedback_tools.records import events
from feedback_tools.rules import arrivals, guidance
from feedback_tools.rules.guidance import Passage
from feedback_tools.runs import changing, indexes, journal
from feedback_tools.runs.journal import Retain
from feedback_tools.store import sync
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git
from feedback_tools.store.registry import ShortIds

_MAY_MISS = "duplicates from other machines may be missed"


@dataclass(frozen=True)
class Request:
    scope: Selection
    store: str
    offline: bool = False
    include_retained: bool = False


def make_plan(env: Env, request: Request) -> MigrationPlan:
    """Write the pending plan, with near matches and review pages."""
    warnings = _update_stores(env, request)
    with state.locked(env):
        for run in changing.unfinished(env):
            short = changing.short_id(env, run)
            warnings.append(f"run {short} was stopped, and will be finished first. To drop it: feedback-tools undo")
        stores = Destinations(env, request.store)
        plan = _draft(env, request, stores, warnings)
        items = tuple(_with_matches(env, stores, list(_with_entry_secrets(env, plan.items))))
        plan = replace(plan, items=items, pages=paginate(items))
        MIGRATION.save(env, plan)
    return plan


def migrate_unasked(env: Env, request: Request) -> Applied:
    """Plan and apply under one lock, without near matches, which no one would read."""
    warnings = _update_stores(env, request)
    with changing.changing(env) as changes:
        stores = Destinations(env, request.store)
        plan = _draft(env, request, stores, warnings)
        applied = migration.apply_plan(env, changes, plan, stores)
        handled = {result.id for result in applied.results if result.outcome is not Ending.FAILED}
        with suppress(Problem):  # a pending plan is done with once a run has acted on all of its decisions
            pending = MIGRATION.load(env)
            if applied.run and handled.issuperset([*pending.set_aside, *(item.id for item in pending.items)]):
                MIGRATION.save(env, replace(pending, applied=True))
    return replace(applied, synced=changes.synced, warnings=plan.warnings if plan.items else ())


def _update_stores(env: Env, request: Request) -> list[str]:
    """Check each store that the plan would fill, and pull from its remote. Gives a warning where one may be behind."""
    stores = Destinations(env, request.store)
    surveyed = selection.survey(env, request.scope) if stores.has_dedicated else []
    sources = [each.store for each in surveyed if each.feedback]
    return [warning for store in stores.of_memories(sources) for warning in _pull(env, store, request.offline)]


def _pull(env: Env, store: Store, offline: bool) -> Iterator[str]:
    store.require_writable()
    git = Git(env, store.path, sync.PULL_SECONDS)
    try:
        if offline:
            yield f"store '{store.name}' was not updated (--offline), so {_MAY_MISS}."
        elif git.remote is None:
            join = f"feedback-tools store add {store.name} --remote URL"
            yield f"store '{store.name}' has no remote, so {_MAY_MISS}. To join one: {join}"
        else:
            sync.pull(git)
            arrivals.follow(env, store)
    except (OSError, Problem) as error:
        yield f"store '{store.name}' was unreachable or did not merge, so {_MAY_MISS}. {env.explain(error)}"


def _draft(env: Env, request: Request, stores: Destinations, warnings: list[str]) -> MigrationPlan:
    surveyed = selection.survey(env, request.scope)
    items = _items_in(env, surveyed)
    retains = journal.retained(env)
    retained = {item.id for item in items if Retain(item.path, item.sha256) in retains}
    if not request.include_retained:
        items = [item for item in items if item.id not in retained]
    sources = list(dict.fromkeys(item.source for item in items))
    tracked = [source for source in sources if _is_tracked(env, source)]
    staying = {item.id: migration.TRACKED for item in items if item.source in tracked}
    staying |= dict.fromkeys(retained, migration.RETAINED_BEFORE)
    plan: MigrationPlan = Plan(
        id=clock.new_id(),
        store=stores.addressed.name,
        items=tuple(_with_proposals(env, stores, items, staying)),
        skipped=memory.skipped_in(surveyed),
        unreadable=memory.unreadable_stores(surveyed),
        warnings=(*warnings, *_place_warnings(env, sources, tracked, stores.addressed)),
        retained_before=0 if request.include_retained else len(retained),
    )
    return MIGRATION.with_earlier_decisions(env, plan, stores)


def _items_in(env: Env, surveyed: Iterable[Contents]) -> list[MemoryItem]:
    found = [(contents.store, each) for contents in surveyed for each in contents.feedback]
    ids = item_ids("m", [files.digest(ascii((str(each.path), each.sha256)).encode()) for _, each in found])
    homes = hosts.memories(env).other_homes(source for source, _ in found)
    items: list[MemoryItem] = []
    for item_id, (source, each) in zip(ids, found, strict=True):
        env.progress(f"Reading memories: {len(items)} of {len(found)}")
        items.append(_item(item_id, source, each, Redactor(env.home, homes)))
    return items


def _item(item_id: str, source: MemoryStore, found: Memory, redact: Redactor) -> MemoryItem:
    body = redact(found.body)
    description = redact(found.description or "")
    name = one_line(redact(found.name or found.path.stem), 200)
    title = name if found.name or not body else body.partition("\n")[0]  # a first line says more than a file's name
    summary = one_line(description or title)
    if len(summary) > events.MAX_SUMMARY:  # what is cut from a description lives on in the body
        summary = one_line(summary, events.MAX_SUMMARY)
        body = f"{description}\n\n{body}".lstrip("\n")
    body = body or summary
    return MemoryItem(
        id=item_id,
        path=str(found.path),
        source=source,
        sha256=found.sha256,
        name=name,
        summary=summary,
        body=body,
        fingerprint=events.fingerprint(body, summary),
        secrets=redact.count,
        redactions=tuple(redact.found),
        proposal=Decision(Route.CAPTURE),
    )


def _with_entry_secrets(env: Env, items: tuple[MemoryItem, ...]) -> Iterator[MemoryItem]:
    entries_in = cache(indexes.entries_in)
    homes = hosts.memories(env).other_homes(item.source for item in items)
    for item in items:
        redact = Redactor(env.home, homes)
        with suppress(OSError):  # applying reports an index that cannot be read
            redact(item.entry_among(entries_in(Path(item.source.folder))) or "")
        yield replace(item, entry_secrets=redact.count, redactions=(*item.redactions, *redact.found))


# Proposals, made without a model.

_HERE = re.compile(
    r"(?i)\b(?:this|our) (?:repo(?:sitory)?|project|code ?base|workspace|cluster|app|service|machine|laptop|computer)\b"
    r"|[本此这這該该](?:个|個)?\s?(?:项目|專案|仓库|repo)|この(?:プロジェクト|リポジトリ)|이 (?:프로젝트|저장소)"
)
_EVERYWHERE = re.compile(r"(?i)\b(?:all|any|every|across|other) (?:my |the )?(?:projects?|repos?|repositories)\b")
_PATH = re.compile(
    r"(?<![\w/:.@-])(?!/tmp/)(?:~/|\./|/)?(?:[\w.-]{1,60}/){1,9}[\w*.-]{0,60}\.[a-z]{1,5}\b|(?<=`)(?:[\w.~-]{0,60}/){2,9}(?=`)"
)
_COMMAND = re.compile(r"(?<![^\s`(])/[a-z][a-z-]{2,40}(?![\w/.-])|`(?:just|make|npm run) \w[\w:-]*")
_STORY = re.compile(r"(?i)\*\*why\b|^why:", re.MULTILINE)
_COMMON_NAME = re.compile(r"(?i).{0,3}|(?:claude|code|config|doc|main|project|repo|test|tool|work|workspace)s?")


def _with_proposals(
    env: Env, stores: Destinations, items: list[MemoryItem], staying: dict[str, Decision]
) -> Iterator[MemoryItem]:
    """`staying` has the proposals that do not depend on what a memory says."""
    event_ids = ShortIds.of_events(env)
    rule_copies = migration.copies_of_rules(env, stores, items)
    for count, item in enumerate(items):
        env.progress(f"Proposing routes: {count} of {len(items)}")
        yield replace(item, proposal=staying.get(item.id) or _proposal(item, stores, rule_copies, event_ids))


def _proposal(item: MemoryItem, stores: Destinations, rule_copies: set[str], event_ids: ShortIds) -> Decision:
    if item.source.subagent:
        return migration.A_SUBAGENTS
    if lesson := migration.stored_copy(stores, item):
        return Decision(Route.DELETE, f"an exact copy of event {event_ids.short(lesson)}", duplicate_of=lesson)
    if item.id in rule_copies:
        return migration.COPY_OF_A_RULE
    catalogs = map(stores.catalog, {stores.addressed, *stores.of_memories([item.source])})
    if any(catalog.was_retracted(item.fingerprint) for catalog in catalogs):
        return migration.RETRACTED
    if sign := _local_sign(item.source, item.summary, item.body):
        return Decision(Route.RETAIN, sign)
    return Decision(Route.CAPTURE, "nothing ties it to one project or machine")


def _local_sign(source: MemoryStore, summary: str, body: str) -> str | None:
    """What makes a memory local, if anything does.

    Only the rule is read. The story after "Why" names files and projects even when the lesson is general.
    """
    rule = f"{summary}\n{_STORY.split(body[:2000])[0][:700]}"
    if _EVERYWHERE.search(rule):
        return None
    if found := _HERE.search(rule):
        return f'it says "{found[0]}"'
    name = last_part(source.project) if source.project else source.name.rpartition("-")[2]
    if not _COMMON_NAME.fullmatch(name) and re.search(rf"(?i)\b{re.escape(name)}\b", rule):
        return f"it names its project, {name}"
    if found := _PATH.search(rule):
        return f"its rule is about {found[0]}"
    if found := _COMMAND.search(rule):
        return f"its rule is about the command {found[0].strip('`')}"
    return None


# The nearest events, memories and guidance.

_SUMMARY = 200
_SAME_PROJECT = 0.8  # memories of one project share its vocabulary, whatever their lessons
_GUIDANCE_FLOOR = 0.12  # most guidance is about something else, so a faint match is only noise
_USER = ""  # in place of a project's path, for the guidance that every project loads


def _with_matches(env: Env, stores: Destinations, items: list[MemoryItem]) -> Iterator[MemoryItem]:
    if not items:
        return
    env.progress("Reading events and guidance")
    catalogs = map(stores.catalog, stores.of_memories(item.source for item in items))
    wordings = [wording for catalog in catalogs for wording in catalog.wordings()]
    passages = _guidance_by_project(env, items)
    texts = chain(
        ((f"{item.name} {item.summary}", item.body) for item in items),
        ((wording.summary, wording.text) for wording in wordings),
        (passage.title_and_body for passage in chain.from_iterable(passages.values())),
    )
    # Only vectors from one call can be compared, so they are made together and dealt out in the same order.
    vectors = iter(similarity.vectors(texts))
    own_vectors = list(islice(vectors, len(items)))
    memories = Neighbours(own_vectors)
    lessons = LessonFinder(wordings, list(islice(vectors, len(wordings))))
    guides = {project: Neighbours(list(islice(vectors, len(own)))) for project, own in passages.items()}
    redact = Redactor(env.home)
    for count, (item, vector) in enumerate(zip(items, own_vectors, strict=True)):
        env.progress(f"Matching {count} of {len(items)}")
        near_events = {near.id: (score, near.summary) for near, score in lessons.nearest(vector)}
        near_memories = _near_memories(item, items, memories.nearest(vector, 2 * MOST_MATCHES))
        similar = chain(
            _best(MatchKind.EVENT, near_events),
            _best(MatchKind.MEMORY, near_memories),
            _best(MatchKind.GUIDANCE, _near_guidance(item, vector, passages, guides), redact),
        )
        yield replace(item, similar=tuple(similar))


def _guidance_by_project(env: Env, items: list[MemoryItem]) -> dict[str, list[Passage]]:
    passages = {_USER: guidance.of_user(env)}
    for project in sorted(set(chain.from_iterable(item.source.projects for item in items))):
        if os.path.isabs(project) and os.path.isdir(project):
            passages[project] = guidance.of_project(env, Path(project))
    return passages


def _near_memories(
    item: MemoryItem, items: list[MemoryItem], nearest: Iterable[tuple[int, float]]
) -> dict[str, tuple[float, str]]:
    near = {}
    for position, score in nearest:
        other = items[position]
        if other is not item:
            near[other.id] = (score * _SAME_PROJECT if other.source == item.source else score, other.summary)
    return near


def _near_guidance(
    item: MemoryItem, vector: Vector, passages: dict[str, list[Passage]], guides: dict[str, Neighbours]
) -> dict[str, tuple[float, str]]:
    near = {}
    for project in (_USER, *item.source.projects):
        if project not in guides:
            continue
        for position, score in guides[project].nearest(vector, MOST_MATCHES, _GUIDANCE_FLOOR):
            passage = passages[project][position]
            near[f"{passage.source.path}:{passage.line}"] = (score, passage.text)
    return near


def _best(kind: MatchKind, near: dict[str, tuple[float, str]], redact: Redactor | None = None) -> Iterator[Match]:
    """Takes a score and a text by each ref."""
    for ref in sorted(near, key=lambda ref: -near[ref][0])[:MOST_MATCHES]:
        score, text = near[ref]
        yield Match(kind, ref, one_line(redact(text) if redact else text, _SUMMARY), round(score * 100))


# What the place of a memory store means for moving memories out of it.

# Only this table shows a bind mount from the same disk, which `os.path.ismount` misses.
_MOUNT_TABLE = Path("/proc/self/mountinfo")
_ESCAPED_BYTE = re.compile(rb"\\([0-7]{3})")


def _place_warnings(env: Env, sources: list[MemoryStore], tracked: list[MemoryStore], store: Store) -> Iterator[str]:
    for source in tracked:
        yield (
            f"{env.tilde(source.path)} is tracked in its project's repository, so retain is proposed: "
            "a removal there would reach everyone who shares it, and your store does not."
        )
    yield from mount_warnings(env, sources, store, _mount_points())


def _is_tracked(env: Env, source: MemoryStore) -> bool:
    """Whether its project's own repository has it, so that others may be reading these memories."""
    if not _lies_in_its_project(env, source):
        return False
    with suppress(OSError, Problem):  # git is missing
        return bool(Git(env, source.path).ask("-c", "core.fsmonitor=", "ls-files", "--", "."))
    return False


def _lies_in_its_project(env: Env, source: MemoryStore) -> bool:
    root = checkouts.root_of(source.path)
    if root == files.real(env.home):  # a repository of dotfiles is the user's alone
        return False
    if slug_of(str(root)) in source.slugs:
        return True
    projects = [Path(path) for path in source.projects if os.path.isabs(path)]
    return root in map(checkouts.root_of, projects if source.slugs else [*projects, env.cwd])


def mount_warnings(env: Env, sources: Iterable[MemoryStore], store: Store, points: list[Path]) -> Iterator[str]:
    """A container keeps what is mounted into it, and loses the rest when it is rebuilt."""
    config = files.real(hosts.with_memories(env).config)
    mounts = {_mount_of(source.path, points) for source in sources if source.slugs}
    for mount in sorted(mounts):
        holds_config = mount.is_relative_to(config) or config.is_relative_to(mount)
        if not holds_config or _mount_of(store.path, points) not in mount.parents:
            continue
        outside = f"the store ({env.tilde(store.path)}) is not"
        if _mount_of(env.state, points) in mount.parents:
            outside = f"the store ({env.tilde(store.path)}) and the trash ({env.tilde(env.state)}) are not"
        yield (
            f"{env.tilde(mount)} is a mount, and {outside}. In a container, the only copies of the lessons will be in "
            "the container, and go with it. Mount the store too, or sync it to a remote: feedback-tools store sync"
        )


def _mount_points() -> list[Path]:
    """None are known on a system other than Linux, which is what containers run."""
    try:
        rows = _MOUNT_TABLE.read_bytes().splitlines()
    except OSError:
        return []
    points = [_ESCAPED_BYTE.sub(lambda found: bytes([int(found[1], 8)]), row.split(b" ")[4]) for row in rows]
    return [Path(os.fsdecode(point)) for point in points]


def _mount_of(path: Path, points: list[Path]) -> Path:
    real = files.real(path)
    return next((folder for folder in (real, *real.parents) if folder in points), Path(real.anchor))
