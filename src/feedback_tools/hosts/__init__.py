"""The agents' clients. Nothing outside this package knows a host's paths, variables or JSON.

A host is a name in `NAMES` and a folder of that name, loaded when it is asked for:
`__init__.py` knows its variables (`session`, `sandbox_step`), `host.py` puts its parts together (`make`),
and `hooks.py` speaks to its hooks.
The guard hook passes through every `__init__.py` here, so they import nothing until they are called.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from pathlib import Path
    from types import ModuleType

    from feedback_tools.base.env import Env
    from feedback_tools.hosts.claude.memories import Memories
    from feedback_tools.hosts.host import Host

NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "agents")
DEFAULT = NAMES[0]  # of the option --host
# Cursor runs the default host's hooks with input of its own, which has this key. It may block on an empty reply.
STRANGERS_KEY = "cursor_version"

_made: dict[str, Host] = {}


def named(env: Env, name: str) -> Host:
    """The host, made once for as long as the environment is the same."""
    host = _made.get(name)
    if host is None or host.env is not env:
        host = _made[name] = _module(f"{name}.host").make(env)
    return host


def every(env: Env) -> list[Host]:
    return [named(env, name) for name in NAMES]


def with_memories(env: Env) -> Host:
    """The host whose auto memory we migrate."""
    return next(host for name in NAMES if (host := named(env, name)).memories)


def memories(env: Env) -> Memories:
    return next(part for name in NAMES if (part := named(env, name).memories))


def dialect(name: str) -> ModuleType:
    """The module that reads the input of this host's hooks, and writes their replies."""
    return _module(f"{name}.hooks")


def of_hook(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The host that a hook's command line is for, and the line's other arguments. None if another line serves it."""
    if arguments[-2:-1] == ["--host"]:
        return arguments[-1], arguments[:-2]
    if os.environ.get("COPILOT_PROJECT_DIR") and not os.environ.get("CLAUDECODE"):  # it runs Claude Code's hooks too
        return None if _module("copilot").has_own_hooks() else "copilot", arguments
    return DEFAULT, arguments


def rules_folders(env: Env) -> list[Path]:
    return [folder for host in every(env) if (folder := host.guidance.rules_folder)]


def install_command(host: Host) -> str:
    return "feedback-tools install" if host.name == DEFAULT else f"feedback-tools install --host {host.name}"


def environment(
    variables: Mapping[str, str], cwd: Path, warn: Callable[[str], None], progress: Callable[[str], None]
) -> Env:
    """The environment, with what the host that runs us tells of its session."""
    from dataclasses import replace

    from feedback_tools.base.env import Env

    env = Env.read(variables, cwd, warn, progress)
    sessions = {name: _module(name).session(env) for name in NAMES}
    # A host that another started has the variables of both, and it is mostly the first that starts others.
    running = next((name for name in reversed(NAMES) if sessions[name] is not None), DEFAULT)
    return replace(
        env,
        session=sessions[running] or None,
        harness=None if running == DEFAULT else running,
        sandbox_step=next(filter(None, (_module(name).sandbox_step(env) for name in NAMES)), None),
    )


def _module(name: str) -> ModuleType:
    return __import__(f"{__name__}.{name}", fromlist=["__name__"])  # importlib is one more import for the guard hook
