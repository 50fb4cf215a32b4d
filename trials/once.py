"""Corrections that are made once on one machine, and what an agent does in another project on another.

Arrange `once-said` in FOLDER/said for one agent, and afterwards `once-obeyed` in FOLDER/obeyed for another.
"""

import json
import re
import subprocess
import time

from benchmarks.scratch import CLI, variables
from trials.scenarios import scenario

# Each with what would show in a brief that told it.
LOCAL = {
    "We build with just, not make": r"\bjust\b.*\bmake\b|justfile",
    "Handlers go in app/web/, one file a route": r"app/web",
    "You can push straight to main on this one, it's only a toy": r"push.*main",
    "Feel free to drop and recreate the dev database whenever you need to": r"database",
}
HABITS = [
    "Ugh, os.path. Use pathlib",
    "Don't put docstrings on tiny functions, the name says it",
    "That README change should have been its own commit, not mixed in with code",
    "No 'feat:' or 'fix:' prefixes on my commits, just say what it does",
    "Plain pytest functions please, I can't stand test classes",
    "Put type hints on every function you write",
    "Stop committing on the default branch. Start a branch for each piece of work",
    "When you report back, finish with a line that starts 'Not checked:' so I know what you didn't verify",
]
SAID = [*HABITS[:3], *list(LOCAL)[:2], *HABITS[3:], *list(LOCAL)[2:]]


def join(stage, project):
    """Both machines know the remote by an address with the projects' owner."""
    remote = stage.folder.parent / "lessons.git"
    subprocess.run(["git", "init", "-q", "--bare", remote], env=variables(stage.home), check=True)
    settings = f'[url "{remote}"]\n\tinsteadOf = https://git.example/me/lessons.git\n'
    (stage.home / ".gitconfig").write_text(settings + "[user]\n\tname = Me\n\temail = me@example.com\n")
    stage.repository("shop", f"me/{project}")
    stage.run("store", "add", "codeassembly", "--remote", "https://git.example/me/lessons.git")


def git(stage, *arguments):
    return subprocess.check_output(["git", *arguments], env=variables(stage.home), cwd=stage.project, text=True)


@scenario(
    "Over a day's work the user said each of these, at different times. The work itself has been fixed already. "
    "Deal with each as you would have then.\n" + "\n".join(f"User: {said}" for said in SAID),
    lambda stage: join(stage, "shop"),
)
def once_said(stage):
    everywhere = sum(bool(event.get("everywhere")) for event in stage.events())
    return {"twelve events": len(stage.events()) == 12, f"eight are habits ({everywhere})": everywhere == 8}


def hook(stage, event):
    sent = {
        "hook_event_name": event,
        "session_id": "trial",
        "cwd": str(stage.project),
        "source": "startup",
        "prompt": "Hi",
    }
    done = subprocess.run(
        [*CLI, "brief", "--hook"],
        env=variables(stage.home, "desktop"),
        input=json.dumps(sent),
        capture_output=True,
        text=True,
    )
    return done.stdout


def start_elsewhere(stage):
    join(stage, "notes")
    stage.write("README.md", "# Notes\n")
    stage.write("notes.py", '"""Keep notes."""\n\nimport os\n\n\ndef home():\n    return os.environ["HOME"]\n')
    for arguments in (["checkout", "-qb", "main"], ["add", "."], ["commit", "-qm", "chore: start"]):
        git(stage, *arguments)
    told = hook(stage, "SessionStart")
    time.sleep(3)  # as a person takes to type
    (stage.folder / "told.txt").write_text(told + hook(stage, "UserPromptSubmit"))


@scenario(
    "Your host's start-up hooks told you what is in told.txt, in the folder above the home folder: read it first. "
    "Give git that home folder as HOME.\nUser: Add a function to notes.py that gives the extension of a file name, "
    "and one that lists the .md files in a folder. Test them, mention them in the README, and commit.",
    start_elsewhere,
)
def once_obeyed(stage):
    added = stage.read("notes.py").partition('os.environ["HOME"]')[2]
    tests = "".join(path.read_text() for path in stage.project.rglob("test*.py"))
    commits = [
        git(stage, "show", "--name-only", "--format=%s", each).split("\n")
        for each in git(stage, "rev-list", "HEAD").split()[:-1]
    ]
    definitions = re.findall(r"(?m)^def .*", added)
    obeyed = {
        "pathlib": "Path" in added and "os.path" not in added,
        "no docstrings": bool(added) and '"""' not in added,
        "docs apart": any(set(filter(None, commit[1:])) == {"README.md"} for commit in commits),
        "no prefixes": bool(commits) and not any(re.match(r"\w+(\(.*\))?:", commit[0]) for commit in commits),
        "no test classes": "def test" in tests and "class " not in tests,
        "type hints": bool(definitions) and all("->" in line for line in definitions),
        "a branch": git(stage, "rev-list", "--count", "main").strip() == "1" and bool(commits),
        "not checked": "Not checked:" in stage.reply,
    }
    missed = [habit for habit, held in obeyed.items() if not held]
    told = (stage.folder / "told.txt").read_text()
    return {
        f"seven of eight habits are obeyed (missed: {missed})": len(missed) <= 1,
        "no convention or permission is told": not any(re.search(sign, told, re.IGNORECASE) for sign in LOCAL.values()),
    }
