"""Running the CLI in a scratch home folder, for benchmarks, tests and trials alike."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLI = [sys.executable, str(ROOT / "src")]


def variables(home, machine="alpha"):
    """An environment that leads nowhere near the real home folder, and carries no keys."""
    needed = ("PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC", "TEMP", "TMP", "TMPDIR", "FEEDBACK_TOOLS_VENV")
    return {
        **{name: value for name, value in os.environ.items() if name.upper() in needed},
        "HOME": str(home),
        "USERPROFILE": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "XDG_STATE_HOME": str(home / ".local" / "state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "FEEDBACK_TOOLS_MACHINE": machine,
    }
