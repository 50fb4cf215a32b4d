"""What `install` has put on this machine, and the writes and removals that keep that record true at every step."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from feedback_tools import hosts
from feedback_tools.base import files, state
from feedback_tools.base.env import Env
from feedback_tools.hosts.host import Hook, HookChange, Host, InstallStatus
from feedback_tools.setup import bundle
from feedback_tools.setup.bundle import Member, MemberType


@dataclass(frozen=True)
class Manifest:
    """So that we never change or remove anything else."""

    # Each path with the digests that we may have left there: two while it is being replaced.
    deployed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    created_settings: tuple[str, ...] = ()  # those that were not there before our hooks
    offered: tuple[str, ...] = ()  # digests of the skills and rulebooks of each version that has run `install` here

    @property
    def paths(self) -> list[Path]:
        return [Path(path) for path in self.deployed]

    def is_untouched(self, path: Path) -> bool:
        return _digest(path) in self.deployed.get(str(path), ())

    def is_edited(self, path: Path) -> bool:
        """Whether something lies there that we did not leave."""
        return os.path.lexists(path) and not self.is_untouched(path)

    def claims(self, place: Path, paths: Collection[Path]) -> bool:
        """Whether `install` put a member's files there, or is about to. Only then may `uninstall` remove them."""
        if any(path.is_symlink() for path in (place, *paths)):
            return False
        return not place.exists() or any(str(path) in self.deployed for path in paths)


def load(env: Env) -> Manifest:
    path = env.state / "installed.json"
    next_step = "Delete it, and the skills that you did not edit, then run: feedback-tools install"
    return state.load(path, Manifest, state.INSTALL_RECORD, next_step) if path.exists() else Manifest()


def save(env: Env, **changes: Any) -> None:
    known = load(env)
    if (changed := replace(known, **changes)) != known:
        state.save(env.state / "installed.json", changed, state.INSTALL_RECORD)


def _digest(path: Path) -> str | None:
    """Of a file's bytes, or of where a link leads."""
    data = os.fsencode(os.readlink(path)) if path.is_symlink() else files.read_if_present(path)
    return None if data is None else files.digest(data)


def place_of(member: Member, host: Host) -> Path | None:
    """A skill's folder or a rulebook's file. None where the host has no place for it."""
    if member.type is MemberType.SKILL:
        return host.skills_folder / member.name
    return host.guidance.rules_folder and host.guidance.rules_folder / member.source.name


def files_of(member: Member, place: Path) -> dict[Path, bytes]:
    """What this release would put there."""
    if member.type is MemberType.RULEBOOK:
        return {place: files.read(member.source)}
    folder = member.source.parent
    return {place / path.relative_to(folder): files.read(path) for path in folder.rglob("[!.]*") if path.is_file()}


def status_of(member: Member, place: Path, known: Manifest) -> InstallStatus:
    """A copy that is ours byte for byte is refreshed, however it came: through dotfiles, say."""
    if not os.path.lexists(place):
        return InstallStatus.NEW
    wanted = files_of(member, place)
    found = {path: _digest(files.real(path)) for path in wanted}
    differing = [path for path, data in wanted.items() if found[path] != files.digest(data)]
    if not differing:
        return InstallStatus.CURRENT
    is_ours = known.claims(place, wanted)
    if any(known.is_edited(path) and found[path] not in known.offered for path in differing):
        return InstallStatus.EDITED if is_ours else InstallStatus.FOREIGN
    return InstallStatus.REFRESHED if is_ours or _is_replaceable(place, wanted) else InstallStatus.FOREIGN


def _is_replaceable(place: Path, paths: Collection[Path]) -> bool:
    copies = [path for path in paths if path.exists()]
    is_in_a_clone = (files.real(place).parent.parent / "src" / "feedback_tools").is_dir()  # where git upgrades it
    return bool(copies) and not any(map(files.is_read_only, copies)) and not is_in_a_clone


def link_status(env: Env, known: Manifest) -> InstallStatus | None:
    """Of the link by which the hooks find our program. None when no link is needed, or to be had."""
    link = bundle.program_link(env)
    leads_to_us = files.real(link) == files.real(bundle.executable(env))
    if known.is_untouched(link):
        return InstallStatus.CURRENT if leads_to_us else InstallStatus.REFRESHED
    if os.name == "nt" or leads_to_us:
        return None
    if os.path.lexists(link):
        return InstallStatus.FOREIGN
    return None if link.parent.exists() and files.is_read_only(link.parent) else InstallStatus.NEW


@dataclass
class Writes:
    contents: dict[Path, bytes] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)  # each with its target
    claimed: dict[Path, bytes] = field(default_factory=dict)  # files that are ours to remove, written now or not
    offered: list[bytes] = field(default_factory=list)  # the members' files, whoever has their place


def write(env: Env, writes: Writes) -> None:
    for path in [*map(files.real, writes.contents), *writes.links]:
        files.require_writable(path.parent)
    known = load(env)
    claimed = writes.claimed | {link: os.fsencode(target) for link, target in writes.links.items()}
    new = {str(path): (files.digest(data),) for path, data in claimed.items()}
    offered = tuple(sorted({*known.offered, *map(files.digest, writes.offered)}))
    # Stopped midway, a path holds its old content or its new, and either must count as ours.
    old_or_new = {path: (*known.deployed.get(path, ()), *digests) for path, digests in new.items()}
    save(env, deployed=known.deployed | old_or_new, offered=offered)
    for path, data in writes.contents.items():
        files.write(path, data)
    for link, target in writes.links.items():
        files.make_folder(link.parent)
        files.remove(link)
        link.symlink_to(target)
    save(env, deployed=known.deployed | new)


def remove(env: Env, paths: list[Path]) -> None:
    """Emptied folders go too, but only below the home folder or one where a host keeps its settings."""
    roots = {host.config for host in hosts.every(env) if host.hooks.file} | {env.home}
    staying = roots | {bundle.program_link(env).parent}
    for path in paths:
        files.remove(path)
        for folder in path.parents:
            if folder in staying or roots.isdisjoint(folder.parents):
                break
            with suppress(OSError):
                folder.rmdir()  # only if empty
    save(env, deployed={path: digests for path, digests in load(env).deployed.items() if Path(path) not in paths})


def change_hooks(host: Host, hooks: Sequence[Hook], *, wanted: bool, dry_run: bool) -> HookChange:
    """Have the host register or remove these, and keep track of whether their file is one that we created."""
    name, created = str(host.hooks.file), set(load(host.env).created_settings)
    if wanted and not dry_run and not os.path.lexists(name):
        save(host.env, created_settings=tuple(sorted({*created, name})))
    change = host.hooks.change(hooks, wanted=wanted, dry_run=dry_run, own_file=name in created)
    if not dry_run and not os.path.lexists(name):
        save(host.env, created_settings=tuple(sorted(created - {name})))
    return change
