"""The time and peak memory of `rules replay` and `audit show`, beside a plain script. Linux and macOS.

python -m benchmarks.replay [--megabytes N] [--rounds N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.mining import FIRST_ROUNDS, PLAIN, make_home, show
from benchmarks.scratch import CLI, variables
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


def plan_an_audit(home, count):
    """Of the user's own file, so that every guard meets every call."""
    (home / ".claude/CLAUDE.md").write_text("".join(f"- Keep to rule {number}.\n" for number in range(count)))
    run = partial(subprocess.check_output, env=variables(home), cwd=home, text=True)
    items = json.loads(run([*CLI, "audit", "plan", "--json"]))["items"]
    decisions = [
        {"id": item["id"], "route": "guard", "name": f"rule-{item['id']}", "guards": [guard | {"action": "watch"}]}
        for item, guard in zip(items, cycle(EACH_TRIGGER))
    ]
    run([*CLI, "audit", "decide"], input=json.dumps(decisions))


def main(home, megabytes, rounds):
    make_home(home, megabytes)
    plan_an_audit(home, 50)
    row(f"Replay of {megabytes:,} MB", "Median", "Baseline", "× baseline", "Peak")
    row(*["---"] * 5)
    replay = ["rules", "replay", "--file", "rule.md"]
    cases = ("One guard", 1, replay), ("50 guards", 50, replay), ("`audit show`, 50 guards", 50, ["audit", "show"])
    for label, count, command in cases:
        (home / "rule.md").write_text(document(count))
        samples = Samples()
        for _ in range(rounds):
            samples.plains.append(timed([sys.executable, "-c", PLAIN, str(home / ".claude")], home).seconds)
            samples.own.append(timed([*CLI, *command], home))
        show(label, samples, "plain script", median(samples.plains))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay")
    parser.add_argument("--megabytes", type=int, default=400, metavar="N", help="the size of the transcripts")
    parser.add_argument("--rounds", type=int, default=FIRST_ROUNDS, metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve() / "home", options.megabytes, options.rounds)
