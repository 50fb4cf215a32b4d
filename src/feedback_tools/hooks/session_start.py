"""What the start-up hook does besides printing the brief. A hook that fails is dropped, so none of this may."""

import json
import sys
from contextlib import suppress

from feedback_tools import hosts
from feedback_tools.base.env import Env
from feedback_tools.setup import program


def project_of_session() -> str | None:
    """The folder that the host names on stdin."""
    with suppress(Exception):
        if not sys.stdin.isatty():
            return str(json.loads(sys.stdin.buffer.read())["cwd"])
    return None


def let_skills_find_us(env: Env) -> None:
    with suppress(Exception):
        if not program.on_path(env):
            hosts.default(env).extend_session_path(program.executable(env).parent)
