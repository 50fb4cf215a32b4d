"""Records that were changed in place, as the other tools do. A sync leaves them for the user to commit."""

from feedback_tools.base.text import counted
from feedback_tools.store import commits
from feedback_tools.store.git import Git

_FOLDERS = ("content/events", "marks")


def uncommitted(git: Git) -> list[str]:
    """Edited or removed since they were committed."""
    if not git.is_repository or commits.head(git) is None:
        return []
    # Unlike --name-only, --numstat leaves out a file that was only touched.
    changes = git.paths("diff", "--numstat", "--no-renames", "--diff-filter=MD", "HEAD", "--", *_FOLDERS)
    return [change.split("\t", 2)[2] for change in changes]


def finding(paths: list[str]) -> str:
    return f"{counted(len(paths), 'unsynced record')}, edited or removed in place"


def next_step(git: Git) -> str:
    return f"commit it with git in {git.env.tilde(git.folder)}, then run: feedback-tools store sync"
