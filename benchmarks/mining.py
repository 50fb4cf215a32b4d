"""The time and peak memory of `mine plan` on seeded transcripts, beside two baselines. Linux and macOS.

python -m benchmarks.mining [--quick] [--megabytes N]
"""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.scratch import CLI
from benchmarks.speed import FLOOR, ROUNDS, Samples, row, timed

PLAIN = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open(encoding="utf-8"):
        json.loads(line)
"""
PLAN = [*CLI, "mine", "plan"]
FIRST_ROUNDS = 5  # fewer, since each reads every byte twice


def fill(home, megabytes):
    from benchmarks.transcripts import write_transcripts

    write_transcripts(home, megabytes)


def make_home(home, megabytes):
    home.mkdir()
    timed([*CLI, "store", "add", "codeassembly"], home)
    # In a process of its own, since a child's peak memory starts from its parent's.
    filler = multiprocessing.Process(target=fill, args=(home, megabytes))
    filler.start()
    filler.join()


def measure(home):
    """Samples of a first run, which has no cache and no pending plan, and of a second."""
    first, second = Samples(), Samples()
    for _ in range(FIRST_ROUNDS):
        for kept in (".cache", ".local"):
            shutil.rmtree(home / kept, ignore_errors=True)
        first.plains.append(timed([sys.executable, "-c", PLAIN, str(home / ".claude")], home).seconds)
        first.own.append(timed(PLAN, home))
    for _ in range(ROUNDS):
        second.floors.append(timed(FLOOR, home).seconds)
        second.own.append(timed(PLAN, home))
    return first, second


def show(label, samples, baseline, seconds):
    against = f"{baseline}, {seconds * 1000:,.0f} ms"
    row(
        label,
        f"{samples.seconds * 1000:,.0f} ms",
        against,
        f"{samples.seconds / seconds:.2f}",
        f"{samples.peak:.0f} MB",
    )


def main(folder, sizes):
    row("`mine plan`", "Median", "Baseline", "× baseline", "Peak")
    row(*["---"] * 5)
    for megabytes in sizes:
        home = folder / str(megabytes)
        make_home(home, megabytes)
        first, second = measure(home)
        show(f"{megabytes:,} MB, first run", first, "plain script", median(first.plains))
        show(f"{megabytes:,} MB, nothing new", second, "floor", median(second.floors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mining")
    parser.add_argument("--megabytes", type=int, default=400, metavar="N", help="the size of the transcripts")
    parser.add_argument("--quick", action="store_true", help="leave out the runs at ten times the size")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), [options.megabytes * scale for scale in ((1,) if options.quick else (1, 10))])
