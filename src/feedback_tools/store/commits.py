"""Committing in a store.

Each commit is built in an index of its own, so the user's staged and unstaged edits are never part of it.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted, decode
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
    old = (files.read_if_present(path, 64 * files.MAX_BYTES) or b"").decode("utf-8", "surrogateescape")
    lines = "".join(f"/{each}\n" for each in sorted(held))
    theirs = re.sub(rf"{_HELD_FROM}\r?\n(?:.*\n)*?{_HELD_TO}\r?\n", "", old)
    new = f"{_HELD_FROM}\n{lines}{_HELD_TO}\n{theirs}" if held else theirs
    if new != old:
        files.write(path, new.encode("utf-8", "surrogateescape"))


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


# Records that were changed in place, as the other tools do. A sync leaves them for the user to commit.


_FOLDERS = ("content/events", "marks")


def uncommitted_edits(git: Git) -> list[str]:
    """Edited or removed since they were committed."""
    if not git.is_repository or head(git) is None:
        return []
    # Unlike --name-only, --numstat leaves out a file that was only touched.
    changes = git.paths("diff", "--numstat", "--no-renames", "--diff-filter=MD", "HEAD", "--", *_FOLDERS)
    return [change.split("\t", 2)[2] for change in changes]


def finding(paths: list[str]) -> str:
    return f"{counted(len(paths), 'unsynced record')}, edited or removed in place"


def next_step(git: Git) -> str:
    return f"commit it with git in {git.env.tilde(git.folder)}, then run: feedback-tools store sync"


# Merging a remote's commit into a store.
#
# A merge is complete before the working tree sees any of it. It is built with git's plumbing, which knows nothing of
# the user's hooks and signing, so those are applied here.


_OURS, _THEIRS = "2", "3"  # the stages of an unmerged file in git's index


def merge(git: Git, theirs: str) -> int:
    """Bring in a commit, whether or not it shares our history. Count the records that arrived."""
    ours = head(git)
    base = git.ask("merge-base", ours, theirs) if ours else None
    if base == theirs:
        return 0
    result = theirs
    if ours and base != ours:  # each side has commits that the other lacks
        result = _merge_commit(git, base or empty_tree(git), ours, theirs)
    _make_way_for_seeds(git, result)
    _make_way_for_rules(git, ours, result)
    checked = () if result == theirs else ("--no-verify-signatures",)  # theirs has been, and the merge is our own
    # A stash would come back with the user's staged edits unstaged. Git before 2.27 has no --no-autostash.
    git.run("-c", "merge.autoStash=false", "merge", "--quiet", "--ff-only", *checked, result, finish=True)
    return changed(git, ours, result)


def _make_way_for_seeds(git: Git, arriving: str) -> None:
    """Git would refuse to overwrite an untracked file, even one that is as we laid it out."""
    for seed in git.paths("ls-files", "--others", "--", *SEEDS):
        untouched = (git.folder / seed).read_bytes() == SEEDS[seed].encode()
        if untouched and git.ask("ls-tree", arriving, "--", seed):
            (git.folder / seed).unlink()


def _make_way_for_rules(git: Git, ours: str | None, arriving: str) -> None:
    """A held text of a rule that another machine has changed becomes its second text, as in any conflict."""
    changing = git.paths("diff", "--name-only", "--no-renames", ours or empty_tree(git), arriving, "--", "rules")
    for path in set(changing).intersection(uncommitted(git) if changing else ()):
        if rules.RULE_PATH.fullmatch(path) and (git.folder / path).is_file():
            digest = files.digest(files.read(git.folder / path))[:8]
            (git.folder / path).rename(git.folder / f"{path.partition('.')[0]}.conflict-{digest}.md")
            git.ask("checkout", "HEAD", "--", path)


def _merge_commit(git: Git, base: str, ours: str, theirs: str) -> str:
    _require_signature(git, theirs)
    git.ensure_identity()
    with spare_index() as index:
        git.run("read-tree", "-i", "-m", "--aggressive", base, ours, theirs, variables=index)
        settled: dict[str, str] = {}
        for path, blobs in _unmerged(git, index).items():
            settled |= _settle(git, path, blobs.get(_OURS), blobs.get(_THEIRS))
        entries = "".join(f"100644 {blob} 0\t{path}\0" for path, blob in settled.items())
        git.run("update-index", "-z", "--index-info", stdin=entries, variables=index)
        message = _message_after_hooks(git, index)
        tree = git.run("write-tree", variables=index).strip()
    signed = ("-S",) if git.is_on("commit.gpgSign") else ()
    return git.run("commit-tree", *signed, "-p", ours, "-p", theirs, tree, stdin=message).strip()


def _require_signature(git: Git, theirs: str) -> None:
    if not git.is_on("merge.verifySignatures"):
        return
    if git.ask("log", "-1", "--no-show-signature", "--format=%G?", theirs) != "G":
        raise Problem(
            "git-failed",
            f"commit {theirs[:8]} has no good signature, which merge.verifySignatures asks for, so nothing was merged.",
            f"Look at it in {git.folder}, and merge it with git if you trust it.",
        )


def _message_after_hooks(git: Git, index: Mapping[str, str]) -> str:
    """Run the hooks that `git merge` runs before it commits."""
    message = Path(index["GIT_INDEX_FILE"]).with_name("MERGE_MSG")
    message.write_bytes(b"Merge records from the remote\n")
    git.run_hook("pre-merge-commit", variables=index)
    git.run_hook("prepare-commit-msg", str(message), "merge", variables=index)
    git.run_hook("commit-msg", str(message), variables=index)
    return decode(message.read_bytes())


def _unmerged(git: Git, index: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """For each file that both sides changed, its blob at each stage."""
    sides: dict[str, dict[str, str]] = {}
    for line in git.run("ls-files", "--unmerged", "-z", variables=index).split("\0")[:-1]:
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
    return git.text_of(path, blob) == SEEDS[path]


def _settle_rule(git: Git, path: str, ours: str | None, theirs: str | None) -> dict[str, str]:
    if not ours or not theirs:  # retired on one side and rewritten on the other: keep the text
        return {path: ours or theirs or ""}
    with suppress(Problem):
        one, two = (rules.parse(Path(path).stem, git.text_of(path, blob)) for blob in (ours, theirs))
        if one.says_the_same_as(two):
            lessons = tuple(sorted({*one.lessons, *two.lessons}))
            since = min(filter(None, (one.since, two.since)), default=None)
            joined = rules.render(replace(one, lessons=lessons, since=since))
            return {path: git.run("hash-object", "-w", f"--path={path}", "--stdin", stdin=joined).strip()}
    return {path: theirs, f"{path.partition('.')[0]}.conflict-{ours[:8]}.md": ours}
