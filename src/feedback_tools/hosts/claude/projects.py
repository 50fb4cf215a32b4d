"""Recovering a project's path. A slug cannot be decoded, so we keep the paths that the host recorded and that match."""

import glob
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from feedback_tools.base import checkouts, files
from feedback_tools.base.checkouts import comparable
from feedback_tools.base.env import Env
from feedback_tools.hosts.claude import folders, settings
from feedback_tools.hosts.claude.slugs import is_of_a_path, slug_of

_TRANSCRIPTS_READ = 20
_LINES_READ = 50


def known_paths(env: Env) -> dict[str, set[str]]:
    """Project paths by slug, in its comparable form."""
    listed = settings.peek(env, folders.project_list(env), "projects")
    recorded = set(_values(folders.config(env) / "history.jsonl", "project", None))
    if isinstance(listed, dict):
        recorded.update(listed)
    by_slug: dict[str, set[str]] = {}
    for path in set[str]().union(*map(_with_root, recorded)):
        by_slug.setdefault(comparable(slug_of(path)), set()).add(path)
    return {slug: _distinct(paths) for slug, paths in by_slug.items()}


def known_around(env: Env, folder: Path) -> Path | None:
    known = known_paths(env)
    for level in (folder, *folder.parents):
        if files.real(env.home).is_relative_to(level):
            break
        slug = slug_of(str(level))
        if comparable(slug) in known or os.path.isdir(folders.config(env) / "projects" / slug):
            return level
    return None


def session_folder(env: Env) -> Path | None:
    """Where the running session started. A hook is told; for a command, only the transcript says."""
    path = env.variables.get("CLAUDE_PROJECT_DIR")
    if not path and env.session:
        name = glob.escape(Path(env.session).name)
        transcript = next((folders.config(env) / "projects").glob(f"*/{name}.jsonl"), None)
        path = _first_folder_in(transcript) if transcript else None
    return files.real(Path(path)) if path and checkouts.is_here(path) else None


def folder_worked_on(cwd: str, started_in: str) -> str:
    """Without git, a folder that a past session moved into belongs to the one where it started."""
    moved_down = started_in in _folders_above(cwd)
    return started_in if moved_down and not (checkouts.is_here(cwd) and checkouts.top_of(Path(cwd))) else cwd


def paths_in_transcripts(folder: Path) -> set[str]:
    transcripts = islice(folder.glob("*.jsonl"), _TRANSCRIPTS_READ)
    started_in = set(filter(None, map(_first_folder_in, transcripts)))
    if not is_of_a_path(folder.name):  # the user named it, so every session that it holds has loaded it
        return _distinct({_root(path) for path in started_in if "\0" not in path})
    paths: set[str] = set()
    for path in started_in:
        paths |= _with_root(path) | _folders_above(path)
    return _distinct({path for path in paths if comparable(slug_of(path)) == comparable(folder.name)})


def _first_folder_in(transcript: Path) -> str | None:
    return next(_values(transcript, "cwd", _LINES_READ), None)


def _folders_above(path: str) -> set[str]:
    """By its text alone, since it may come from another system."""
    return {path[: separator.start()] for separator in re.finditer(r"[/\\]", path)}


def _with_root(path: str) -> set[str]:
    """The path, and that of the checkout in which it lies."""
    return set() if "\0" in path else {path, _root(path)}


def _root(path: str) -> str:
    return str(checkouts.root_of(Path(path))) if checkouts.is_here(path) else path


def _distinct(paths: set[str]) -> set[str]:
    """Windows paths are recorded with either slash, and in either case."""
    return set({comparable(path).replace("\\", "/"): path for path in sorted(paths)}.values())


def _values(path: Path, key: str, most_lines: int | None) -> Iterator[str]:
    """A key's string values in a JSON Lines file, found without parsing the lines, which can be huge."""
    pattern = re.compile(rb'"%s": ?("(?:[^"\\]|\\.){1,4096}")' % key.encode())
    seen = set()
    with suppress(OSError), io.BufferedReader(files.open_regular(path)) as file:
        for line in islice(iter(lambda: file.readline(files.MAX_BYTES), b""), most_lines):
            if (found := pattern.search(line)) and found[1] not in seen:
                seen.add(found[1])
                with suppress(ValueError):
                    yield json.loads(found[1])
