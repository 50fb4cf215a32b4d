"""For tests of installing: with a real installer, or with none."""

import os
import sys

from machine import ROOT, put, script


def statuses(reply):
    return {each["name"]: each["status"] for each in reply["installed"] + reply["kept"]}


def for_installers(machine):
    """The scratch home, with what an installer needs to reach the package index."""
    prefixes = ("PIP_", "UV_", "SSL_", "REQUESTS_", "HTTP", "NO_PROXY", "PYENV")
    passed = {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}
    return {**machine.variables, **passed, "FEEDBACK_TOOLS_VENV": ""}


def borrowed_environment(folder):
    """One for FEEDBACK_TOOLS_VENV that is the tests' own, and looks up to date, so that nothing is installed."""
    script(folder / "bin/python", f'exec "{sys.executable}" "$@"')
    put(folder / "installed-.toml", (ROOT / "pyproject.toml").read_bytes())
    return str(folder)
