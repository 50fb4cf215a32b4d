"""Runs the CLI in a child of a process that has already imported it, since imports take longer than most commands.

That parent runs no command itself, so each child starts clean, with its own environment, folder, streams and status.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
TIMEOUT_SECONDS = 300
# The CLI imports these only when it needs them. One that is left out here costs time, and nothing else.
LIBRARIES = ("chardet", "filelock", "frontmatter", "ulid", "msgspec", "rich.console", "ruamel.yaml")
# It has a cue for most detectors of secrets, whose patterns take longer to compile than most commands take to run.
SAMPLE = "Login to café@example.com with -p: the key, pin 1234 or password is Xk29-fake-0000.\nSee ~/hook | echo"
READ_AT_STARTUP = ("LANG", "LC_", "PYTHON", "TZ")
MINUTES_AHEAD = "TEST_MINUTES_AHEAD"  # a variable that sets a machine's clock; files keep their real times
STREAMS = ("stdin", "stdout", "stderr")


class Program(list):
    """The command line of a Python script that may be forked, from a parent that has imported `source`."""

    def __init__(self, script, source=SOURCE):
        super().__init__([sys.executable, script])
        self.script, self.source = script, source


def skip_flush(descriptor):
    """In place of os.fsync: only a power cut could tell, and waiting for the disk doubles the time of the tests."""


def can_run(variables):
    return hasattr(os, "fork") and not any(name.startswith(READ_AT_STARTUP) for name in variables)


def run(program, arguments, variables, cwd, stdin):
    """Like subprocess.run, with bytes in and out."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stdin").write_bytes(stdin)
        environment = {name: os.fspath(value) for name, value in variables.items()}
        argv = [str(program.script), *arguments]
        status = _ask(program.source, {"argv": argv, "variables": environment, "cwd": str(cwd), "streams": folder})
        out, err = Path(folder, "stdout").read_bytes(), Path(folder, "stderr").read_bytes()
    return subprocess.CompletedProcess(arguments, status, out, err)


def _ask(source, job):
    parent = _parent(source)
    try:
        print(json.dumps(job), file=parent.stdin, flush=True)
        return int(parent.stdout.readline())
    except BaseException:  # a late answer must not be taken for the next command's
        _parent.cache_clear()
        raise


@functools.cache
def _parent(source):
    nowhere = {"HOME": os.devnull}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, __file__, source], env=nowhere, text=True, **pipes)
    atexit.register(process.communicate)
    return process


def _import_everything(source):
    sys.path[0] = str(source)
    ours = [module.name for module in pkgutil.walk_packages([str(source / "feedback_tools")], "feedback_tools.")]
    for name in (*ours, *LIBRARIES):
        if not name.endswith("__main__"):
            with suppress(Exception):  # the command that needs a broken module reports it
                importlib.import_module(name)
    with suppress(Exception):
        importlib.import_module("feedback_tools.base.redaction").Redactor(Path("/nowhere"))(SAMPLE)
        importlib.import_module("feedback_tools.base.text").as_saved(SAMPLE.encode())  # loads chardet's models
    gc.freeze()


def _fork_for_each_job():
    """Returns only in a child, with its job. The standard streams are left unused, for the children."""
    with open(os.dup(0)) as jobs, open(os.dup(1), "w") as statuses:
        for line in jobs:
            child = os.fork()
            if child == 0:
                return json.loads(line)
            _, status = os.waitpid(child, 0)
            print(os.waitstatus_to_exitcode(status), file=statuses, flush=True)
    sys.exit()


def _become_the_cli(job):
    for descriptor, name in enumerate(STREAMS):
        with open(Path(job["streams"], name), "rb" if name == "stdin" else "ab") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(job["variables"])
    os.chdir(job["cwd"])
    tempfile.tempdir = None
    os.fsync = skip_flush
    if MINUTES_AHEAD in os.environ:
        lead = timedelta(minutes=int(os.environ[MINUTES_AHEAD]))
        sys.modules["feedback_tools.base.clock"].now = lambda: datetime.now(timezone.utc) + lead
    sys.argv = job["argv"]
    signal.alarm(TIMEOUT_SECONDS)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        _exit_at_once(end.code)
    _exit_at_once(0)


def _exit_at_once(status):
    """An ordinary exit takes every module apart, which copies the parent's memory and costs more than the command."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    _import_everything(Path(sys.argv[1]))
    _become_the_cli(_fork_for_each_job())
