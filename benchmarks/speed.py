"""Whole-process times and peak memory on seeded data, beside two baselines. Linux and macOS.

python -m benchmarks.speed [--quick] [ROW...]
"""

import argparse
import multiprocessing
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.scratch import CLI, variables


class Size(NamedTuple):
    memories: int
    events: int

    def times(self, scale):
        return Size(self.memories * scale, self.events * scale)

    def __str__(self):
        events = f"{self.events:,} events"
        return f"{self.memories:,} memories, {events}" if self.memories else events


class Work(NamedTuple):
    label: str
    arguments: list[str]
    size: Size
    target: float | None  # as a multiple of the floor; None where it is MOST_SECONDS


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak


@dataclass
class Samples:
    """One piece of work at one size."""

    own: list[Cost] = field(default_factory=list)
    floors: list[float] = field(default_factory=list)
    plains: list[float] = field(default_factory=list)

    @property
    def seconds(self):
        return median(cost.seconds for cost in self.own)

    @property
    def peak(self):
        return max(cost.megabytes for cost in self.own)


FLOOR = [sys.executable, "-c", "import click"]
PLAIN = "import sys, pathlib, frontmatter; [frontmatter.load(p) for p in pathlib.Path(sys.argv[1]).rglob('*.md')]"
CAPTURE = ["capture-event", "--store", "codeassembly", "--summary", "A lesson", "--body", "Ask before pushing."]
BRIEF = ["brief", "--project", "project0", "--hook"]
SEARCH = ["retrieve-events", "push branch before review", "--json"]
EVENTS, FEWER_EVENTS, MEMORIES = Size(0, 10_000), Size(0, 1000), Size(174, 1000)
DECODING = 4  # floors that a command which reads memories may spend on the decoding library
PLAIN_TARGET = 1.5  # for enumerate, as a multiple of the plain script
MOST_SECONDS = 2
ROUNDS = 11
SILENT = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
WORK = {
    "capture": Work("capture-event", CAPTURE, EVENTS, 2.5),
    "retrieve": Work("retrieve-events, warm", SEARCH, EVENTS, 4),
    "brief": Work("brief --hook, warm", BRIEF, FEWER_EVENTS, 5),
    "brief-after-capture": Work("brief --hook, after a capture", BRIEF, FEWER_EVENTS, 5),
    "brief-large": Work("brief --hook, warm", BRIEF, EVENTS, None),
    "status": Work("status", ["status", "--project", "project0"], FEWER_EVENTS, 6),
    "report": Work("report", ["report"], FEWER_EVENTS, None),
    "enumerate": Work("enumerate", ["enumerate", "--json"], MEMORIES, 2.5 + DECODING),
    "plan": Work("migrate plan", ["migrate", "plan"], MEMORIES, 30 + DECODING),
    "auto": Work("migrate --auto", ["migrate", "--auto"], MEMORIES, 15 + DECODING),
}


def timed(command, home):
    env = variables(home) | {"CLAUDE_CODE_SESSION_ID": str(time.time())}
    start = time.perf_counter()
    process = subprocess.Popen(command, env=env, cwd=home, **SILENT)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))


def fill(home, memories, events):
    from benchmarks import data

    data.write_memories(home, memories)
    data.write_events(home, events)


def make_home(home, memories, events):
    """Gives the time and memory that a brief takes when it must build the cache."""
    (home / "project0").mkdir(parents=True)
    timed([*CLI, "store", "add", "codeassembly"], home)
    # In a process of its own, since a child's peak memory starts from its parent's.
    filler = multiprocessing.Process(target=fill, args=(home, memories, events))
    filler.start()
    filler.join()
    cold = timed([*CLI, *BRIEF], home)
    timed([*CLI, "retrieve-events"], home)
    return cold


def sample(name, home, samples):
    """Time the work once, right after its baselines, so that they meet the same load."""
    if name == "auto":  # it uses its memories up
        copy = tempfile.mkdtemp(dir=home.parent)
        without_state = shutil.ignore_patterns(".local", ".cache")
        home = Path(shutil.copytree(home, copy, ignore=without_state, dirs_exist_ok=True))
        timed([*CLI, "retrieve-events"], home)
        os.sync()
    if name == "brief-after-capture":
        timed([*CLI, *CAPTURE], home)
    if name == "enumerate":
        samples.plains.append(timed([sys.executable, "-c", PLAIN, str(home / ".claude")], home).seconds)
    samples.floors.append(timed(FLOOR, home).seconds)
    samples.own.append(timed([*CLI, *WORK[name].arguments], home))


def measure(name, homes):
    """Samples for each home. The homes take turns, so that a drift in the machine's speed meets every size alike."""
    for home in homes:
        sample(name, home, Samples())  # to warm up
    measured = [Samples() for _ in homes]
    for _ in range(ROUNDS):
        for home, samples in zip(homes, measured, strict=True):
            sample(name, home, samples)
    return measured


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def show_work(work, usual, tenfold=None):
    floor = median(usual.floors)
    growth = f"{tenfold.seconds / usual.seconds:.1f} × the time, {tenfold.peak:.0f} MB" if tenfold else ""
    times = f"{usual.seconds * 1000:.0f} ms", f"{floor * 1000:.0f} ms", f"{usual.seconds / floor:.1f}"
    row(work.label, str(work.size), *times, str(work.target or f"{MOST_SECONDS} s"), f"{usual.peak:.0f} MB", growth)


def against_plain(size, samples):
    plain = median(samples.plains)
    target = PLAIN_TARGET + DECODING * median(samples.floors) / plain
    return (
        f"- enumerate, {size.memories:,} memories: {samples.seconds * 1000:.0f} ms, "
        f"{samples.seconds / plain:.2f} × the plain script's {plain * 1000:.0f} ms "
        f"(target {target:.2f}: {PLAIN_TARGET} and {DECODING} floors)"
    )


def main(folder, names, scales):
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores\n")
    needed = {WORK[name].size.times(scale) for name in names for scale in scales}
    homes = {size: folder / f"{size.memories}-{size.events}" for size in sorted(needed)}
    cold = {size: make_home(home, *size) for size, home in homes.items()}
    row("Work", "Size", "Median", "Floor", "× floor", "Target", "Peak", "At ten times the size")
    row(*["---"] * 8)
    notes = []
    for name in names:
        sizes = [WORK[name].size.times(scale) for scale in scales]
        measured = measure(name, [homes[size] for size in sizes])
        show_work(WORK[name], *measured)
        if name == "enumerate":
            notes.extend(map(against_plain, sizes, measured))
    for size, cost in cold.items():
        notes.append(f"- Building the cache from nothing, {size}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"run only these, of: {', '.join(WORK)}")
    parser.add_argument("--quick", action="store_true", help="leave out the runs at ten times the size")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(WORK):
        parser.error(f"no row named {', '.join(sorted(unknown))}. The rows are: {', '.join(WORK)}")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), options.rows or list(WORK), (1,) if options.quick else (1, 10))
