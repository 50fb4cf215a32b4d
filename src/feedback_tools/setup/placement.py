"""Where each thing that we deploy goes, and what `install` finds there."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.hosts import guidance_block
from feedback_tools.hosts.host import Host, InstallStatus
from feedback_tools.setup import manifest, program, shipped
from feedback_tools.setup.collections import Member, MemberType
from feedback_tools.setup.manifest import Manifest


def place_of(member: Member, host: Host) -> Path | None:
    """A skill's folder or a rulebook's file. None where the host has no place for it."""
    if member.type is MemberType.SKILL:
        return host.skills_folder / member.name
    if host.guidance.rules_folder is None:
        return None
    return host.guidance.rules_folder / member.source.name


def files_of(member: Member, place: Path) -> dict[Path, bytes]:
    """What this release would put there."""
    if member.type is MemberType.RULEBOOK:
        return {place: files.read(member.source)}
    folder = member.source.parent
    sources = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {place / path.relative_to(folder): files.read(path) for path in sources}


def is_ours(place: Path, paths: Collection[Path], known: Manifest) -> bool:
    """Whether `install` put it there, or is about to. Only then may `uninstall` remove it."""
    if any(path.is_symlink() for path in (place, *paths)):
        return False
    return not place.exists() or any(map(known.owns, paths))


def status_of(env: Env, member: Member, place: Path, known: Manifest) -> InstallStatus:
    """A copy that is ours byte for byte is refreshed, however it came: through dotfiles, say."""
    if not os.path.lexists(place):
        return InstallStatus.NEW
    wanted = files_of(member, place)
    differing = [path for path, data in wanted.items() if _digest(path) != files.digest(data)]
    if not differing:
        return InstallStatus.CURRENT
    ours = is_ours(place, wanted, known)
    if _has_users_edits(env, differing, known):
        return InstallStatus.EDITED if ours else InstallStatus.FOREIGN
    if ours or _is_a_replaceable_copy(place, wanted):
        return InstallStatus.REFRESHED
    return InstallStatus.FOREIGN


def _has_users_edits(env: Env, paths: list[Path], known: Manifest) -> bool:
    """Whether one of them holds what neither `install` wrote nor any version shipped."""
    versions = shipped.digests(env)
    return any(_digest(path) not in versions for path in filter(known.is_edited, paths))


def _is_a_replaceable_copy(place: Path, paths: Iterable[Path]) -> bool:
    copies = [path for path in paths if path.exists()]
    if not copies or any(map(files.is_read_only, copies)):
        return False
    return not _is_in_a_clone(place)


def block_status(env: Env, path: Path, rulebook: str) -> InstallStatus:
    """Raises if the file cannot take the block."""
    if guidance_block.changed(env, path, rulebook) is None:
        return InstallStatus.CURRENT
    return InstallStatus.REFRESHED if guidance_block.is_in(path) else InstallStatus.NEW


def _digest(path: Path) -> str | None:
    return manifest.content_digest(files.real(path))


def _is_in_a_clone(place: Path) -> bool:
    """Of this project, where git does the upgrading."""
    return (files.real(place).parent.parent / "src" / "feedback_tools").is_dir()


def link_status(env: Env, known: Manifest) -> InstallStatus | None:
    """Of the link by which the hooks find our program. None when no link is needed, or to be had."""
    link = program.link(env)
    leads_to_us = files.real(link) == files.real(program.executable(env))
    if known.is_untouched(link):
        return InstallStatus.CURRENT if leads_to_us else InstallStatus.REFRESHED
    if os.name == "nt" or leads_to_us:
        return None
    if os.path.lexists(link):
        return InstallStatus.FOREIGN
    return None if link.parent.exists() and files.is_read_only(link.parent) else InstallStatus.NEW
