"""Telling which repository a past session's folder belongs to, though it was a worktree that is gone.

A wrong answer could send an employer's words to another remote. So it takes evidence, all of which must agree.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from feedback_tools import __version__, hosts
from feedback_tools.base import checkouts, files
from feedback_tools.base.env import Env
from feedback_tools.hosts.host import Host

# Where tools and people keep worktrees. A `pool` holds only one repository's, and `main` may be its checkout.
_LAYOUTS = (
    r"(?P<pool>.*/(?:conductor/workspaces|\.claude-worktrees|\.(?:cursor|windsurf|superset)/worktrees)/[^/]+)/[^/]+",
    r"(?P<pool>(?P<main>.+?)/(?:\.claude/worktrees|\.conductor))/[^/]+",
    r".*/\.codex/worktrees/[^/]+/[^/]+",
    r"(?P<main>.+?)(?:/\.|[._-])worktrees/[^/]+",
)
_CACHE = "repositories.json"
_MAX_CACHE_BYTES = 64 << 20


class Repository(NamedTuple):
    folder: str  # its main checkout, where that is known
    repo: str | None = None  # owner/name
    remote: str | None = None
    remotes: tuple[str, ...] = ()  # all that it has, its own included

    @property
    def name(self) -> str:
        """The same for all its worktrees and clones."""
        return self.remote or self.folder


class _Session(msgspec.Struct, array_like=True):
    version: tuple[str, int, int]  # our release, and the transcript's size and time
    folder: str = ""
    was_here: bool = False  # then the disk knew better, and the rest was not read
    named: list[Repository] = []  # each under the folder in which it was named


class Repositories:
    """As the disk and the transcripts are now. Transcripts are read only once a folder turns out to be gone."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._cached: dict[str, _Session] = {}
        self.of = cache(self._of)

    def of_sessions(self) -> dict[str, Repository]:
        """By each folder in which a session started."""
        return {each.folder: self.of(each.folder) for each in self._sessions.values() if each.folder}

    def remember(self) -> None:
        """Spare later commands the reading, if there was any."""
        if "_sessions" in vars(self) and self._sessions != self._cached:
            with suppress(OSError, UnicodeEncodeError):
                files.write(self._env.cache / _CACHE, msgspec.json.encode(self._sessions), 0o600)

    def _of(self, folder: str) -> Repository:
        """One that cannot be told is the folder itself, with no remote."""
        if "\0" in folder:
            return Repository(folder)
        folder = _real(folder)
        if checkouts.is_here(folder):
            if checkouts.top_of(folder):
                return _checked_out(folder)
            return Repository(str(hosts.memories(self._env).known_project_around(Path(folder)) or folder))
        top, pool, main = self._layout(folder)
        evidence = self._evidence_of(folder) | self._evidence_of(top or folder)
        if main and not evidence:
            evidence = self._evidence_of(main)
        if pool and not evidence:
            evidence = set().union(*map(self._evidence_of, self._worktrees_in(pool)))
        if not evidence:
            return Repository(main if main and pool and not checkouts.is_here(main) else folder)
        # A pull request from a fork names the upstream, which the fork's checkout has as another remote.
        agreed = [one for one in evidence if all(each.name in (one.name, *one.remotes) for each in evidence)]
        if len({each.name for each in agreed}) != 1:
            return Repository(folder)
        found = min(agreed, key=lambda each: (not each.folder, each.folder, each.repo or ""))
        if found.folder:
            return found
        clones = [each for each in self._checkouts if top and each.remote == found.remote]
        return clones[0] if len(clones) == 1 else found._replace(folder=folder)

    def _layout(self, folder: str) -> tuple[str | None, str | None, str | None]:
        """The top of the worktree, its pool and its main checkout, as far as the path shows them."""
        for layout in _LAYOUTS:
            if found := re.match(layout, folder.replace("\\", "/")):
                pool, main = (found.groupdict().get(name) for name in ("pool", "main"))
                if not (main and self._is_home_or_above(main)):
                    return folder[: found.end()], pool and folder[: len(pool)], main and folder[: len(main)]
        return None, None, None

    def _is_home_or_above(self, folder: str) -> bool:
        return files.real(self._env.home).is_relative_to(folder)

    def _evidence_of(self, folder: str) -> set[Repository]:
        """What transcripts and git's records say of this very folder, and the checkout in which it lay."""
        recorded = (self._recorded.get(str(level), ()) for level in (Path(folder), *Path(folder).parents))
        evidence = set() if checkouts.is_here(folder) else self._named.get(folder, set()).union(*recorded)
        top = checkouts.top_of(folder) if os.path.isabs(folder) else None
        if top and not self._is_home_or_above(top):  # a repository of dotfiles lies around everyone's checkouts
            evidence.add(_checked_out(top))
        return evidence

    def _worktrees_in(self, pool: str) -> set[str]:
        gone = {each for each in (*self._named, *self._recorded) if each[:-1].startswith((f"{pool}/", f"{pool}\\"))}
        return gone | {str(marker.parent) for marker in Path(pool).glob("*/.git")}

    @cached_property
    def _named(self) -> dict[str, set[Repository]]:
        """What transcripts name in each folder. What they name within a worktree holds for all of it."""
        named = defaultdict(set)
        for each in {each for session in self._sessions.values() for each in session.named}:
            folder = _real(each.folder)
            for where in (folder, self._layout(folder)[0] or folder):
                named[where].add(each._replace(folder=""))
        return named

    @cached_property
    def _recorded(self) -> dict[str, set[Repository]]:
        """By the worktrees that git has not yet pruned."""
        recorded = defaultdict(set)
        for each in self._checkouts:
            for worktree in checkouts.worktrees_of(each.folder):
                recorded[worktree].add(each)
        return recorded

    @cached_property
    def _checkouts(self) -> set[Repository]:
        folders = {each.folder for each in self._sessions.values()} | hosts.memories(self._env).known_projects()
        tops = {checkouts.top_of(each) for each in (*folders, str(self._env.cwd)) if checkouts.is_here(each)}
        return {_checked_out(top) for top in tops if top}

    @cached_property
    def _sessions(self) -> dict[str, _Session]:
        """By transcript."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            stored = files.read(self._env.cache / _CACHE, _MAX_CACHE_BYTES)
            self._cached = msgspec.json.decode(stored, type=dict[str, _Session])
        sessions, is_here = {}, cache(checkouts.is_here)
        for host in hosts.every(self._env):
            for path in host.transcripts.files():
                with suppress(OSError, ValueError):  # whoever reads its turns or calls reports it
                    known = self._cached.get(str(path))
                    version = __version__, *host.transcripts.version(path)
                    if not known or (known.version, known.was_here) != (version, is_here(known.folder)):
                        known = _read(host, path, version)
                    sessions[str(path)] = known
        return sessions


def _read(host: Host, path: Path, version: tuple[str, int, int]) -> _Session:
    places = host.transcripts.places(path)
    start, _ = next(places, ("", ""))
    if checkouts.is_here(start):
        return _Session(version, start, was_here=True)
    return _Session(version, start, named=sorted(set(_repositories_named(places))))


def _repositories_named(places: Iterator[tuple[str, str]]) -> Iterator[Repository]:
    for folder, url in places:
        if (remote := checkouts.remote_name(url)) and not url.startswith(".") and "\0" not in folder:
            yield Repository(folder, checkouts.owner_and_name(url), remote, (remote,))


def _checked_out(folder: str) -> Repository:
    root = checkouts.root_of(folder)
    remotes = checkouts.remotes_of(root)
    return Repository(root, remotes.repo, remotes.own, remotes.every)


def _real(folder: str) -> str:
    """Another system's path stays as it is."""
    return os.path.realpath(folder) if os.path.isabs(folder) else folder
