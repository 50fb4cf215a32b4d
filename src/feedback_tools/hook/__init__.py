"""What a host runs. Nothing here may stop a session."""

import os


def state_folder() -> str:
    """`Env.state`, without the time that it takes to import."""
    return os.path.join(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or "~/.local/state"), "feedback-tools")
