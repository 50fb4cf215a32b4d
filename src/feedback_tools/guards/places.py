"""Where a moment happens: its paths, the checkouts and projects that hold them, and globs over them."""

import posixpath
import re
from functools import lru_cache
from os.path import isdir, realpath

from feedback_tools.base import checkouts
from feedback_tools.guards.guard import fits_glob
from feedback_tools.guards.moment import Moment


class Places:
    """The folders of one session, as they are on this machine now. Each is looked at once, and only if asked about."""

    is_live = True  # files and links are as the moment found them

    def __init__(self, home: str, started_in: str | None = None) -> None:
        self.home = home
        self.started_in = started_in
        self._tops: dict[str, str | None] = {}
        self._names: dict[str, list[str]] = {}
        self._scopes: dict[tuple[tuple[str, ...], str], bool] = {}

    def resolved(self, path: str | None, moment: Moment) -> str | None:
        """An absolute path, if that can be told."""
        if path is None:
            return None
        path = posixpath.join(moment.folder or "", self._from_home(path))
        return posixpath.normpath(path) if posixpath.isabs(path) else None

    def names_of(self, path: str) -> list[str]:
        """An absolute path, and the file that it leads to through any links."""
        if path not in self._names:
            real = realpath(path) if self.is_live and path.isprintable() else path
            self._names[path] = list(dict.fromkeys([path, real]))
        return self._names[path]

    def root(self, folder: str) -> str | None:
        """The top of the checkout that holds this folder, which need not exist. Without git, the session's start."""
        if folder not in self._tops:
            self._tops[folder] = checkouts.top_of(folder)
        return self._tops[folder] or (self.started_in if lies_in(folder, self.started_in) else None)

    def branch(self, folder: str) -> str | None:
        return checkouts.branch_of(folder) if isdir(folder) else None

    def can_work_in(self, folder: str) -> bool:
        return isdir(self.root(folder) or folder)

    def in_scope(self, repos: tuple[str, ...], folder: str) -> bool:
        """Whether a rule with these `repos` applies there."""
        if (repos, folder) not in self._scopes:
            self._scopes[repos, folder] = self.can_work_in(folder) and self._is_covered(repos, folder)
        return self._scopes[repos, folder]

    def _is_covered(self, repos: tuple[str, ...], folder: str) -> bool:
        real = realpath(folder if checkouts.top_of(folder) else self.root(folder) or folder)
        remotes = [
            self._spelt(each) if checkouts.is_folder(each) else each for each in checkouts.remotes_of(real).every
        ]
        folders = checkouts.project_folders(real) if any(map(checkouts.is_folder, repos)) else []
        return checkouts.repos_cover(repos, list(map(self._spelt, folders)), remotes)

    def _spelt(self, folder: str) -> str:
        """As a record holds it. This takes longer than all the rest, so it is done only where it matters."""
        from feedback_tools.base.homes import in_name

        spelt = in_name(folder, (self.home, self.home.replace("\\", "/")))
        return spelt.replace("\\", "/") if spelt.startswith("~") else spelt

    def is_matched(self, path: str, globs: tuple[str, ...], moment: Moment) -> bool:
        """Whether one of the globs covers this absolute path, and no `!` one. Most start at its project's root."""
        root = self.root(posixpath.dirname(path)) or moment.folder or ""
        within = path.removeprefix(root.rstrip("/") + "/") if lies_in(path, root) else None

        def covers(glob: str) -> bool:
            subject = path if glob.startswith(("/", "~/")) else within
            return bool(subject and _covers(self._from_home(glob), subject))

        included = [glob for glob in globs if glob[0] != "!"] or ["**"]
        return any(map(covers, included)) and not any(covers(glob[1:]) for glob in globs if glob[0] == "!")

    def _from_home(self, path: str) -> str:
        return self.home + path[1:] if path.partition("/")[0] == "~" else path


def lies_in(path: str, folder: str | None) -> bool:
    return bool(folder and f"{path}/".startswith(folder.rstrip("/") + "/"))


@lru_cache(maxsize=4096)  # a session edits the same files again and again
def _covers(glob: str, path: str) -> bool:
    """`*` stays within a name, `**` spans folders, `{a,b}` is either, and a folder covers all that it holds.

    A glob with no slash before its end is found at any depth.
    """
    if "{" in glob and (choice := re.search(r"\{([^{}]*,[^{}]*)\}", glob)):
        return any(_covers(glob.replace(choice[0], option, 1), path) for option in choice[1].split(","))
    glob = glob.rstrip("/")
    if "/" not in glob:
        glob = f"**/{glob}"
    return _leads(glob.removeprefix("./").split("/"), path.split("/"))


def _leads(globs: list[str], names: list[str]) -> bool:
    if not globs:
        return True
    if globs[0] == "**":
        return any(_leads(globs[1:], names[skipped:]) for skipped in range(len(names)))
    if not names or not fits_glob(names[0], globs[0]):
        return False
    # `docs/*` or `*.js` means files, and not all that lies in a folder with such a name.
    if len(globs) == 1 and "*" in globs[0]:
        return len(names) == 1
    return _leads(globs[1:], names[1:])
