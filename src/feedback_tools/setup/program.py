"""How a host finds this program."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.base.errors import Problem
from feedback_tools.setup.collections import CHECKOUT

NAME = "feedback-tools"


def executable(env: Env) -> Path:
    """The file that runs this copy of the CLI."""
    if CHECKOUT and os.name != "nt":
        return CHECKOUT / "bin" / NAME
    folders = (sysconfig.get_path("scripts"), os.path.dirname(sys.argv[0]), env.variables.get("PATH", ""))
    found = shutil.which(NAME, path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise Problem("cli-not-found", f"cannot find the {NAME} program.", "Install the package with pipx or uv tool.")
    return Path(found).absolute()


def link(env: Env) -> Path:
    """Where `install` links the program, so that it runs by name."""
    return env.home / ".local" / "bin" / NAME


def on_path(env: Env) -> str | None:
    return shutil.which(NAME, path=env.variables.get("PATH", ""))


def for_hooks(env: Env) -> str | None:
    """What the line that `install` writes would run: the link, or else the program on PATH."""
    return shutil.which(NAME, path=str(link(env).parent)) or on_path(env)
