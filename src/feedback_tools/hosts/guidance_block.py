"""The rulebook and the global rules as one block in the user's guidance file, for a host without a rules folder.

It is derived from the accepted rules, so it is written afresh whenever they change, and never journalled.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from feedback_tools.base import files, markdown, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.base.text import decode
from feedback_tools.hosts.host import Host
from feedback_tools.records.rules import distinct, worded
from feedback_tools.store import acceptances


@dataclass(frozen=True)
class _Record:
    """Apart from the install record, where the first release refuses a key that it does not know."""

    rulebooks: dict[str, str] = field(default_factory=dict)  # by the path of each file that we keep a block in
    created: tuple[str, ...] = ()  # those that were not there before


def is_installed(host: Host) -> bool:
    return any(str(path) in _load(host.env).rulebooks for path in host.guidance.block_files)


def is_current(host: Host) -> bool:
    """Whether the file that the host loads says the rules as they are now."""
    if not host.guidance.block_files:
        return False
    path = host.guidance.block_files[0]
    try:
        rulebook = _load(host.env).rulebooks.get(str(path))
        return rulebook is not None and changed(host.env, path, rulebook) is None
    except (OSError, Problem):
        return False


def size(host: Host) -> int:
    """In characters, of the block in the file that the host loads."""
    rulebook = _load(host.env).rulebooks.get(str(host.guidance.block_files[0]))
    return 0 if rulebook is None else len(_text(host.env, rulebook))


def changed(env: Env, path: Path, rulebook: str) -> bytes | None:
    """The file with its block up to date. None if it is so already; raises if it cannot be made so."""
    old = files.read_if_present(path) or b""
    above = decode(old).partition(markdown.BEGIN)[0]
    new = markdown.with_block(path, old, markdown.disarmed_below(above, _text(env, rulebook)))
    if new == old:
        return None
    _require_replaceable(path)
    return new


def install(env: Env, path: Path, rulebook: str) -> None:
    record = _load(env)
    created = record.created if path.exists() else (*record.created, str(path))
    _save(env, replace(record, rulebooks=record.rulebooks | {str(path): rulebook}, created=created))
    _write(env, path, rulebook)


def refresh_all(env: Env) -> None:
    """A block that the user took out stays out. A file that cannot be written costs a warning."""
    for name, rulebook in _load(env).rulebooks.items():
        try:
            if is_in(Path(name)):
                _write(env, Path(name), rulebook)
        except (OSError, Problem) as error:
            env.warn(f"the rules in {name} are out of date: {env.explain(error)}")


def is_in(path: Path) -> bool:
    return markdown.BEGIN in decode(files.read_if_present(path) or b"")


def remove(env: Env, path: Path) -> bool:
    """Whether a block of ours was there. A file that we created goes once it says nothing."""
    record, name = _load(env), str(path)
    if name not in record.rulebooks:
        return False
    if was_there := is_in(path):
        _require_replaceable(path)
        rest = markdown.with_block(path, files.read(path), "")
        if rest or name not in record.created:
            files.write(path, rest)
        else:
            files.remove(files.real(path))
    rulebooks = {other: text for other, text in record.rulebooks.items() if other != name}
    _save(env, _Record(rulebooks, tuple(other for other in record.created if other != name)))
    return was_there


def _text(env: Env, rulebook: str) -> str:
    rules = [each.rule for _, each in acceptances.read_all(env) if each.rule.is_copied]
    parts = [rulebook.strip(), "# The user's rules"]
    for rule in distinct(sorted(rules, key=lambda rule: rule.name)):
        parts += [f"## {rule.name}", worded(rule)]
    if not rules:
        parts.append("None yet.")
    return markdown.disarmed("\n\n".join(filter(None, parts)))


def _write(env: Env, path: Path, rulebook: str) -> None:
    if new := changed(env, path, rulebook):
        files.write(path, new)


def _require_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if files.is_read_only(path):
        raise Problem("not-writable", f"{path} is read-only, so it was left as it is.", "Make it writable.")
    if path.stat().st_nlink > 1:
        raise Problem("not-writable", f"{path} is a hard link, which saving would break.", "Make it a symbolic link.")


def _load(env: Env) -> _Record:
    """A damaged record must not stop a rule from being saved."""
    path, step = _record_file(env), "Run feedback-tools install again for each host."
    try:
        return state.load(path, _Record, state.INSTALL_RECORD, step) if path.exists() else _Record()
    except Problem as problem:
        env.warn(str(problem))
        return _Record()


def _save(env: Env, record: _Record) -> None:
    state.save(_record_file(env), record, state.INSTALL_RECORD)


def _record_file(env: Env) -> Path:
    return env.state / "blocks.json"
