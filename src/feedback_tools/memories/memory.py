"""Reading the memories in a memory store."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from feedback_tools.base import files, markdown, text, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import cause
from feedback_tools.base.yamltext import BadYaml, text_of
from feedback_tools.memories.folder import INDEX, MemoryStore
from feedback_tools.memories.header import read_fields

MAX_FOLDER_DEPTH = 16


def last_part(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


class Unreadable(ValueError):
    """A file that may be a feedback memory, but cannot be read as one."""

    def __init__(self, finding: str, fix: str) -> None:
        super().__init__(f"{finding}; {fix}")
        self.finding = finding
        self.fix = fix


@dataclass(frozen=True)
class Memory:
    path: Path
    sha256: str
    type: str | None
    name: str | None
    description: str | None
    session: str | None
    modified: str | None
    body: str


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str  # the finding and the fix in one sentence
    finding: str | None = None
    fix: str | None = None

    @classmethod
    def because(cls, path: Path, finding: str, fix: str | None = None) -> "Skipped":
        return cls(str(path), f"{finding}; {fix}" if fix else finding, finding, fix)

    @classmethod
    def unreadable(cls, path: Path, error: OSError) -> "Skipped":
        return cls.because(path, f"cannot be read: {cause(error)}")


@dataclass
class Contents:
    """What one memory store holds."""

    store: MemoryStore
    memories: list[Memory] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    readable: bool = True
    indexed_subfolders: list[Path] = field(default_factory=list)  # those with an index of their own

    @property
    def feedback(self) -> list[Memory]:
        return [memory for memory in self.memories if memory.type == "feedback"]

    @property
    def index_folders(self) -> list[Path]:
        return [self.store.path, *self.indexed_subfolders]

    def index_folder_of(self, path: Path) -> Path:
        """The nearest one above a file."""
        return next((folder for folder in path.parents if folder in self.indexed_subfolders), self.store.path)


@lru_cache(maxsize=4096)  # a migration reads each memory again at every step, and nearly always finds the same bytes
def parse(path: Path, data: bytes) -> Memory:
    """Raises Unreadable rather than pass over a file that may be feedback."""
    saved = text.as_saved(data)
    try:
        header, body = yamltext.split(text.tidy(saved.text))
    except BadYaml as error:
        raise Unreadable(str(error), "mend it to migrate it") from None
    top = read_fields(header or "")
    nested = yamltext.lower_keys(top.get("metadata"))
    kind = (_first_text("type", nested, top) or "").lower().strip("`*.") or None
    type_may_be_hidden = kind is None and b"\0" in data  # as in torn UTF-16
    if (kind == "feedback" or type_may_be_hidden) and not saved.legible:
        raise Unreadable("its encoding is not UTF-8, whole UTF-16 or Windows-1252", "save it as UTF-8")
    if kind is None:
        _require_plain_note(path, header, body)
    elif kind != "feedback" and "feedback" in kind:
        raise Unreadable(f"its type is '{text.one_line(kind, 40)}'", "write `type: feedback` to migrate it")
    return Memory(
        path=path,
        sha256=files.digest(data),
        type=kind,
        name=_first_text("name", top, nested),
        description=_first_text("description", top, nested),
        session=_first_text("originsessionid", nested, top),
        modified=_first_text("modified", nested, top),
        body=body.rstrip(),
    )


def _first_text(key: str, preferred: dict[str, Any], other: dict[str, Any]) -> str | None:
    return text_of(preferred.get(key)) or text_of(other.get(key))


def _require_plain_note(path: Path, header: str | None, body: str) -> None:
    """A file without a type is passed over only when nothing suggests that it was meant as a memory."""
    if header is not None:
        raise Unreadable("its frontmatter has no type", "add `type: feedback` to migrate it")
    if re.search(r"(?im)^\s*type:\W*feedback", markdown.prose(body[:2000])):
        raise Unreadable("its frontmatter does not open the file", "make `---` its first line to migrate it")
    if path.name.lower().startswith("feedback"):
        raise Unreadable("it has no frontmatter", "add one with `type: feedback` to migrate it")


def survey(env: Env, found: list[MemoryStore]) -> list[Contents]:
    folders = {store.path for store in found}
    surveyed = []
    for store in found:
        env.progress(f"Reading {store.name}")
        surveyed.append(read_store(store, folders))
    return surveyed


def read_store(store: MemoryStore, all_stores: set[Path]) -> Contents:
    contents = Contents(store)
    for path in _markdown_files(contents, store.path, all_stores, 0):
        try:
            data = files.read(path)
            if path.name == INDEX:
                contents.indexed_subfolders.append(path.parent)
            else:
                contents.memories.append(parse(path, data))
        except OSError as error:
            contents.skipped.append(Skipped.because(path, cause(error)))
        except Unreadable as error:
            contents.skipped.append(Skipped.because(path, error.finding, error.fix))
    return contents


def skipped_in(surveyed: list[Contents]) -> tuple[Skipped, ...]:
    return tuple(skipped for contents in surveyed for skipped in contents.skipped)


def unreadable_stores(surveyed: list[Contents]) -> tuple[str, ...]:
    return tuple(str(contents.store.path) for contents in surveyed if not contents.readable)


def _markdown_files(contents: Contents, folder: Path, all_stores: set[Path], depth: int) -> Iterator[Path]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        contents.skipped.append(Skipped.because(folder, cause(error)))
        contents.readable = False
        return
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or (entry.name == INDEX and depth == 0):
            continue
        is_folder = os.path.isdir(path) if entry.is_symlink() else entry.is_dir()
        if is_folder:
            yield from _subfolder_files(contents, path, all_stores, depth)
        elif entry.name.lower().endswith(".md"):
            yield path


def _subfolder_files(contents: Contents, path: Path, all_stores: set[Path], depth: int) -> Iterator[Path]:
    target = files.real(path)
    if target != path:  # a symbolic link, or a Windows junction
        if all_stores.isdisjoint([target, *target.parents]):
            finding = f"a link to {target}, outside the memory stores"
            contents.skipped.append(Skipped.because(path, finding, "give it to --memory-dir to migrate it"))
    elif depth >= MAX_FOLDER_DEPTH:
        contents.skipped.append(Skipped.because(path, f"more than {MAX_FOLDER_DEPTH} folders deep"))
    elif path not in all_stores:
        yield from _markdown_files(contents, path, all_stores, depth + 1)
