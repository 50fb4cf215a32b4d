"""The time and peak memory of `rules replay` on seeded transcripts, beside a plain script. Linux and macOS.

python -m benchmarks.replay [--megabytes N] [--rounds N]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.mining import FIRST_ROUNDS, PLAIN, make_home, show
from benchmarks.scratch import CLI
from benchmarks.speed import Samples, row, timed

EACH_TRIGGER = [
    {"command": "git add", "with": ["-A", "--all", "."]},
    {"command": "git commit", "unless-ran": "pytest"},
    {"edit": "**/*.py", "matches": r"\bprint\("},
    {"tool": "mcp__linear__*"},
    {"stop": True, "matches": "(?i)should work now"},
]


def document(count):
    guards = [EACH_TRIGGER[number % len(EACH_TRIGGER)] | {"action": "watch"} for number in range(count)]
    return f"---\nguards: {json.dumps(guards)}\n---\nTake care.\n"


def main(home, megabytes, rounds):
    make_home(home, megabytes)
    row(f"`rules replay` on {megabytes:,} MB", "Median", "Baseline", "× baseline", "Peak")
    row(*["---"] * 5)
    for label, count in (("One guard", 1), ("50 guards", 50)):
        (home / "rule.md").write_text(document(count))
        samples = Samples()
        for _ in range(rounds):
            samples.plains.append(timed([sys.executable, "-c", PLAIN, str(home / ".claude")], home).seconds)
            samples.own.append(timed([*CLI, "rules", "replay", "--file", "rule.md"], home))
        show(label, samples, "plain script", median(samples.plains))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay")
    parser.add_argument("--megabytes", type=int, default=400, metavar="N", help="the size of the transcripts")
    parser.add_argument("--rounds", type=int, default=FIRST_ROUNDS, metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve() / "home", options.megabytes, options.rounds)
