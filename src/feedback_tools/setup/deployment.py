"""Writing and removing deployed files, with the manifest kept true at every step."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.setup import manifest, program


@dataclass
class Writes:
    contents: dict[Path, bytes] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)  # each with its target
    claimed: dict[Path, bytes] = field(default_factory=dict)  # files that are ours to remove, written now or not

    def digests(self) -> dict[str, str]:
        of_files = {str(path): files.digest(data) for path, data in self.claimed.items()}
        of_links = {str(path): files.digest(os.fsencode(target)) for path, target in self.links.items()}
        return of_files | of_links


def write(env: Env, writes: Writes) -> None:
    for path in [*map(files.real, writes.contents), *writes.links]:
        files.require_writable(path.parent)
    before = manifest.load(env).deployed
    digests = writes.digests()
    # Stopped midway, a path holds its old content or its new, and either must count as ours.
    old_or_new = {path: (*before.get(path, ()), digest) for path, digest in digests.items()}
    manifest.save(env, deployed=before | old_or_new)
    _put_in_place(writes)
    only_new = {path: (digest,) for path, digest in digests.items()}
    manifest.save(env, deployed=before | only_new)


def _put_in_place(writes: Writes) -> None:
    for path, data in writes.contents.items():
        files.write(path, data)
    for link, target in writes.links.items():
        files.make_folder(link.parent)
        files.remove(link)
        link.symlink_to(target)


def remove(env: Env, paths: list[Path]) -> None:
    for path in paths:
        files.remove(path)
        _remove_empty_parents(env, path)
    deployed = manifest.load(env).deployed
    manifest.save(env, deployed={path: digests for path, digests in deployed.items() if Path(path) not in paths})


def _remove_empty_parents(env: Env, path: Path) -> None:
    """Only below the home folder, or the folder where a host keeps its settings."""
    roots = {host.config for host in hosts.every(env) if host.hooks.file} | {env.home}
    staying = roots | {program.link(env).parent}
    for folder in path.parents:
        if folder in staying or roots.isdisjoint(folder.parents):
            return
        with suppress(OSError):
            folder.rmdir()  # only if empty
