"""A project, and which origins lie in it."""

from typing import NamedTuple

from feedback_tools.records.origins import Origin


class Project(NamedTuple):
    """As this machine knows it, with every name spelt as a record would hold it."""

    machine: str
    folder: str | None = None
    repo: str | None = None  # owner/name
    remote: str | None = None  # host and whole path
    remotes: tuple[str, ...] = ()  # all that it has, its own included
    memory_stores: tuple[str, ...] = ()  # the host's names for those that it loads

    def holds(self, origin: Origin) -> bool:
        if origin.repo and self.repo:
            return origin.repo.casefold() == self.repo.casefold()
        if origin.project:
            return origin.project == self.folder
        return origin.memory_store in self.memory_stores

    def keys(self) -> set[str]:
        """To look origins up by: every origin that it holds has one of these among its `keys_of`."""
        return _keys(self.folder, self.repo, *self.remotes, *self.memory_stores)


def keys_of(origin: Origin) -> set[str]:
    return _keys(origin.project, origin.repo, origin.remote, origin.memory_store)


def _keys(*names: str | None) -> set[str]:
    return {name.casefold() for name in names if name}
