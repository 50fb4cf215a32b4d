"""What can still be told of the folders in which a past session worked."""

import os
from functools import cache
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.guards.call import Places
from feedback_tools.hosts.transcripts import Moment
from feedback_tools.reach.places import project_at
from feedback_tools.records.project import Project
from feedback_tools.records.scope import Scope
from feedback_tools.store import checkouts


class PastPlaces(Places):
    """A folder may be gone, and its branch has moved on, so the transcript's word comes before the disk's."""

    def __init__(self, env: Env, first: Moment) -> None:
        self.env = env
        self.home = str(env.home)
        self.started_in = first.cwd
        self.now = first
        self._projects: dict[str, Project] = {}

    def root(self, folder: str) -> str | None:
        if top := _top_of(folder):
            return top
        holders = filter(None, (self.started_in, self.now.cwd))
        return next((holder for holder in holders if f"{folder}/".startswith(f"{holder}/")), None)

    def branch(self, folder: str) -> str | None:
        """Only that of the checkout in which the agent stood was recorded."""
        return self.now.branch if self.now.cwd and self.root(folder) == self.root(self.now.cwd) else None

    def in_scope(self, repos: tuple[str, ...], folder: str) -> bool:
        if not _is_usable(folder):
            return False
        root = self.root(folder) or folder
        if root not in self._projects:
            self._projects[root] = project_at(self.env, Path(root))
        return Scope(repos).applies_in(self._projects[root])


@cache
def _top_of(folder: str) -> str | None:
    top = checkouts.top_of(Path(folder)) if _is_usable(folder) else None
    return str(top) if top else None


def _is_usable(folder: str) -> bool:
    return os.path.isabs(folder) and "\0" not in folder
