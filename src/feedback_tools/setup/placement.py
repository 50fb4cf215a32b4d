"""Where each thing that we deploy goes, and what `install` finds there."""

import os
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.states import Word
from feedback_tools.hosts.protocol import Host
from feedback_tools.setup import manifest, program
from feedback_tools.setup.collections import Member, MemberType
from feedback_tools.setup.manifest import Manifest


class InstallStatus(Word):
    NEW = "new"
    REFRESHED = "refreshed"  # ours, from another version
    CURRENT = "current"
    EDITED = "edited"  # ours, but changed since
    FOREIGN = "foreign"  # install did not put it there

    @property
    def needs_writing(self) -> bool:
        return self in (InstallStatus.NEW, InstallStatus.REFRESHED)

    @property
    def is_the_users(self) -> bool:
        return self in (InstallStatus.EDITED, InstallStatus.FOREIGN)


def place_of(member: Member, host: Host) -> Path | None:
    """A skill's folder or a rulebook's file. None where the host has no place for it."""
    if member.type is MemberType.SKILL:
        return host.skills_folder / member.name
    if host.rules_folder is None:
        return None
    return host.rules_folder / member.source.name


def files_of(member: Member, place: Path) -> dict[Path, bytes]:
    """What this release would put there."""
    if member.type is MemberType.RULEBOOK:
        return {place: files.read(member.source)}
    folder = member.source.parent
    sources = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {place / path.relative_to(folder): files.read(path) for path in sources}


def status_of(member: Member, place: Path, known: Manifest) -> InstallStatus:
    wanted = files_of(member, place)
    if not os.path.lexists(place):
        return InstallStatus.NEW
    if place.is_symlink() or not any(map(known.owns, wanted)):
        return InstallStatus.FOREIGN
    differing = [path for path, data in wanted.items() if manifest.content_digest(path) != files.digest(data)]
    if any(map(known.is_edited, differing)):
        return InstallStatus.EDITED
    return InstallStatus.REFRESHED if differing else InstallStatus.CURRENT


def link_status(env: Env, known: Manifest) -> InstallStatus | None:
    """Of the link to our program. None when no link is needed, or, on Windows, to be had."""
    link = program.link(env)
    target = files.real(program.executable(env))
    leads_to_us = files.real(link) == target
    if known.is_untouched(link):
        return InstallStatus.CURRENT if leads_to_us else InstallStatus.REFRESHED
    if os.name == "nt" or leads_to_us or _path_leads_to(env, target):
        return None
    return InstallStatus.FOREIGN if os.path.lexists(link) else InstallStatus.NEW


def _path_leads_to(env: Env, target: Path) -> bool:
    found = program.on_path(env)
    return found is not None and files.real(Path(found)) == target
