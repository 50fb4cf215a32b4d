"""The folders of this machine as they are now, for the guard hook."""

import os

from feedback_tools.guards.call import Places

_ON_BRANCH = "ref: refs/heads/"


class LivePlaces(Places):
    """`store.checkouts` knows more of git, but is too slow to import before every edit."""

    def __init__(self, home: str, started_in: str | None) -> None:
        self.home = home
        self._started_in = started_in

    def root(self, folder: str) -> str | None:
        if top := _top_of(folder):
            return top
        return self._started_in if self._started_in in _upwards_from(folder) else None

    def branch(self, folder: str) -> str | None:
        top = _top_of(folder) if os.path.isdir(folder) else None
        if not top:
            return None
        git_folder = os.path.join(top, ".git")
        if os.path.isfile(git_folder):  # in a worktree or a submodule, it points to the folder
            git_folder = os.path.join(top, _line_of(git_folder).removeprefix("gitdir: "))
        head = _line_of(os.path.join(git_folder, "HEAD"))
        return head.removeprefix(_ON_BRANCH) if head.startswith(_ON_BRANCH) else None

    def in_scope(self, repos: tuple[str, ...], folder: str) -> bool:
        """Slow, and asked only of a guard that would otherwise act."""
        from pathlib import Path

        from feedback_tools import hosts
        from feedback_tools.reach.places import project_at
        from feedback_tools.records.scope import Scope

        known = self.root(folder) or folder
        if not os.path.isdir(known):
            return False
        env = hosts.environment(dict(os.environ), Path(known), warn=lambda _: None, progress=lambda _: None)
        return Scope(repos).applies_in(project_at(env, Path(folder if _top_of(folder) else known)))


def _top_of(folder: str) -> str | None:
    return next((each for each in _upwards_from(folder) if os.path.exists(os.path.join(each, ".git"))), None)


def _upwards_from(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) not in ("", folders[-1]):
        folders.append(parent)
    return folders


def _line_of(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.readline().strip()
    except OSError:
        return ""
