"""Saving our hooks in a host's settings, which others write too, and which may not be ours to write."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import cause
from feedback_tools.hosts import hook_file, json_file
from feedback_tools.hosts.hook_file import Edit
from feedback_tools.hosts.host import Hook
from feedback_tools.setup import empty_lists, manifest
from feedback_tools.setup.placement import InstallStatus

_ATTEMPTS = 5


@dataclass(frozen=True)
class Outcome:
    status: InstallStatus
    notes: tuple[str, ...]  # what is left for the user to do


@dataclass(frozen=True)
class HookChange:
    env: Env
    path: Path
    wanted: Sequence[Hook] = ()
    unwanted: Sequence[Hook] = ()
    moved_note: str | None = None  # the host's `moved_hook_note`

    def preview(self) -> Outcome:
        """Raises if the file is damaged."""
        edit = self._edit()
        return self._outcome(edit, self._obstacle(edit))

    def apply(self) -> Outcome:
        """Starts again from the file if someone saves it meanwhile."""
        for _ in range(_ATTEMPTS):
            edit = self._edit()
            obstacle = self._obstacle(edit)
            empty_lists.remember(self.env, self.path, edit.filled)
            try:
                if edit.after is None or obstacle or files.patiently(partial(self._save, edit.before, edit.after)):
                    return self._outcome(edit, obstacle)
            except OSError as error:  # such as a bind mount, which shows only when it is replaced
                return self._outcome(edit, f"cannot be replaced ({cause(error)})")
        return self._outcome(edit, "keeps being saved by another program")

    def _edit(self) -> Edit:
        return hook_file.edit(self.path, self.wanted, self.unwanted, empty_lists.of(self.env, self.path))

    def _obstacle(self, edit: Edit) -> str | None:
        if edit.after is None or edit.before is None:
            return None
        if edit.has_comments:
            return "has comments or trailing commas"
        if files.is_read_only(self.path):
            return "is read-only"
        if self.path.stat().st_nlink > 1:
            return "is a hard link, which saving would break"
        return None

    def _outcome(self, edit: Edit, obstacle: str | None) -> Outcome:
        name = self.env.tilde(self.path)
        notes = self._notes_on_users_hooks(edit)
        if obstacle:
            by_hand = f"{name} {obstacle}, so it was left as it is. Change it, or its source, by hand.\n{edit.by_hand}"
            return Outcome(InstallStatus.MANUAL, (by_hand, *notes))
        if edit.after is None:
            return Outcome(InstallStatus.CURRENT, notes)
        return Outcome(InstallStatus.REFRESHED if edit.had_ours else InstallStatus.NEW, notes)

    def _notes_on_users_hooks(self, edit: Edit) -> tuple[str, ...]:
        this_hook = f"This hook in {self.env.tilde(self.path)}"
        notes = [f"{this_hook} also runs something of yours, so it stays: {line}" for line in edit.left]
        if self.moved_note:
            notes += [f"{this_hook} moves up as ours go, so {self.moved_note}: {line}" for line in edit.moved]
        return tuple(notes)

    def _save(self, before: bytes | None, after: bytes) -> bool:
        """False if the file is no longer as before. One that we created goes again once it says nothing."""
        name = str(self.path)
        created = manifest.load(self.env).created_settings
        if not os.path.lexists(self.path) and name not in created:
            manifest.save(self.env, created_settings=(*created, name))
        is_spent = name in created and not self.path.is_symlink() and after.strip() == b"{}"
        target = files.real(self.path)
        files.make_folder(target.parent)
        with files.drafted(target, after, files.mode_of(target), None) as draft:
            if json_file.saved(target) != before:  # as late as can be: the slow flush is behind us
                return False
            if is_spent:
                target.unlink()
                manifest.save(self.env, created_settings=tuple(each for each in created if each != name))
            else:
                os.replace(draft, target)
        files.flush_folder(target.parent)
        return True
