"""Taking away what `install` deployed."""

from dataclasses import dataclass
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.base.env import Env
from feedback_tools.setup import deployment, manifest, program
from feedback_tools.setup.manifest import Manifest


@dataclass(frozen=True)
class Uninstalled:
    removed: tuple[str, ...]
    kept: tuple[str, ...]


def uninstall(env: Env) -> Uninstalled:
    with state.locked(env):
        known = manifest.load(env)
        settings = _settings_without_hook(env)
        ours = _deployed_here(env, known)
        kept = list(filter(known.is_edited, ours))
        removed = [str(path) for path in ours if known.is_untouched(path)]
        for path, data in settings.items():
            deployment.save_settings(env, path, data)
            removed.append(f"{path} (the start-up hook)")
        deployment.remove(env, [path for path in ours if path not in kept])
    return Uninstalled(tuple(removed), tuple(map(str, kept)))


def _settings_without_hook(env: Env) -> dict[Path, bytes]:
    settings = {}
    for host in hosts.every(env):
        data = host.settings_with_hook(None)
        if host.settings_file and data is not None:
            settings[host.settings_file] = data
    return settings


def _deployed_here(env: Env, known: Manifest) -> list[Path]:
    """What lies in the hosts' present folders, and the link unless another config folder's skills still need it."""
    folders: set[Path | None] = set()
    for host in hosts.every(env):
        folders |= {host.skills_folder, host.rules_folder}
    elsewhere = [path for path in known.paths if folders.isdisjoint(path.parents)]
    if elsewhere == [program.link(env)]:
        return known.paths
    return [path for path in known.paths if path not in elsewhere]
