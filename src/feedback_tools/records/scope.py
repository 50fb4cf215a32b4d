"""A rule's scope: the repositories and paths where it applies."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from feedback_tools.records.project import Project, comparable
from feedback_tools.records.remotes import remote_name

_FOLDER = re.compile(r"!?(?:[~/]|[A-Za-z]:[/\\])")


@dataclass(frozen=True)
class Scope:
    """False when it is empty, which means everywhere and always."""

    repos: tuple[str, ...] = ()  # globs over a remote's name or a project's folder; `!` excludes
    paths: tuple[str, ...] = ()  # globs that the host matches

    def __bool__(self) -> bool:
        return bool(self.repos or self.paths)

    def applies_in(self, project: Project) -> bool:
        """By `repos` alone. An exclusion wins wherever it stands, and exclusions alone leave every other project."""
        if any(_matches(pattern, project) for pattern in self.excluded):
            return False
        return not self.included or any(_matches(pattern, project) for pattern in self.included)

    def names_a_folder(self) -> bool:
        return any(map(is_folder, self.repos))

    def describe(self) -> str:
        """Words that can follow "loaded", such as "in every project, for files matching **/*.tf"."""
        words = f"in {', '.join(self.included) or 'every project'}"
        if self.excluded:
            words += f" except {', '.join(self.excluded)}"
        if self.paths:
            words += f", for files matching {', '.join(self.paths)}"
        return words

    def spelt(self, spell: Callable[[str], str]) -> "Scope":
        """With each pattern passed through `spell`, such as `Redactor.folder`."""
        repos = ("!" + spell(each[1:]) if each.startswith("!") else spell(each) for each in self.repos)
        return Scope(tuple(repos), tuple(map(spell, self.paths)))

    @property
    def included(self) -> list[str]:
        return [pattern for pattern in self.repos if not pattern.startswith("!")]

    @property
    def excluded(self) -> list[str]:
        return [pattern[1:] for pattern in self.repos if pattern.startswith("!")]


def is_folder(pattern: str) -> bool:
    return bool(_FOLDER.match(pattern))


def _matches(pattern: str, project: Project) -> bool:
    if pattern == "*":  # also a project with no remote
        return True
    if is_folder(pattern):
        folders = filter(None, (project.folder, *project.other_folders))
        return any(fnmatchcase(comparable(folder), comparable(pattern.rstrip("/"))) for folder in folders)
    remotes = filter(None, (project.remote, *project.remotes))
    return any(fnmatchcase(remote.lower(), remote_name(pattern).lower()) for remote in remotes)
