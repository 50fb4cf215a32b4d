"""Reading the memories in a memory store."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from feedback_tools.base import files, markdown, text, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import cause
from feedback_tools.base.yamltext import BadYaml, lower_keys, text_of

# A memory store: one folder of memories, with its index.


INDEX = "MEMORY.md"


@dataclass(frozen=True)
class MemoryStore:
    name: str
    folder: str  # the real one
    projects: tuple[str, ...] = ()  # the paths of those known to use it
    slugs: tuple[str, ...] = ()  # the host's names for them, of which links make several
    subagent: bool = False

    @property
    def path(self) -> Path:
        return Path(self.folder)

    @property
    def project(self) -> str | None:
        return self.projects[0] if len(self.projects) == 1 else None

    @property
    def label(self) -> str:
        return self.project or self.name

    @property
    def index(self) -> Path:
        return self.path / INDEX


def last_part(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


# A memory's frontmatter as models write it, which is often not valid YAML.


_PROSE_KEYS = ("name", "description", "summary")
_KEY = re.compile(r"""["']?([^\W\d][\w-]*)["']?\s*:(?:\s+|$|(?=[^/\\]))""")
_QUOTES = ('"', "'")
_OPENS_TEXT = (*_QUOTES, "|", ">")
_OPENS_COLLECTION = ("[", "{", "-")
_COMMENT = re.compile(r"(?:^|\s)#")
_ANCHOR_OR_TAG = re.compile(r"^(?:&\w+|!!str)(?: +|$)")
_SIMPLY_QUOTED = re.compile(r'"[^"\\]*"')
_QUOTATION_THEN_MORE = re.compile(r"""("[^"\\]*[^"\\ ]"|'[^']*[^' ]') +(?![ ]|# )""")


@dataclass
class _Field:
    key: str
    first: str  # what follows the key on its own line
    rest: list[str] = field(default_factory=list)

    @property
    def may_continue(self) -> bool:
        return not self.first or self.first.startswith(_OPENS_TEXT)


def read_fields(header: str, depth: int = 0) -> dict[str, Any]:
    """Read key by key, so that a value which is not YAML spoils no other. Of a repeated key, the last counts."""
    if header.lstrip().startswith("{"):
        return lower_keys(_yaml_or_none(header))
    fields: dict[str, Any] = {}
    for written in _split_fields(header):
        value = _prose(written) if written.key in _PROSE_KEYS else _data(written, depth)
        earlier = fields.get(written.key)
        if isinstance(earlier, dict) and isinstance(value, dict):
            value = earlier | value
        fields[written.key] = value
    return fields


def _split_fields(header: str) -> list[_Field]:
    found: list[_Field] = []
    margin = 0
    for line in header.split("\n"):
        bare = line.lstrip()
        indent = len(line.removesuffix(bare).expandtabs(2))
        key = _KEY.match(bare)
        if key and _starts_field(found, indent - margin):
            margin = min(margin, indent) if found else indent
            found.append(_Field(key[1].lower(), bare[key.end() :].strip()))
        elif bare.startswith("#") and indent <= margin:
            continue
        elif found:
            found[-1].rest.append(" " * indent + bare)
    return found


def _starts_field(earlier: list[_Field], past_margin: int) -> bool:
    if not earlier or past_margin <= 0:
        return True
    # A key that slipped right by a space, after a finished value, is still a key.
    return past_margin == 1 and not earlier[-1].may_continue


def _prose(written: _Field) -> str | None:
    """Text, in which `#`, `[` and the like mean nothing. Only quotes and blocks are YAML's."""
    line = _joined(written.first, written.rest)
    if line in yamltext.NULLS:
        return None
    if _QUOTATION_THEN_MORE.match(line):
        return line
    if line.startswith(_OPENS_TEXT):
        value = _as_yaml(written.first, written.rest)
        if isinstance(value, str):
            return value
    return _unquoted(line)


def _data(written: _Field, depth: int) -> Any:
    """A word, a list or a mapping."""
    first = _without_markup(written.first)
    if not first and _is_mapping(written.rest):
        return _nested("\n".join(written.rest), depth)
    line = _joined(first, [each for each in written.rest if not each.lstrip().startswith("#")])
    if line in yamltext.NULLS:
        return None
    if line.startswith(_OPENS_TEXT + _OPENS_COLLECTION):
        value = _as_yaml(first, written.rest)
        if value is not None:
            return value
    if line[0] + line[-1] == "{}":
        return _nested(line[1:-1].replace(",", "\n"), depth)
    return _unquoted(line)


def _without_markup(value: str) -> str:
    if value.startswith(_QUOTES):
        return value
    return _ANCHOR_OR_TAG.sub("", _COMMENT.split(value)[0].strip())


def _is_mapping(lines: list[str]) -> bool:
    block = "\n".join(lines).strip()
    return ":" in block and not block.startswith(("-", "[", *_QUOTES))


def _nested(block: str, depth: int) -> dict[str, Any] | None:
    return read_fields(block, depth + 1) if depth < yamltext.MAX_DEPTH else None


def _joined(first: str, rest: list[str]) -> str:
    return " ".join(filter(None, [first, *map(str.strip, rest)]))


def _unquoted(line: str) -> str:
    if len(line) > 1 and line[0] + line[-1] in ('""', "''", "“”"):
        return line[1:-1]
    return line


def _as_yaml(first: str, rest: list[str]) -> Any:
    if not any(rest) and _SIMPLY_QUOTED.fullmatch(first):
        return first[1:-1]  # common, and not worth starting a parser for
    block = "".join(f" {line}\n" for line in rest)
    return lower_keys(_yaml_or_none(f"value: {first}\n{block}")).get("value")


def _yaml_or_none(text: str) -> Any:
    try:
        return yamltext.load(text)
    except yamltext.BadYaml:
        return None


MAX_FOLDER_DEPTH = 16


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


def parse(path: Path, data: bytes) -> Memory:
    """Raises Unreadable rather than pass over a file that may be feedback."""
    saved = text.as_saved(data)
    try:
        header, body = yamltext.split(text.tidy(saved.text))
    except BadYaml as error:
        raise Unreadable(str(error), "mend it to migrate it") from None
    top = read_fields(header or "")
    nested = yamltext.lower_keys(top.get("metadata"))
    kind = _type(_first_text("type", nested, top))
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


def _type(written: str | None) -> str | None:
    if written is None:
        return None
    return written.lower().strip("`*.") or None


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
