"""A rule that asks or denies is changed only by `rules save`, `rules retire` and `undo`, which no skill approves."""

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.rules import accepted, stored
from feedback_tools.store.folder import Store


def is_guarded(env: Env, store: Store, name: str) -> bool:
    """In any text that the store has, or as this machine has accepted it."""
    held = [each.rule for each in accepted.all_of(env) if (each.store, each.rule.name) == (store.name, name)]
    return any(rule.is_guarded for rule in held) or any(rule.is_guarded for rule in stored.versions(store, name))


def require_unguarded(env: Env, store: Store, name: str) -> None:
    if is_guarded(env, store, name):
        raise Problem(
            "guarded-rule",
            f"the rule '{name}' has a guard that asks or denies, so nothing was changed.",
            f"The user can change it: feedback-tools rules save {name} --store {store.name}",
            own_line=True,
        )
