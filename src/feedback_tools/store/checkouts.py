"""Reading a git checkout without running git: its main folder and its remotes."""

import re
from contextlib import suppress
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.text import decode


def root_of(folder: Path) -> Path:
    """The main checkout that a folder belongs to, also from a worktree; outside git, the folder itself."""
    folder = files.real(folder)
    top, git_folder = _find_git(folder)
    return git_folder.parent if git_folder and git_folder.name == ".git" else top or folder


def repo_of(folder: Path) -> str | None:
    """`owner/name` of the project's remote, however that is spelt."""
    _, git_folder = _find_git(folder)
    remotes = remotes_in(git_folder) if git_folder else {}
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    path = re.sub(r"^\w[\w+.-]*://(?:.*@)?[^/]*|^[^/]*:", "", url).partition("?")[0]
    parts = [
        part
        for part in re.split(r"[/\\]", path.rstrip("/").removesuffix(".git"))
        if part.strip(".") not in ("", "_git")
    ]
    return "/".join(parts[-2:]) or None


def remotes_in(git_folder: Path) -> dict[str, str]:
    # Read from the file: it saves a process, and an inherited GIT_DIR cannot point it elsewhere.
    remotes: dict[str, str] = {}
    name = None
    for line in map(str.strip, _read(git_folder / "config").splitlines()):
        if line.startswith("["):
            name = section[1] if (section := re.match(r'\[remote "(.+)"\]', line)) else None
        elif name and (url := re.match(r"(?i)url\s*=\s*(.+)", line)):
            remotes.setdefault(name, url[1].strip('"'))
    return remotes


def _find_git(folder: Path) -> tuple[Path | None, Path | None]:
    """The top of the working tree, and the git folder that all its worktrees share."""
    for top in (folder, *folder.parents):
        marker = top / ".git"
        with suppress(OSError):
            if marker.is_dir():
                return top, marker
            if (pointer := _read(marker)).startswith("gitdir:"):
                own = top / pointer.removeprefix("gitdir:").strip()
                return top, files.real(own / _read(own / "commondir").strip())
    return None, None


def _read(path: Path) -> str:
    try:
        return decode(files.read(path))
    except (OSError, ValueError):
        return ""
