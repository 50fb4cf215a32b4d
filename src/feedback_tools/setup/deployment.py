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
    settings: dict[Path, bytes] = field(default_factory=dict)  # the user's files, so not in the manifest

    def digests(self) -> dict[str, str]:
        of_files = {str(path): files.digest(data) for path, data in self.contents.items()}
        of_links = {str(path): files.digest(os.fsencode(target)) for path, target in self.links.items()}
        return of_files | of_links


def write(env: Env, writes: Writes) -> None:
    for path in [*writes.contents, *writes.links, *map(files.real, writes.settings)]:
        files.require_writable(path.parent)
    before = manifest.load(env).deployed
    digests = writes.digests()
    # Stopped midway, a path holds its old content or its new, and either must count as ours.
    old_or_new = {path: (*before.get(path, ()), digest) for path, digest in digests.items()}
    manifest.save(env, deployed=before | old_or_new)
    _put_in_place(env, writes)
    only_new = {path: (digest,) for path, digest in digests.items()}
    manifest.save(env, deployed=before | only_new)


def _put_in_place(env: Env, writes: Writes) -> None:
    for path, data in writes.contents.items():
        files.write(path, data)
    for link, target in writes.links.items():
        files.make_folder(link.parent)
        files.remove(link)
        link.symlink_to(target)
    for path, data in writes.settings.items():
        save_settings(env, path, data)


def save_settings(env: Env, path: Path, data: bytes) -> None:
    """A settings file that we created goes again once it says nothing."""
    created = manifest.load(env).created_settings
    if not os.path.lexists(path):
        manifest.save(env, created_settings=(*created, str(path)))
    is_ours = str(path) in created and not path.is_symlink()
    if is_ours and data.strip() == b"{}":
        files.remove(path)
        manifest.save(env, created_settings=tuple(each for each in created if each != str(path)))
    else:
        files.write(path, data)


def remove(env: Env, paths: list[Path]) -> None:
    for path in paths:
        files.remove(path)
        _remove_empty_parents(env, path)
    deployed = manifest.load(env).deployed
    manifest.save(env, deployed={path: digests for path, digests in deployed.items() if Path(path) not in paths})


def _remove_empty_parents(env: Env, path: Path) -> None:
    """Only below the home folder, or the folder where a host keeps its settings."""
    roots = {host.config for host in hosts.every(env) if host.settings_file} | {env.home}
    staying = roots | {program.link(env).parent}
    for folder in path.parents:
        if folder in staying or roots.isdisjoint(folder.parents):
            return
        with suppress(OSError):
            folder.rmdir()  # only if empty
