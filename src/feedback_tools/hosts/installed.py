"""Which hosts we are installed in."""

from contextlib import suppress
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, markdown, text
from feedback_tools.base.env import Env
from feedback_tools.hosts.host import Host


def installed_hosts(env: Env) -> list[Host]:
    """Those that get rules. Before any install, the one whose memories we migrate."""
    return list(filter(_is_installed, hosts.every(env))) or [hosts.with_memories(env)]


def _is_installed(host: Host) -> bool:
    has_rulebook = host.guidance.rules_folder is not None and any(host.guidance.rules_folder.glob("*.md"))
    has_hooks = host.hooks.has_plugin() or bool(host.hooks.registered(host.hooks.every))
    return has_rulebook or has_hooks or any(map(has_block, host.guidance.block_files))


def has_block(path: Path) -> bool:
    """Whether a guidance file holds our block."""
    with suppress(OSError):
        return markdown.BEGIN in text.decode(files.read(path))
    return False
