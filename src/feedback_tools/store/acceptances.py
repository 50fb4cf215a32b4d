"""This machine's record of each rule that it has accepted, and the guards that are compiled from those."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from feedback_tools.base import files, state
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.guards.guard import COMPILED_FILE, render_guards
from feedback_tools.records.rules import Rule
from feedback_tools.store.folder import Store


@dataclass(frozen=True)
class Acceptance:
    store: str
    store_path: str
    rule: Rule


def folder_of(env: Env) -> Path:
    return env.state / "rules"


def path_of(env: Env, folder: str, name: str) -> Path:
    return folder_of(env) / folder / f"{name}.json"


def render(store: Store, rule: Rule) -> str:
    return state.render(Acceptance(store.name, str(store.path), rule), state.ACCEPTED_RULE)


def read_all(env: Env) -> Iterator[tuple[Path, Acceptance]]:
    step = "Delete it, and run: feedback-tools store sync"
    for path in sorted(folder_of(env).glob("*/*.json")):
        try:
            yield path, state.load(path, Acceptance, state.ACCEPTED_RULE, step)
        except Problem as problem:
            env.warn(str(problem))


def with_guards(env: Env) -> list[Rule]:
    """Identical ones are here once."""
    rules: list[Rule] = []
    for _, each in read_all(env):
        if each.rule.guards and not any(map(each.rule.acts_the_same_as, rules)):
            rules.append(each.rule)
    return rules


def compile_guards(env: Env) -> None:
    """Without guards there is no file."""
    if content := _compiled(env):
        files.write(env.state / COMPILED_FILE, content, 0o600)
    else:
        files.remove(env.state / COMPILED_FILE)


def guards_are_compiled(env: Env) -> bool:
    return files.read_if_present(env.state / COMPILED_FILE) == _compiled(env)


def _compiled(env: Env) -> bytes | None:
    guards = [guard for rule in with_guards(env) for guard in rule.compiled()]
    return render_guards(guards).encode() if guards else None
