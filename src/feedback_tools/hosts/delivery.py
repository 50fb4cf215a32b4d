"""How a rule reaches the hosts: as a file in a rules folder, in the block of a guidance file, and as guards.

Every output is a function of the rules in force, `deliver`. Outputs are never journalled, and never read as a source.

<state>/rules/<store>/<name>.json   a rule that this machine has accepted; a pull alone changes none
<state>/delivered.json              where our outputs are
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from feedback_tools import hosts
from feedback_tools.base import files, markdown, state, text, yamltext
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.guards.folder import guards_folder, pointer_file, usual_folder
from feedback_tools.guards.guard import COMPILED_FILE, render_guards
from feedback_tools.hosts.host import Host
from feedback_tools.hosts.installed import has_block, installed_hosts
from feedback_tools.records.rules import Rule, distinct, without_twins, worded
from feedback_tools.store import registry
from feedback_tools.store.folder import Store

BUDGET = 10_000  # characters of rules that every session loads, about 2,500 tokens

_NOTE = "a copy of a rule in a store. To change it everywhere, run `lessons promote` again."
_COPY = re.compile(r"(?P<header>---\n(?:.+\n)+?---\n)?<!-- feedback-tools (?P<digest>\w+): .* -->\n(?P<body>[\s\S]*)")


@dataclass(frozen=True)
class Acceptance:
    store: str
    store_path: str
    rule: Rule


@dataclass(frozen=True)
class Ledger:
    """What earlier deliveries have left on this machine."""

    copies: tuple[str, ...] = ()  # any other file in a rules folder is not ours to remove: dotfiles may have brought it
    rulebooks: dict[str, str] = field(default_factory=dict)  # by the path of each file that we keep a block in
    created: tuple[str, ...] = ()  # those of these files that were not there before
    store_repos: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as last seen, by the records' folder


@dataclass(frozen=True)
class Outlets:
    """Where the hosts on this machine take rules."""

    folders: tuple[Path, ...]
    rulebooks: dict[Path, str]  # by guidance file
    guards: Path


# The rules in force.


def rules_in_force(env: Env) -> list[Rule]:
    """The rules that this machine has accepted. One that two stores hold is here twice."""
    return list(_accepted(env).values())


def in_force_from(env: Env, store: Store) -> dict[str, Rule]:
    return {rule.name: rule for rule in rules_in_force(env) if rule.store == store.name}


def acceptances(env: Env, store: Store, wanted: dict[str, Rule | None]) -> dict[Path, str | None]:
    """The files to write, or with None to remove, so that these rules of the store are in force. None unloads one."""
    accepted = _accepted(env)
    held = {path: rule for path, rule in accepted.items() if rule.store == store.name and rule.name in wanted}
    writes: dict[Path, str | None] = {}
    for rule in filter(None, wanted.values()):
        path = env.state / "rules" / folder_name(store.name) / f"{rule.name}.json"
        acceptance = Acceptance(store.name, str(store.path), store.confined(rule))
        if held.pop(path, None) != acceptance.rule:
            writes[path] = state.render(acceptance, state.ACCEPTED_RULE)
    return writes | dict.fromkeys(held)


def accept(env: Env, store: Store, wanted: dict[str, Rule | None]) -> None:
    """Put rules in force, or unload them, outside any run. The caller holds the lock, and then writes the outputs."""
    for path, record in acceptances(env, store, wanted).items():
        if record is None:
            files.remove(path)
        else:
            files.write(path, record.encode())


def folder_name(store_name: str) -> str:
    """A folder's name that is safe, and different for each store."""
    return re.sub(r"[^\w-]", lambda sign: f"%{ord(sign[0]):02x}", store_name)


def _accepted(env: Env) -> dict[Path, Rule]:
    """Each rule in force by its record, with the name and the `repos` that its store has today."""
    paths = sorted(env.state.glob("rules/*/*.json"))
    stores = _registered(env) if paths else []
    rules = {}
    for path in paths:
        with env.or_warn():
            status = path.stat()
            record = _acceptance(path, (status.st_ino, status.st_mtime_ns, status.st_size))
            if store := _store_of(record, stores):
                rules[path] = store.confined(record.rule)
            else:  # the store has left the registry, or that is damaged: the rule must not widen
                repos = load_ledger(env).store_repos.get(path.parent.name, record.rule.store_repos)
                rules[path] = replace(record.rule, store=record.store, store_repos=repos)
    return rules


@cache
def _acceptance(path: Path, _version: tuple[int, int, int]) -> Acceptance:
    """Read a record once for each version of its file, since another command may change it while we await the lock."""
    return state.load(path, Acceptance, state.ACCEPTED_RULE, "Delete it, and run: feedback-tools store sync")


def _registered(env: Env) -> list[Store]:
    """A damaged registry unloads no rule. Whatever needs a store reports it."""
    with suppress(OSError, Problem):
        return list(registry.load(env).stores.values())
    return []


def _store_of(record: Acceptance, stores: list[Store]) -> Store | None:
    """A store that was renamed is known by its folder, and one that was moved by its name."""
    by_folder = [store for store in stores if str(store.path) == record.store_path]
    by_name = [store for store in by_folder or stores if store.name == record.store]
    return next(iter(by_name or by_folder), None)


def with_guards(env: Env) -> list[Rule]:
    return without_twins(rule for rule in rules_in_force(env) if rule.guards)


def needing_the_brief(env: Env) -> list[Rule]:
    """The rules that only the start-up hook can bring."""
    return without_twins(rule for rule in rules_in_force(env) if rule.is_briefed)


# The outputs, as a pure function of those rules.


def deliver(rules: list[Rule], outlets: Outlets) -> dict[Path, bytes]:
    """Every output. For a guidance file it is our block alone. Identical rules are given once."""
    outputs: dict[Path, bytes] = {}
    for folder in outlets.folders:
        outputs |= {copy_path(folder, rule): copy.encode() for copy, rule in _carriers(rules).items()}
    for path, rulebook in outlets.rulebooks.items():
        outputs[path] = _block(rulebook, rules).encode()
    guarding = without_twins(rule for rule in rules if rule.guards)
    if guards := [guard for rule in guarding for guard in rule.compiled()]:
        outputs[outlets.guards] = render_guards(guards).encode()
    return outputs


def copy_path(folder: Path, rule: Rule) -> Path:
    return folder / folder_name(rule.store) / f"{rule.name}.md"


def render_copy(rule: Rule) -> str:
    """A rule's file in a rules folder. The host strips the comment, which keeps the text from passing for a header."""
    header = f"---\n{yamltext.dump({'paths': rule.scope.paths})}---\n" if rule.scope.paths else ""
    body = markdown.disarmed(text.printable(rule.text)) + "\n"
    return f"{header}<!-- feedback-tools {_digest(header, body)}: {_NOTE} -->\n{body}"


def is_copy(rule_file: str) -> bool:
    return bool(_COPY.match(rule_file))


def body_of(rule_file: str) -> str:
    parts = _COPY.match(rule_file)
    return parts["body"] if parts else rule_file


def _digest(header: str, body: str) -> str:
    return files.digest((header + body).encode())[:12]


def _carriers(rules: list[Rule]) -> dict[str, Rule]:
    """Each copy's text, with the first of the rules that say it, under whose name it is written."""
    carriers: dict[str, Rule] = {}
    for rule in rules:
        if rule.is_copied:
            carriers.setdefault(render_copy(rule), rule)
    return carriers


def _block(rulebook: str, rules: list[Rule]) -> str:
    copied = sorted((rule for rule in rules if rule.is_copied), key=lambda rule: rule.name)
    parts = [rulebook.strip(), "# The user's rules"]
    for rule in distinct(copied):
        parts += [f"## {rule.name}", worded(rule)]
    if not copied:
        parts.append("None yet.")
    return markdown.disarmed("\n\n".join(filter(None, parts)))


# Writing the outputs.


def write_outputs(env: Env) -> None:
    """Make every output say the rules in force. The caller holds the lock. A host's file that fails costs a warning."""
    _acceptance.cache_clear()  # a coarse clock can give two versions of a record the same time
    accepted, outlets = _accepted(env), outlets_here(env)
    outputs = deliver(list(accepted.values()), outlets)
    if outlets.guards in outputs or outlets.guards.exists():
        _point_guard_hook_here(env)
    if outlets.guards in outputs:
        _write_changed(outlets.guards, outputs[outlets.guards], 0o600)
    else:
        files.remove(outlets.guards)
    ledger = _claimed(env, accepted, outlets)
    save_ledger(env, ledger)  # first, so that a kill strands no copy
    for path in map(Path, ledger.copies):
        if path.parent.parent in outlets.folders:
            with env.or_warn(f"the rules in {path} are out of date: "):
                _write_copy(env, path, outputs.get(path))
    for path in filter(has_block, outlets.rulebooks):  # one that the user took out stays out
        with env.or_warn(f"the rules in {path} are out of date: "):
            _write_changed(path, _with_block(path, outputs[path].decode()))
    save_ledger(env, replace(ledger, copies=tuple(filter(os.path.exists, ledger.copies))))


def _claimed(env: Env, accepted: dict[Path, Rule], outlets: Outlets) -> Ledger:
    """The ledger, with the place of each accepted rule's copy and with today's `repos`."""
    ledger = load_ledger(env)
    places = {str(copy_path(folder, rule)) for folder in outlets.folders for rule in accepted.values()}
    repos = {folder_name(store.name): store.repos for store in _registered(env) if store.is_dedicated}
    repos |= {path.parent.name: rule.store_repos for path, rule in accepted.items()}
    return replace(ledger, copies=tuple(sorted(places.union(ledger.copies))), store_repos=ledger.store_repos | repos)


def outlets_here(env: Env) -> Outlets:
    folders = tuple(host.guidance.rules_folder for host in served_hosts(env) if host.guidance.rules_folder)
    rulebooks = {Path(path): rulebook for path, rulebook in load_ledger(env).rulebooks.items()}
    return Outlets(folders, rulebooks, env.state / COMPILED_FILE)


def served_hosts(env: Env) -> list[Host]:
    """The installed hosts, after the default one if it is on this machine: its rules folder needs no install."""
    default, installed = hosts.with_memories(env), installed_hosts(env)
    others = [host for host in installed if host.name != default.name]
    return [default, *others] if default.config.is_dir() else installed


def add_block(env: Env, path: Path, rulebook: str) -> None:
    """Keep a block in this guidance file from now on."""
    ledger = load_ledger(env)
    created = ledger.created if path.exists() else (*ledger.created, str(path))
    save_ledger(env, replace(ledger, rulebooks=ledger.rulebooks | {str(path): rulebook}, created=created))
    _write_changed(path, _with_block(path, _block(rulebook, rules_in_force(env))))


def remove_block(env: Env, path: Path) -> bool:
    """Take our block out of a file, and say whether it was there. A file that we created goes once it is empty."""
    ledger, name = load_ledger(env), str(path)
    if name not in ledger.rulebooks:
        return False
    if was_there := has_block(path):
        rest = _with_block(path, "")
        if rest or name not in ledger.created:
            files.write(path, rest)
        else:
            files.remove(files.real(path))
    rulebooks = {other: rulebook for other, rulebook in ledger.rulebooks.items() if other != name}
    created = tuple(other for other in ledger.created if other != name)
    save_ledger(env, replace(ledger, rulebooks=rulebooks, created=created))
    return was_there


def _write_copy(env: Env, path: Path, wanted: bytes | None) -> None:
    if wanted and says(read_copy(path), wanted.decode()):
        return
    if is_edited(path):
        warn_kept(env, path)
    elif wanted:
        files.write(path, wanted)
    else:
        files.remove(path)


def _write_changed(path: Path, data: bytes, mode: int | None = None) -> None:
    if not path.exists() or files.read(path, 256 << 20) != data:
        files.write(path, data, mode)


def _with_block(path: Path, block: str) -> bytes:
    """A guidance file's data with this as its block. Raises if that is a change which cannot be saved."""
    old = files.read_if_present(path) or b""
    above = text.decode(old).partition(markdown.BEGIN)[0]
    new = markdown.with_block(path, old, markdown.disarmed_below(above, block))
    if new == old or not path.exists():
        return new
    if files.is_read_only(path):
        raise Problem("not-writable", f"{path} is read-only, so it was left as it is.", "Make it writable.")
    if path.stat().st_nlink > 1:
        raise Problem("not-writable", f"{path} is a hard link, which saving would break.", "Make it a symbolic link.")
    return new


def load_ledger(env: Env) -> Ledger:
    """A damaged ledger must not stop a rule from being saved."""
    path, step = env.state / "delivered.json", "Run feedback-tools install again for each host."
    try:
        return state.load(path, Ledger, state.INSTALL_RECORD, step) if path.exists() else Ledger()
    except Problem as problem:
        env.warn(str(problem))
        return Ledger()


def save_ledger(env: Env, ledger: Ledger) -> None:
    path = env.state / "delivered.json"
    if path.exists() or ledger != Ledger():
        _write_changed(path, state.render(ledger, state.INSTALL_RECORD).encode(), 0o600)


# Checking what the hosts really load, since the user may edit or delete any output.


def loaded_by(env: Env, host: Host) -> list[Rule]:
    """The rules in force that this host gets: from a copy or its block, with the brief, or as a reminder."""
    rules, folder = rules_in_force(env), host.guidance.rules_folder
    copies = _present_copies(folder, rules) if folder else set()
    in_block = has_current_block(host)

    def is_loaded(rule: Rule) -> bool:
        if not rule.loads_at_start:
            return bool(host.hooks.guards)
        return rule.is_briefed or in_block or render_copy(rule) in copies

    return list(filter(is_loaded, rules))


def _present_copies(folder: Path, rules: list[Rule]) -> set[str]:
    copies = {copy_path(folder, rule): render_copy(rule) for rule in rules}
    return {copy for path, copy in copies.items() if says(read_copy(path), copy)}


def missing_copies(env: Env, rules: list[Rule]) -> list[Rule]:
    """The rules whose copy is gone from a rules folder, or no longer says them."""
    present = [_present_copies(folder, rules) for folder in outlets_here(env).folders]
    return [rule for copy, rule in _carriers(rules).items() if any(copy not in each for each in present)]


def copy_of(env: Env, rule: Rule) -> Path | None:
    """The file from which a rule in force is loaded, which may be its twin's. None if it has no copy."""
    carrier = _carriers(rules_in_force(env)).get(render_copy(rule)) if rule.is_copied else None
    return next((copy_path(folder, carrier) for folder in outlets_here(env).folders if carrier), None)


def edited_copy(env: Env, store: Store, name: str) -> Path | None:
    paths = (folder / folder_name(store.name) / f"{name}.md" for folder in outlets_here(env).folders)
    return next(filter(is_edited, paths), None)


def read_copy(path: Path) -> str:
    return text.decode(files.read_if_present(path, 8 * files.MAX_BYTES) or b"")


def is_edited(path: Path) -> bool:
    """Whether the user wrote or edited this file in a rules folder."""
    parts = _COPY.match(read_copy(path))
    return parts["digest"] != _digest(parts["header"] or "", parts["body"]) if parts else path.exists()


def says(found: str, copy: str) -> bool:
    """Whether a file stands for this copy. One that the user has reworded does, unless it was emptied."""
    body = body_of(copy)
    mark = copy.removesuffix(body).splitlines()[-1]
    if mark in found:
        return bool(body_of(found).replace(mark, "").strip())
    return "<!-- feedback-tools " not in found and text.one_line(body) in text.one_line(found)


def warn_kept(env: Env, edited: Path) -> None:
    env.warn(f"kept {edited}, which you have edited. Delete it to follow the store again.")


def is_block_current(env: Env, path: Path, rulebook: str) -> bool:
    """Whether the file says this rulebook and the rules in force. Raises if it cannot be made to."""
    return _with_block(path, _block(rulebook, rules_in_force(env))) == files.read_if_present(path)


def has_current_block(host: Host) -> bool:
    """Whether the guidance file that the host loads says the rules in force."""
    rulebooks = load_ledger(host.env).rulebooks
    with suppress(OSError, Problem):
        loaded = [path for path in host.guidance.block_files[:1] if str(path) in rulebooks]
        return any(is_block_current(host.env, path, rulebooks[str(path)]) for path in loaded)
    return False


def folder_of_guard_hook(env: Env) -> str:
    return guards_folder(str(env.home), str(env.state))


def _point_guard_hook_here(env: Env) -> None:
    home = str(env.home)
    with env.or_warn("guards hold only in a host that has this shell's XDG_STATE_HOME: "):
        files.make_folder(Path(usual_folder(home)), 0o700)
        named = b"" if env.state == Path(usual_folder(home)) else os.fsencode(env.state)
        _write_changed(Path(pointer_file(home)), named, 0o600)


def guards_are_current(env: Env) -> bool:
    path = Path(folder_of_guard_hook(env), COMPILED_FILE)
    return files.read_if_present(path) == deliver(rules_in_force(env), Outlets((), {}, path)).get(path)


def hosts_taking_a_block(env: Env) -> list[Host]:
    """The hosts on this machine that get rules in a block, once they are installed."""
    return [host for host in hosts.every(env) if host.guidance.block_files and host.config.is_dir()]


def hosts_to_install(env: Env) -> list[Host]:
    return [host for host in hosts_taking_a_block(env) if not any(map(has_block, host.guidance.block_files))]


def paths_in(rule_file: str) -> tuple[str, ...]:
    """The globs for which the host holds back a rule, ours or not."""
    try:
        fields, _ = yamltext.parse(rule_file) if rule_file.startswith("---") else (None, "")
    except yamltext.BadYaml:
        return ()
    return yamltext.list_of((fields or {}).get("paths"))


def loaded_texts(env: Env) -> list[str]:
    """Every user-level rule that a session starts with, ours or not."""
    paths = [
        path for path in hosts.with_memories(env).guidance.user_rule_files() if path.stat().st_size <= files.MAX_BYTES
    ]
    return [body_of(each) for each in map(read_copy, paths) if not paths_in(each)]


def checked_load(env: Env) -> tuple[int, str | None]:
    """The most characters of rules that a host starts with, and its guidance file if any. Warns past the budget."""
    size, block_in = max(map(_load_of, served_hosts(env)), key=lambda load: load[0])
    if size > BUDGET:
        env.warn(f"every session now loads {size:,} characters of rules, past the budget of {BUDGET:,}. Trim them.")
    return size, block_in


def _load_of(host: Host) -> tuple[int, str | None]:
    if not host.guidance.block_files:
        return sum(map(len, loaded_texts(host.env))), None
    path = str(host.guidance.block_files[0])
    rulebook = load_ledger(host.env).rulebooks.get(path)
    return 0 if rulebook is None else len(_block(rulebook, rules_in_force(host.env))), path
