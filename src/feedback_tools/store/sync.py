"""Exchanging records with a store's remote: commit what may be sent, fetch, merge and push.

The lock is held while the store changes, and never while the remote is waited for. A sync can be killed anywhere.
"""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from feedback_tools.base import state
from feedback_tools.base.errors import Problem
from feedback_tools.store import commits
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git, LostRace
from feedback_tools.store.sending import WITHDRAWN, Outbox

PULL_SECONDS = 10.0
SYNC_SECONDS = 60.0
_TRIES = 8
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Exchanged(NamedTuple):
    committed: int = 0
    received: int = 0
    sent: int = 0


class Held(NamedTuple):
    owner: str
    records: int


def sync(git: Git, store: Store) -> Exchanged:
    committed = 0 if store.readonly else commit(git, store)
    if git.remote is None:
        return Exchanged(committed)
    received = attempt = 0
    while True:
        try:
            received += pull(git)
            if store.readonly:
                return Exchanged(committed, received)
            with _changing(git):
                if git.upstream_branch is None:
                    raise LostRace("git-failed", "the store's remote was changed during the sync.", "Sync again.")
                outbox = Outbox(git, store)  # what has arrived may have freed more
                committed += _commit_sendable(git, outbox)
                ours = _cleared_for_sending(git, outbox)
            return Exchanged(committed, received, _push(git, ours, outbox.tip))
        except LostRace:
            attempt += 1
            if attempt == _TRIES:
                raise
            time.sleep(min(0.05 * attempt, git.seconds_left))


def commit(git: Git, store: Store) -> int:
    """Commit all but what is held."""
    with _changing(git):
        return _commit_sendable(git, Outbox(git, store))


def pull(git: Git) -> int:
    """Fetch and merge, committing nothing of ours. Counts the records that arrived."""
    git.env.progress("Fetching from the remote")
    tracked = git.settings.get(f"branch.{git.branch}.remote", ".")
    remote = tracked if tracked != "." and git.upstream_branch else git.remote or "origin"
    git.run("fetch", "--quiet", "--no-tags", "--prune", "--", remote, f"+refs/heads/*:refs/remotes/{remote}/*")
    fetched = git.run("for-each-ref", "--format=%(refname:lstrip=3)", f"refs/remotes/{remote}").split()
    branch = git.upstream_branch
    # At first contact, and once the remote has renamed its branch, since a push would bring the old name back.
    is_new = tracked != remote or not branch or (fetched and branch not in fetched)
    if is_new:
        branch = _default_branch(git, remote)
    with _changing(git):
        if is_new:
            git.configure("config", f"branch.{git.branch}.remote", remote)
            git.configure("config", f"branch.{git.branch}.merge", f"refs/heads/{branch}")
        theirs = git.commit_of(f"refs/remotes/{remote}/{branch}")
        return commits.merge(git, theirs) if theirs else 0


def point_at(git: Git, url: str) -> None:
    """Give the store this remote, forgetting all that was known of the one before."""
    with _changing(git):
        if (name := git.remote) is None:
            git.configure("remote", "add", "--", "origin", url)
        elif git.url != url:
            for ref in git.run("for-each-ref", "--format=%(refname)", f"refs/remotes/{name}").split():
                git.run("update-ref", "--no-deref", "-d", ref)
            git.ask("config", "--unset", f"branch.{git.branch}.merge")
            git.configure("remote", "set-url", "--", name, url)


def waiting(git: Git, store: Store) -> tuple[int, tuple[Held, ...]]:
    """How many records wait to be committed or pushed, and how many of each owner are held instead."""
    if not git.is_repository:
        return 0, ()
    outbox = Outbox(git, store)
    paths = set(filter(commits.is_record, commits.uncommitted(git)))
    if outbox.remote and git.commit_of("HEAD"):
        paths.update(path for path, _ in commits.unsent_files(git, outbox.tip))
    reasons = outbox.held(paths)
    held = tuple(Held(*each) for each in sorted(Counter(reasons.values()).items()) if each[0] != WITHDRAWN)
    return len(paths) - len(reasons), held


@contextmanager
def _changing(git: Git) -> Iterator[None]:
    """Take the lock, end a merge that was killed, and check that the user is not at other work in the store."""
    with state.locked(git.env, git.seconds_left):
        git.init()
        git.forget_settings()  # the remote may have been changed while we waited
        commits.end_killed_merge(git)
        if git.branch is None or any((git.own_folder / marker).exists() for marker in _IN_PROGRESS):
            finding = f"{git.folder} is in a merge or rebase, or on no branch."
            raise Problem("git-failed", finding, "Finish that with git.")
        tracking = re.findall(r"(?m)^branch\.(\S+)\.merge$", "\n".join(git.own_settings))
        if tracking and git.branch not in tracking:
            finding = f"{git.folder} is on the branch {git.branch}, which has no upstream."
            raise Problem("git-failed", finding, f"Switch to {tracking[0]}.")
        yield


def _commit_sendable(git: Git, outbox: Outbox) -> int:
    paths = commits.uncommitted(git)
    staying = outbox.held(paths)
    commits.ignore(git, list(staying))
    return commits.commit(git, [path for path in paths if path not in staying])


def _cleared_for_sending(git: Git, outbox: Outbox) -> str | None:
    """The commit to push. One that was made before there was a remote, or before a retraction, may hold too much."""
    if git.commit_of("HEAD") and any(outbox.forbids(*file) for file in commits.unsent_files(git, outbox.tip)):
        commits.uncommit(git, outbox.tip)
        _commit_sendable(git, outbox)
    return git.commit_of("HEAD")


def _push(git: Git, ours: str | None, theirs: str | None) -> int:
    if ours is None or ours == theirs:
        return 0
    git.env.progress("Pushing to the remote")
    refspec = f"{ours}:refs/heads/{git.upstream_branch}"
    git.run("push", "--quiet", "--no-follow-tags", "--", str(git.push_remote), refspec)
    return sum(map(commits.is_record, commits.changed_paths(git, theirs, ours)))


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
        git.run("-c", "init.defaultBranch=main", "clone", "--quiet", "--bare", "--", git.url or remote, folder)
        return git.run("--git-dir", folder, "symbolic-ref", "--short", "HEAD").strip()
    return "main"
