"""Git checkouts, read without running git: their folders, their remotes' names, and whether `repos` covers them.

The guard hook imports this, so it imports nothing slow. A folder comes back as it was given: as text or as a Path.
"""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path
    from typing import TypeVar

    Folder = TypeVar("Folder", str, Path)

_LIKE_SCP = r"(?:[^/]*@)?(?P<host>\[[^\]]*\]|[^/\\:]{2,}):(?P<path>.*)"  # one letter is a drive
# Services whose SSH and HTTPS addresses differ by more than the scheme.
_ALIASES = (
    (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
)
_ON_BRANCH = "ref: refs/heads/"
_MOST_CHARS = 1 << 22  # of one of git's files


# Folders


class _Checkout:
    def __init__(self, top: str, own: str, common: str = "") -> None:
        self.top = top  # of this working tree
        self.own = own  # its git folder
        self.shared = os.path.realpath(os.path.join(own, common))  # the git folder of all its worktrees
        self.is_linked = bool(common)  # a worktree beside the main one
        if own == os.path.join(top, ".git"):
            self.shared = own  # which may be a link, and still lies in the checkout

    def root(self) -> str:
        if os.path.basename(self.shared) == ".git":
            return os.path.dirname(self.shared)
        if self.is_linked or re.search(r"(?im)^\s*bare\s*=\s*true", _read(self.shared, "config")):
            return self.shared
        return self.top  # a submodule, or a checkout whose git folder is kept elsewhere


def is_here(path: str) -> bool:
    """Whether a recorded path, perhaps from another system, is a folder on this one."""
    return os.path.isabs(path) and os.path.isdir(path)


def root_of(folder: Folder) -> Folder:
    """The main checkout or bare repository that a folder belongs to; outside git, the folder itself."""
    real = os.path.realpath(folder)
    checkout = _checkout_around(real)
    return type(folder)(checkout.root() if checkout else real)


def top_of(folder: Folder) -> Folder | None:
    """The top of the working tree in which a folder lies; None outside git."""
    checkout = _checkout_around(str(folder))
    return type(folder)(checkout.top) if checkout else None


def project_folders(folder: Folder) -> list[Folder]:
    """The folders by which a project is known from this one: its root first, then the worktree and the folder."""
    return list(dict.fromkeys([root_of(folder), top_of(folder) or root_of(folder), folder]))


def worktrees_of(folder: str) -> list[str]:
    """The linked worktrees that git has on record, of which some may be gone."""
    checkout = _checkout_around(folder)
    try:
        records = [each.path for each in os.scandir(os.path.join(checkout.shared, "worktrees"))] if checkout else []
    except OSError:
        return []
    markers = [os.path.join(each, marker) for each in records if (marker := _read(each, "gitdir"))]
    return [os.path.dirname(os.path.realpath(marker)) for marker in markers]


def branch_of(folder: str) -> str | None:
    checkout = _checkout_around(folder)
    head = _read(checkout.own, "HEAD") if checkout else ""
    return head.removeprefix(_ON_BRANCH) if head.startswith(_ON_BRANCH) else None


def _checkout_around(folder: str) -> _Checkout | None:
    while not (checkout := _checkout_at(folder)) and os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
    return checkout


def _checkout_at(top: str) -> _Checkout | None:
    marker = os.path.join(top, ".git")
    if os.path.isdir(marker):
        return _Checkout(top, marker)
    pointer = _read(top, ".git")  # in a worktree or a submodule, it is a file that points to the folder
    if pointer.startswith("gitdir:"):
        own = os.path.join(top, pointer.removeprefix("gitdir:").strip())
        return _Checkout(top, own, _read(own, "commondir"))
    is_bare = os.path.isfile(os.path.join(top, "HEAD")) and os.path.isdir(os.path.join(top, "objects"))
    return _Checkout(top, top) if is_bare and os.path.basename(top) != ".git" else None


def _read(folder: str | Path, name: str) -> str:
    """Empty unless it is a regular file that can be read, and holds text."""
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(_MOST_CHARS)
    except OSError:
        return ""
    return "" if "\0" in text else text.removeprefix("\ufeff").strip()


# Remotes


class Remotes:
    def __init__(self, repo: str | None = None, own: str | None = None, every: tuple[str, ...] = ()) -> None:
        self.repo = repo  # owner/name of its own
        self.own = own
        self.every = every


def remotes_of(folder: str | Path) -> Remotes:
    checkout = _checkout_around(os.path.realpath(folder))
    if not checkout or not (urls := remotes_in(checkout.shared)):
        return Remotes()
    names = {}
    for name, url in urls.items():
        # The same relative path names different repositories from different checkouts.
        anchored = os.path.normpath(os.path.join(checkout.root(), url)) if url.startswith(".") else url
        names[name] = remote_name(anchored)
    # An `upstream` may be a template that other projects share, so it is the last choice.
    own = min(urls, key=lambda name: (name != "origin", name == "upstream"))
    return Remotes(owner_and_name(urls[own]) or None, names[own] or None, tuple(filter(None, names.values())))


def remotes_in(git_folder: str | Path) -> dict[str, str]:
    """Each remote's URL. Reading the file saves a process, and an inherited GIT_DIR cannot point it elsewhere."""
    remotes: dict[str, str] = {}
    section = ""
    for line in map(str.strip, _read(git_folder, "config").splitlines()):
        key, _, url = map(str.strip, line.partition("="))
        if line.startswith("["):
            section = line.rpartition('"]')[0]
        elif section.startswith('[remote "') and key.lower() == "url" and url:
            remotes.setdefault(section.removeprefix('[remote "'), url.strip('"'))
    return remotes


def remote_name(url: str) -> str:
    """Host and whole path in small letters, with no user, password or port. Of a folder, its path."""
    host, path = _host_and_path(url)
    if not host:
        return _without_suffix(path.replace("\\", "/"))
    name = "/".join([host, *_segments(path)]).lower()
    if name.startswith(("www.", "ssh.", "altssh.")) or "visualstudio" in name:  # else spare compiling them
        for alias, usual in _ALIASES:
            name = re.sub(alias, usual, name)
    return name


def owner_and_name(url: str) -> str:
    """All that the other tools, and our older events, record of a remote."""
    return "/".join(_segments(_host_and_path(url)[1])[-2:])


def _host_and_path(url: str) -> tuple[str, str]:
    plain = re.sub(r"^[\w+.-]+::", "", url) if "::" in url else url  # as in gcrypt::URL
    scheme, slashes, rest = plain.partition("://")
    if slashes and scheme[:1].isalnum() and set(scheme).isdisjoint("/:@\\ "):
        authority, slash, path = rest.rpartition("@")[2].partition("/")
        before, bracket, _ = authority.partition("]")
        return before + bracket if bracket else authority.partition(":")[0], slash + path
    address = re.match(_LIKE_SCP, plain)
    return (address["host"], address["path"]) if address else ("", url)


def _segments(path: str) -> list[str]:
    segments = _without_suffix(path.partition("?")[0]).replace("\\", "/").split("/")
    # Azure DevOps puts `_git` before the name.
    return [segment for segment in segments if segment.strip(".") not in ("", "_git")]


def _without_suffix(path: str) -> str:
    return path.rstrip("/").removesuffix(".git").rstrip("/")


# A rule's `repos`


def repos_cover(repos: Sequence[str], folders: Sequence[str], remotes: Sequence[str]) -> bool:
    """Whether these patterns cover the project that has these folders and remotes, spelt as a record holds them.

    An exclusion wins wherever it stands, and exclusions alone leave every other project.
    """
    if any(_matches(pattern[1:], folders, remotes) for pattern in repos if pattern.startswith("!")):
        return False
    included = [pattern for pattern in repos if not pattern.startswith("!")]
    return not included or any(_matches(pattern, folders, remotes) for pattern in included)


def _matches(pattern: str, folders: Sequence[str], remotes: Sequence[str]) -> bool:
    if pattern == "*":  # also a project with no remote
        return True
    if is_folder(pattern):
        return any(fnmatchcase(comparable(folder), comparable(pattern.rstrip("/"))) for folder in folders)
    return any(fnmatchcase(remote.lower(), remote_name(pattern).lower()) for remote in remotes)


def is_folder(pattern: str) -> bool:
    """Whether a pattern of `repos` names a folder, and not a remote."""
    name = pattern.removeprefix("!")
    return name.startswith(("~", "/")) or (name[:1].isalpha() and name[1:3] in (":/", ":\\"))


def comparable(name: str) -> str:
    """A project's path or slug. Windows records them in either case, and with either slash."""
    return name.casefold().replace("\\", "/") if re.match(r"[A-Za-z](?::|--)", name) else name
