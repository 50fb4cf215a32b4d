"""The folders of this machine as they are now, for the guard hook."""

import os

from feedback_tools.guards.call import Places
from feedback_tools.hook.scope_answers import ScopeAnswers

_ON_BRANCH = "ref: refs/heads/"


class LivePlaces(Places):
    """`store.checkouts` knows more of git, but is too slow to import before every edit."""

    def __init__(self, home: str, started_in: str | None, session: str, answers: ScopeAnswers) -> None:
        self.home = home
        self._started_in = started_in
        self._session = session
        self._answers = answers

    def root(self, folder: str) -> str | None:
        if top := _top_of(folder):
            return top
        return self._started_in if self._started_in in _upwards_from(folder) else None

    def branch(self, folder: str) -> str | None:
        top = _top_of(folder) if os.path.isdir(folder) else None
        if not top:
            return None
        head = _line_of(os.path.join(_git_folder_of(top), "HEAD"))
        return head.removeprefix(_ON_BRANCH) if head.startswith(_ON_BRANCH) else None

    def in_scope(self, repos: tuple[str, ...], folder: str) -> bool:
        """Asked only of a guard that would otherwise act."""
        known = self.root(folder) or folder
        if not os.path.isdir(known):
            return False
        real = os.path.realpath(folder if _top_of(folder) else known)
        top = _top_of(real)
        session = None if top else self._session  # outside git, a folder's project is where the session began
        config = _config_of(_git_folder_of(top) if top else real)
        question = [repos, real, top, config, _stamp_of(config), session, self.home, _stamp_of(__file__)]
        return self._answers.to(question, lambda: _applies(repos, real, known))


def _applies(repos: tuple[str, ...], folder: str, cwd: str) -> bool:
    from pathlib import Path

    from feedback_tools import hosts
    from feedback_tools.hosts.projects import project_at
    from feedback_tools.records.projects import Scope

    env = hosts.environment(dict(os.environ), Path(cwd), warn=lambda _: None, progress=lambda _: None)
    return Scope(repos).applies_in(project_at(env, Path(folder)))


def _git_folder_of(top: str) -> str:
    marker = os.path.join(top, ".git")
    if os.path.isfile(marker):  # in a worktree or a submodule, it points to the folder
        return os.path.join(top, _line_of(marker).removeprefix("gitdir: "))
    return marker


def _config_of(git_folder: str) -> str:
    """The file that names the remotes. Worktrees share one."""
    return os.path.join(git_folder, _line_of(os.path.join(git_folder, "commondir")), "config")


def _stamp_of(path: str) -> list[int]:
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino]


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
