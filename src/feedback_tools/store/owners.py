"""Whose project a correction was made in."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from feedback_tools.base import checkouts
from feedback_tools.base.checkouts import is_folder, remote_name
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.records.projects import Origin, Project, Scope

UNKNOWN = "unknown"  # the remote, and the owner, of a project that cannot be found


def owner_of(remote: str) -> str:
    """Host and first path segment. Of a remote that is a folder, the folder above it."""
    if remote.startswith(("/", "~")) or remote[1:2] == ":":
        return remote.rpartition("/")[0] or "/"
    return "/".join(remote.split("/")[:2])


def glob_of(owner: str) -> str:
    """The `repos` pattern that names all of an owner's repositories."""
    return owner if owner == UNKNOWN or owner.endswith("*") else f"{owner}/*"


def project_of(env: Env, origin: Origin, near: Iterable[str] = ()) -> Project:
    """The project of a stored origin. Its `remote` is None only for a folder that is known to have none.

    Older events and other tools' name no host. For those, the hosts in `near` (remotes or globs) are tried.
    """
    project = Project(origin.machine or "", origin.project, origin.repo, origin.remote)
    if origin.remote:
        return project
    redact = Redactor(env.home)
    folder = _folder_here(env, origin, redact)
    found = checkouts.remotes_of(folder) if folder else None
    if found and found.own and origin.repo in (None, found.repo):
        return project._replace(remote=redact.name(found.own))
    if origin.repo:
        return project._replace(remote=f"{UNKNOWN}/{origin.repo}".lower(), remotes=_on_hosts(origin.repo, near))
    return project if found else project._replace(remote=UNKNOWN)


def _folder_here(env: Env, origin: Origin, redact: Redactor) -> Path | None:
    """The origin's folder, if it is on this machine."""
    if not origin.project or origin.machine not in (None, redact(env.machine)):
        return None
    folder = str(env.path(origin.project)) if origin.project.startswith("~") else origin.project
    return env.path(folder) if checkouts.is_here(folder) else None


def _on_hosts(repo: str, near: Iterable[str]) -> tuple[str, ...]:
    hosts = {remote_name(each.removeprefix("!")).partition("/")[0] for each in near}
    return tuple(f"{host}/{repo}".lower() for host in sorted(hosts) if "." in host)


def overlap(ours: Scope, theirs: Scope) -> tuple[str, str] | None:
    """A glob of each that can name one repository, unless either leaves the other's out."""
    for one, other in product(ours.included, theirs.included):
        left_out = any(
            fnmatchcase(_bare(each), _bare(glob)) for each in (one, other) for glob in ours.excluded + theirs.excluded
        )
        if not left_out and _can_meet(_bare(one), _bare(other)):
            return one, other
    return None


def _bare(glob: str) -> str:
    return glob.rstrip("/") if is_folder(glob) else remote_name(glob).lower()


def _can_meet(one: str, other: str) -> bool:
    """Whether some name matches both. Between two stars anything can stand, so only the ends can rule that out."""
    if "*" not in one or "*" not in other:
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    starts = sorted((each.partition("*")[0] for each in (one, other)), key=len)
    ends = sorted((each.rpartition("*")[2] for each in (one, other)), key=len)
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
