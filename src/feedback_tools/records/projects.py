"""Places: where a correction was made, the project that an agent is in, and whether the one lies in the other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from feedback_tools.base import clock, yamltext
from feedback_tools.base.checkouts import comparable, is_folder, owner_and_name, repos_cover
from feedback_tools.base.redaction import Redactor
from feedback_tools.base.yamltext import list_of, text_of

UNKNOWN_FOLDER = "unknown"  # the other tools require a `cwd`


class Origin(NamedTuple):
    """Where and when a correction was made."""

    at: str
    machine: str | None = None
    session: str | None = None
    project: str | None = None
    repo: str | None = None
    memory_store: str | None = None  # set when the correction came from a migrated memory
    estimated: bool = False  # `at` is only the file's modification time
    remote: str | None = None  # host and whole path; `repo` is only owner/name, which is all that older events have

    @classmethod
    def from_fields(cls, fields: dict[str, Any], recorded_at: str) -> "Origin":
        project = text_of(fields.get("cwd"))
        return cls(
            at=clock.restamp(text_of(fields.get("origin-at"))) or recorded_at,
            machine=text_of(fields.get("machine")),
            session=text_of(fields.get("session")),
            project=None if project == UNKNOWN_FOLDER else project,
            repo=text_of(fields.get("repo")),
            memory_store=text_of(fields.get("memory-store")),
            estimated=bool(yamltext.flag(fields.get("origin-at-estimated"))),
            remote=text_of(fields.get("remote")),
        )

    def fields(self) -> dict[str, str | bool | None]:
        return {
            "session": self.session,
            "cwd": self.project or UNKNOWN_FOLDER,
            "repo": self.repo,
            "remote": self.remote,
            "machine": self.machine,
            "memory-store": self.memory_store,
            "origin-at": self.at,
            "origin-at-estimated": self.estimated,
        }

    @property
    def place(self) -> "Origin":
        """Where alone, without when."""
        return self._replace(at="", session=None, estimated=False)

    def sentence(self) -> str:
        facts = {"project": self.project or self.memory_store, "machine": self.machine, "session": self.session}
        return ", ".join(f"{label} {fact}" for label, fact in facts.items() if fact) + "."


def project_names(origins: Iterable[Origin]) -> tuple[str, ...]:
    """As people are told them, each once."""
    names = [origin.repo or origin.project or origin.memory_store for origin in origins]
    return tuple(dict.fromkeys(filter(None, names)))


def redacted_origin(origin: Origin, redact: Redactor) -> Origin:
    return origin._replace(
        machine=redact.optional(origin.machine),
        session=origin.session and redact.name(origin.session),
        project=origin.project and redact.folder(origin.project),
        repo=origin.repo and redact.name(origin.repo),
        remote=origin.remote and redact.name(origin.remote),
        memory_store=origin.memory_store and redact.name(origin.memory_store),
    )


class Project(NamedTuple):
    """A project as this machine knows it, with every name spelt as a record would hold it."""

    machine: str
    folder: str | None = None
    repo: str | None = None  # owner/name
    remote: str | None = None  # host and whole path
    remotes: tuple[str, ...] = ()  # all that it has, its own included
    memory_stores: tuple[str, ...] = ()  # the host's names for those that it loads
    other_folders: tuple[str, ...] = ()  # the worktree or subfolder from which it was asked for

    def holds(self, origin: Origin) -> bool:
        """An origin names only its project's own remote, so a fork keeps its lessons and siblings share none."""
        if self._has_remote_of(origin):
            return True
        remotes_differ = bool((origin.remote or origin.repo) and (self.remote or self.repo))
        if remotes_differ and origin.machine != self.machine:
            return False
        return _is_among(origin.project, (self.folder, *self.other_folders)) or _is_among(
            origin.memory_store, self.memory_stores
        )

    def keys(self) -> set[str]:
        """To look origins up by: every origin that it holds has one of these among its `keys_of`."""
        return _keys(self.folder, *self.other_folders, *self._repos(), self.remote, *self.remotes, *self.memory_stores)

    def _has_remote_of(self, origin: Origin) -> bool:
        if origin.remote:
            return bool(_keys(origin.remote) & _keys(self.remote, *self.remotes))
        return bool(_keys(origin.repo) & _keys(*self._repos()))

    def _repos(self) -> list[str | None]:
        return [self.repo, *map(owner_and_name, self.remotes)]


def keys_of(origin: Origin) -> set[str]:
    return _keys(origin.project, origin.repo, origin.remote, origin.memory_store)


def _is_among(name: str | None, names: Iterable[str | None]) -> bool:
    return name is not None and comparable(name) in {comparable(each) for each in names if each}


def _keys(*names: str | None) -> set[str]:
    return {name.casefold().replace("\\", "/") for name in names if name}


@dataclass(frozen=True)
class Scope:
    """Where a rule applies. False when it is empty, which means everywhere and always."""

    repos: tuple[str, ...] = ()  # globs over a remote's name or a project's folder; `!` excludes
    paths: tuple[str, ...] = ()  # globs that the host matches

    def __bool__(self) -> bool:
        return bool(self.repos or self.paths)

    def applies_in(self, project: Project) -> bool:
        """By `repos` alone."""
        folders = filter(None, (project.folder, *project.other_folders))
        remotes = filter(None, (project.remote, *project.remotes))
        return repos_cover(self.repos, list(folders), list(remotes))

    def names_a_folder(self) -> bool:
        return any(map(is_folder, self.repos))

    def describe(self) -> str:
        """Words that can follow "loaded", such as "in every project, for files matching **/*.tf"."""
        words = f"in {', '.join(self.included) or 'every project'}"
        if self.excluded:
            words += f" except {', '.join(self.excluded)}"
        if self.paths:
            words += f", for files matching {', '.join(self.paths)}"
        return words

    def spelt(self, spell: Callable[[str], str]) -> "Scope":
        """With each pattern passed through `spell`, such as `Redactor.folder`."""
        repos = ("!" + spell(each[1:]) if each.startswith("!") else spell(each) for each in self.repos)
        return Scope(tuple(repos), tuple(map(spell, self.paths)))

    @property
    def included(self) -> list[str]:
        return [pattern for pattern in self.repos if not pattern.startswith("!")]

    @property
    def excluded(self) -> list[str]:
        return [pattern[1:] for pattern in self.repos if pattern.startswith("!")]


class Inherited(NamedTuple):
    """Where a lesson holds because what it replaced did: that lesson's project, or that rule's repositories."""

    place: Origin | None = None
    repos: tuple[str, ...] = ()

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Inherited":
        if repos := list_of(fields.get("repos")):
            return cls(repos=repos)
        return cls(Origin.from_fields(fields, "").place)

    def fields(self) -> dict[str, Any]:
        return self.place.fields() if self.place else {"repos": self.repos}

    def reaches(self, project: Project) -> bool:
        if self.place:
            return project.holds(self.place)
        return Scope(repos=self.repos).applies_in(project)


def parse_inherited(written: object) -> tuple[Inherited, ...]:
    if not isinstance(written, list):
        return ()
    return tuple(Inherited.from_fields(each) for each in written if isinstance(each, dict))
