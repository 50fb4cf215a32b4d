"""Committing and merging in a store. The user's staged and unstaged edits stay as they are. Callers hold the lock."""

import json
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import counted
from feedback_tools.records import rules
from feedback_tools.records.rules import RULE_PATH
from feedback_tools.store.folder import RECORD_PATH, SECOND_TEXT, SEEDS
from feedback_tools.store.git import Git

_MERGE_MESSAGE = "Merge records from the remote"
_OUR_MESSAGE = re.compile(rf"Record [\d,]+ changes?|Start the store|{_MERGE_MESSAGE}")
_HELD_FROM, _HELD_TO = "# held by feedback-tools", "# end of the held files"
_MERGE_NOTE = "feedback-tools-merge.json"  # in git's own folder, for as long as a merge of ours is under way
# Files are merged whole, never by line or across a rename, so that no rule gets a text that nobody wrote.
_MERGE = (
    *("-c", "merge.default=binary", "-c", "merge.autoStash=false", "merge", "--strategy=recursive", "-Xno-renames"),
    *("--quiet", "--ff", "--no-edit", "--allow-unrelated-histories", "-m", _MERGE_MESSAGE),
)


def is_record(path: str) -> bool:
    return bool(RECORD_PATH.fullmatch(path) or RULE_PATH.fullmatch(path))


def _is_ours(path: str) -> bool:
    return is_record(path) or path in SEEDS


def changed_paths(git: Git, old: str | None, new: str) -> list[str]:
    """The files that differ between two commits. None stands for no commit."""
    if old is None:
        return git.paths("ls-tree", "-r", "--name-only", new)
    return git.paths("diff", "--name-only", "--no-renames", old, new, "--")


def uncommitted(git: Git) -> list[str]:
    """Our new records and changed rules. An event that was edited or removed is the user's change, not ours."""
    status = ("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files", "--ignored")
    lines = git.run(*status, "--", "content/events", "marks", "rules", ".kb", finish=True).split("\0")[:-1]
    paths = {line[3:] for line in lines if line[0] in "?!A" or RULE_PATH.fullmatch(line[3:])}
    return sorted(filter(_is_ours, paths))


def uncommitted_edits(git: Git) -> list[str]:
    """Records that were edited or removed in place, as the other tools do. They are the user's to commit."""
    if not git.is_repository or not git.commit_of("HEAD"):
        return []
    # Unlike --name-only, --numstat leaves out a file that was only touched.
    changes = git.paths(
        "diff", "--numstat", "--no-renames", "--diff-filter=MD", "HEAD", "--", "content/events", "marks"
    )
    return [change.split("\t", 2)[2] for change in changes]


def finding(paths: list[str]) -> str:
    return f"{counted(len(paths), 'unsynced record')}, edited or removed in place"


def next_step(git: Git) -> str:
    return f"commit it with git in {git.env.tilde(git.folder)}, then run: feedback-tools store sync"


def unsent_files(git: Git, tip: str | None) -> list[tuple[str, str]]:
    """The path and blob of every version of a record or rule that a push would send."""
    listing = git.run("rev-list", "--objects", "HEAD", *([f"^{tip}"] if tip else []), "--", finish=True)
    return [(path, blob) for blob, _, path in (line.partition(" ") for line in listing.splitlines()) if is_record(path)]


def commit(git: Git, paths: list[str]) -> int:
    """Commit these files and no others, through an index of our own. Counts the records among them."""
    if not paths:
        return 0
    git.ensure_identity()
    count = sum(map(is_record, paths))
    before, tracked = git.commit_of("HEAD"), set(git.paths("ls-files"))
    _stage(git, paths)
    try:
        with tempfile.TemporaryDirectory(prefix="feedback-tools-") as folder:
            index = {"GIT_INDEX_FILE": str(Path(folder) / "index")}
            git.run("read-tree", before or "--empty", variables=index, finish=True)
            _stage(git, paths, index)
            if not git.run("diff", "--cached", "--name-only", variables=index):
                return 0
            message = f"Record {counted(count, 'change')}" if count else "Start the store"
            git.run("commit", "--quiet", "--message", message, variables=index)
    except Problem:
        if git.commit_of("HEAD") == before:  # left staged, what a hook refused would stop the user's own commits too
            _update_index(git, ["--force-remove", "--stdin"], set(paths) - tracked)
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


def uncommit(git: Git, tip: str | None) -> None:
    """Take back the commits that the remote lacks, if all are ours. Their files stay, to be committed anew."""
    base = git.ask("merge-base", "HEAD", tip) if tip else None
    span = f"{base}..HEAD" if base else "HEAD"
    messages = git.paths("log", "--no-show-signature", "--format=%B", span, "--")
    paths = changed_paths(git, base, "HEAD")
    if not all(map(_OUR_MESSAGE.search, messages)) or not all(map(_is_ours, paths)):
        again = f"git reset {base[:12]}" if base else "git update-ref -d HEAD && git read-tree --empty"
        raise Problem(
            "held-in-history",
            f"nothing was pushed: unsent commits in {git.env.tilde(git.folder)} hold records that must stay on this "
            "machine, and commits of your own are among them, which are not ours to rewrite.",
            f"To take them back and keep every file, run `{again}` there. Then commit your own files and sync again.",
            own_line=True,
        )
    # The index first: if this is stopped in between, the next push finds the commits and starts again.
    _update_index(git, ["--force-remove", "--stdin"], paths)
    if base:
        taken_back = set(paths)
        _set_entries(git, [entry for entry in git.paths("ls-tree", "-r", base) if _path_of(entry) in taken_back])
    git.run("update-ref", *(("HEAD", base) if base else ("-d", "HEAD")), finish=True)


def merge(git: Git, theirs: str) -> int:
    """Bring in a commit with `git merge`, whether or not it shares our history. Counts the records that arrived."""
    ours = git.commit_of("HEAD")
    base = git.ask("merge-base", ours, theirs) if ours and ours != theirs else ours
    if base == theirs:
        return 0
    if base != ours:
        git.ensure_identity()
    arriving = changed_paths(git, base, theirs)
    _make_way(git, arriving)
    staged = _staged(git)  # with which git would refuse to merge, so they are set aside
    note = {"ours": ours, "arriving": arriving, "staged": list(staged.values())}
    files.write(git.own_folder / _MERGE_NOTE, json.dumps(note).encode())
    try:
        _set_entries(git, staged)
        try:
            git.run(*_MERGE, theirs, finish=True)
        except Problem:
            if not _settle_conflicts(git):
                raise
            git.run("commit", "--quiet", "--message", _MERGE_MESSAGE, finish=True)
    finally:
        _end_merge(git)
    return sum(map(is_record, changed_paths(git, ours, "HEAD")))


def end_killed_merge(git: Git) -> None:
    """Unless the user has begun a merge of their own since."""
    if not (git.own_folder / _MERGE_NOTE).exists():
        return
    message = files.read_if_present(git.own_folder / "MERGE_MSG") or b""
    if _MERGE_MESSAGE.encode() in message or not (git.own_folder / "MERGE_HEAD").exists():
        _end_merge(git)


def _end_merge(git: Git) -> None:
    """Abort our merge unless it was completed, and stage again what the user had staged."""
    note = json.loads(files.read(git.own_folder / _MERGE_NOTE, 64 * files.MAX_BYTES))
    if git.commit_of("HEAD") == note["ours"]:
        merged = set(note["arriving"])
        since = {old: new for old, new in _staged(git).items() if _path_of(old) not in merged}
        since = {old: new for old, new in since.items() if SECOND_TEXT not in _path_of(old)}
        note["staged"] += since.values()  # an abort would discard these edits
        files.write(git.own_folder / _MERGE_NOTE, json.dumps(note).encode())
        _set_entries(git, since)
        git.run("reset", "--quiet", "--merge", finish=True)
    elif (git.own_folder / "MERGE_HEAD").exists():  # killed just after its commit
        git.ask("merge", "--quit")
    _set_entries(git, note["staged"])
    files.remove(git.own_folder / _MERGE_NOTE)


def _make_way(git: Git, arriving: list[str]) -> None:
    """A seed as we laid it out gives way to theirs. A held text of a rule becomes its second text."""
    contested = {path for path in arriving if path in SEEDS or RULE_PATH.fullmatch(path)}
    for path in contested.intersection(uncommitted(git) if contested else ()):
        content = files.read_if_present(git.folder / path)
        if content is None:
            continue
        if path not in SEEDS:
            (git.folder / path).rename(git.folder / _second_text(path, files.digest(content)))
            git.ask("checkout", "HEAD", "--", path)
        elif content == SEEDS[path].encode():
            (git.folder / path).unlink()


def _settle_conflicts(git: Git) -> bool:
    """Stage what stands for each file that both sides changed. False if there is none."""
    sides: dict[str, dict[str, str]] = {}
    for entry in git.paths("ls-files", "--unmerged"):
        _mode, blob, stage = entry.partition("\t")[0].split()
        sides.setdefault(_path_of(entry), {})[stage] = blob
    settled: dict[str, str] = {}
    for path, blobs in sides.items():
        settled |= _settled(git, path, ours=blobs.get("2"), theirs=blobs.get("3"))
    for path, content in settled.items():
        files.remove(git.folder / path)  # the remote may have sent a link, which a write would follow
        files.write(git.folder / path, content.encode("utf-8", "surrogateescape"))
    _stage(git, settled)
    return bool(settled)


def _settled(git: Git, path: str, ours: str | None, theirs: str | None) -> dict[str, str]:
    """The files, each with its text, that stand for these two blobs. A side that removed the file has none."""
    texts = [git.text_of(path, blob) for blob in (ours, theirs) if blob]
    if len(texts) == 2 and SEEDS.get(path) in texts:
        return {path: texts[1] if texts[0] == SEEDS[path] else texts[0]}
    if not RULE_PATH.fullmatch(path):
        raise Problem(
            "merge-conflict",
            f"{path} was changed both here and on the remote, so nothing was merged.",
            f"Run `git pull --no-rebase --allow-unrelated-histories` in {git.folder} and settle it there.",
        )
    if not ours or not theirs:  # retired on one side and rewritten on the other: keep the text
        return {path: texts[0]}
    if joined := _joined_rule(Path(path).stem, texts):
        return {path: joined}
    return {_second_text(path, ours): texts[0], path: texts[1]}


def _joined_rule(name: str, documents: list[str]) -> str | None:
    """One rule with the lessons of both, if they say the same."""
    with suppress(Problem):
        one, two = (rules.parse(name, document) for document in documents)
        if one.says_the_same_as(two):
            since = min(filter(None, (one.since, two.since)), default=None)
            return rules.render(replace(one, lessons=tuple(sorted({*one.lessons, *two.lessons})), since=since))
    return None


def _second_text(path: str, digest: str) -> str:
    return f"{path.partition('.')[0]}{SECOND_TEXT}{digest[:8]}.md"


def _staged(git: Git) -> dict[str, str]:
    """For each staged file, its index entry as committed, and as staged. Mode 0 stands for no file."""
    fields = git.paths("diff", "--cached", "--raw", "--no-renames", "--no-abbrev", "--diff-filter=u")
    entries = {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = details.removeprefix(":").split()
        entries[f"{old_mode} {old_blob}\t{path}"] = f"{new_mode} {new_blob}\t{path}"
    return entries


def _path_of(entry: str) -> str:
    return entry.partition("\t")[2]


def _set_entries(git: Git, entries: Iterable[str]) -> None:
    _update_index(git, ["--index-info"], entries)


def _stage(git: Git, paths: Iterable[str], index: Mapping[str, str] | None = None) -> None:
    _update_index(git, ["--add", "--remove", "--stdin"], paths, index)


def _update_index(git: Git, options: list[str], lines: Iterable[str], index: Mapping[str, str] | None = None) -> None:
    if listing := "".join(f"{line}\0" for line in lines):
        git.run("update-index", "-z", *options, stdin=listing, variables=index, finish=True)
