"""Deploying a collection to a host, and taking it away again."""

import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, state
from feedback_tools.base.env import Env
from feedback_tools.setup import collections, manifest, program
from feedback_tools.setup.collections import Member
from feedback_tools.setup.manifest import Manifest

NEW, REFRESHED, CURRENT, EDITED, FOREIGN = "new", "refreshed", "current", "edited", "foreign"


@dataclass(frozen=True)
class Deployed:
    name: str
    type: str
    path: str
    status: str


@dataclass(frozen=True)
class Installed:
    installed: tuple[Deployed, ...]
    kept: tuple[Deployed, ...]  # the user's own or edited, left as they are
    removed: tuple[str, ...]
    notes: tuple[str, ...]
    dry_run: bool


@dataclass(frozen=True)
class Uninstalled:
    removed: tuple[str, ...]
    kept: tuple[str, ...]


def place_of(env: Env, member: Member, host: str) -> Path:
    if member.type == "rulebook":
        return hosts.default(env).rules_folder / member.source.name
    return _skills_folder(env, host) / member.name


def status_of(env: Env, member: Member, host: str, known: Manifest) -> str:
    """What `install` would find."""
    place, wanted = place_of(env, member, host), _files_of(env, member, host)
    if not os.path.lexists(place):
        return NEW
    if not any(map(known.owns, wanted)) or place.is_symlink():
        return FOREIGN
    differing = [path for path, data in wanted.items() if manifest.content_digest(path) != files.digest(data)]
    if any(os.path.lexists(path) and not known.is_untouched(path) for path in differing):
        return EDITED
    return REFRESHED if differing else CURRENT


def install(env: Env, collection: str, host: str, *, brief: bool, dry_run: bool) -> Installed:
    members, notes = _members_for(env, collection, host)
    with nullcontext() if dry_run else state.locked(env):
        known = manifest.load(env)
        deployed, contents = [], dict[Path, bytes]()
        for member in members:
            status = status_of(env, member, host, known)
            deployed.append(Deployed(member.name, member.type, str(place_of(env, member, host)), status))
            contents |= _files_of(env, member, host) if status in (NEW, REFRESHED) else {}
        obsolete = _obsolete(env, host, known)
        link = _link_status(env, known)
        deployed += [Deployed(program.NAME, "command", str(_link(env)), link)] if link else []
        new_settings = (
            hosts.default(env).settings_with_hook(program.hook_command(env) if brief else None)
            if host == "claude"
            else None
        )
        if host == "claude" and brief:
            status = CURRENT if new_settings is None else REFRESHED if hosts.default(env).registered_hook() else NEW
            deployed.append(Deployed("brief", "hook", str(_settings_file(env)), status))
            notes.append("At start-up, a hook shows the agent this project's open lessons. To opt out: --no-brief.")
        if not program.on_path(env):
            folder = _link(env).parent if link else program.executable(env).parent
            notes.append(f"{env.tilde(folder)} is not on your PATH. Add it, to run feedback-tools by name.")
        if not dry_run:
            _write(env, known, contents, link in (NEW, REFRESHED), new_settings)
            _remove(env, obsolete)
    kept = tuple(each for each in deployed if each.status in (EDITED, FOREIGN))
    installed = tuple(each for each in deployed if each not in kept)
    return Installed(installed, kept, tuple(map(str, obsolete)), tuple(notes), dry_run)


def uninstall(env: Env) -> Uninstalled:
    with state.locked(env):
        known = manifest.load(env)
        new_settings = hosts.default(env).settings_with_hook(None)
        folders = {hosts.default(env).config, _skills_folder(env, "agents")}
        elsewhere = [path for path in map(Path, known.deployed) if folders.isdisjoint(path.parents)]
        # Another config folder's skills still need the command.
        ours = [path for path in map(Path, known.deployed) if path not in elsewhere or elsewhere == [_link(env)]]
        kept = [path for path in ours if os.path.lexists(path) and not known.is_untouched(path)]
        removed = [str(path) for path in ours if known.is_untouched(path)]
        if new_settings is not None:
            _save_settings(env, new_settings)
            removed.append(f"{_settings_file(env)} (the start-up hook)")
        _remove(env, [path for path in ours if path not in kept])
    return Uninstalled(tuple(removed), tuple(map(str, kept)))


def _members_for(env: Env, collection: str, host: str) -> tuple[list[Member], list[str]]:
    members = collections.closure(collection)
    if host == "agents":
        rulebooks = [member for member in members if member.type == "rulebook"]
        note = "These hosts share no rules folder. Add the text of {} to your host's own guidance file."
        return [m for m in members if m not in rulebooks], [note.format(each.source) for each in rulebooks]
    if hosts.default(env).plugin_enabled():
        return [m for m in members if m.type != "skill"], ["The skills come from the plugin, so they were not copied."]
    return members, []


def _obsolete(env: Env, host: str, known: Manifest) -> list[Path]:
    """Our untouched files that this release no longer ships, or that the plugin now provides."""
    skills, from_plugin = _skills_folder(env, host), host == "claude" and hosts.default(env).plugin_enabled()
    obsolete = []
    for path in filter(known.is_untouched, map(Path, known.deployed)):
        if skills in path.parents:
            shipped = not from_plugin and (collections.ROOT / "skills" / path.relative_to(skills)).exists()
        else:
            shipped = (
                path.parent != hosts.default(env).rules_folder or (collections.ROOT / "rulebooks" / path.name).exists()
            )
        obsolete += [] if shipped else [path]
    return obsolete


def _skills_folder(env: Env, host: str) -> Path:
    return hosts.named(env, host).skills_folder


def _files_of(env: Env, member: Member, host: str) -> dict[Path, bytes]:
    place, folder = place_of(env, member, host), member.source.parent
    if member.type == "rulebook":
        return {place: files.read(member.source)}
    return {place / path.relative_to(folder): files.read(path) for path in folder.rglob("[!.]*") if path.is_file()}


def _settings_file(env: Env) -> Path:
    return hosts.default(env).config / "settings.json"


def _link(env: Env) -> Path:
    return env.home / ".local" / "bin" / program.NAME


def _link_status(env: Env, known: Manifest) -> str | None:
    """None when no link is needed, or, on Windows, to be had."""
    link, target = _link(env), files.real(program.executable(env))
    if known.is_untouched(link):
        return CURRENT if files.real(link) == target else REFRESHED
    found = program.on_path(env)
    if os.name == "nt" or files.real(link) == target or (found and files.real(Path(found)) == target):
        return None
    return FOREIGN if os.path.lexists(link) else NEW


def _write(env: Env, known: Manifest, contents: dict[Path, bytes], link: bool, new_settings: bytes | None) -> None:
    target = program.executable(env)
    digests = {str(path): files.digest(data) for path, data in contents.items()}
    digests |= {str(_link(env)): files.digest(os.fsencode(target))} if link else {}
    for path in [*map(Path, digests), *([files.real(_settings_file(env))] if new_settings else [])]:
        files.require_writable(path.parent)
    manifest.save(
        env, deployed=known.deployed | {path: (*known.deployed.get(path, ()), new) for path, new in digests.items()}
    )
    for path, data in contents.items():
        files.write(path, data)
    if link:
        files.make_folder(_link(env).parent)
        files.remove(_link(env))
        _link(env).symlink_to(target)
    if new_settings is not None:
        _save_settings(env, new_settings)
    manifest.save(env, deployed=known.deployed | {path: (new,) for path, new in digests.items()})


def _save_settings(env: Env, data: bytes) -> None:
    path, created = _settings_file(env), manifest.load(env).created_settings
    if not os.path.lexists(path):
        manifest.save(env, created_settings=(*created, str(path)))
    if data.strip() == b"{}" and str(path) in created and not path.is_symlink():
        files.remove(path)
        manifest.save(env, created_settings=tuple(each for each in created if each != str(path)))
    else:
        files.write(path, data)


def _remove(env: Env, paths: list[Path]) -> None:
    for path in paths:
        files.remove(path)
        for folder in path.parents:
            if folder in (hosts.default(env).config, env.home, _link(env).parent) or not {
                hosts.default(env).config,
                env.home,
            } & set(folder.parents):
                break
            with suppress(OSError):
                folder.rmdir()  # only if empty
    manifest.save(
        env, deployed={path: each for path, each in manifest.load(env).deployed.items() if Path(path) not in paths}
    )
