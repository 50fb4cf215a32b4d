"""Committing in a store.

Each commit is built in an index of its own, so the user's staged and unstaged edits are never part of it.
"""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.records import rules
from feedback_tools.store.folder import RECORD_PATH, SEEDS
from feedback_tools.store.git import Git

_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def is_record(path: str) -> bool:
    return bool(RECORD_PATH.fullmatch(path) or rules.RULE_PATH.fullmatch(path))


def head(git: Git) -> str | None:
    return git.ask("rev-parse", "--quiet", "--verify", "HEAD")


def branch(git: Git) -> str:
    """The checked-out branch, provided that the user is not in the middle of something."""
    name = git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
    own = git.own_folder
    if name is None or any((own / marker).exists() for marker in _IN_PROGRESS):
        raise Problem("git-failed", f"{git.folder} is in a merge or rebase, or on no branch.", "Finish that with git.")
    return name


def uncommitted(git: Git) -> list[str]:
    """Our new records and changed rules. An event that was edited or removed is the user's change, not ours."""
    folders = ("--", "content/events", "marks", "rules", ".kb")
    paths = git.paths("ls-files", "--others", *folders)
    if head(git) is None:
        paths += git.paths("ls-files", *folders)
    else:
        paths += git.paths("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=A", *folders)
        paths += git.paths("diff", "--name-only", "--no-renames", "HEAD", "--", "rules")
    return sorted({path for path in paths if is_record(path) or path in SEEDS})


def commit(git: Git) -> int:
    """Commit our records, and count them."""
    paths = uncommitted(git)
    if not paths:
        return 0
    git.ensure_identity()
    count = sum(map(is_record, paths))
    before, tracked = head(git), set(git.paths("ls-files"))
    _stage(git, paths)
    try:
        with spare_index() as index:
            git.run("read-tree", before or "--empty", variables=index, finish=True)
            _stage(git, paths, index)
            if not git.run("diff-index", "--cached", "--name-only", before or empty_tree(git), "--", variables=index):
                return 0
            message = f"Record {counted(count, 'change')}" if count else "Start the store"
            git.run("commit", "--quiet", "--message", message, variables=index)
    except Problem:
        if head(git) == before:  # left staged, what a hook refused would stop the user's own commits too
            _update_index(git, ["--force-remove"], [path for path in paths if path not in tracked])
        raise
    _stage(git, paths)  # a hook may have reformatted them
    return count


def _stage(git: Git, paths: list[str], index: Mapping[str, str] | None = None) -> None:
    _update_index(git, ["--add", "--remove"], paths, index)


def _update_index(git: Git, options: list[str], paths: list[str], index: Mapping[str, str] | None = None) -> None:
    listing = "".join(f"{path}\0" for path in paths)
    git.run("update-index", *options, "-z", "--stdin", stdin=listing, variables=index, finish=True)


def changed(git: Git, old: str | None, new: str) -> int:
    """How many records differ between two commits."""
    return sum(map(is_record, git.paths("diff", "--name-only", "--no-renames", old or empty_tree(git), new, "--")))


def empty_tree(git: Git) -> str:
    return git.run("hash-object", "-t", "tree", "--stdin", finish=True).strip()


@contextmanager
def spare_index() -> Iterator[Mapping[str, str]]:
    """The variables that point git at an index of our own."""
    with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder:
        yield {"GIT_INDEX_FILE": str(Path(folder) / "index")}
