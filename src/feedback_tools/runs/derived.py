"""What is derived from the accepted rules."""

from feedback_tools.base.env import Env
from feedback_tools.hosts import guidance_block
from feedback_tools.store import acceptances


def rebuild(env: Env) -> None:
    """Whoever has changed a record of acceptance calls this, under the lock."""
    acceptances.compile_guards(env)
    guidance_block.refresh_all(env)
