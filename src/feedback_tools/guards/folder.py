"""The state folder that the guard hook works in, and the pauses that are kept there."""

import json
import os
import time

PAUSES_FILE = "paused.json"  # each rule's name, and the time at which its pause ends


def usual_folder(home: str) -> str:
    return os.path.join(home, ".local", "state", "feedback-tools")


def pointer_file(home: str) -> str:
    """It names the folder where guards were last written, or is empty for the usual one.

    A host and the user's shell may disagree about XDG_STATE_HOME, so its place does not depend on that.
    """
    return os.path.join(usual_folder(home), "guards-folder")


def guards_folder(home: str, own_state: str) -> str:
    try:
        with open(pointer_file(home), "rb") as file:
            named = os.fsdecode(file.read()) or usual_folder(home)
    except (OSError, ValueError):
        return own_state
    return named if os.path.isdir(named) else own_state


def pauses_in(folder: str) -> dict[str, float]:
    """Those that have yet to end. A damaged file pauses nothing."""
    try:
        with open(os.path.join(folder, PAUSES_FILE), "rb") as file:
            return {rule: until for rule, until in json.load(file).items() if until > time.time()}
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {}
