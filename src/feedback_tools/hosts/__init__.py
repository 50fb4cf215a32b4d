"""The agents' clients. Nothing outside this package knows a host's paths, variables or JSON.

To add a host, write a module with a subclass of `protocol.Host`, and name that in `_HOSTS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.hosts.agents import Agents
from feedback_tools.hosts.claude.host import ClaudeCode
from feedback_tools.hosts.codex.host import Codex
from feedback_tools.hosts.gemini.host import Gemini
from feedback_tools.hosts.protocol import Host, MemoryHost

_HOSTS: tuple[type[Host], ...] = (ClaudeCode, Codex, Gemini, Agents)
NAMES = tuple(host.name for host in _HOSTS)
DEFAULT = ClaudeCode.name
EXPLAINED = {host.name: host.explanation for host in _HOSTS if host.explanation}


def default(env: Env) -> MemoryHost:
    return ClaudeCode(env)


def every(env: Env) -> list[Host]:
    return [host(env) for host in _HOSTS]


def named(env: Env, name: str) -> Host:
    return next(host for host in every(env) if host.name == name)


def install_command(host: Host) -> str:
    return "feedback-tools install" if host.name == DEFAULT else f"feedback-tools install --host {host.name}"


def environment(
    variables: Mapping[str, str], cwd: Path, warn: Callable[[str], None], progress: Callable[[str], None]
) -> Env:
    """The environment, with what the host that runs us tells of its session."""
    env = Env.read(variables, cwd, warn, progress)
    hosts = every(env)
    # A host that another started has the variables of both, and it is mostly the default one that starts others.
    running = next((host for host in reversed(hosts) if host.runs_us()), default(env))
    return replace(
        env,
        session=running.session(),
        harness=None if running.name == DEFAULT else running.name,
        sandbox_step=next(filter(None, (host.sandbox_step() for host in hosts)), None),
    )
