"""Running a real client against a scripted model, in a network namespace of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ISOLATED = ["unshare", "--map-root-user", "--net"]


def require_client(client):
    isolable = shutil.which("unshare") and not subprocess.run([*ISOLATED, "true"], capture_output=True).returncode
    if not (client.exists() and isolable):
        give_up = pytest.fail if os.environ.get("FEEDBACK_TOOLS_REQUIRE_CLIENT") else pytest.skip
        give_up(f"the {client.name} client is absent (scripts/install-client gets it), or `unshare` cannot isolate it")


def run_scripted(machine, model, command, env, calls, cwd):
    """What the client printed, and the requests that it sent to `model`, a script in this folder."""
    job = json.dumps({"command": command, "env": env, "calls": calls})
    program = [*ISOLATED, sys.executable, Path(__file__).with_name(model)]
    done = json.loads(machine.run(program=program, stdin=job, cwd=cwd).stdout)
    assert done["status"] == 0, done["stdout"] + done["stderr"]
    return done
