"""The redactor for text that will be stored."""

from collections.abc import Iterable

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.base.redaction import Redactor
from feedback_tools.memories.memory import MemoryStore


def redactor(env: Env, stores: Iterable[MemoryStore] = ()) -> Redactor:
    """It also hides the user's home folders on other machines, which the host's projects and these stores show."""
    return Redactor(env.home, hosts.default(env).other_homes(stores))
