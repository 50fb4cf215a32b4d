"""Globs over paths, as people write them in a .gitignore or an editor's settings."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")


@lru_cache(maxsize=4096)  # a session edits the same files again and again
def covers(glob: str, path: str) -> bool:
    """`*` stays within a name, `**` spans folders, `{a,b}` is either, and a folder covers all that it holds.

    A glob with no slash before its end is found at any depth.
    """
    if choice := _CHOICE.search(glob):
        return any(covers(glob.replace(choice[0], option, 1), path) for option in choice[1].split(","))
    glob = glob.rstrip("/")
    if "/" not in glob:
        glob = f"**/{glob}"
    return _leads(glob.removeprefix("./").split("/"), path.split("/"))


def _leads(globs: list[str], names: list[str]) -> bool:
    if not globs:
        return True
    if globs[0] == "**":
        return any(_leads(globs[1:], names[skipped:]) for skipped in range(len(names)))
    if not names or not fnmatchcase(names[0], globs[0]):
        return False
    # `docs/*` or `*.js` means files, and not all that lies in a folder with such a name.
    if len(globs) == 1 and "*" in globs[0]:
        return len(names) == 1
    return _leads(globs[1:], names[1:])
