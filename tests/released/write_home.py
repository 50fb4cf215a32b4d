"""Have a released commit fill a scratch home folder, and save it here as COMMIT.json.

Example: PYTHONPATH=src:.:tests python tests/released/write_home.py d12761a
"""

import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import mining
import released_homes
from machine import ROOT, Machine, script

FIRST = "ac5b735"  # it had no scopes, guards, deferrals, mining or other hosts
SCOPED = '---\npaths: ["**/*.tf"]\n---\nGive every variable a description.'
FOR_A_REPO = '---\nrepos: ["github.com/acme/*"]\n---\nName the ticket in each commit.'
GUARDED = "---\nguards:\n  - command: git push\n    with: --force\n    action: deny\n---\nNever force a push."


def write_home(commit, folder):
    machine = Machine(folder / "home")
    release = machine.home / released_homes.RELEASE
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(release, filter="data")
    program = [sys.executable, release / "src"]
    script(release / "bin/feedback-tools", f'exec "{sys.executable}" "{release}/src" "$@"')

    def run(*arguments, **options):
        return machine.json(*arguments, program=program, **options)

    def capture(text, *options):
        return machine.capture(text, *options, session=text, program=program)

    def promote(text, name, document):
        lesson = capture(text)
        run("lessons", "promote", lesson, "--name", name, stdin=document)
        return lesson

    run("install")
    if commit != FIRST:
        machine.home.joinpath(".codex").mkdir()
        run("install", "--host", "codex")
    run("delete", machine.memory("doomed"))
    machine.memory("migrated", session="s1")
    machine.memory("again", "Always take care over migrated, whatever the hurry.", project="-src-blog", session="s2")
    run("migrate", "--auto")
    run("lessons", "merge", capture("Squash before merging"), capture("Merge with one commit"))
    run("lessons", "retract", capture("A mistaken lesson"))
    run("lessons", "address", capture("Sort the imports"), "--by", "commit:abc1234")
    capture("Write dates in ISO form")
    capture(
        "Pushed without asking", "--mistake", "--repeats", promote("Ask first", "ask-first", "Ask before any push.")
    )
    if commit != FIRST:
        run("lessons", "defer", capture("Prefer small commits"))
        capture("Indent with spaces", "--everywhere", "--replaces", capture("Indent with tabs"))
        promote("Describe variables", "describe-variables", SCOPED)
        promote("Name tickets", "name-tickets", FOR_A_REPO)
        promote("No forcing", "no-force", GUARDED)
        promote("Wrap at eighty", "wrap", "Wrap at 80 columns.")
        run("rules", "retire", "wrap")

    for name in ("pending", "local", "stale"):
        machine.memory(name)
    ids = {item["name"]: item["id"] for item in run("migrate", "plan")["items"]}
    machine.decide(
        {"id": ids["pending"], "route": "capture", "impact": "high", "mistake": True, "summary": "Grave, café"},
        {"id": ids["local"], "route": "retain"},
        {"id": ids["stale"], "route": "delete", "reason": "no longer true"},
        program=program,
    )
    said = {"migration": run("migrate", "show")["digest"]}
    if commit != FIRST:
        mining.say(machine, mining.SAID)
        (item,) = run("mine", "plan")["items"]
        run("mine", "review")
        run("mine", "decide", stdin=json.dumps([mining.capture(item["id"], summary="A mined lesson")]))
        said |= {"mining": run("mine", "show")["digest"], "rules": run("rules", "list")["rules"]}
    said |= {"lessons": run("lessons", "list", "--all")["lessons"], "runs": run("history")["runs"]}
    released_homes.pack(machine, commit, said)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_home(sys.argv[1], Path(scratch))
