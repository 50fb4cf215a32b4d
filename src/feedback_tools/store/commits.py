"""Committing and merging in a store.

Each commit is built in an index of its own, so the user's staged and unstaged edits are never part of it, and a merge
is complete before the working tree sees any of it.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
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
    own = Path(git.ask("rev-parse", "--absolute-git-dir") or git.folder)
    if name is None or any((own / marker).exists() for marker in _IN_PROGRESS):
        raise Problem("git-failed", f"{git.folder} is in a merge or rebase, or on no branch. Finish that with git.")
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
    stage, listing = ("update-index", "--add", "--remove", "-z", "--stdin"), "".join(f"{path}\0" for path in paths)
    git.run(*stage, stdin=listing, finish=True)
    with _spare_index() as index:
        git.run("read-tree", head(git) or "--empty", index=index, finish=True)
        git.run(*stage, stdin=listing, index=index, finish=True)
        message = f"Record {counted(count, 'change')}" if count else "Start the store"
        git.run("commit", "--quiet", "--message", message, index=index)
    return count


def changed(git: Git, old: str | None, new: str) -> int:
    """How many records differ between two commits."""
    return sum(map(is_record, git.paths("diff", "--name-only", "--no-renames", old or _empty_tree(git), new, "--")))


def merge(git: Git, theirs: str) -> int:
    """Bring in a commit, whether or not it shares our history. Count the records that arrived."""
    ours = head(git)
    base = ours and git.ask("merge-base", ours, theirs)
    if base == theirs:
        return 0
    result = theirs if ours is None or base == ours else _merge_commit(git, base or _empty_tree(git), ours, theirs)
    for seed in git.paths("ls-files", "--others", "--", *SEEDS):  # git would refuse to overwrite even these
        if (git.folder / seed).read_bytes() == SEEDS[seed].encode() and git.ask("ls-tree", result, "--", seed):
            (git.folder / seed).unlink()
    git.run("merge", "--quiet", "--ff-only", "--no-autostash", result, finish=True)
    return changed(git, ours, result)


def _merge_commit(git: Git, base: str, ours: str, theirs: str) -> str:
    git.ensure_identity()
    with _spare_index() as index:
        git.run("read-tree", "-i", "-m", "--aggressive", base, ours, theirs, index=index)
        sides: dict[str, dict[str, str]] = {}
        for line in git.run("ls-files", "--unmerged", "-z", index=index).split("\0")[:-1]:
            details, path = line.split("\t", 1)
            _, blob, stage = details.split()
            sides.setdefault(path, {})[stage] = blob
        settled = {
            name: blob
            for path, blobs in sides.items()
            for name, blob in _settle(git, path, blobs.get("2"), blobs.get("3")).items()
        }
        entries = "".join(f"100644 {blob} 0\t{path}\0" for path, blob in settled.items())
        git.run("update-index", "-z", "--index-info", stdin=entries, index=index)
        tree = git.run("write-tree", index=index).strip()
    return git.run("commit-tree", "-p", ours, "-p", theirs, "-m", "Merge records from the remote", tree).strip()


def _settle(git: Git, path: str, ours: str | None, theirs: str | None) -> dict[str, str]:
    """The files that stand for one that both sides changed."""
    if ours and theirs and path in SEEDS:
        for seed, other in ((ours, theirs), (theirs, ours)):
            if git.run("cat-file", "blob", seed) == SEEDS[path]:
                return {path: other}
    if not rules.RULE_PATH.fullmatch(path):
        raise Problem(
            "merge-conflict",
            f"{path} was changed both here and on the remote, so nothing was merged. "
            f"Run `git pull --no-rebase --allow-unrelated-histories` in {git.folder} and settle it there.",
        )
    if not ours or not theirs:  # retired on one side and rewritten on the other: keep the text
        return {path: ours or theirs or ""}
    with suppress(ValueError, Problem):
        one, two = (rules.parse(Path(path), git.run("cat-file", "blob", blob).encode()) for blob in (ours, theirs))
        if one.text == two.text:
            joined = rules.render(replace(one, lessons=tuple(sorted({*one.lessons, *two.lessons}))))
            return {path: git.run("hash-object", "-w", "--stdin", stdin=joined).strip()}
    return {path: theirs, f"{path.partition('.')[0]}.conflict-{ours[:8]}.md": ours}


def _empty_tree(git: Git) -> str:
    return git.run("hash-object", "-t", "tree", "--stdin", finish=True).strip()


@contextmanager
def _spare_index() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder:
        yield Path(folder) / "index"
