"""Spreading work that is bound by the processor over several processes."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_MOST_PROCESSES = 3  # each takes about 30 MB
_JOBS_AT_A_TIME = 8
Job = TypeVar("Job")
Result = TypeVar("Result")


def spread(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """As `map`. The work, the jobs and the results must be picklable, and the work must change nothing."""
    from multiprocessing import Pool

    try:
        pool = Pool(min(os.cpu_count() or 1, _MOST_PROCESSES), _leave_the_terminal_alone)
    except OSError:  # a host's sandbox may forbid the semaphores
        yield from map(work, jobs)
        return
    with pool:
        yield from pool.imap(work, jobs, _JOBS_AT_A_TIME)


def _leave_the_terminal_alone() -> None:
    """The parent answers Ctrl-C and reports failures. If it is killed, a worker ends on a broken pipe, unheard."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = io.StringIO()
