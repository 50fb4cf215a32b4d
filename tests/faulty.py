"""Running a command under `faults.py`."""

import itertools
import shutil
from pathlib import Path

import forking

FAULTS = forking.Program(Path(__file__).with_name("faults.py"))


def at_every_step(machine, fault, arguments, **options):
    """Yields after each disturbed run, every one from the same start."""
    start = shutil.copytree(machine.home, machine.home.with_name("start"), symlinks=True)
    for number in itertools.count(1):
        shutil.rmtree(machine.home)
        shutil.copytree(start, machine.home, symlinks=True)
        if "meddled" not in machine.run(fault, number, *arguments, program=FAULTS, status=None, **options).stderr:
            assert number > 15
            return
        yield number
