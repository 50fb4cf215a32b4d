"""How an accepted rule reaches the host: by a copy or in a block, with the brief, or as a reminder."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.hosts import guidance_block
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.installed import installed_hosts
from feedback_tools.records.rules import Rule
from feedback_tools.rules import accepted, copies, stored
from feedback_tools.rules.accepted import Accepted
from feedback_tools.runs import derived, journal
from feedback_tools.runs.carry_out import apply_rewrite
from feedback_tools.runs.journal import Rewrite
from feedback_tools.store import acceptances, registry
from feedback_tools.store.folder import Store

BUDGET = 10_000  # characters of rules that every session loads, about 2,500 tokens

Writes = dict[Path, str | None]  # in order; None removes a file


@dataclass(frozen=True)
class Load:
    """The rules that a host's every session starts with."""

    size: int
    block_in: str | None = None  # the guidance file, for a host without a rules folder


def path_of(env: Env, store: Store, name: str) -> Path:
    return copies.path_of(env, copies.folder_name(store.name), name)


def rewrites_for(
    env: Env, store: Store, name: str, rule: Rule | None, held: list[Accepted] | None = None
) -> list[Rewrite]:
    """The steps of a run by which this machine accepts a rule, or with None unloads it."""
    writes = writes_for(env, accepted.all_of(env) if held is None else held, store, name, rule)
    for path in edited_among(writes):
        warn_kept(env, path)
        del writes[path]
    rewrites = [journal.rewrite(path, text) for path, text in writes.items()]
    return [rewrite for rewrite in rewrites if rewrite.before != rewrite.after]


def writes_for(env: Env, held: list[Accepted], store: Store, name: str, rule: Rule | None) -> Writes:
    """The records and copies that follow from it, given the rules accepted so far."""
    writes: Writes = {}
    rule = rule and stored.confined(store, rule)
    others = [each for each in held if each.store != store.name]
    if old := accepted.among(held, store, name):
        writes |= _handed_over(env, old, rule, others)
        writes[_copy_path(env, old)] = None
        writes[acceptances.path_of(env, old.folder, name)] = None
    if rule:
        new = Accepted(store.name, rule, copies.folder_name(store.name))
        needs_copy = rule.is_copied and makes_copies(env) and _carrier(env, new, others) in (None, new)
        writes[_copy_path(env, new)] = copies.render(rule) if needs_copy else None
        writes[acceptances.path_of(env, new.folder, name)] = acceptances.render(store, rule)
    return writes


def redeliver(env: Env) -> None:
    """Make the accepted rules follow their stores' `repos`. It accepts nothing new. The caller holds the lock."""
    stores = registry.load(env).stores
    for each in accepted.all_of(env):
        if (store := stores.get(each.store)) and stored.confined(store, each.rule) != each.rule:
            for rewrite in rewrites_for(env, store, each.rule.name, each.rule):
                apply_rewrite(rewrite)
    derived.rebuild(env)


def edited_among(writes: Writes) -> list[Path]:
    return [path for path in writes if path.suffix == ".md" and not copies.is_ours(path)]


def warn_kept(env: Env, edited: Path) -> None:
    env.warn(f"kept {edited}, which you have edited. Delete it to follow the store again.")


def loaded_by(env: Env, host: Host) -> list[Accepted]:
    """The accepted rules that this host gets here, in any of these ways."""
    held = accepted.all_of(env)
    has_block = guidance_block.is_current(host)

    def is_loaded(each: Accepted) -> bool:
        if each.rule.is_briefed:
            return True
        if each.rule.only_reminds:
            return bool(host.hooks.guards)
        if host.guidance.rules_folder is None:
            return has_block and each.recorded
        return _carrier(env, each, held) is not None

    return list(filter(is_loaded, held))


def makes_copies(env: Env) -> bool:
    """False where only other hosts are in use: the default one's folder is not ours to create there."""
    return hosts.with_memories(env).config.is_dir() or any(host.guidance.rules_folder for host in installed_hosts(env))


def served_hosts(env: Env) -> list[Host]:
    """The installed ones, and first the default one wherever it gets copies, which need no install."""
    with_block = [host for host in installed_hosts(env) if host.guidance.rules_folder is None]
    return [hosts.with_memories(env), *with_block] if makes_copies(env) else with_block


def copy_accepted(env: Env) -> None:
    """For the default host, when it joins others on a machine."""
    with suppress(Problem):  # a damaged registry must not stop an install
        held = accepted.all_of(env)
        for each in held:
            path = _copy_path(env, each)
            if each.rule.is_copied and not path.exists() and _carrier(env, each, held) is None:
                files.write(path, copies.render(each.rule).encode())


def hosts_taking_a_block(env: Env) -> list[Host]:
    """Those that are on this machine, and would get the rules in a block."""
    return [host for host in hosts.every(env) if host.guidance.block_files and host.config.is_dir()]


def hosts_to_install(env: Env) -> list[Host]:
    return [host for host in hosts_taking_a_block(env) if not guidance_block.is_installed(host)]


def record_copied(env: Env) -> None:
    """A block is made from records, which the first release did not keep for the rules that it loaded."""
    with suppress(Problem):  # a damaged registry must not stop an install
        stores = registry.load(env).stores
        for each in accepted.all_of(env):
            if not each.recorded:
                record = acceptances.render(stores[each.store], each.rule)
                files.write(acceptances.path_of(env, each.folder, each.rule.name), record.encode())


def needing_the_brief(env: Env) -> list[Accepted]:
    """The rules that only the start-up hook can bring. Identical ones are here once."""
    try:
        held = [each for each in accepted.all_of(env) if each.rule.is_briefed]
    except Problem:  # a damaged registry must not stop an install or an uninstall
        return []
    return list({(each.rule.text, each.rule.scope, each.rule.store_repos): each for each in held}.values())


def loaded_texts(env: Env) -> list[str]:
    """Every user-level rule that a session starts with, ours or not."""
    paths = [
        path for path in hosts.with_memories(env).guidance.user_rule_files() if path.stat().st_size <= files.MAX_BYTES
    ]
    rule_files = [copies.read(path) or "" for path in paths]
    return [copies.body_of(each) for each in rule_files if not copies.paths_in(each)]


def checked_load(env: Env) -> Load:
    """That of the host which loads most."""
    load = max((_load_of(env, host) for host in served_hosts(env)), key=lambda each: each.size)
    if load.size > BUDGET:
        env.warn(
            f"every session now loads {load.size:,} characters of rules, past the budget of {BUDGET:,}. Trim them."
        )
    return load


def _load_of(env: Env, host: Host) -> Load:
    if host.guidance.block_files:
        return Load(guidance_block.size(host), str(host.guidance.block_files[0]))
    return Load(sum(map(len, loaded_texts(env))))


def _copy_path(env: Env, held: Accepted) -> Path:
    return copies.path_of(env, held.folder, held.rule.name)


def twins_of(of: Accepted, held: list[Accepted]) -> list[Accepted]:
    """The same rule in other stores. One copy does for them all."""
    return [each for each in held if each.store != of.store and each.rule.acts_the_same_as(of.rule)]


def _carrier(env: Env, of: Accepted, held: list[Accepted]) -> Accepted | None:
    """The rule, or the twin, whose copy the host loads."""
    alike = sorted([of, *twins_of(of, held)], key=lambda each: each.store)
    return next((each for each in alike if copies.says(copies.read(_copy_path(env, each)), each.rule)), None)


def _handed_over(env: Env, old: Accepted, new: Rule | None, others: list[Accepted]) -> Writes:
    """A copy for a twin that relied on the one that goes."""
    twins = twins_of(old, others)
    if not (twins and old.rule.is_copied and makes_copies(env)) or (new and new.acts_the_same_as(old.rule)):
        return {}
    return {} if _carrier(env, twins[0], twins) else {_copy_path(env, twins[0]): copies.render(twins[0].rule)}
