"""The memories that a session in a project is given."""

from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.hosts import selection
from feedback_tools.hosts.selection import Selection
from feedback_tools.memories.stores import MemoryStore
from feedback_tools.reach import places


def stores_loaded_in(env: Env, folder: Path) -> list[MemoryStore]:
    project = places.project_at(env, folder)
    stores = selection.find(env, Selection())
    return [store for store in stores if any(map(project.holds, places.origins_of(env, store)))]
