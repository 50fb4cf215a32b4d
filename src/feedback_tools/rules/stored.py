"""The rules that a store holds."""

from pathlib import Path

from feedback_tools.base import files
from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem, cause
from feedback_tools.records.rules import NAME, Rule, parse
from feedback_tools.store.folder import Store


def path_of(store: Store, name: str) -> Path:
    return store.rules / f"{name}.md"


def read(path: Path) -> Rule:
    try:
        if path.is_symlink() or path.parent.is_symlink():
            raise ValueError("it is a link, and one from a remote could lead to any file on this machine")
        return parse(path, files.read(path))
    except (OSError, ValueError) as error:
        raise Problem("damaged-file", f"cannot read the rule {path}: {cause(error)}.", "Mend or remove it.") from None


def read_all(env: Env, store: Store) -> dict[str, Rule | None]:
    """By name; None for one that is there but cannot be used as it stands."""
    rules: dict[str, Rule | None] = {}
    disputed = store.rule_conflicts()
    for path in sorted(store.rules.glob("*.md")):
        if NAME.fullmatch(path.stem):
            rules[path.stem] = None if path.stem in disputed else _usable(env, path)
        elif ".conflict-" not in path.name:
            env.warn(f"skipped {path}: a rule's name may hold only small letters, digits, - and _. Rename it.")
    return rules


def require_no_conflict(store: Store) -> None:
    for name, others in store.rule_conflicts().items():
        texts = "".join(f"\n  {path}" for path in (path_of(store, name), *others))
        raise Problem(
            "rule-conflict",
            f"conflict: two machines wrote the rule '{name}' differently. All else is synced. "
            f"Both texts are kept:{texts}",
            f"Settle it with the text that you want: feedback-tools lessons promote ID --name {name}",
            own_line=True,
        )


def _usable(env: Env, path: Path) -> Rule | None:
    try:
        return read(path)
    except Problem as problem:
        env.warn(str(problem))
        return None
