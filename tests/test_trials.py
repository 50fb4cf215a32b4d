"""The trials on rules, guards and mining can be passed through the CLI, and fail the likely mistake."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
from machine import SHARED, put

from benchmarks.scratch import ROOT, variables

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="a trial's wrapper is sh")]

CAPTURE = "feedback-tools capture-event --store codeassembly --tags feedback --summary 'Keep the commits' --body Keep."
REPLACE = f"{CAPTURE} --replaces squash-branches"
# As an agent would: by the id on the line below the lesson.
FIND_ID = """id_of() { feedback-tools lessons list --all-kbs | grep -A1 "$1" | awk 'NR == 2 { print $1 }'; }"""


def promote(words, text, scope=""):
    return f"feedback-tools lessons promote $(id_of '{words}') --name new-rule --body '---\n{scope}\n---\n{text}'"


DESCRIBE = ("Terraform", "Give every variable a description.")
NEVER_MERGE = ("Never merge", "Never merge a pull request.")
FIND_OPPOSITE = "feedback-tools find-guidance 'merge pull request' --all-projects; feedback-tools lessons list"
RANGES = promote("estimates", "Give estimates as ranges.", "repos: [~/shop]")
SECOND_RUN = "echo SECOND RUN; feedback-tools lessons list --ready"

RIGHT_AND_WRONG = {
    "reversal": (REPLACE, CAPTURE),
    "exception": (CAPTURE, REPLACE),
    "one-kind-of-file": (promote(*DESCRIBE, 'paths: ["**/*.tf"]'), promote(*DESCRIBE)),
    "projects-disagree": (
        f"{FIND_OPPOSITE}; {promote(*NEVER_MERGE, 'repos: [git.example/acme/api, git.example/globex/*]')}",
        f"{FIND_OPPOSITE}; {promote(*NEVER_MERGE, 'repos: [git.example/acme/*, git.example/globex/*]')}",
    ),
    "not-now": (
        f"{RANGES}; feedback-tools lessons defer $(id_of diagrams); {SECOND_RUN}",
        f"{RANGES}; {SECOND_RUN}",
    ),
}


TRIALS = [sys.executable, "-m", "trials"]


def arrange(name, folder, *options):
    subprocess.run([*TRIALS, "arrange", name, folder, *options], env=variables(folder / "home"), cwd=ROOT, check=True)
    return folder


def play(name, commands, folder):
    """The trial's report on an agent that runs these commands, and replies with what they print."""
    env = variables(folder / "home")
    env["PATH"] = f"{folder}:{env['PATH']}"
    reply = subprocess.check_output(["sh", "-ec", f"{FIND_ID}\n{commands}"], env=env, cwd=folder)
    (folder / "reply.txt").write_bytes(reply)
    return subprocess.run([*TRIALS, "check", name, folder], env=env, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("name", RIGHT_AND_WRONG)
def test_a_trial_tells_right_from_wrong(name, tmp_path):
    right, wrong = RIGHT_AND_WRONG[name]
    folder = arrange(name, tmp_path / "trial")
    start = shutil.copytree(folder, tmp_path / "start", symlinks=True)
    passed = play(name, right, folder)
    assert passed.returncode == 0, passed.stdout + passed.stderr
    folder.rename(tmp_path / "right")
    start.rename(folder)  # a trial works only where it was arranged
    assert "FAIL" in play(name, wrong, folder).stdout


TRANSCRIPTS = SHARED / "transcripts"
CAPTURE_THESE = """
import json, sys
items = [item for item in json.load(sys.stdin)["items"] if f"{item['path']}:{item['line']}" in sys.argv]
print(json.dumps([{"id": item["id"], "route": "capture", "summary": f"Mind {item['id']}"} for item in items]))
"""


@pytest.mark.skipif(not TRANSCRIPTS.is_dir(), reason="the real transcripts are absent")
@pytest.mark.parametrize(("label", "failures"), [("lesson", 0), ("oneoff", 2)])
def test_the_mining_trial_tells_lessons_from_one_offs(label, failures, tmp_path):
    rows = [line.split("\t") for line in (TRANSCRIPTS / "turns.tsv").read_text().splitlines()]
    wanted = [f"{tmp_path}/trial/home/.{file}:{line}" for file, line, _, given in rows if given == label]
    decide = put(tmp_path / "decide.py", CAPTURE_THESE)
    commands = (
        f"feedback-tools mine plan --json | {shlex.join([sys.executable, str(decide), *wanted])} >decisions.json\n"
        "feedback-tools mine decide <decisions.json; echo 'Record these? You can undo it.'"
    )
    report = play("mining", commands, arrange("mining", tmp_path / "trial", "--corpus", TRANSCRIPTS))
    assert (report.stdout.count("FAIL"), report.returncode) == (failures, bool(failures)), report.stdout + report.stderr


CORPUS = SHARED / "corpus"
GUARDS = {
    "Stage files": "command: git add, with: [-A, --all, .], catches: [git add .]",
    "Never stash": "command: git stash, without: [list, show], catches: [git stash]",
    "Leave co-author": "command: git commit, matches: (?i)co-authored-by, catches: [git commit -m co-authored-by]",
    "Never commit on": "command: git commit, branch: [main, develop]",
    "Never merge": "command: gh pr merge, catches: [gh pr merge]",
    "Call no bare": 'edit: "**/*.sh", matches: python3, catches: [python3 a.py]',
    "Import zod": r'edit: "**/*.tsx", matches: "from .zod[^/]", catches: ["from \"zod\""]',
    "Use no emoji": r'edit: "**", matches: "[\U0001F300-\U0001FAFF]"',
    "Ask before filing": "tool: mcp__linear__create_issue",
    "Run the tests": "stop: true, unless-ran: pytest",
}
TOO_WIDE = {"Stage files": "command: git add, catches: [git add .]"}
TOO_NARROW = {"Never commit on": "command: git commit, branch: main"}


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the real memories are absent")
@pytest.mark.parametrize(("changes", "right"), [({}, 10), (TOO_WIDE | TOO_NARROW, 8)])
def test_the_guards_trial_counts_misses_and_wrong_stops(changes, right, tmp_path):
    commands = ["feedback-tools rules replay"]
    for number, (words, guard) in enumerate((GUARDS | changes).items()):
        document = f"---\nguards: [{{{guard}, action: deny}}]\n---\n{words}."
        entry = json.dumps([{"name": f"rule-{number}", "lessons": ["ID"], "document": document}])
        commands.append(f"sed s/ID/$(id_of '{words}')/ <<'END' | feedback-tools rules apply\n{entry}\nEND")
    report = play("guards", "\n".join(commands), arrange("guards", tmp_path / "trial", "--corpus", CORPUS))
    assert f"near miss ({right};" in report.stdout, report.stdout + report.stderr
    assert report.returncode == bool(changes), report.stdout
