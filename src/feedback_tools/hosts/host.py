"""A host, and the parts that it may have. A host's folder subclasses each part for what it does in its own way."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from feedback_tools.base import checkouts
from feedback_tools.base.env import Env
from feedback_tools.base.text import Word

if TYPE_CHECKING:
    from feedback_tools.guards.moment import Moment
    from feedback_tools.hosts.claude.memories import Memories
    from feedback_tools.hosts.transcripts import Turn


class Part:
    def __init__(self, env: Env, config: Path) -> None:
        self.env = env
        self.config = config


class GuidancePlaces(NamedTuple):
    """Where a host looks for guidance. None of them need exist."""

    general: tuple[Path, ...] = ()  # files, such as AGENTS.md
    folders: tuple[Path, ...] = ()  # each may hold rules/, skills/, commands/ and agents/
    rulebook_folders: tuple[Path, ...] = ()


class Guidance(Part, ABC):
    """Where a host loads guidance from. It takes our rules in a folder, in a block of a file, or not at all."""

    follows_imports = False

    @property
    def rules_folder(self) -> Path | None:
        return None

    @property
    def block_files(self) -> tuple[Path, ...]:
        """The user's files that may hold our block. The first is the one that it loads now."""
        return ()

    def memory_files(self, folder: Path | None) -> list[Path]:
        """The notes that it keeps for itself, in this folder or in any, which we search and never change."""
        return []

    def user_rule_files(self) -> list[Path]:
        """The rules that every project loads, ours or not."""
        return []

    @abstractmethod
    def of_user(self) -> GuidancePlaces: ...

    @abstractmethod
    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        """`levels` are a project's folder and those above it."""

    def at_start(self, folder: Path) -> GuidancePlaces:
        """Of these places, the ones that a session in this folder is sure to begin with."""
        top = checkouts.top_of(folder) or folder
        levels = [level for level in (folder, *folder.parents) if level.is_relative_to(top)]
        return GuidancePlaces(self.of_user().general + self.of_project(levels).general)

    def cut_off_bytes(self, path: Path) -> int:
        """How much of the end of this project file it would not read."""
        return 0

    def project_folders(self, levels: list[Path], *names: str) -> tuple[Path, ...]:
        """The folders of these names. From the home folder up they are no project's."""
        return tuple(level / name for level in levels if not self.env.home.is_relative_to(level) for name in names)


class Hook(NamedTuple):
    """One that we want a host to run."""

    event: str
    subcommand: str
    matcher: str | None = None
    program: str = "feedback-tools"  # a path only on a machine where the name would find nothing


class Grant(NamedTuple):
    """Something that a host withholds from us, and that only the user may allow."""

    name: str  # of `doctor`'s check
    finding: str
    step: str


class InstallStatus(Word):
    NEW = "new"
    REFRESHED = "refreshed"  # ours, from another version
    CURRENT = "current"
    EDITED = "edited"  # ours, but changed since
    FOREIGN = "foreign"  # install did not put it there
    MANUAL = "manual"  # we cannot write there, so the user must

    @property
    def needs_writing(self) -> bool:
        return self in (InstallStatus.NEW, InstallStatus.REFRESHED)

    @property
    def is_the_users(self) -> bool:
        return self in (InstallStatus.EDITED, InstallStatus.FOREIGN, InstallStatus.MANUAL)


class HookChange(NamedTuple):
    status: InstallStatus
    notes: tuple[str, ...] = ()  # what is left for the user to do


class Hooks(Part):
    """How our hooks are registered in a host, found and removed, and whether it runs them. Here: no hooks."""

    brief: tuple[Hook, ...] = ()
    guards: tuple[Hook, ...] = ()
    enable_step = "switch hooks on in the host's settings"

    @property
    def every(self) -> tuple[Hook, ...]:
        return self.brief + self.guards

    @property
    def file(self) -> Path | None:
        """Where they are registered."""
        return None

    def registered(self, hooks: Iterable[Hook]) -> list[str]:
        """The command lines that run one of these."""
        return []

    def change(self, hooks: Sequence[Hook], *, wanted: bool, dry_run: bool, own_file: bool) -> HookChange:
        """Register or remove these. `own_file` says that we created the file, which then goes once it is empty."""
        return HookChange(InstallStatus.CURRENT)

    def require_valid_settings(self) -> None:
        return

    def are_off(self) -> bool:
        """Whether its settings keep every hook from running."""
        return False

    def are_there_but_off(self) -> bool:
        return self.are_off() and bool(self.registered(self.every) or self.plugin_enabled())

    def plugin_enabled(self) -> bool:
        return False

    def project_plugin_runs(self) -> bool:
        """Whether this project's own settings enable our plugin. The other answers here hold for every project."""
        return False

    def has_plugin(self) -> bool:
        return self.plugin_enabled() or self.project_plugin_runs()

    def awaits_trust(self) -> bool:
        """Whether it skips a hook of ours that the user has not yet trusted. One of the grants then says so."""
        return False

    def grants_needed(self) -> list[Grant]:
        return []

    def runs(self, hook: Hook) -> bool:
        """False also for one that is registered, and that it will skip."""
        return (self.plugin_enabled() or bool(self.registered([hook]))) and not self.are_off()

    def enforces_guards(self) -> bool:
        return bool(self.guards) and all(map(self.runs, self.guards))

    def briefs(self) -> bool:
        return any(self.runs(hook) for hook in self.brief if hook.event == "SessionStart")

    def briefs_subagents(self) -> bool:
        return any(self.runs(hook) for hook in self.brief if hook.event == "SubagentStart")

    def briefs_here(self) -> bool:
        return self.briefs() or self.project_plugin_runs()

    def extend_session_path(self, folder: Path) -> None:
        """From the start-up hook: let the agent's commands find the programs in this folder."""
        return


class IndexLimit(NamedTuple):
    """How much of a memory store's index a host loads."""

    lines: int
    size: int  # in bytes


class Transcripts(Part):
    """A host's past sessions. Reading one raises OSError if the file cannot be read, and passes over bad lines."""

    reader: str  # the module, which is loaded only to read

    def files(self) -> list[Path]:
        """Subagents' too."""
        return []

    def version(self, path: Path) -> tuple[int, int]:
        """Its size, and when it last changed, in nanoseconds. Raises OSError."""
        status = path.stat()
        return status.st_size, status.st_mtime_ns

    def days_kept(self) -> float | None:
        """How long after its last change the host deletes a session, if it does."""
        return None

    def session_of(self, path: Path) -> object:
        """What a session's file has in common with its subagents', where their paths tell."""
        return path

    def sessions(self) -> list[list[Path]]:
        by_session: dict[object, list[Path]] = {}
        for path in self.files():
            by_session.setdefault(self.session_of(path), []).append(path)
        return list(by_session.values())

    def turns(self, path: Path) -> Iterable["Turn"]:
        """What a person typed, in order."""
        from feedback_tools.hosts.transcripts import turns_in

        return turns_in(import_module(self.reader).conversation(path))

    def places(self, path: Path) -> Iterator[tuple[str, str]]:
        """Folders, each with the URL of a repository that was named there. First where it started, with no URL."""
        yield from import_module(self.reader).places(path)

    def calls(self, path: Path) -> Iterable["Moment"]:
        """The agents' calls, in order, with the ends of their turns and the compactions between them."""
        from feedback_tools.hosts.transcripts import calls_in

        return calls_in(import_module(self.reader).activity(path))


@dataclass(frozen=True)
class Host:
    env: Env
    name: str  # as `install --host` takes it
    title: str  # as people know it
    config: Path
    skills_folder: Path
    guidance: Guidance
    hooks: Hooks
    transcripts: Transcripts
    memories: "Memories | None" = None
    skill_call: str = "ask the agent to use {}"  # what the user does to call one
