"""Gemini CLI's parts."""

from contextlib import suppress
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.hosts import json_file
from feedback_tools.hosts.hook_file import HookFile
from feedback_tools.hosts.host import Grant, Guidance, GuidancePlaces, Hook, Host, Transcripts

_GUARD = "guard --hook --host gemini"


def make(env: Env) -> Host:
    config = env.path(env.variables.get("GEMINI_CLI_HOME") or "~") / ".gemini"
    parts = GeminiGuidance(env, config), GeminiHooks(env, config), GeminiTranscripts(env, config)
    return Host(env, "gemini", "Gemini CLI", config, config.with_name(".agents") / "skills", *parts)


class GeminiGuidance(Guidance):
    follows_imports = True

    @property
    def block_files(self) -> tuple[Path, ...]:
        return (self.config / "GEMINI.md",)

    def of_user(self) -> GuidancePlaces:
        general = tuple(self.config / name for name in self._file_names())
        return GuidancePlaces(general, (self.config, self.config.with_name(".agents")))

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        general = tuple(level / name for name in self._file_names() for level in levels)
        return GuidancePlaces(general, self.project_folders(levels, ".gemini", ".agents"))

    def memory_files(self, folder: Path | None) -> list[Path]:
        found = []
        for memories in sorted(self.config.glob("tmp/*/memory")):
            with suppress(OSError):
                if not folder or folder.is_relative_to(
                    text.decode(files.read(memories.with_name(".project_root"))).strip()
                ):
                    found += sorted(memories.glob("*.md"))
        return found

    def _file_names(self) -> list[str]:
        return list(dict.fromkeys(["GEMINI.md", *_listed(self.config, "context", "fileName")]))


class GeminiHooks(HookFile):
    brief = tuple(Hook(event, "brief --hook --host gemini") for event in ("SessionStart", "BeforeAgent"))
    guards = (
        Hook("BeforeTool", _GUARD),
        Hook("AfterTool", _GUARD),
        Hook("AfterAgent", _GUARD),
        Hook("PreCompress", _GUARD, matcher="manual"),  # "auto" fires before every request
        Hook("BeforeAgent", _GUARD),
    )
    enable_step = "switch them on under hooksConfig in settings.json"

    def are_off(self) -> bool:
        """Also if some of ours are listed as disabled."""
        disabled = set(_listed(self.config, "hooksConfig", "disabled"))
        return not disabled.isdisjoint(self.registered(self.every)) or self.setting("hooksConfig", "enabled") is False

    def awaits_trust(self) -> bool:
        return bool(self.registered(self.every)) and not self._trusts_this_folder()

    def grants_needed(self) -> list[Grant]:
        finding = f"Gemini CLI does not trust {self.env.tilde(self.env.cwd)}, so no hook runs there: no brief, no guard"
        step = "start gemini there, and trust the folder when it asks, or under /permissions"
        return [Grant("trust", finding, step)] if self.awaits_trust() else []

    def _trusts_this_folder(self) -> bool:
        """The longest entry that covers it decides. With none, the home folder passes, since it is no project."""
        env, here = self.env, files.real(self.env.cwd)
        if (forced := env.variables.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
            return forced == "true"
        if self.setting("security", "folderTrust", "enabled") is False:
            return True
        chosen = env.variables.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        levels = json_file.peek(env.path(chosen) if chosen else self.config / "trustedFolders.json")
        for name in sorted(levels, key=len, reverse=True):
            if here.is_relative_to(files.real(Path(name).parent if levels[name] == "TRUST_PARENT" else Path(name))):
                return levels[name] in ("TRUST_FOLDER", "TRUST_PARENT")
        return here == files.real(env.home)


class GeminiTranscripts(Transcripts):
    reader = "feedback_tools.hosts.gemini.transcript"

    def files(self) -> list[Path]:
        projects = self.config / "tmp"
        chats = {*projects.glob("*/chats/session-*.jsonl"), *projects.glob("*/chats/*/*.jsonl")}
        older = [*projects.glob("*/chats/session-*.json"), *projects.glob("*/chats/*/*.json")]
        # Resuming an older chat copies it into the newer form, and leaves it there.
        return sorted(chats.union(path for path in older if path.with_suffix(".jsonl") not in chats))

    def session_of(self, path: Path) -> object:
        """A session's file ends with the start of its id, and its subagents' folder has the whole id."""
        folder = path.parent
        return (folder, path.stem[-8:]) if folder.name == "chats" else (folder.parent, folder.name[:8])


def _listed(config: Path, *keys: str) -> list[str]:
    """A setting that is one text, or a list of them."""
    value = json_file.value_at(json_file.peek(config / "settings.json"), *keys)
    return [each for each in (value if isinstance(value, list) else [value]) if each and isinstance(each, str)]
