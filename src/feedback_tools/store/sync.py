"""Exchanging records with a store's remote."""

import re
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files, state, text
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.records import rules
from feedback_tools.records.rules import NAME
from feedback_tools.store import commits
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git, LostRace
from feedback_tools.store.sending import WITHDRAWN, Outbox

# Giving a store the hash that its remote uses, as a clone would. Git exchanges nothing between SHA-1 and SHA-256.


def of_remote(git: Git, url: str) -> str | None:
    """None if it does not say. A remote that cannot be reached is a Problem."""
    # An empty remote has no hashes to go by, and names its format only in the protocol's greeting.
    with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder:
        packets = Path(folder) / "packets"
        packets.touch()
        listing = git.run("ls-remote", "--", url, variables={"GIT_TRACE_PACKET": str(packets)})
        greeting = re.search(rb"< .*object-format=(\w+)", packets.read_bytes())
    if listing:
        return "sha256" if len(listing.split()[0]) == 64 else "sha1"
    return greeting[1].decode() if greeting else None


def adopt(git: Git, wanted: str) -> None:
    """A first capture makes the repository before its remote is known. It can change while it holds no hash."""
    current = git.ask("config", "--local", "extensions.objectFormat") or "sha1"
    if current == wanted or _holds_hashes(git):
        return
    if wanted == "sha1":
        git.run("config", "--unset", "extensions.objectFormat")
    else:
        git.run("config", "core.repositoryFormatVersion", "1")
        git.run("config", "extensions.objectFormat", wanted)


def _holds_hashes(git: Git) -> bool:
    own = git.own_folder
    return (own / "index").exists() or (own / "reftable").exists() or bool(git.ask("rev-list", "-1", "--all"))


# Moving each rule to where it belongs before it is committed, so that the first release misreads none.
#
# A rule is out of place once it is given a scope or guard by hand, or once the text in conflict with it has gone.


def refile_rules(store: Store) -> None:
    """Whatever cannot be read or moved stays where it is, for the reader of rules to report."""
    if store.rules.is_symlink() or store.scoped_rules.is_symlink():
        return
    for name, (path, *in_conflict) in store.rule_files().items():
        if NAME.fullmatch(name) and not in_conflict and not path.is_symlink():
            with suppress(OSError, Problem):
                _refile(store, name, path)


def _refile(store: Store, name: str, path: Path) -> None:
    rule = rules.parse(name, text.decode(files.read(path)))
    place = (path.parent if rule.is_plain else store.scoped_rules) / f"{name}.md"
    if path != place:
        files.make_folder(place.parent)
        path.rename(place)


# Exchanging records with a store's remote.


AUTO_SYNC_SECONDS = 3.0
PULL_SECONDS = 10.0
SYNC_SECONDS = 60.0
_PUSHES = 8


@dataclass(frozen=True)
class Exchanged:
    committed: int = 0
    received: int = 0
    sent: int = 0


@dataclass(frozen=True)
class Held:
    owner: str
    records: int


def name_of(git: Git) -> str | None:
    if not git.is_repository:
        return None
    urls = git.ask("config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    remotes = re.findall(r"(?m)^remote\.(\S+)\.url ", urls)
    if "origin" in remotes:
        return "origin"
    return next(iter(remotes), None)


def url_of(git: Git) -> str | None:
    remote = name_of(git)
    return remote and git.ask("config", f"remote.{remote}.url")


def unsynced(git: Git, store: Store) -> int:
    """How many records wait to be committed or pushed. Those that are held do not."""
    if not git.is_repository:
        return 0
    outbox = Outbox(git, store)
    paths = _unsent(git, outbox)
    return len(paths) - len(outbox.held(paths))


def held(git: Git, store: Store) -> tuple[Held, ...]:
    """What stays on this machine, by owner."""
    outbox = Outbox(git, store)
    reasons = Counter(outbox.held(_unsent(git, outbox)).values() if outbox.remote else ())
    return tuple(Held(owner, count) for owner, count in sorted(reasons.items()) if owner != WITHDRAWN)


def _unsent(git: Git, outbox: Outbox) -> set[str]:
    paths = set(filter(commits.is_record, commits.uncommitted(git)))
    if outbox.remote and commits.head(git):
        paths.update(path for path, _ in commits.unsent_files(git, outbox.tip))
    return paths


def pull(git: Git) -> int:
    """Fetch and merge, committing nothing of ours. Count the records that arrived."""
    git.env.progress("Fetching from the remote")
    remote, branch = _upstream(git, _synced_branch(git))
    git.run("fetch", "--quiet", "--no-tags", "--prune", "--", remote, f"+refs/heads/*:refs/remotes/{remote}/*")
    with state.locked(git.env, git.seconds_left):
        fetched = (git.ask("for-each-ref", "--format=%(refname:lstrip=3)", f"refs/remotes/{remote}") or "").split()
        if fetched and branch not in fetched:  # renamed there; pushing would bring the old name back
            forget_upstream(git)
            remote, branch = _upstream(git, _synced_branch(git))
        theirs = git.ask("rev-parse", "--quiet", "--verify", f"refs/remotes/{remote}/{branch}")
        return commits.merge(git, theirs) if theirs else 0


def commit(git: Git, store: Store) -> int:
    """Commit all but what is held."""
    with state.locked(git.env, git.seconds_left):
        git.init()
        _synced_branch(git)
        refile_rules(store)
        return _commit(git, Outbox(git, store))


def _commit(git: Git, outbox: Outbox) -> int:
    paths = commits.uncommitted(git)
    staying = outbox.held(paths)
    commits.ignore(git, list(staying))
    return commits.commit(git, [path for path in paths if path not in staying])


def sync(git: Git, store: Store) -> Exchanged:
    committed = 0 if store.readonly else commit(git, store)
    if name_of(git) is None:
        return Exchanged(committed)
    received = attempt = 0
    while True:
        try:
            received += pull(git)
            if store.readonly:
                return Exchanged(committed, received)
            with state.locked(git.env, git.seconds_left):
                outbox = Outbox(git, store)  # what has arrived may have freed more
                committed += _commit(git, outbox)
                ours = _cleared_for_sending(git, outbox)
            return Exchanged(committed, received, _push(git, ours, outbox.tip))
        except LostRace:
            attempt += 1
            if attempt == _PUSHES:
                raise
            time.sleep(min(0.05 * attempt, git.seconds_left))


def _cleared_for_sending(git: Git, outbox: Outbox) -> str | None:
    """The commit to push. One that was made before there was a remote, or before a retraction, may hold too much."""
    if commits.head(git) and any(outbox.forbids(*file) for file in commits.unsent_files(git, outbox.tip)):
        commits.uncommit(git, outbox.tip)
        _commit(git, outbox)
    return commits.head(git)


def auto_sync(env: Env, store: Store) -> bool | None:
    """A brief try after a write, for a store that asked for it: whether it worked. It never fails the write."""
    if not store.auto_sync:
        return None
    try:
        sync(Git(env, store.path, AUTO_SYNC_SECONDS), store)
    except (OSError, Problem) as error:
        env.warn(f"saved, but unsynced: {env.explain(error)}\nLater, run: feedback-tools store sync")
        return False
    for name in store.rule_conflicts():
        env.warn(f"conflict: two machines wrote the rule '{name}' differently. To see both: feedback-tools store sync")
    return True


def forget_upstream(git: Git) -> None:
    """Another remote may call its branch something else."""
    git.ask("config", "--unset", f"branch.{commits.branch(git)}.merge")


def _push(git: Git, ours: str | None, theirs: str | None) -> int:
    if ours is None or ours == theirs:
        return 0
    git.env.progress("Pushing to the remote")
    remote, branch = git.push_target
    git.run("push", "--quiet", "--no-follow-tags", "--", str(remote), f"{ours}:refs/heads/{branch}")
    return commits.changed(git, theirs, ours)


def _synced_branch(git: Git) -> str:
    """The checked-out branch, unless it is one that the user has made for other work."""
    local = commits.branch(git)
    tracking = re.findall(r"(?m)^branch\.(\S+)\.merge ", git.ask("config", "--local", "--get-regexp", "^branch") or "")
    if tracking and local not in tracking:
        raise Problem(
            "git-failed", f"{git.folder} is on the branch {local}, which has no upstream.", f"Switch to {tracking[0]}."
        )
    return local


def _upstream(git: Git, local: str) -> tuple[str, str]:
    """The remote and its branch. At first contact it is the remote's default, whatever ours is called."""
    remote, merged = git.ask("config", f"branch.{local}.remote"), git.ask("config", f"branch.{local}.merge")
    if remote and merged and remote != ".":
        return remote, merged.removeprefix("refs/heads/")
    remote = name_of(git) or "origin"
    branch = _default_branch(git, remote)
    with state.locked(git.env, git.seconds_left):
        git.run("config", f"branch.{local}.remote", remote)
        git.run("config", f"branch.{local}.merge", f"refs/heads/{branch}")
    return remote, branch


def _default_branch(git: Git, remote: str) -> str:
    listing = git.run("ls-remote", "--symref", "--", remote)
    branches: list[str] = re.findall(r"refs/heads/(\S+)", listing)
    names_its_default = listing.startswith("ref:")  # which is then listed first
    if "main" in branches and not names_its_default:
        return "main"
    if branches:
        return branches[0]
    # An empty remote tells the name that it expects only to a clone.
    with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder, suppress(Problem):
        git.run("-c", "init.defaultBranch=main", "clone", "--quiet", "--bare", "--", url_of(git) or remote, folder)
        return git.run("--git-dir", folder, "symbolic-ref", "--short", "HEAD").strip()
    return "main"
