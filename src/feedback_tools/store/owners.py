"""Whose project a correction was made in."""

from collections.abc import Iterable

from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.records.origins import Origin
from feedback_tools.records.project import Project
from feedback_tools.records.remotes import remote_name
from feedback_tools.store import checkouts

UNKNOWN = "unknown"  # the remote, and the owner, of a project that cannot be found


def owner_of(remote: str) -> str:
    """Host and first path segment. Of a remote that is a folder, the folder above it."""
    if remote.startswith(("/", "~")) or remote[1:2] == ":":
        return remote.rpartition("/")[0] or "/"
    return "/".join(remote.split("/")[:2])


def project_of(env: Env, origin: Origin, near: Iterable[str] = ()) -> Project:
    """The project of a stored origin. Its `remote` is None only for a folder that is known to have none.

    Older events and other tools' name no host. For those, the hosts in `near` (remotes or globs) are tried.
    """
    redact = Redactor(env.home)
    project = Project(origin.machine or "", origin.project, origin.repo, origin.remote)
    if origin.remote:
        return project
    folder = str(env.path(origin.project)) if origin.project and origin.project.startswith("~") else origin.project
    is_here = folder and origin.machine in (None, redact(env.machine)) and checkouts.is_here(folder)
    found = checkouts.remotes_of(env.path(folder)) if folder and is_here else None
    if found and found.own and origin.repo in (None, found.repo):
        return project._replace(remote=redact.name(found.own))
    if origin.repo:
        hosts = {remote_name(each.removeprefix("!")).partition("/")[0] for each in near}
        guesses = tuple(f"{host}/{origin.repo}".lower() for host in sorted(hosts) if "." in host)
        return project._replace(remote=f"{UNKNOWN}/{origin.repo}".lower(), remotes=guesses)
    return project if found else project._replace(remote=UNKNOWN)
