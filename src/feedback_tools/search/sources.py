"""Which stores a listing or a search reads."""

from feedback_tools.base.env import Env
from feedback_tools.store import registry
from feedback_tools.store.folder import DEFAULT, Store


def stores_to_read(env: Env, name: str | None, *, all_kbs: bool = False, with_project: bool = False) -> list[Store]:
    """The one that is named, or else the user's own. `all_kbs` adds those that others write to."""
    if name:
        return [registry.resolve(env, name, with_project=with_project)]
    if all_kbs:
        return registry.present(env, with_project=with_project)
    default = registry.resolve(env, DEFAULT)  # which may have events before it is registered
    return [default, *(store for store in registry.present(env) if not store.team and store.path != default.path)]
