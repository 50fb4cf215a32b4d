"""Run the CLI, and meddle at its Nth file-system step: python faults.py FAULT N ARGUMENT...

It watches from outside, through Python's audit events, so the product needs no switch for it. When it has meddled, it
says so on stderr.
"""

import errno
import os
import signal
import stat
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))
from feedback_tools.cli.main import main

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.utime", "os.link", "os.symlink"}
FAULT, WHEN = sys.argv.pop(1), sys.argv.pop(1)
steps = 0


def step(path, half_written=None):
    global steps
    if FAULT == "read-only":  # WHEN is a folder
        if WHEN in str(path):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
        return
    steps += 1
    if steps != int(WHEN):
        return
    os.write(2, b"meddled\n")
    if FAULT == "append":
        with open(os.environ["APPEND_TO"], "ab") as file:
            file.write(b"- from the host\n")
        return
    if half_written is not None:
        os.ftruncate(half_written, os.fstat(half_written).st_size // 2)
    if FAULT == "full":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
    signal.raise_signal(signal.SIGKILL if FAULT == "kill" else signal.SIGINT)


def audit(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in CHANGES) and str(arguments[0]).startswith(os.environ["HOME"]):
        step(arguments[0])


def fsync(descriptor, flush=os.fsync):
    step("a flush", descriptor if stat.S_ISREG(os.fstat(descriptor).st_mode) else None)
    flush(descriptor)


signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
os.fsync = fsync
sys.addaudithook(audit)
main()
