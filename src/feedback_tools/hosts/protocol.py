"""What the rest of the program may ask of a host."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from feedback_tools.base.env import Env
from feedback_tools.hosts.hook_lines import Hook
from feedback_tools.memories.memory import MemoryStore

if TYPE_CHECKING:  # a hook has no time to load what it does not use
    from feedback_tools.hosts.transcripts import Activity, Turn


@dataclass(frozen=True)
class GuidancePlaces:
    """Where a host looks for guidance. None of them need exist."""

    general: tuple[Path, ...] = ()  # files, such as AGENTS.md
    folders: tuple[Path, ...] = ()  # each may hold rules/, skills/, commands/ and agents/
    rulebook_folders: tuple[Path, ...] = ()


@dataclass(frozen=True)
class IndexLimit:
    """How much of an index a host loads."""

    lines: int
    size: int  # in bytes


@dataclass(frozen=True)
class Grant:
    """Something that a host withholds from us, and that only the user may allow."""

    name: str  # of `doctor`'s check
    finding: str
    step: str


class Host(ABC):
    """A host's module subclasses this, and overrides the answer for each feature that the host has."""

    name: str  # as `install --host` takes it
    title: str  # as people know it
    explanation: str | None = None  # for that option's help, if the name does not say enough
    no_rules_note: str = "This host has no rules folder."
    enable_hooks_step: str = "switch hooks on in the host's settings"
    moved_hook_note: str | None = None  # what follows for a hook whose place in the settings changes
    brief_hooks: tuple[Hook, ...] = ()  # `install` registers these two sets in its settings file
    guard_hooks: tuple[Hook, ...] = ()
    env: Env

    def __init__(self, env: Env) -> None:
        self.env = env

    # Folders

    @property
    @abstractmethod
    def config(self) -> Path: ...

    @property
    def skills_folder(self) -> Path:
        return self.config / "skills"

    @property
    def rules_folder(self) -> Path | None:
        """Where it loads the rulebook and our rules from."""
        return None

    @property
    def guidance_files(self) -> tuple[Path, ...]:
        """Without a rules folder: the user's files that may hold our block. The first is the one that it loads now."""
        return ()

    def user_rule_files(self) -> list[Path]:
        """The rules that every project loads, ours or not."""
        return []

    @abstractmethod
    def user_guidance(self) -> GuidancePlaces: ...

    @abstractmethod
    def project_guidance(self, levels: list[Path]) -> GuidancePlaces:
        """`levels` are a project's folder and those above it."""

    # The session that runs us

    def runs_us(self) -> bool:
        return self.session() is not None

    def session(self) -> str | None:
        return None

    def grants_needed(self) -> list[Grant]:
        """Such as trust in our hooks, or a way through its sandbox. `install` and `doctor` pass these on."""
        return []

    def sandbox_step(self) -> str | None:
        """What the user can do about a write that its sandbox blocks; None when that is off."""
        return None

    def extend_session_path(self, folder: Path) -> None:
        """From the start-up hook: let the agent's commands find the programs in this folder."""
        return

    # Transcripts. Reading one raises OSError if the file cannot be read, and passes over any line that cannot.
    # A host imports its readers only when asked to read, as a hook has no time to load them.

    def transcripts(self) -> list[Path]:
        """Subagents' too."""
        return []

    def sessions(self) -> list[list[Path]]:
        """The transcripts, with a session's and its subagents' together where their paths tell."""
        return [[path] for path in self.transcripts()]

    def turns(self, path: Path) -> Iterable["Turn"]:
        """What a person typed, in order."""
        return ()

    def calls(self, path: Path) -> Iterable["Activity"]:
        """The agents' calls, in order, with the ends of their turns and the compactions between them."""
        return ()

    # Hooks

    @property
    def settings_file(self) -> Path | None:
        """Where its hooks are registered."""
        return None

    @property
    def hooks(self) -> tuple[Hook, ...]:
        return self.brief_hooks + self.guard_hooks

    def plugin_enabled(self) -> bool:
        return False

    def project_plugin_runs(self) -> bool:
        """Whether this project's own settings enable our plugin. The other answers here hold for every project."""
        return False

    def briefs_here(self) -> bool:
        return self.briefs() or self.project_plugin_runs()

    def registered(self, hooks: Iterable[Hook]) -> list[str]:
        """The command lines in its settings that run one of these."""
        from feedback_tools.hosts import hook_file

        return hook_file.registered(self.settings_file, hooks) if self.settings_file else []

    def hooks_are_off(self) -> bool:
        """Whether its settings keep every hook from running."""
        return False

    def runs(self, hook: Hook) -> bool:
        """False also for one that is registered, and that it will skip."""
        return bool(self.registered([hook])) and not self.hooks_are_off()

    def awaits_trust(self) -> bool:
        """Whether it skips a hook of ours that the user has not yet trusted. One of the grants then says so."""
        return False

    def enforces_guards(self) -> bool:
        return bool(self.guard_hooks) and all(map(self.runs, self.guard_hooks))

    def briefs(self) -> bool:
        """Whether its agent gets the brief at start."""
        return any(self.runs(hook) for hook in self.brief_hooks if hook.event == "SessionStart")

    def briefs_subagents(self) -> bool:
        return any(self.runs(hook) for hook in self.brief_hooks if hook.event == "SubagentStart")

    def context_reply(self, event: str | None, text: str) -> str:
        """What a hook prints at this event, for the agent to get the text."""
        return text

    def require_valid_settings(self) -> None:
        return


class MemoryHost(Host):
    """A host with a rules folder, whose auto memory we migrate."""

    index_limit: IndexLimit
    separate_stores_step: str  # what to do about projects that share a memory store by accident

    @property
    @abstractmethod
    def rules_folder(self) -> Path: ...

    @property
    @abstractmethod
    def projects_root(self) -> Path:
        """The folder under which each project's memory store usually lies."""

    @abstractmethod
    def memory_stores(self) -> list[MemoryStore]: ...

    @abstractmethod
    def memory_stores_copied_to(self, folder: Path) -> list[MemoryStore]: ...

    @abstractmethod
    def usual_memory_folder(self, slug: str) -> Path: ...

    @abstractmethod
    def slug_of(self, path: str) -> str:
        """Its name for a project."""

    @abstractmethod
    def portable_slug(self, slug: str) -> str:
        """The slug as a store holds it: naming no user, and the same on every machine."""

    @abstractmethod
    def other_homes(self, stores: Iterable[MemoryStore] = ()) -> list[str]:
        """The user's home folders on other machines, going by its own projects and by those of these memory stores."""

    @abstractmethod
    def slugs_loaded_in(self, folders: list[Path]) -> list[str]:
        """Of the memory stores that a session may load, given its project's root, working tree and own folder."""

    @abstractmethod
    def gives_slug(self, slug: str) -> bool:
        """Whether a session started as we were could get this slug, in some folder."""

    @abstractmethod
    def session_folder_around(self, folder: Path) -> Path | None:
        """Where the session that runs us started, if that is this folder or one above it."""

    @abstractmethod
    def known_project_around(self, folder: Path) -> Path | None:
        """The nearest folder, from this one up, in which it has had a session. Never the home folder."""

    @abstractmethod
    def note_project(self, folder: Path) -> None:
        """Add a project to its history, as a session there would. For sample data."""
