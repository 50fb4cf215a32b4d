"""Reading a git checkout without running git: its main folder and its remotes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.text import decode

_SCHEME_AND_HOST = re.compile(r"^\w[\w+.-]*://(?:.*@)?[^/]*|^[^/]*:")
_REMOTE_SECTION = re.compile(r'\[remote "(.+)"\]')
_URL_SETTING = re.compile(r"(?i)url\s*=\s*(.+)")


@dataclass(frozen=True)
class _Checkout:
    top: Path  # of this working tree
    git_folder: Path  # the one that all its worktrees share


def root_of(folder: Path) -> Path:
    """The main checkout that a folder belongs to, also from a worktree; outside git, the folder itself."""
    folder = files.real(folder)
    checkout = _checkout_around(folder)
    if checkout is None:
        return folder
    if checkout.git_folder.name == ".git":
        return checkout.git_folder.parent
    return checkout.top  # a submodule, or a worktree of a bare repository


def repo_of(folder: Path) -> str | None:
    """`owner/name` of the project's remote, however that is spelt."""
    checkout = _checkout_around(folder)
    if checkout is None:
        return None
    remotes = remotes_in(checkout.git_folder)
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    return _owner_and_name(url) or None


def _owner_and_name(url: str) -> str:
    path = _SCHEME_AND_HOST.sub("", url).partition("?")[0]
    segments = re.split(r"[/\\]", path.rstrip("/").removesuffix(".git"))
    # Azure DevOps puts `_git` between the two.
    names = [segment for segment in segments if segment.strip(".") not in ("", "_git")]
    return "/".join(names[-2:])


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
            if git_folder := _git_folder_of(top):
                return _Checkout(top, git_folder)
    return None


def _git_folder_of(top: Path) -> Path | None:
    """In a worktree or a submodule, `.git` is a file that points to the folder."""
    marker = top / ".git"
    if marker.is_dir():
        return marker
    pointer = _read(marker)
    if not pointer.startswith("gitdir:"):
        return None
    own = top / pointer.removeprefix("gitdir:").strip()
    return files.real(own / _read(own / "commondir").strip())


def _read(path: Path) -> str:
    try:
        return decode(files.read(path))
    except (OSError, ValueError):
        return ""
