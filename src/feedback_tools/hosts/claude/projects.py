"""Recovering a project's path. A slug cannot be decoded, so we keep the paths that the host recorded and that match."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.hosts.claude import folders, settings
from feedback_tools.hosts.claude.slugs import slug_of
from feedback_tools.store import checkouts

_TRANSCRIPTS_READ = 20
_LINES_READ = 50


def known_paths(env: Env) -> dict[str, set[str]]:
    """Project paths by slug."""
    listed = settings.peek(env, folders.project_list(env), "projects")
    recorded = set(_values(folders.config(env) / "history.jsonl", "project", None))
    if isinstance(listed, dict):
        recorded.update(listed)
    by_slug: dict[str, set[str]] = {}
    for path in set[str]().union(*map(_with_root, recorded)):
        by_slug.setdefault(slug_of(path), set()).add(path)
    return {slug: _distinct(paths) for slug, paths in by_slug.items()}


def paths_in_transcripts(folder: Path) -> set[str]:
    paths: set[str] = set()
    for transcript in islice(folder.glob("*.jsonl"), _TRANSCRIPTS_READ):
        cwd = next(_values(transcript, "cwd", _LINES_READ), None)
        if cwd is not None:
            paths |= _with_root(cwd) | _folders_above(cwd)
    return _distinct({path for path in paths if slug_of(path) == folder.name})


def _folders_above(path: str) -> set[str]:
    """By its text alone, since it may come from another system."""
    return {path[: separator.start()] for separator in re.finditer(r"[/\\]", path)}


def _with_root(path: str) -> set[str]:
    """The path, and that of the checkout in which it lies."""
    if "\0" in path:
        return set()
    if os.path.isabs(path) and os.path.isdir(path):
        return {path, str(checkouts.root_of(Path(path)))}
    return {path}


def _distinct(paths: set[str]) -> set[str]:
    """Windows paths are recorded with either slash."""
    return set({path.replace("\\", "/"): path for path in sorted(paths)}.values())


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
