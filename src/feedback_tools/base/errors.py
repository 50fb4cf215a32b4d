"""Expected failures."""

import errno


class Problem(Exception):
    """A failure that the user can act on. The message says what, where and what next; the code is for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


_NEXT_STEPS = {
    errno.ENOSPC: "Free some space, then run the command again.",
    errno.EACCES: "Check its permissions, then run the command again.",
    errno.EPERM: "Check its permissions, then run the command again.",
    errno.EROFS: "Make it writable, then run the command again.",
}
_SANDBOX_STEP = (
    'The host\'s sandbox blocks this write. The user can allow it in settings.json: add "feedback-tools *" to '
    "sandbox.excludedCommands (for calls without a heredoc, pipe or redirect), or, for captures alone, add ~/.agents "
    "and ~/.local to sandbox.filesystem.allowWrite."
)


def cause(error: Exception) -> str:
    """Why it failed, for a message that already names the file."""
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def explain(error: OSError | Problem, sandboxed: bool) -> str:
    """The file, the cause and the next step."""
    if isinstance(error, Problem):
        return str(error)
    blocked = sandboxed and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    step = _SANDBOX_STEP if blocked else _NEXT_STEPS.get(error.errno or 0, "Mend that, then run the command again.")
    return f"{error.filename}: {cause(error)}. {step}" if error.filename else f"{cause(error)}. {step}"
