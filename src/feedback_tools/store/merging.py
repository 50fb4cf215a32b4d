"""Merging a remote's commit into a store.

A merge is complete before the working tree sees any of it. It is built with git's plumbing, which knows nothing of
the user's hooks and signing, so those are applied here.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import decode
from feedback_tools.records import rule_document, rules
from feedback_tools.store.commits import changed, empty_tree, head, spare_index, uncommitted
from feedback_tools.store.folder import SEEDS
from feedback_tools.store.git import Git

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
        one, two = (rule_document.parse(Path(path).stem, git.text_of(path, blob)) for blob in (ours, theirs))
        if one.says_the_same_as(two):
            lessons = tuple(sorted({*one.lessons, *two.lessons}))
            since = min(filter(None, (one.since, two.since)), default=None)
            joined = rule_document.render(replace(one, lessons=lessons, since=since))
            return {path: git.run("hash-object", "-w", f"--path={path}", "--stdin", stdin=joined).strip()}
    return {path: theirs, f"{path.partition('.')[0]}.conflict-{ours[:8]}.md": ours}
