"""The rules that this machine has accepted: by a run of its own, or by a sync that printed them first.

All that reaches an agent derives from these, and never from a store, which a pull can change unseen.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.records.rules import Rule
from feedback_tools.rules import copies, stored
from feedback_tools.store import acceptances, registry
from feedback_tools.store.acceptances import Acceptance
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Accepted:
    store: str  # as the registry names it today
    rule: Rule
    folder: str  # of its record and its copy, which lag behind a store's new name until a sync
    recorded: bool = True  # if not, only its copy tells of it


def all_of(env: Env) -> list[Accepted]:
    """Of every store. A rule that two stores hold is here twice."""
    stores = list(registry.load(env).stores.values())
    recorded = list(_recorded(env, stores))
    return recorded + list(_copied(env, stores, recorded))


def among(held: list[Accepted], store: Store, name: str) -> Accepted | None:
    return next((each for each in held if (each.store, each.rule.name) == (store.name, name)), None)


def _recorded(env: Env, stores: list[Store]) -> Iterator[Accepted]:
    for path, record in acceptances.read_all(env):
        yield Accepted(_present_name(record, stores), record.rule, path.parent.name)


def _present_name(record: Acceptance, stores: list[Store]) -> str:
    """A store that was renamed is known by its folder."""
    names = [store.name for store in stores if str(store.path) == record.store_path]
    return names[0] if names and record.store not in names else record.store


def _copied(env: Env, stores: list[Store], recorded: list[Accepted]) -> Iterator[Accepted]:
    """The first release kept no records, and dotfiles bring copies without theirs."""
    known = {copies.path_of(env, each.folder, each.rule.name) for each in recorded}
    paths = sorted(set(hosts.rules_folders(env)[0].glob("*/*.md")) - known)
    rules = {store.name: stored.read_all(env, store) for store in stores} if paths else {}
    taken = {(each.store, each.rule.name) for each in recorded}
    for path in paths:
        try:
            found = _traced(path, {name: held.get(path.stem) for name, held in rules.items()})
        except OSError as error:
            env.warn(env.explain(error))
            continue
        if found and (found.store, path.stem) not in taken:
            taken.add((found.store, path.stem))
            yield found


def _traced(path: Path, namesakes: dict[str, Rule | None]) -> Accepted | None:
    """Whose copy this is, given what each store holds under its name. None if it is of no store here."""
    folder, copy = path.parent.name, copies.read(path) or ""
    # The first release gave `team.a` and `team_a` one folder.
    named = [name for name in namesakes if folder in (copies.folder_name(name), re.sub(r"[^\w-]", "_", name))]
    for name in [*named, *namesakes]:
        if (rule := namesakes[name]) and rule.is_copied and copies.says(copy, rule):
            return Accepted(name, replace(rule, guards=()), folder, recorded=False)  # a copy shows no guards
    said = copies.parse(path.stem, copy)
    if said is None or not named:
        return None
    return Accepted(next(filter(namesakes.get, named), named[0]), said, folder, recorded=False)
