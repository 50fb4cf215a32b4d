"""A store's folder."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from feedback_tools.base import files
from feedback_tools.base.errors import Problem
from feedback_tools.records.projects import Project, Scope

if TYPE_CHECKING:
    from feedback_tools.records.rules import Rule

DEFAULT = "codeassembly"
ULID = "[0-7][0-9A-HJKMNP-TV-Z]{25}"
RECORD_PATH = re.compile(rf"content/events/{ULID}\.md|marks/(?:v2/)?{ULID}\.yaml")
_DATED_RECORD = re.compile(rf"(?=0){ULID}\.(?:md|yaml)")  # no clock says that it is past the year 3000
SECOND_TEXT = ".conflict-"  # in the name of a rule's file, where two machines wrote it differently
SEEDS = {
    ".kb/config.yaml": "# Settings for the kb tools. The defaults apply.\n{}\n",
    ".kb/tag-aliases.yaml": "aliases: {}\n",
}


def event_file(event_id: str) -> str:
    return f"content/events/{event_id}.md"


def mark_file(mark_id: str) -> str:
    return f"marks/{mark_id}.yaml"


@dataclass(frozen=True)
class Store:
    name: str
    path: Path
    readonly: bool = False
    auto_sync: bool = False
    registered: bool = True  # false for the default store before its first write
    from_project: bool = False
    team: bool = False  # others write to it, so it gives rules and never a brief
    repos: tuple[str, ...] = ()  # whose lessons it is for, as a rule's `repos`

    @property
    def is_dedicated(self) -> bool:
        """Whether it takes some repositories' feedback from the default store, and reaches only those."""
        return self.name != DEFAULT and bool(Scope(self.repos).included)

    @property
    def is_own(self) -> bool:
        """Whether its rules are the user's own, approved once already, and so need not wait to be seen."""
        return not self.team and (self.name == DEFAULT or bool(self.repos))

    def reaches(self, project: Project) -> bool:
        """Whether its lessons and rules may be told there."""
        return not self.is_dedicated or Scope(self.repos).applies_in(project)

    def confined(self, rule: "Rule") -> "Rule":
        """The rule as it holds on this machine: only where this store reaches."""
        return replace(rule, store=self.name, store_repos=self.repos if self.is_dedicated else ())

    @property
    def events(self) -> Path:
        return self.path / "content" / "events"

    @property
    def marks(self) -> Path:
        return self.path / "marks"

    @property
    def newer_marks(self) -> Path:
        """Where an earlier format kept deferrals and the marks of scoped rules. They are read, and none is added."""
        return self.marks / "v2"

    def path_of_mark(self, mark_id: str) -> Path:
        apart = self.newer_marks / f"{mark_id}.yaml"
        return apart if apart.exists() else self.path / mark_file(mark_id)

    @property
    def rules(self) -> Path:
        return self.path / "rules"

    @property
    def scoped_rules(self) -> Path:
        return self.rules / "scoped"

    def require_present(self) -> None:
        # Making it again would hide an unmounted drive.
        if self.registered and not self.path.is_dir():
            raise Problem(
                "store-folder-missing",
                f"the folder of store '{self.name}' is gone: {self.path}",
                "Mount or restore it, or correct its path in the registry, kb.yaml.",
                own_line=True,
            )

    def require_writable(self) -> None:
        if self.readonly:
            raise Problem(
                "readonly-store",
                f"store '{self.name}' is read-only.",
                "Choose another with --store, or remove `readonly` in kb.yaml.",
            )
        self.require_present()
        files.require_writable(self.events)

    def lay_out(self) -> None:
        """Add what an empty or adopted folder lacks. A team's store is for rules, which need nothing."""
        if self.team:
            files.make_folder(self.path)
            return
        files.make_folder(self.events)
        for name, text in SEEDS.items():
            if not (self.path / name).exists():
                files.write(self.path / name, text.encode())

    def record_names(self) -> list[str]:
        """The names of the files in the folders of events and marks."""
        names = []
        for folder in filter(os.path.isdir, (self.events, self.marks, self.newer_marks)):
            names += os.listdir(folder)
        return names

    def newest_id(self, listed: list[str] | None = None) -> str | None:
        """A new record's id must sort after this, so that ids follow what each machine had seen."""
        names = listed or self.record_names()
        newest = max(names, default=None)
        if newest and not _DATED_RECORD.fullmatch(newest):  # matching every name is slow, and seldom needed
            newest = max(filter(_DATED_RECORD.fullmatch, names), default=None)
        return newest and Path(newest).stem

    def rule_files(self) -> dict[str, list[Path]]:
        """By name: the rule's file, and then any others that claim the name."""
        found: dict[str, list[Path]] = {}
        paths = [*self.scoped_rules.glob("*.md"), *self.rules.glob("*.md")]
        for path in sorted(paths, key=lambda path: (SECOND_TEXT in path.name, path.name)):
            found.setdefault(path.stem.partition(SECOND_TEXT)[0], []).append(path)
        return found

    def rule_conflicts(self) -> dict[str, list[Path]]:
        """The second texts of the rules that two machines wrote differently, or one with a scope and one without."""
        return {name: others for name, (_, *others) in self.rule_files().items() if others}


def of_store(store: Store) -> dict[int, str]:
    """Each record's file name by a number that changes whenever the file does."""
    newer = {stamp: f"v2/{name}" for stamp, name in _of_folder(store.newer_marks, ".yaml").items()}
    return _of_folder(store.events, ".md") | _of_folder(store.marks, ".yaml") | newer


def _of_folder(folder: Path, suffix: str) -> dict[int, str]:
    stamps = {}
    with suppress(FileNotFoundError), listing(folder) as entries:
        for entry in entries:
            name = entry.name
            if not name.endswith(suffix) or name.startswith("."):
                continue
            try:
                status = entry.stat()
                facts = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            except OSError:
                facts = (0, 0, 0, 0)
            stamps[hash((crc32(name.encode("utf-8", "surrogatepass")), facts))] = name
    return stamps


@contextmanager
def listing(folder: Path) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where the system allows, which spares it walking the whole path for every file."""
    with ExitStack() as stack:
        if os.scandir not in os.supports_fd:
            yield stack.enter_context(os.scandir(folder))
            return
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        yield stack.enter_context(os.scandir(descriptor))
