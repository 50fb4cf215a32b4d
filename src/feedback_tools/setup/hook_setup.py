"""Registering and removing our hooks."""

import os
from collections.abc import Sequence

from feedback_tools.hosts.host import Hook, HookChange, Host
from feedback_tools.setup import manifest


def change(host: Host, hooks: Sequence[Hook], *, wanted: bool, dry_run: bool = False) -> HookChange:
    name, created = str(host.hooks.file), set(manifest.load(host.env).created_settings)
    if wanted and not dry_run and not os.path.lexists(name):
        created.add(name)
        manifest.save(host.env, created_settings=tuple(sorted(created)))
    outcome = host.hooks.change(hooks, wanted=wanted, dry_run=dry_run, own_file=name in created)
    if name in created and not dry_run and not os.path.lexists(name):
        manifest.save(host.env, created_settings=tuple(sorted(created - {name})))
    return outcome
