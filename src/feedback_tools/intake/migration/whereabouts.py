"""What the place of a memory store means for moving memories out of it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import checkouts, files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts.projects import slug_of
from feedback_tools.memories.memory import MemoryStore
from feedback_tools.store.folder import Store
from feedback_tools.store.git import Git

# Only this table shows a bind mount from the same disk, which `os.path.ismount` misses.
_MOUNT_TABLE = Path("/proc/self/mountinfo")
_ESCAPED_BYTE = re.compile(rb"\\([0-7]{3})")


def is_tracked(env: Env, source: MemoryStore) -> bool:
    """Whether its project's own repository has it, so that others may be reading these memories."""
    if not _lies_in_its_project(env, source):
        return False
    with suppress(OSError, Problem):  # git is missing
        return bool(Git(env, source.path).ask("-c", "core.fsmonitor=", "ls-files", "--", "."))
    return False


def _lies_in_its_project(env: Env, source: MemoryStore) -> bool:
    root = checkouts.root_of(source.path)
    if root == files.real(env.home):  # a repository of dotfiles is the user's alone
        return False
    if slug_of(str(root)) in source.slugs:
        return True
    projects = [Path(path) for path in source.projects if os.path.isabs(path)]
    return root in map(checkouts.root_of, projects if source.slugs else [*projects, env.cwd])


def warnings(env: Env, sources: list[MemoryStore], tracked: list[MemoryStore], store: Store) -> tuple[str, ...]:
    of_tracked = [_tracked_warning(env, source) for source in tracked]
    return (*of_tracked, *mount_warnings(env, sources, store, _mount_points()))


def _tracked_warning(env: Env, source: MemoryStore) -> str:
    return (
        f"{env.tilde(source.path)} is tracked in its project's repository, so retain is proposed: "
        "a removal there would reach everyone who shares it, and your store does not."
    )


def mount_warnings(env: Env, sources: Iterable[MemoryStore], store: Store, points: list[Path]) -> Iterator[str]:
    """A container keeps what is mounted into it, and loses the rest when it is rebuilt."""
    config = files.real(hosts.with_memories(env).config)
    mounts = {_mount_of(source.path, points) for source in sources if source.slugs}
    for mount in sorted(mounts):
        holds_config = mount.is_relative_to(config) or config.is_relative_to(mount)
        if not holds_config or _mount_of(store.path, points) not in mount.parents:
            continue
        outside = f"the store ({env.tilde(store.path)}) is not"
        if _mount_of(env.state, points) in mount.parents:
            outside = f"the store ({env.tilde(store.path)}) and the trash ({env.tilde(env.state)}) are not"
        yield (
            f"{env.tilde(mount)} is a mount, and {outside}. In a container, the only copies of the lessons will be in "
            "the container, and go with it. Mount the store too, or sync it to a remote: feedback-tools store sync"
        )


def _mount_points() -> list[Path]:
    """None are known on a system other than Linux, which is what containers run."""
    try:
        rows = _MOUNT_TABLE.read_bytes().splitlines()
    except OSError:
        return []
    return [_unescaped(row.split(b" ")[4]) for row in rows]


def _unescaped(field: bytes) -> Path:
    return Path(os.fsdecode(_ESCAPED_BYTE.sub(lambda found: bytes([int(found[1], 8)]), field)))


def _mount_of(path: Path, points: list[Path]) -> Path:
    real = files.real(path)
    return next((folder for folder in (real, *real.parents) if folder in points), Path(real.anchor))
