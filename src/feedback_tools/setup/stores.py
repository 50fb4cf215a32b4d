"""Adding, listing and syncing stores."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.redaction import Redactor
from feedback_tools.hosts import delivery
from feedback_tools.records.projects import Scope
from feedback_tools.rules import arrivals, stored
from feedback_tools.rules.arrivals import Arrival
from feedback_tools.setup import autosync
from feedback_tools.store import cache, commits, owners, registry
from feedback_tools.store import sync as syncing
from feedback_tools.store.catalog import Catalog
from feedback_tools.store.folder import DEFAULT, Store
from feedback_tools.store.git import Git
from feedback_tools.store.sending import Outbox
from feedback_tools.store.sync import SYNC_SECONDS, Held

_NAMED_OWNERS = "feedback-tools.namedOwner"  # in the store's own git settings


@dataclass(frozen=True)
class Described:
    name: str
    path: str
    readonly: bool
    auto_sync: bool
    team: bool
    repos: tuple[str, ...]
    events: int | None = None  # None if its folder is missing
    remote: str | None = None
    unsynced: int | None = None
    held: tuple[Held, ...] = ()


@dataclass(frozen=True)
class Added(Described):
    received: int = 0
    note: str | None = None


@dataclass(frozen=True)
class Removed:
    name: str
    path: str
    unsent: int  # records that only this folder has
    rules: tuple[Arrival, ...]


@dataclass(frozen=True)
class Stores:
    stores: tuple[Described, ...]


@dataclass(frozen=True)
class StoreSynced:
    name: str
    remote: str | None = None
    committed: int = 0
    received: int = 0
    sent: int = 0
    error: str | None = None
    message: str | None = None
    edited: tuple[str, ...] = ()  # unsynced until the user commits them
    held: tuple[Held, ...] = ()
    owners: tuple[str, ...] = ()  # newly found on the remote, whose records are therefore sent

    def failed(self, problem: Problem) -> "StoreSynced":
        return replace(self, error=problem.code, message=str(problem))


@dataclass
class Synced:
    committed: int = 0
    received: int = 0
    sent: int = 0
    stores: list[StoreSynced] = field(default_factory=list)
    rules: list[Arrival] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)


def add(
    env: Env,
    name: str,
    typed_path: str | None = None,
    url: str | None = None,
    auto_sync: bool | None = None,
    team: bool = False,
    repos: tuple[str, ...] = (),
) -> Added:
    _require_valid(name, url)
    if team and name == DEFAULT:
        raise Problem("invalid-args", f"'{DEFAULT}' holds your own lessons.", "Give the team's store another name.")
    files.require_writable(registry.user_file(env).parent)
    with state.locked(env):
        known = registry.load(env).stores.get(name)
        path = _folder_for(env, name, typed_path, known)
        store = known or Store(name, path, registered=False)
        git = Git(env, store.path, SYNC_SECONDS)
        if auto_sync is None:
            auto_sync = store.auto_sync or bool(url and not (known and git.remote))
        store = _with_repos(env, replace(store, team=team or store.team, auto_sync=auto_sync), repos)
        store.require_present()
        received = _join(git, store, url) if url else 0
        if not store.readonly:
            store.lay_out()
            git.init_if_possible()
        if store != known:
            registry.register(env, store)
            if repos:
                delivery.write_outputs(env)
        if url:
            arrivals.follow(env, store)
    added = Added(**vars(_described(env, store)), received=received, note=_note(store, url))
    registry.sync_after_writing(env, store)
    return added


def _with_repos(env: Env, store: Store, typed: tuple[str, ...]) -> Store:
    """A glob takes the place of its opposite, so that the user can change their mind."""
    if not all(glob.strip("! ") and glob.isprintable() for glob in typed):
        raise Problem("invalid-args", "--repos needs a pattern.", "Write it as: --repos 'github.com/acme/*'")
    added = Scope(tuple(map(str.strip, typed))).spelt(Redactor(env.home).folder).repos
    named = {glob.removeprefix("!") for glob in added}
    kept = [glob for glob in store.repos if glob.removeprefix("!") not in named]
    store = replace(store, repos=tuple(dict.fromkeys([*kept, *added])))
    if store.team and store.repos:
        finding = "a team's store takes no `repos`: colleagues could read what went to it."
        raise Problem("invalid-args", finding, "Give those repositories a store of your own.")
    if added and store.is_dedicated:
        _require_no_overlap(env, store)
    return store


def _require_no_overlap(env: Env, store: Store) -> None:
    others = [each for each in registry.load(env).stores.values() if each.is_dedicated and each.name != store.name]
    for other in others:
        if globs := owners.overlap(Scope(store.repos), Scope(other.repos)):
            ours, theirs = globs
            finding = f"'{ours}' overlaps '{theirs}' of the store '{other.name}', and feedback can go to only one."
            step = f"First: feedback-tools store add {other.name} --repos '!{ours}'"
            raise Problem("invalid-args", finding, step, own_line=True)


def remove(env: Env, name: str, show: arrivals.Show) -> Removed:
    """Take a store out of the registry, and unload its rules. Its folder stays."""
    unloaded: list[Arrival] = []
    with state.locked(env):
        store = registry.load(env).stores.get(name) or registry.resolve(env, name)
        if not store.registered:
            step = "To see them: feedback-tools store list"
            raise Problem("store-not-registered", f"no store named '{name}' is registered.", step)
        unsent = 0
        with suppress(OSError, Problem):  # a store that is gone or damaged can still be removed
            unsent = len(Catalog(env, store).record_ids() - Outbox(Git(env, store.path), store).sent)
        registry.unregister(env, store.name)
        arrivals.unload_unregistered(env, unloaded.append)
        files.remove(cache.path_of(env, store))
    for arrival in unloaded:
        show(arrival)
    return Removed(store.name, str(store.path), unsent, tuple(unloaded))


def _note(store: Store, url: str | None) -> str | None:
    if store.team:
        return "A team's store: its rules load once a sync has shown them, and its events are never briefed."
    return "Keep the remote private: lessons quote your projects and the way you work." if url else None


def _require_valid(name: str, url: str | None) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise Problem("invalid-args", f"'{name}' cannot name a store.", "Use letters, digits, dots, - and _.")
    if url is not None and (not url.strip() or url.startswith(("-", "ext::"))):
        raise Problem("invalid-args", f"'{url}' is not a git remote.", "Give its URL or path.")


def _folder_for(env: Env, name: str, typed_path: str | None, known: Store | None) -> Path:
    usual = known.path if known else registry.default_folder(env, name)
    path = env.path(typed_path) if typed_path else usual
    if known and files.real(path) != files.real(known.path):
        raise Problem("store-exists", f"store '{name}' is at {known.path}.", "Choose another name, or edit kb.yaml.")
    if os.path.lexists(path) and not path.is_dir():
        raise Problem("invalid-args", f"{path} is not a folder.", "Give --path a folder, new or existing.")
    return path


def _join(git: Git, store: Store, url: str) -> int:
    """Connect a store to a remote and merge the two histories. Nothing is pushed."""
    env = git.env
    url = str(env.path(url)) if os.path.exists(env.path(url)) else url
    # Asked from outside, so that a wrong address changes nothing.
    existing_folder = store.path if store.path.is_dir() else Path(store.path.anchor)
    Git(env, existing_folder, SYNC_SECONDS).run("ls-remote", "--", url)
    files.make_folder(store.path)
    if git.url not in (None, url):
        env.warn(f"the remote was {_shown_url(git)}")
    syncing.point_at(git, url)
    if not store.readonly:
        syncing.commit(git, store)
    return syncing.pull(git)


def describe(env: Env) -> Stores:
    return Stores(tuple(_described(env, store) for store in registry.load(env, with_project=True).stores.values()))


def _described(env: Env, store: Store) -> Described:
    """As much as can be found out, with a warning for the rest."""
    known = Described(store.name, str(store.path), store.readonly, store.auto_sync, store.team, store.repos)
    git = Git(env, store.path)
    try:
        store.require_present()
        known = replace(known, events=sum(1 for _ in store.events.glob("[!.]*.md")))
        waiting, held = syncing.waiting(git, store)
        return replace(known, remote=_shown_url(git), unsynced=waiting + len(commits.uncommitted_edits(git)), held=held)
    except (OSError, Problem) as error:
        env.warn(env.explain(error))
        return known


def sync(env: Env, name: str | None, show: arrivals.Show) -> Synced:
    """One store, or all of the user's. One that fails does not stop the rest. A rule is shown before it is loaded."""
    chosen = [registry.resolve(env, name)] if name else registry.load(env).stores.values()
    exchanged = {store: _exchange(env, store, named=bool(name)) for store in chosen if store.registered}
    synced = Synced()

    def show_and_note(arrival: Arrival) -> None:
        show(arrival)
        synced.rules.append(arrival)

    for store, result in exchanged.items():
        if result is None:
            continue
        one = result if result.error else _load_rules(env, store, result, show_and_note)
        synced.stores.append(one)
        synced.committed += one.committed
        synced.received += one.received
        synced.sent += one.sent
        synced.held += one.held
    if not name and arrivals.unregistered(env):
        with state.locked(env):
            arrivals.unload_unregistered(env, show_and_note)
    if synced.rules:
        delivery.checked_load(env)
    return synced


def _exchange(env: Env, store: Store, *, named: bool) -> StoreSynced | None:
    """None for a folder that the user keeps without git. It stays so, unless it is named."""
    result = StoreSynced(store.name)
    if failure := autosync.last_failure(env, store):
        env.warn(failure)
    try:
        store.require_present()
        git = Git(env, store.path, SYNC_SECONDS)
        if git.is_part_of_another:  # which the user syncs
            return result
        if not (git.is_repository or named or store.name == DEFAULT):
            return None
        if edited := commits.uncommitted_edits(git):
            env.warn(f"{store.name} has {commits.finding(edited)}.\nTo send that, {commits.next_step(git)}")
            result = replace(result, edited=tuple(edited))
        result = replace(result, **syncing.sync(git, store)._asdict(), remote=_shown_url(git))
        autosync.note_success(env, store)
        return replace(result, held=syncing.waiting(git, store)[1], owners=_newly_found_owners(git, store))
    except (OSError, Problem) as error:
        return result.failed(env.problem(error))


def _newly_found_owners(git: Git, store: Store) -> tuple[str, ...]:
    """Other owners whose records the remote holds. Each is named once, since nobody may have meant to send them."""
    outbox = Outbox(git, store)
    if not outbox.remote or store.readonly or store.team:
        return ()
    named = (git.ask("config", "--get-all", _NAMED_OWNERS) or "").splitlines()
    found = sorted(outbox.owners_on_remote - {owners.owner_of(outbox.remote), *named})
    for owner in found:
        git.run("config", "--add", _NAMED_OWNERS, owner)
    return tuple(found)


def _load_rules(env: Env, store: Store, result: StoreSynced, show: arrivals.Show) -> StoreSynced:
    try:
        with state.locked(env):
            arrivals.accept(env, Catalog(env, store), show)
        stored.require_no_conflict(store)
    except (OSError, Problem) as error:
        return result.failed(env.problem(error))
    return result


def _shown_url(git: Git) -> str | None:
    url = git.url
    if url and "://" in url and "@" in url:  # it may hold a password
        return Redactor(git.env.home).name(url)
    return url
