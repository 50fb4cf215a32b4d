"""A run's changes to indexes, journalled before each is made."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import contended, files, text
from feedback_tools.base.env import Env
from feedback_tools.memories import index, memory
from feedback_tools.memories.folder import INDEX, MemoryStore
from feedback_tools.memories.memory import Contents
from feedback_tools.memories.references import Names
from feedback_tools.runs import journal
from feedback_tools.runs.journal import Edit, Listing, Removal, Run, packed, unpacked


@dataclass(frozen=True)
class Mention:
    """A place that still names a removed memory."""

    path: str
    line: int
    memory: str


def survivors_in(folder: Path) -> Contents:
    return memory.read_store(MemoryStore(folder.name, str(folder)), set())


def names_in(contents: Contents, folder: Path, removals: Iterable[Removal]) -> Names:
    """The files that are there now, and those that the run removed, as the index in this folder names them."""
    return index.names_in(contents, folder, {removal.path: removal.name for removal in removals})


def entries_in(folder: Path) -> dict[str, list[str]]:
    """What a memory store's indexes say of each file."""
    return index.words_in(index.read_all(survivors_in(folder)), folder)


def reconcile(
    env: Env, run: Run, edits: list[Edit], survivors: Contents, removals: list[Removal], listings: Collection[Listing]
) -> set[str]:
    """Remove and add entries, and give the paths whose entries went. `edits` is the run's list so far, and grows."""
    unlisted: set[str] = set()
    for folder in survivors.index_folders:
        gone = {index.key_of(removal.path, folder): removal.path for removal in removals}
        added = [listing for listing in listings if listing.folder == str(folder)]
        went = _reconcile_one(env, run, edits, folder, names_in(survivors, folder, removals), gone, added)
        unlisted.update(path for file, path in gone.items() if file in went)
    return unlisted


def _reconcile_one(
    env: Env, run: Run, edits: list[Edit], folder: Path, names: Names, gone: Collection[str], listings: list[Listing]
) -> set[str]:
    path = folder / INDEX
    if not path.exists():
        return set()
    earlier = [edit for edit in edits if edit.folder == str(folder)]
    number = len(edits)

    def change(before: bytes) -> tuple[bytes, None]:
        # An edit that was made before a crash is not made again: a mention could now pass for the entry.
        finished = _unlisted_by(edit for edit in earlier if _was_made(edit, before))
        after, unlisted = index.without(before, names, set(gone) - finished)
        after = _with_listings(after, names, listings)
        if after != before:
            edit = Edit(str(folder), tuple(sorted(unlisted)), packed(before), packed(after), path.stat().st_mtime_ns)
            journal.save_edit(env, run, number, edit)
            edits[number:] = [edit]
        return after, None

    contended.update(path, change)
    return _unlisted_by(edit for edit in edits if edit.folder == str(folder))


def _unlisted_by(edits: Iterable[Edit]) -> set[str]:
    return {file for edit in edits for file in edit.files}


def _with_listings(data: bytes, names: Names, listings: list[Listing]) -> bytes:
    listed = _entry_words(data, names) if listings else {}
    return index.with_entries(data, [listing.entry for listing in listings if listing.file not in listed])


def _entry_words(data: bytes, names: Names) -> dict[str, list[str]]:
    return index.entry_words(index.parsed(data, names))


def _was_made(edit: Edit, current: bytes) -> bool:
    return current.startswith(unpacked(edit.after)) and not current.startswith(unpacked(edit.before))


def mentions(survivors: Contents, removals: list[Removal]) -> list[Mention]:
    """A file's links are read as the nearest index would mean them."""
    paths_by_folder = {folder: [folder / INDEX] for folder in survivors.index_folders}
    for survivor in survivors.memories:
        paths_by_folder[survivors.index_folder_of(survivor.path)].append(survivor.path)
    found = []
    for folder, paths in paths_by_folder.items():
        names = names_in(survivors, folder, removals)
        gone = {index.key_of(each.path, folder): index.key_of(each.path, survivors.store.path) for each in removals}
        for path in paths:
            with suppress(OSError):
                content = text.decode_saved(files.read(path))
                found += [Mention(str(path), line, gone[file]) for line, file in index.mentions(content, names, gone)]
    return found


def revert(edit: Edit, names: Names, not_restored: Collection[str]) -> list[str]:
    """Put entries back, and give the lines that could not be."""
    conflicts: list[str] = []

    def change(current: bytes) -> tuple[bytes, int | None]:
        before, after = unpacked(edit.before), unpacked(edit.after)
        if current == after and not not_restored:
            return before, edit.modified_ns
        relisted = _relisted(edit, current, names)
        wanted, _ = index.without(before, names, {*not_restored, *relisted})
        merged, conflicts[:] = index.revert(current, wanted, after)
        return merged, None

    contended.update(Path(edit.folder) / INDEX, change)
    return conflicts


def _relisted(edit: Edit, current: bytes, names: Names) -> list[str]:
    """The files for which someone has written an entry since. It takes the place of the old one."""
    now = _entry_words(current, names)
    before = _entry_words(unpacked(edit.before), names)
    after = _entry_words(unpacked(edit.after), names)
    return [file for file in edit.files if now.get(file) not in (None, before.get(file), after.get(file))]
