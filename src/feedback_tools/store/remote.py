"""Exchanging records with a store's remote."""

import re
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.store import commits, merging
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git, LostRace
from feedback_tools.store.refiling import refile_rules

AUTO_SYNC_SECONDS = 3.0
PULL_SECONDS = 10.0
SYNC_SECONDS = 60.0
_PUSHES = 8


@dataclass(frozen=True)
class Exchanged:
    committed: int = 0
    received: int = 0
    sent: int = 0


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


def unsynced(git: Git) -> int:
    """How many records have yet to be committed or pushed."""
    if not git.is_repository:
        return 0
    waiting = sum(map(commits.is_record, commits.uncommitted(git)))
    if name_of(git) and (ours := commits.head(git)):
        waiting += commits.changed(git, git.ask("merge-base", ours, "@{upstream}"), ours)
    return waiting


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
        return merging.merge(git, theirs) if theirs else 0


def commit(git: Git) -> int:
    with state.locked(git.env, git.seconds_left):
        git.init()
        _synced_branch(git)
        refile_rules(Store(git.folder.name, git.folder))
        return commits.commit(git)


def sync(git: Git, *, readonly: bool = False) -> Exchanged:
    committed = 0 if readonly else commit(git)
    if name_of(git) is None:
        return Exchanged(committed)
    received = attempt = 0
    while True:
        try:
            received += pull(git)
            return Exchanged(committed, received, 0 if readonly else _push(git))
        except LostRace:
            attempt += 1
            if attempt == _PUSHES:
                raise
            time.sleep(min(0.05 * attempt, git.seconds_left))


def auto_sync(env: Env, store: Store) -> bool | None:
    """A brief try after a write, for a store that asked for it: whether it worked. It never fails the write."""
    if not store.auto_sync:
        return None
    try:
        sync(Git(env, store.path, AUTO_SYNC_SECONDS), readonly=store.readonly)
    except (OSError, Problem) as error:
        env.warn(f"saved, but unsynced: {env.explain(error)}\nLater, run: feedback-tools store sync")
        return False
    for name in store.rule_conflicts():
        env.warn(f"conflict: two machines wrote the rule '{name}' differently. To see both: feedback-tools store sync")
    return True


def forget_upstream(git: Git) -> None:
    """Another remote may call its branch something else."""
    git.ask("config", "--unset", f"branch.{commits.branch(git)}.merge")


def _push(git: Git) -> int:
    local = _synced_branch(git)
    upstream, branch = _upstream(git, local)
    remote = git.ask("for-each-ref", "--format=%(push:remotename)", f"refs/heads/{local}") or upstream
    ours, theirs = commits.head(git), git.ask("rev-parse", "--quiet", "--verify", f"refs/remotes/{remote}/{branch}")
    if ours is None or ours == theirs:
        return 0
    git.env.progress("Pushing to the remote")
    git.run("push", "--quiet", "--", remote, f"{ours}:refs/heads/{branch}")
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
