"""A project, and which origins lie in it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from feedback_tools.records.origins import Origin
from feedback_tools.records.remotes import owner_and_name

_ON_A_DRIVE = re.compile(r"[A-Za-z](?::|--)")


class Project(NamedTuple):
    """As this machine knows it, with every name spelt as a record would hold it."""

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
        return _is_among(origin.project, self._folders()) or _is_among(origin.memory_store, self.memory_stores)

    def keys(self) -> set[str]:
        """To look origins up by: every origin that it holds has one of these among its `keys_of`."""
        return _keys(*self._folders(), *self._repos(), self.remote, *self.remotes, *self.memory_stores)

    def _has_remote_of(self, origin: Origin) -> bool:
        if origin.remote:
            return bool(_keys(origin.remote) & _keys(self.remote, *self.remotes))
        return bool(_keys(origin.repo) & _keys(*self._repos()))

    def _folders(self) -> list[str | None]:
        return [self.folder, *self.other_folders]

    def _repos(self) -> list[str | None]:
        return [self.repo, *map(owner_and_name, self.remotes)]


def keys_of(origin: Origin) -> set[str]:
    return _keys(origin.project, origin.repo, origin.remote, origin.memory_store)


def comparable(name: str) -> str:
    """A project's path or slug. Windows records them in either case, and with either slash."""
    return _key(name) if _ON_A_DRIVE.match(name) else name


def _is_among(name: str | None, names: Iterable[str | None]) -> bool:
    return name is not None and comparable(name) in {comparable(each) for each in names if each}


def _keys(*names: str | None) -> set[str]:
    return {_key(name) for name in names if name}


def _key(name: str) -> str:
    return name.casefold().replace("\\", "/")
