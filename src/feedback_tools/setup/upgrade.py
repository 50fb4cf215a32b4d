"""Bringing the local state of an earlier release up to date. Nothing else need know its forms.

Stores are never upgraded, since two machines would race.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem

if TYPE_CHECKING:
    from pathlib import Path

    from feedback_tools.records.rules import Rule
    from feedback_tools.store.folder import Store

_MARKER = "upgraded-1"  # in the state folder. A release that adds a step raises the number.


@contextmanager
def upgraded(env: Env, wait_seconds: float = 120) -> Iterator[None]:
    """Run a command or a brief on up-to-date state. An upgrade that cannot be made now is left to the next."""
    if os.path.exists(env.state / _MARKER):
        yield
    elif os.path.isdir(env.state):
        with suppress(OSError, Problem):
            _upgrade(env, wait_seconds)
        yield
    else:
        yield
        with suppress(OSError):  # if the command made a state folder, all in it is new
            (env.state / _MARKER).touch(0o600)


def _upgrade(env: Env, wait_seconds: float) -> None:
    from feedback_tools.base import files, state

    with state.locked(env, wait_seconds):
        if not os.path.exists(env.state / _MARKER):  # another process may have been first
            for step in _STEPS:
                step(env)
            files.write(env.state / _MARKER, b"", 0o600)


def _gather_install_record(env: Env) -> None:
    """Move the digests in shipped.sha256 into installed.json, and drop the notes of empty hook lists."""
    from feedback_tools.base import files
    from feedback_tools.setup import deployed

    shipped = env.state / "shipped.sha256"
    if digests := (files.read_if_present(shipped) or b"").decode(errors="replace").split():
        deployed.save(env, offered=tuple(sorted({*deployed.load(env).offered, *digests})))
    for path in (shipped, *env.state.glob("empty-lists-*")):
        files.remove(path)


def _start_ledger(env: Env) -> None:
    """Make delivered.json of d12761a's blocks.json, and of the copy that it kept for each accepted rule."""
    from dataclasses import replace

    from feedback_tools import hosts
    from feedback_tools.base import files, state
    from feedback_tools.hosts import delivery

    ledger, blocks = delivery.load_ledger(env), env.state / "blocks.json"
    with suppress(Problem):  # it is missing, or so damaged that it kept no block up to date
        old = state.load(blocks, delivery.Ledger, state.INSTALL_RECORD, "")
        ledger = replace(ledger, rulebooks=old.rulebooks, created=old.created)
    folder = hosts.rules_folders(env)[0]
    copies = {str(folder / path.parent.name / f"{path.stem}.md") for path in env.state.glob("rules/*/*.json")}
    delivery.save_ledger(env, replace(ledger, copies=tuple(sorted(copies.union(ledger.copies)))))
    files.remove(blocks)


def _adopt_copies(env: Env) -> None:
    """Put in force the rules of which ac5b735 wrote a copy, but no record."""
    from dataclasses import replace

    from feedback_tools import hosts
    from feedback_tools.hosts import delivery

    for path in sorted(hosts.rules_folders(env)[0].glob("*/*.md")):
        if (env.state / "rules" / path.parent.name / f"{path.stem}.json").exists():
            continue
        with suppress(OSError):
            store, rule = _traced(env, path)
            if store and rule and rule.name not in delivery.in_force_from(env, store):
                ledger = delivery.load_ledger(env)
                delivery.save_ledger(env, replace(ledger, copies=(*ledger.copies, str(path))))
                delivery.accept(env, store, {rule.name: rule})


def _traced(env: Env, copy: "Path") -> "tuple[Store | None, Rule | None]":
    """The store and the rule that a copy stands for. None for one that dotfiles brought from a store not joined."""
    import re
    from dataclasses import replace

    from feedback_tools.hosts import delivery
    from feedback_tools.records.rules import Rule
    from feedback_tools.rules import stored
    from feedback_tools.store import registry
    from feedback_tools.store.git import Git

    found, stores = delivery.read_copy(copy), registry.load(env).stores.values()
    named = [store for store in stores if re.sub(r"[^\w-]", "_", store.name) == copy.parent.name]
    for store in [*named, *stores]:  # the store may have been renamed
        rule = stored.read_all(env, store).get(copy.stem)
        if rule and rule.is_copied and delivery.says(found, delivery.render_copy(rule)):
            return store, replace(rule, guards=())  # a copy shows no guards, so they have not been seen
    for store in named if delivery.body_of(found) != found else ():  # the rule has changed or gone since
        history = ("log", "-1", "--full-history", "--format=%H", "--", f"rules/{copy.name}")
        if copy.stem in store.rule_files() or Git(env, store.path).ask(*history):
            return store, Rule(copy.stem, delivery.body_of(found).strip())
    return None, None


# Each step imports what it needs, may be killed and run again, and leaves up-to-date state as it is.
_STEPS: tuple[Callable[[Env], None], ...] = (_gather_install_record, _start_ledger, _adopt_copies)
