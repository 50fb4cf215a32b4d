"""Claude Code, behind the protocol."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from feedback_tools.base import files
from feedback_tools.hosts import hook_replies, json_file
from feedback_tools.hosts.claude import folders, homes, hook_settings, memory_stores, projects, settings, slugs
from feedback_tools.hosts.hook_lines import Hook
from feedback_tools.hosts.protocol import GuidancePlaces, IndexLimit, MemoryHost
from feedback_tools.memories.memory import MemoryStore

if TYPE_CHECKING:
    from feedback_tools.hosts.transcripts import Activity, Turn

_PROJECT_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_SANDBOX_STEP = (
    'The host\'s sandbox blocks this write. The user can allow it in settings.json: add "feedback-tools *" to '
    "sandbox.excludedCommands (for calls without a heredoc, pipe or redirect), or, for captures alone, add ~/.agents "
    "and ~/.local to sandbox.filesystem.allowWrite."
)


class ClaudeCode(MemoryHost):
    name = "claude"
    title = "Claude Code"
    index_limit = IndexLimit(lines=200, size=25_000)
    brief_hooks = (hook_settings.SESSION_BRIEF, hook_settings.SUBAGENT_BRIEF)
    guard_hooks = hook_settings.GUARDS
    enable_hooks_step = "remove disableAllHooks from settings.json"
    separate_stores_step = "give one of them its own autoMemoryDirectory"

    @property
    def config(self) -> Path:
        return folders.config(self.env)

    @property
    def rules_folder(self) -> Path:
        return self.config / "rules" / "feedback-tools"

    def user_rule_files(self) -> list[Path]:
        return [path for path in (self.config / "rules").rglob("*.md") if path.is_file()]

    def user_guidance(self) -> GuidancePlaces:
        plugins = list(settings.plugin_folders(self.env))
        return GuidancePlaces(
            general=(self.config / "CLAUDE.md", self.config / "AGENTS.md"),
            folders=(self.config, *plugins),
            rulebook_folders=tuple(plugin / "rulebooks" for plugin in plugins),
        )

    def project_guidance(self, levels: list[Path]) -> GuidancePlaces:
        general: list[Path] = []
        for level in levels:
            general += [level / name for name in _PROJECT_FILES]
            if level != self.env.home:  # there it is a config folder, which may not be the one in use
                general.append(level / ".claude" / "CLAUDE.md")
        own = [level / ".claude" for level in levels if not self.env.home.is_relative_to(level)]
        return GuidancePlaces(tuple(general), tuple(own))

    def session(self) -> str | None:
        return self.env.variables.get("CLAUDE_CODE_SESSION_ID") or None

    def sandbox_step(self) -> str | None:
        return _SANDBOX_STEP if self.env.variables.get("SANDBOX_RUNTIME") == "1" else None

    def extend_session_path(self, folder: Path) -> None:
        if script := self.env.variables.get("CLAUDE_ENV_FILE"):  # sourced before each command
            with open(script, "a", encoding="utf-8") as file:
                file.write(f'export PATH="$PATH":{shlex.quote(folder.as_posix())}\n')

    def transcripts(self) -> list[Path]:
        root = self.projects_root
        return sorted([*root.glob("*/*.jsonl"), *root.glob("*/*/subagents/**/agent-*.jsonl")])

    def sessions(self) -> list[list[Path]]:
        by_session: dict[tuple[str, str], list[Path]] = {}
        for path in self.transcripts():
            project, session, *_ = path.relative_to(self.projects_root).parts
            by_session.setdefault((project, session.removesuffix(".jsonl")), []).append(path)
        return list(by_session.values())

    def turns(self, path: Path) -> Iterable["Turn"]:
        from feedback_tools.hosts.claude.transcript import turns

        return turns.read(path)

    def calls(self, path: Path) -> Iterable["Activity"]:
        from feedback_tools.hosts.claude.transcript import calls

        return calls.read(path)

    @property
    def settings_file(self) -> Path:
        return folders.settings_file(self.env)

    def plugin_enabled(self) -> bool:
        return hook_settings.plugin_enabled(self.env)

    def project_plugin_runs(self) -> bool:
        return hook_settings.project_plugin_runs(self.env)

    def registered(self, hooks: Iterable[Hook]) -> list[str]:
        return [line for hook in hooks for line in hook_settings.registered(self.env, hook)]

    def hooks_are_off(self) -> bool:
        return hook_settings.all_disabled(self.env)

    def runs(self, hook: Hook) -> bool:
        return hook_settings.runs(self.env, hook)

    def context_reply(self, event: str | None, text: str) -> str:
        """A session's start takes plain text, and a subagent's only JSON."""
        return hook_replies.context_as_json(event, text) if event == "SubagentStart" else text

    def require_valid_settings(self) -> None:
        json_file.read(self.settings_file)

    @property
    def projects_root(self) -> Path:
        return self.config / "projects"

    def memory_stores(self) -> list[MemoryStore]:
        return memory_stores.on_machine(self.env)

    def memory_stores_copied_to(self, folder: Path) -> list[MemoryStore]:
        return memory_stores.copied(folder)

    def usual_memory_folder(self, slug: str) -> Path:
        return files.real(self.config) / "projects" / slug / "memory"

    def slug_of(self, path: str) -> str:
        return slugs.slug_of(path)

    def portable_slug(self, slug: str) -> str:
        return slugs.portable_slug(slug, self.env.home)

    def other_homes(self, stores: Iterable[MemoryStore] = ()) -> list[str]:
        return homes.elsewhere(self.env, stores)

    def slugs_loaded_in(self, folders: list[Path]) -> list[str]:
        return memory_stores.slugs_loaded_in(self.env, folders)

    def gives_slug(self, slug: str) -> bool:
        return slugs.is_of_a_path(slug) or slug == memory_stores.chosen_slug(self.env)

    def session_folder_around(self, folder: Path) -> Path | None:
        started_in = projects.session_folder(self.env)
        return started_in if started_in and folder.is_relative_to(started_in) else None

    def known_project_around(self, folder: Path) -> Path | None:
        return projects.known_around(self.env, folder)

    def note_project(self, folder: Path) -> None:
        with open(self.config / "history.jsonl", "a", encoding="utf-8") as history:
            history.write(json.dumps({"project": str(folder)}) + "\n")
