"""Checks that the machine's git and SQLite are new enough."""

import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from feedback_tools.base.env import Env
from feedback_tools.lessons import words
from feedback_tools.setup.checks import Check, passed, warning
from feedback_tools.store.git import Git


def git(env: Env) -> Iterator[Check]:
    """A store works without git, so its absence is left to the check of a store that needs it."""
    if shutil.which("git", path=env.variables.get("PATH")):
        advice = Git(env, Path(env.home.anchor)).upgrade_advice()
        yield warning("git", advice, "upgrade git") if advice else passed("git", "git is new enough to sync")


def sqlite(_: Env) -> Iterator[Check]:
    words.require_full_text()
    yield passed("sqlite", f"SQLite {sqlite3.sqlite_version} has full-text search")
