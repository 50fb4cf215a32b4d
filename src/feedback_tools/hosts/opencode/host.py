"""OpenCode's parts."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from feedback_tools.base import files, text
from feedback_tools.base.env import Env
from feedback_tools.hosts import json_file
from feedback_tools.hosts.hook_file import line_of
from feedback_tools.hosts.host import (
    Guidance,
    GuidancePlaces,
    Hook,
    HookChange,
    Hooks,
    Host,
    InstallStatus,
    Transcripts,
)

_GUARDED_EVENTS = ("PreToolUse", "PostToolUse", "Stop", "PreCompact", "UserPromptSubmit")
_PLUGIN = r"(?s)// feedback-tools (?P<digest>\w+)\n(?P<body>const HOOKS = (?P<programs>[^\n]*)\n.*)"


def make(env: Env) -> Host:
    config = env.path(env.variables.get("XDG_CONFIG_HOME") or "~/.config") / "opencode"
    parts = OpenCodeGuidance(env, config), OpenCodePlugin(env, config), OpenCodeTranscripts(env, config)
    return Host(env, "opencode", "OpenCode", config, env.home / ".agents" / "skills", *parts)


class OpenCodeGuidance(Guidance):
    @property
    def block_files(self) -> tuple[Path, ...]:
        """Our plugin loads it. An AGENTS.md here would keep OpenCode from loading ~/.claude/CLAUDE.md."""
        return (self.config / "feedback-tools.md",)

    def of_user(self) -> GuidancePlaces:
        own = self.config / "AGENTS.md"
        general = own if own.exists() else self.env.home / ".claude" / "CLAUDE.md"
        return GuidancePlaces((general, *self.block_files), (self.config, self.env.home / ".agents"))

    def of_project(self, levels: list[Path]) -> GuidancePlaces:
        name = "AGENTS.md" if any((level / "AGENTS.md").exists() for level in levels) else "CLAUDE.md"
        general = tuple(level / name for level in levels)
        return GuidancePlaces(general, self.project_folders(levels, ".opencode", ".agents"))


class OpenCodePlugin(Hooks):
    """Its first line is a digest of the rest, and its second names the program for each subcommand that it runs."""

    brief = tuple(
        Hook(event, "brief --hook --host opencode") for event in ("SessionStart", "SubagentStart", "UserPromptSubmit")
    )
    guards = tuple(Hook(event, "guard --hook --host opencode") for event in _GUARDED_EVENTS)

    @property
    def file(self) -> Path:
        return self.config / "plugins" / "feedback-tools.js"

    def registered(self, hooks: Iterable[Hook]) -> list[str]:
        programs = self._programs() or {}
        return [line_of(hook._replace(program=programs[_job(hook)])) for hook in hooks if _job(hook) in programs]

    def change(self, hooks: Sequence[Hook], *, wanted: bool, dry_run: bool, own_file: bool) -> HookChange:
        """The plugin also brings the rules, so it goes only when every hook is removed at once."""
        before, programs = self._source(), self._programs()
        if programs is None:
            note = f"{self.env.tilde(self.file)} is not as we wrote it, so it stays. Delete it, and run this again."
            return HookChange(InstallStatus.EDITED, (note,))
        named = {_job(hook): hook.program for hook in hooks}
        after = _plugin(programs | named if wanted else {job: programs[job] for job in programs.keys() - named})
        if not wanted and tuple(hooks) == self.every:
            after = ""
        if after == before:
            return HookChange(InstallStatus.CURRENT)
        if after and not dry_run:
            files.write(self.file, after.encode())
        elif not dry_run:
            files.remove(self.file)
        return HookChange(InstallStatus.REFRESHED if programs.keys() & named else InstallStatus.NEW)

    def _source(self) -> str:
        return text.decode(files.read_if_present(self.file) or b"").replace("\r\n", "\n")

    def _programs(self) -> dict[str, str] | None:
        """None if the file is not as we wrote it."""
        if not (source := self._source()):
            return {}
        parts = re.fullmatch(_PLUGIN, source)
        is_intact = parts and parts["digest"] == files.digest(parts["body"].encode())
        return json_file.parse(self.file, parts["programs"]) if parts and is_intact else None


def _job(hook: Hook) -> str:
    return hook.subcommand.split()[0]


def _plugin(programs: dict[str, str]) -> str:
    code = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    body = f"const HOOKS = {json.dumps(programs, sort_keys=True)}\n{code}"
    return f"// feedback-tools {files.digest(body.encode())}\n{body}"


class OpenCodeTranscripts(Transcripts):
    """Sessions are rows of a database. A path is DATABASE/SESSION, or DATABASE/SESSION/SUBAGENT."""

    reader = "feedback_tools.hosts.opencode.transcript"

    def files(self) -> list[Path]:
        data = self.env.path(self.env.variables.get("XDG_DATA_HOME") or "~/.local/share") / "opencode"
        if not (databases := sorted(data.glob("opencode*.db"))):
            return []
        from feedback_tools.hosts.opencode.transcript import sessions_in

        return [path for database in databases for path in sessions_in(database)]

    def session_of(self, path: Path) -> object:
        return path.parent if path.parent.parent.suffix == ".db" else path

    def version(self, path: Path) -> tuple[int, int]:
        from feedback_tools.hosts.opencode.transcript import version

        return version(path)
