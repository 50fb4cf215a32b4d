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
from feedback_tools.records import rule_document, rules
from feedback_tools.store.folder import RECORD_PATH, SEEDS
from feedback_tools.store.git import Git

_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_OURS, _THEIRS = "2", "3"  # the stages of an unmerged file in git's index


def is_record(path: str) -> bool:
    return bool(RECORD_PATH.fullmatch(path) or rules.RULE_PATH.fullmatch(path))


def head(git: Git) -> str | None:
    return git.ask("rev-parse", "--quiet", "--verify", "HEAD")


def branch(git: Git) -> str:
    """The checked-out branch, provided that the user is not in the middle of something."""
    name = git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
    own = Path(git.ask("rev-parse", "--absolute-git-dir") or git.folder)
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
    base = git.ask("merge-base", ours, theirs) if ours else None
    if base == theirs:
        return 0
    result = theirs
    if ours and base != ours:  # each side has commits that the other lacks
        result = _merge_commit(git, base or _empty_tree(git), ours, theirs)
    _make_way_for_seeds(git, result)
    git.run("merge", "--quiet", "--ff-only", "--no-autostash", result, finish=True)
    return changed(git, ours, result)


def _make_way_for_seeds(git: Git, arriving: str) -> None:
    """Git would refuse to overwrite an untracked file, even one that is as we laid it out."""
    for seed in git.paths("ls-files", "--others", "--", *SEEDS):
        untouched = (git.folder / seed).read_bytes() == SEEDS[seed].encode()
        if untouched and git.ask("ls-tree", arriving, "--", seed):
            (git.folder / seed).unlink()


def _merge_commit(git: Git, base: str, ours: str, theirs: str) -> str:
    git.ensure_identity()
    with _spare_index() as index:
        git.run("read-tree", "-i", "-m", "--aggressive", base, ours, theirs, index=index)
        settled: dict[str, str] = {}
        for path, blobs in _unmerged(git, index).items():
            settled |= _settle(git, path, blobs.get(_OURS), blobs.get(_THEIRS))
        entries = "".join(f"100644 {blob} 0\t{path}\0" for path, blob in settled.items())
        git.run("update-index", "-z", "--index-info", stdin=entries, index=index)
        tree = git.run("write-tree", index=index).strip()
    return git.run("commit-tree", "-p", ours, "-p", theirs, "-m", "Merge records from the remote", tree).strip()


def _unmerged(git: Git, index: Path) -> dict[str, dict[str, str]]:
    """For each file that both sides changed, its blob at each stage."""
    sides: dict[str, dict[str, str]] = {}
    for line in git.run("ls-files", "--unmerged", "-z", index=index).split("\0")[:-1]:
        details, path = line.split("\t", 1)
        _mode, blob, stage = details.split()
        sides.setdefault(path, {})[stage] = blob
    return sides


def _settle(git: Git, path: str, ours: str | None, theirs: str | None) -> dict[str, str]:
    """The files, each with its blob, that stand for one that both sides changed."""
    if path in SEEDS and ours and theirs:
        if _is_seed(git, path, ours):
            return {path: theirs}
        if _is_seed(git, path, theirs):
            return {path: ours}
    if not rules.RULE_PATH.fullmatch(path):
        raise Problem(
            "merge-conflict",
            f"{path} was changed both here and on the remote, so nothing was merged.",
            f"Run `git pull --no-rebase --allow-unrelated-histories` in {git.folder} and settle it there.",
        )
    return _settle_rule(git, path, ours, theirs)


def _is_seed(git: Git, path: str, blob: str) -> bool:
    return git.run("cat-file", "blob", blob) == SEEDS[path]


def _settle_rule(git: Git, path: str, ours: str | None, theirs: str | None) -> dict[str, str]:
    if not ours or not theirs:  # retired on one side and rewritten on the other: keep the text
        return {path: ours or theirs or ""}
    with suppress(Problem):
        one, two = (rule_document.parse(Path(path).stem, git.run("cat-file", "blob", blob)) for blob in (ours, theirs))
        if one.says_the_same_as(two):
            lessons = tuple(sorted({*one.lessons, *two.lessons}))
            since = min(filter(None, (one.since, two.since)), default=None)
            joined = rule_document.render(replace(one, lessons=lessons, since=since))
            return {path: git.run("hash-object", "-w", "--stdin", stdin=joined).strip()}
    return {path: theirs, f"{path.partition('.')[0]}.conflict-{ours[:8]}.md": ours}


def _empty_tree(git: Git) -> str:
    return git.run("hash-object", "-t", "tree", "--stdin", finish=True).strip()


@contextmanager
def _spare_index() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder:
        yield Path(folder) / "index"
