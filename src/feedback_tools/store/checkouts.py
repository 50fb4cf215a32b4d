"""Reading a git checkout without running git: its main folder and its remotes."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from feedback_tools.base import files
from feedback_tools.base.text import decode
from feedback_tools.records.remotes import owner_and_name, remote_name

_REMOTE_SECTION = re.compile(r'\[remote "(.+)"\]')
_URL_SETTING = re.compile(r"(?i)url\s*=\s*(.+)")
_BARE = re.compile(r"(?im)^\s*bare\s*=\s*true")


@dataclass(frozen=True)
class _Checkout:
    top: Path  # of this working tree
    git_folder: Path  # the one that all its worktrees share
    linked: bool = False  # a worktree beside the main one


class Remotes(NamedTuple):
    repo: str | None = None  # owner/name of its own
    own: str | None = None
    every: tuple[str, ...] = ()


def is_here(path: str) -> bool:
    """Whether a recorded path, perhaps from another system, is a folder on this one."""
    return os.path.isabs(path) and os.path.isdir(path)


def root_of(folder: Path) -> Path:
    """The main checkout or bare repository that a folder belongs to; outside git, the folder itself."""
    folder = files.real(folder)
    checkout = _checkout_around(folder)
    return _root(checkout) if checkout else folder


def top_of(folder: Path) -> Path | None:
    """The top of the working tree in which a folder lies; None outside git."""
    checkout = _checkout_around(folder)
    return checkout.top if checkout else None


def _root(checkout: _Checkout) -> Path:
    if checkout.git_folder.name == ".git":
        return checkout.git_folder.parent
    if checkout.linked or _BARE.search(_read(checkout.git_folder / "config")):
        return checkout.git_folder
    return checkout.top  # a submodule, or a checkout whose git folder is kept elsewhere


def remotes_of(folder: Path) -> Remotes:
    checkout = _checkout_around(files.real(folder))
    urls = remotes_in(checkout.git_folder) if checkout else {}
    if not checkout or not urls:
        return Remotes()
    # An `upstream` may be a template that other projects share, so it is the last choice.
    own = min(urls, key=lambda name: (name != "origin", name == "upstream"))
    names = {name: remote_name(_anchored(url, checkout)) for name, url in urls.items()}
    return Remotes(owner_and_name(urls[own]) or None, names[own] or None, tuple(filter(None, names.values())))


def _anchored(url: str, checkout: _Checkout) -> str:
    """The same relative path names different repositories from different checkouts."""
    return os.path.normpath(_root(checkout) / url) if url.startswith(".") else url


def remotes_in(git_folder: Path) -> dict[str, str]:
    # Read from the file: it saves a process, and an inherited GIT_DIR cannot point it elsewhere.
    remotes: dict[str, str] = {}
    section = None
    for line in map(str.strip, _read(git_folder / "config").splitlines()):
        if line.startswith("["):
            section = _REMOTE_SECTION.match(line)
        elif section and (url := _URL_SETTING.match(line)):
            remotes.setdefault(section[1], url[1].strip('"'))
    return remotes


def _checkout_around(folder: Path) -> _Checkout | None:
    for top in (folder, *folder.parents):
        with suppress(OSError):
            if checkout := _checkout_at(top):
                return checkout
    return None


def _checkout_at(top: Path) -> _Checkout | None:
    """In a worktree or a submodule, `.git` is a file that points to the folder."""
    marker = top / ".git"
    if marker.is_dir():
        return _Checkout(top, marker)
    pointer = _read(marker)
    if not pointer.startswith("gitdir:"):
        return _Checkout(top, top) if _is_bare_repository(top) else None
    own = top / pointer.removeprefix("gitdir:").strip()
    common = _read(own / "commondir").strip()
    return _Checkout(top, files.real(own / common), linked=bool(common))


def _is_bare_repository(folder: Path) -> bool:
    return folder.name != ".git" and (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _read(path: Path) -> str:
    try:
        return decode(files.read(path))
    except (OSError, ValueError):
        return ""
