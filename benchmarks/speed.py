"""Whole-process times and peak memory on seeded data, beside two baselines. Linux and macOS.

python -m benchmarks.speed [--quick]     --quick leaves out the runs at ten times the size
"""

import multiprocessing
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scratch import CLI, variables

FLOOR = [sys.executable, "-c", "import click"]
PLAIN = "import sys, pathlib, frontmatter; [frontmatter.load(p) for p in pathlib.Path(sys.argv[1]).rglob('*.md')]"
CAPTURE = ["capture-event", "--store", "codeassembly", "--summary", "A lesson", "--body", "Ask before pushing."]
# Label, arguments, memories, events, target as a multiple of the floor.
WORK = [
    ("capture-event", CAPTURE, 0, 10_000, 2.5),
    ("retrieve-events, warm", ["retrieve-events", "push branch before review", "--json"], 0, 10_000, 4),
    ("brief, warm", ["brief", "--project", "project0"], 0, 10_000, 5),
    ("brief, after a capture", ["brief", "--project", "project0"], 0, 10_000, 5),
    ("enumerate", ["enumerate", "--json"], 174, 1000, 2.5),
    ("migrate plan", ["migrate", "plan"], 174, 1000, 30),
    ("migrate --auto", ["migrate", "--auto"], 174, 1000, 15),
]


def timed(command, home):
    """Seconds, and peak memory in MB."""
    env = variables(home) | {"CLAUDE_CODE_SESSION_ID": str(time.time())}
    start = time.perf_counter()
    process = subprocess.Popen(command, env=env, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def fill(home, memories, events):
    from benchmarks import data

    data.write_memories(home, memories)
    data.write_events(home, events)


def make_home(home, memories, events):
    """Gives the time and memory that it takes to build the search cache."""
    home.mkdir()
    timed([*CLI, "store", "add", "codeassembly"], home)
    # In a process of its own, since a child's peak memory starts from its parent's.
    filler = multiprocessing.Process(target=fill, args=(home, memories, events))
    filler.start()
    filler.join()
    return timed([*CLI, "retrieve-events"], home)


def measure(label, command, baseline, home, runs):
    """Medians of the command and of its baseline, run in turn so that both meet the same load, and the peak memory."""
    own, base = [], []
    for run in range(runs + 1):
        place = home
        if label == "migrate --auto":  # it uses its memories up
            place = Path(shutil.copytree(home, f"{home}-{run}", ignore=shutil.ignore_patterns(".local", ".cache")))
            timed([*CLI, "retrieve-events"], place)
            os.sync()
        if label.endswith("after a capture"):
            timed([*CLI, *CAPTURE], home)
        base.append(timed(baseline, home)[0])
        own.append(timed(command, place))
    seconds, megabytes = zip(*own[1:], strict=True)
    return statistics.median(seconds), statistics.median(base[1:]), max(megabytes)


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def main(folder, scales):
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores\n")
    sizes = sorted({(memories * scale, events * scale) for _, _, memories, events, _ in WORK for scale in scales})
    homes = {size: folder / f"{size[0]}-{size[1]}" for size in sizes}
    cold = {size: make_home(home, *size) for size, home in homes.items()}
    row("Work", "Size", "Median", "Floor", "× floor", "Target", "Peak", "At ten times the size")
    row(*["---"] * 8)
    for label, arguments, memories, events, target in WORK:
        (seconds, floor, peak), *tenfold = (
            measure(label, [*CLI, *arguments], FLOOR, homes[memories * scale, events * scale], 11 if scale == 1 else 3)
            for scale in scales
        )
        size = f"{memories} memories, {events:,} events" if memories else f"{events:,} events"
        growth = "".join(f"{large / seconds:.1f} × the time, {memory:.0f} MB" for large, _, memory in tenfold)
        row(
            label,
            size,
            f"{seconds * 1000:.0f} ms",
            f"{floor * 1000:.0f} ms",
            f"{seconds / floor:.1f}",
            f"{target}",
            f"{peak:.0f} MB",
            growth,
        )
    print()
    for scale in scales:
        home = homes[174 * scale, 1000 * scale]
        plain = [sys.executable, "-c", PLAIN, str(home / ".claude")]
        seconds, base, _ = measure("enumerate", [*CLI, "enumerate", "--json"], plain, home, 11)
        against = f"{seconds / base:.2f} × the plain script's {base * 1000:.0f} ms"
        print(f"- enumerate, {174 * scale:,} memories: {seconds * 1000:.0f} ms, {against}")
    for (memories, events), (seconds, peak) in cold.items():
        if not memories or events == 1000:
            print(f"- Building the cache from nothing, {events:,} events: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), (1,) if "--quick" in sys.argv else (1, 10))
