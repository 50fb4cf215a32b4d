"""The user's home folders on other machines, as told by the projects in which they have had sessions there."""

import os
import re
from collections.abc import Iterable, Iterator

from feedback_tools.base.env import Env
from feedback_tools.hosts.claude import folders, projects
from feedback_tools.hosts.claude.slugs import slug_of
from feedback_tools.memories.memory import MemoryStore

_HOME = re.compile(r"/home/[^/]+")  # one under /Users is recognised without being known


def elsewhere(env: Env, stores: Iterable[MemoryStore]) -> list[str]:
    """A home that exists on this machine is the one that we know already, or someone else's."""
    paths = set(_paths_in_config(env))
    for store in stores:
        paths.update(store.projects or map(_guessed_path, store.slugs))
    homes = {found[0] for found in map(_HOME.match, paths) if found}
    return sorted(home for home in homes if not os.path.isdir(home))


def _paths_in_config(env: Env) -> Iterator[str]:
    """From the folders' names and transcripts, since the history is too long to read for every capture."""
    own = f"{slug_of(str(env.home))}-"
    for folder in (folders.config(env) / "projects").glob("-home-*"):
        if not folder.name.startswith(own):
            yield from projects.paths_in_transcripts(folder) or [_guessed_path(folder.name)]


def _guessed_path(slug: str) -> str:
    """Right as far as the home folder, if the user's name has only letters and digits."""
    return slug.replace("-", "/")
