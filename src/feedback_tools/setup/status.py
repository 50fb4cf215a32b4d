"""`status`: what an agent is told in a project, what came of it, and what waits. No transcript is opened."""

import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from feedback_tools import hosts
from feedback_tools.base import clock, files, markdown, text, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.guards import log
from feedback_tools.guards.folder import pauses_in
from feedback_tools.guards.guard import ASK, DENY
from feedback_tools.hosts import delivery, projects
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.memories.folder import INDEX
from feedback_tools.records import relapses
from feedback_tools.records.projects import Origin
from feedback_tools.rules import arrivals, brief, guidance
from feedback_tools.setup import bundle
from feedback_tools.store import commits, sync
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store
from feedback_tools.store.git import Git

T = TypeVar("T")
_WEEK = timedelta(days=7)
_RULEBOOK = "feedback-routing"
_FEEDBACK_TYPE = re.compile(r"(?i)(?<![\w-])type\W*:\W*feedback(?![\w-])")
_BLOCK = re.compile(rf"(?s)\n?{re.escape(markdown.BEGIN)}.*?{re.escape(markdown.END)}\n?")
_SYNC = "feedback-tools store sync"


@dataclass(frozen=True)
class Part:
    name: str
    characters: int
    ours: bool


@dataclass(frozen=True)
class Context:
    total: int
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Stops:
    rule: str
    count: int


@dataclass(frozen=True)
class Relapse:
    id: str
    summary: str


@dataclass(frozen=True)
class StoreSync:
    store: str
    has_remote: bool
    unsynced: int = 0
    held: int = 0
    failure: str | None = None  # of the last background sync


@dataclass(frozen=True)
class Waiting:
    what: str  # reads on from the count
    count: int
    command: str


@dataclass(frozen=True)
class Status:
    project: str
    host: str
    context: Context
    lessons: int  # that the agent is told here
    rules: int  # that hold here
    stops: int  # in seven days, in any project on this machine, as are the next three
    stops_by_rule: tuple[Stops, ...]
    allowed: int  # calls that the user let past a guard
    failures: int  # of the guard hook
    relapses: tuple[Relapse, ...]
    sync: tuple[StoreSync, ...]
    waiting: tuple[Waiting, ...]


def status(env: Env, folder: Path) -> Status:
    """A part that cannot be read costs a warning, and the rest is still told."""
    name = env.harness or (hosts.DEFAULT if env.session else installed_hosts(env)[0].name)
    env = replace(env, cwd=folder, session=None)  # or the project would be looked up in the session's transcript
    host = hosts.named(env, name)

    def gathered(find: Callable[..., Iterable[T]], *arguments: object) -> list[T]:
        found: list[T] = []
        with env.or_warn():
            found.extend(find(*arguments))
        return found

    held = brief.holdings(env, host, folder)
    reach = brief.reach_at(env, held, folder)
    if host.hooks.briefs_here():
        told = brief.brief_of(env, held, reach, lambda: False)
    else:
        reach, told = brief.Reach((), reach.loaded_rules, (), ()), brief.Brief("", (), 0, False)
    of_rules = len("\n".join(brief.rule_lines(reach.briefed_rules, len(reach.omitted_rules))))
    parts = gathered(_files_at_start, host) + gathered(_memory_index, host) + gathered(_skills, host)
    parts += [Part("rules", of_rules, True), Part("lessons", len(told.text) - of_rules, True)]

    catalogs = [source.catalog for source in held.stores]
    logged = gathered(log.entries, delivery.folder_of_guard_hook(env), clock.stamp(clock.now() - _WEEK))
    actions = Counter(entry["action"] for entry in logged)
    stops = Counter(entry["rule"] for entry in logged if entry["action"] in (ASK, DENY))
    syncs = [each for catalog in catalogs for each in gathered(_sync_of, env, catalog.store)]

    waiting = gathered(_missing_hooks, host) + gathered(_paused_rules, env) + gathered(_stale_sources, env)
    waiting += [each for catalog in catalogs for each in gathered(_waiting_in, env, catalog)]
    waiting += _waiting_of(sum(each.held for each in syncs), "lesson{s} or rule{s} held back from sync", _SYNC)
    waiting += gathered(_feedback_memories, env) + gathered(_expiring_sessions, host)
    return Status(
        project=str(folder),
        host=host.title,
        context=_summed(parts),
        lessons=len(told.lessons),
        rules=len(reach.rules) + sum(gathered(_reminders_here, env, held)),
        stops=stops.total(),
        stops_by_rule=tuple(Stops(*each) for each in stops.most_common()),
        allowed=actions["allowed"],
        failures=actions[log.FAILED],
        relapses=tuple(each for catalog in catalogs for each in gathered(_relapses, catalog)),
        sync=tuple(syncs),
        waiting=tuple(waiting),
    )


def _reminders_here(env: Env, held: brief.Holdings) -> Iterator[bool]:
    if reminders := [rule for rule in held.rules if not rule.loads_at_start]:
        project = projects.project_at(env, env.cwd)
        yield from (rule.applies_in(project) for rule in reminders)


# What a session starts with.


def _summed(parts: list[Part]) -> Context:
    """Theirs first, and the largest first."""
    sizes: Counter[tuple[str, bool]] = Counter()
    for part in parts:
        sizes[part.name, part.ours] += part.characters
    summed = [Part(name, size, ours) for (name, ours), size in sizes.most_common() if size]
    return Context(sizes.total(), tuple(sorted(summed, key=lambda part: part.ours)))


def _files_at_start(host: Host) -> Iterator[Part]:
    env = host.env
    sources = guidance.sources_in(host.guidance.at_start(env.cwd))
    rulebooks = {files.real(Path(path)): said for path, said in delivery.load_ledger(env).rulebooks.items()}
    has_rulebook = False
    for source, content in guidance.read(
        env, sources, lambda path, why: env.warn(f"skipped {path}: {why}"), text.decode, host.guidance.follows_imports
    ):
        if source.paths:  # loaded only once a matching file is read
            continue
        if source.path.stem == _RULEBOOK:
            has_rulebook = True
            yield Part("rulebook", len(content), True)
        elif delivery.is_copy(content):
            yield Part("rules", len(delivery.body_of(content)), True)
        else:
            own = len(_BLOCK.sub("", content))
            rulebook = min(len(rulebooks.get(files.real(source.path), "")), len(content) - own)
            is_general = source.type is guidance.GuidanceType.GENERAL
            yield Part("instructions and imports" if is_general else "rule files", own, False)
            yield Part("rulebook", rulebook, True)
            yield Part("rules", len(content) - own - rulebook, True)
    if host.hooks.has_plugin() and not has_rulebook:
        yield Part("rulebook", len(text.decode(files.read(bundle.RULEBOOKS / f"{_RULEBOOK}.md"))), True)


def _memory_index(host: Host) -> Iterator[Part]:
    if host.memories and host.memories.is_on_in(host.env.cwd):
        limit = host.memories.index_limit
        data = files.read_if_present(host.memories.folder_loaded_in(host.env.cwd) / INDEX) or b""
        loaded = b"".join(data.splitlines(keepends=True)[: limit.lines])[: limit.size]
        yield Part("memory index", len(text.decode(loaded)), False)


def _skills(host: Host) -> Iterator[Part]:
    """A session starts with only the name and description of each."""
    for shipped in bundle.SKILLS.glob("*/SKILL.md"):
        name = shipped.parent.name
        for path in (host.skills_folder / name / shipped.name, *([shipped] if host.hooks.has_plugin() else [])):
            with host.env.or_warn(), suppress(yamltext.BadYaml):
                if data := files.read_if_present(path):
                    description = yamltext.text_of((yamltext.parse(text.decode(data))[0] or {}).get("description"))
                    yield Part("skill descriptions", len(name) + len(description or ""), True)


# How the stores stand.


def _relapses(catalog: Catalog) -> Iterator[Relapse]:
    return (Relapse(each.id, each.line) for each in catalog.headings() if each.status == relapses.Status.RELAPSED)


def _sync_of(env: Env, store: Store) -> Iterator[StoreSync]:
    git = Git(env, store.path)
    if not git.remote:
        yield StoreSync(store.name, False)
        return
    from feedback_tools.setup.autosync import last_failure

    unsynced, held = sync.waiting(git, store)
    unsynced += len(commits.uncommitted_edits(git))
    yield StoreSync(store.name, True, unsynced, sum(each.records for each in held), last_failure(env, store))


# What waits.


def _waiting_of(count: int, what: str, command: str) -> list[Waiting]:
    endings = {"s": "", "ies": "y"} if count == 1 else {"s": "s", "ies": "ies"}
    return [Waiting(re.sub(r"\{(s|ies)\}", lambda found: endings[found[1]], what), count, command)] if count else []


def _missing_hooks(host: Host) -> list[Waiting]:
    hooks = host.hooks
    wanted = hooks.every if delivery.with_guards(host.env) else hooks.brief
    missing = [] if hooks.project_plugin_runs() else [hook for hook in wanted if not hooks.runs(hook)]
    needs_more = hooks.are_off() or hooks.awaits_trust()  # than an install can do
    command = "feedback-tools doctor" if needs_more else hosts.install_command(host)
    return _waiting_of(len(missing), "hook{s} not running", command)


def _paused_rules(env: Env) -> Iterator[Waiting]:
    for name in pauses_in(delivery.folder_of_guard_hook(env)):
        yield Waiting("paused rule", 1, f"feedback-tools rules resume {shlex.quote(name)}")


def _stale_sources(env: Env) -> list[Waiting]:
    if not any(rule.source for rule in delivery.rules_in_force(env)):
        return []
    from feedback_tools.rules.sources import stale_sources

    return _waiting_of(len(stale_sources(env)), "rule{s} whose source line changed", "feedback-tools doctor")


def _waiting_in(env: Env, catalog: Catalog) -> Iterator[Waiting]:
    store = catalog.store
    where = "" if store.name == DEFAULT else f" in {store.name}"
    conflicts = store.rule_conflicts()
    for name in conflicts:
        yield Waiting(
            "rule in conflict", 1, shlex.join(["feedback-tools", "rules", "save", name, "--store", store.name])
        )
    unseen = arrivals.unseen(env, catalog) - conflicts.keys()
    yield from _waiting_of(len(unseen), f"rule{{s}} to accept{where}", _SYNC)
    if not store.team:
        yield from _waiting_of(catalog.count_ready(), f"lesson{{s}} ready to refine{where}", "/refine-guidance")
        machine = Redactor(env.home)(env.machine)
        lost = sum(all(_is_gone(env, machine, place) for place in places) for places in catalog.places_of_local())
        yield from _waiting_of(lost, f"lesson{{s}} reaching no project{where}", "feedback-tools lessons tidy")


def _is_gone(env: Env, machine: str, place: Origin) -> bool:
    """A repository can be cloned again, and of another machine's folders we know nothing."""
    if place.repo or place.remote:
        return False
    if not place.project:
        return not place.memory_store
    return place.machine == machine and not os.path.isdir(env.path(place.project))


def _feedback_memories(env: Env) -> list[Waiting]:
    """Only the headers are searched, since parsing every memory would take longer than all the rest."""
    memories, found = hosts.memories(env), set()
    for folder in {*map(files.real, (*memories.projects_root.glob("*/memory"), memories.folder_loaded_in(env.cwd)))}:
        for path in folder.rglob("*.md"):
            with env.or_warn(), suppress(yamltext.BadYaml):
                if _FEEDBACK_TYPE.search(yamltext.split(text.decode(data := files.read(path)))[0] or ""):
                    found.add((files.real(path), files.digest(data)))
    if found:
        from feedback_tools.runs import journal

        found -= {(files.real(Path(kept.path)), kept.sha256) for kept in journal.retained(env)}
    return _waiting_of(len(found), "feedback memor{ies} piled up", "/migrate-feedback-memories")


def _expiring_sessions(host: Host) -> list[Waiting]:
    """Those that the host deletes within a week, and that went on after the last mining."""
    if not (days := host.transcripts.days_kept()):
        return []
    mined = max((path.stat().st_mtime for path in host.env.state.glob("judged/[0-9]*.json")), default=0)
    due = time.time() - (days - _WEEK.days) * 24 * 3600
    count = 0
    for paths in host.transcripts.sessions():
        with suppress(OSError):  # the host has just deleted it
            count += mined < max(path.stat().st_mtime for path in paths) < due
    return _waiting_of(count, "unmined session{s} expiring in a week", "/mine-corrections")
