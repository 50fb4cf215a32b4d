"""Committing in a store.

Each commit is built in an index of its own, so the user's staged and unstaged edits are never part of it.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.records import rules
from feedback_tools.store.folder import RECORD_PATH, SEEDS
from feedback_tools.store.git import Git

_OUR_MESSAGE = re.compile(r"Record [\d,]+ changes?|Start the store|Merge records from the remote")
_HELD_FROM, _HELD_TO = "# held by feedback-tools", "# end of the held files"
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


def commit(git: Git, paths: list[str]) -> int:
    """Commit these files, and count the records among them."""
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


def ignore(git: Git, held: list[str]) -> None:
    """Keep held files out of the user's own `git add`, and safe from their `git clean`."""
    path = git.own_folder / "info" / "exclude"
    old = text.decode(files.read_if_present(path, 64 * files.MAX_BYTES) or b"")
    lines = "".join(f"/{each}\n" for each in sorted(held))
    theirs = re.sub(rf"{_HELD_FROM}\n(?:.*\n)*?{_HELD_TO}\n", "", old)
    new = f"{_HELD_FROM}\n{lines}{_HELD_TO}\n{theirs}" if held else theirs
    if new != old:
        files.write(path, new.encode())


def unsent_files(git: Git, tip: str | None) -> list[tuple[str, str]]:
    """The path and blob of every version of a record or rule that a push would send."""
    listing = git.run("rev-list", "--objects", "HEAD", *([f"^{tip}"] if tip else []), "--", finish=True)
    return [(path, blob) for blob, _, path in (line.partition(" ") for line in listing.splitlines()) if is_record(path)]


def uncommit(git: Git, tip: str | None) -> None:
    """Take back the commits that the remote lacks, if all are ours. Their files stay, to be committed anew."""
    base = git.ask("merge-base", "HEAD", tip) if tip else None
    span = f"{base}..HEAD" if base else "HEAD"
    messages = git.paths("log", "--no-show-signature", "--format=%B", span, "--")
    paths = git.paths("diff", "--name-only", "--no-renames", base or empty_tree(git), "HEAD", "--")
    if not all(map(_OUR_MESSAGE.search, messages)) or not all(is_record(path) or path in SEEDS for path in paths):
        again = f"git reset {base[:12]}" if base else "git update-ref -d HEAD && git read-tree --empty"
        raise Problem(
            "held-in-history",
            f"nothing was pushed: unsent commits in {git.env.tilde(git.folder)} hold records that must stay on this "
            "machine, and commits of your own are among them, which are not ours to rewrite.",
            f"To take them back and keep every file, run `{again}` there. Then commit your own files and sync again.",
            own_line=True,
        )
    # The index first: if this is stopped in between, the next push finds the commits and starts again.
    _update_index(git, ["--force-remove"], paths)
    taken_back = set(paths)
    entries = [
        entry for entry in git.paths("ls-tree", "-r", base or empty_tree(git)) if entry.split("\t")[1] in taken_back
    ]
    git.run("update-index", "-z", "--index-info", stdin="".join(f"{entry}\0" for entry in entries), finish=True)
    git.run("update-ref", *(("HEAD", base) if base else ("-d", "HEAD")), finish=True)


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
