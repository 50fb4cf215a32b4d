"""The guard and prompt hooks with 50 guards, by the lines that `install` writes, beside a bare Python. Linux and macOS.

python -m benchmarks.guards [--events N]
"""

import argparse
import compileall
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import data
from benchmarks.scratch import CLI, ROOT, variables
from benchmarks.speed import row
from feedback_tools.guards import log
from feedback_tools.hosts.hook_file import line_of
from feedback_tools.hosts.host import Hook

FLOOR = [sys.executable, "-c", "import json, re"]
ROUNDS = 41
# What an installer makes of our entry point, but for this checkout.
PROGRAM = f"""#!{sys.executable}
import re, sys
sys.path[0] = {str(ROOT / "src")!r}
from feedback_tools.__main__ import main
main()
"""
GUARDS = [
    {"command": "git add", "with": ["-A", "--all", "."], "action": "deny"},
    {"command": "git push", "branch": "main", "action": "ask"},
    {"command": "git commit", "unless-ran": "pytest", "action": "deny"},
    *({"command": f"tool{n} run", "matches": rf"--level[= ]{n}\b", "action": "deny"} for n in range(31)),
    *({"edit": f"**/*.x{n}", "matches": rf"\bTODO{n}\b", "action": "remind"} for n in range(10)),
    *({"tool": f"mcp__server{n}__*", "action": "ask"} for n in range(3)),
    *({"stop": True, "matches": f"should work {n}", "action": "remind"} for n in range(2)),
]
SCOPED = "---\nrepos: [example.com/acme/*]\nguards: [{command: npm, action: deny}]\n---\nUse pnpm.\n"
CALLS = [  # label, tool, input, whether it is stopped, target
    ("names no guarded program", "Bash", {"command": "ls -la src | head -20"}, False, 1.3),
    ("an edit", "Write", {"file_path": "src/a.py", "content": "x = 1\n" * 200}, False, 1.3),
    ("names one, and goes ahead", "Bash", {"command": "git add src/a.py && git status"}, False, 2.0),
    ("names one, and is stopped", "Bash", {"command": "cd . && git add -A"}, True, 2.0),
    ("sets off a guard that has `repos`", "Bash", {"command": "cd shop && npm ci"}, True, 2.0),
    ("the same, as the first call in a checkout", "Bash", {"command": "cd shop-ROUND && npm ci"}, True, 2.0),
]


def timed(command, home, sent=b""):
    env = variables(home)
    start = time.perf_counter()
    done = subprocess.run(command, input=sent, env=env, cwd=home, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def arrange(home, events):
    timed([*CLI, "store", "add", "codeassembly"], home)
    data.write_events(home, events)
    for first in range(0, len(GUARDS), 10):
        document = f"---\nguards: {json.dumps(GUARDS[first : first + 10])}\n---\nTake care, for reason {first}.\n"
        timed([*CLI, "rules", "save", f"rule-{first}"], home, document.encode())
    timed([*CLI, "rules", "save", "scoped"], home, SCOPED.encode())
    for name in ("shop", *(f"shop-{number}" for number in range(ROUNDS))):
        (home / name / ".git").mkdir(parents=True)
        (home / name / ".git/config").write_text(f'[remote "origin"]\n\turl = https://example.com/acme/{name}\n')
    program = home / ".local/bin/feedback-tools"
    program.parent.mkdir(parents=True)
    program.write_text(PROGRAM)
    program.chmod(0o700)
    compileall.compile_dir(ROOT / "src", quiet=1)


def main(home, events):
    arrange(home, events)
    line = ["/bin/sh", "-c", line_of(Hook("PreToolUse", "guard --hook"))]
    row("Call", "Median", "Floor", "× floor", "Target")
    row(*["---"] * 5)
    for label, tool, arguments, stopped, target in CALLS:
        call = {"tool_name": tool, "tool_input": arguments, "cwd": str(home), "session_id": "one"}
        floors, own = [], []
        for number in range(ROUNDS):
            sent = json.dumps({"hook_event_name": "PreToolUse", "tool_use_id": str(number), **call})
            floors.append(timed(FLOOR, home)[0])
            seconds, reply = timed(line, home, sent.replace("ROUND", str(number)).encode())
            own.append(seconds)
            if bool(reply) != stopped or log.recent_failures(str(home / ".local/state/feedback-tools")):
                sys.exit(f"judged wrongly: {label}")
        report(label, own, floors, target)
    time_prompts(home)


def time_prompts(home):
    line = ["/bin/sh", "-c", line_of(Hook("UserPromptSubmit", "brief --hook"))]
    sent = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "go", "cwd": str(home), "session_id": "one"})
    timed(line, home, sent.encode())  # the whole brief
    rounds = [(timed(FLOOR, home)[0], *timed(line, home, sent.encode())) for _ in range(ROUNDS)]
    floors, own, replies = zip(*rounds, strict=True)
    if any(replies) or not any(home.glob(".local/state/*/told/one.json")):
        sys.exit("the prompt hook did not keep what it told")
    report("a prompt, with nothing new", own, floors, 1.3)


def report(label, own, floors, target):
    seconds, floor = median(own), median(floors)
    row(label, f"{seconds * 1000:.1f} ms", f"{floor * 1000:.1f} ms", f"{seconds / floor:.2f}", str(target))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.guards")
    parser.add_argument("--events", type=int, default=0, help="how many the store holds")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), parser.parse_args().events)
