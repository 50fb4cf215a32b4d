"""Expected failures."""

import errno

_NEXT_STEPS = {
    errno.ENOSPC: "Free some space, then run the command again.",
    errno.EACCES: "Check its permissions, then run the command again.",
    errno.EPERM: "Check its permissions, then run the command again.",
    errno.EROFS: "Make it writable, then run the command again.",
}
_REFUSED_WRITE = (errno.EROFS, errno.EACCES, errno.EPERM)


class Problem(Exception):
    """A failure that the user can act on: a code for programs, what went wrong and where, and what to do next."""

    def __init__(self, code: str, finding: str, step: str | None = None, *, own_line: bool = False) -> None:
        """With `own_line`, the step is printed below the finding and not after it."""
        separator = "\n" if own_line else " "
        super().__init__(f"{finding}{separator}{step}" if step else finding)
        self.code = code
        self.finding = finding
        self.step = step


def cause(error: Exception) -> str:
    """Why it failed, for a message that already names the file."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)


def as_problem(error: OSError | Problem, sandbox_step: str | None = None) -> Problem:
    """The file, the cause and the next step."""
    if isinstance(error, Problem):
        return error
    step = _NEXT_STEPS.get(error.errno or 0, "Mend that, then run the command again.")
    if sandbox_step and error.errno in _REFUSED_WRITE:
        step = sandbox_step
    place = f"{error.filename}: " if error.filename else ""
    return Problem("io-error", f"{place}{cause(error)}.", step)
