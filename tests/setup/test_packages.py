"""The ways to get the CLI, with real installers: a clone, a wheel and a git URL."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from installers import for_installers
from machine import ROOT, posix_only, put, text_of, tree

pytestmark = pytest.mark.slow
PYTHONS = os.environ.get("FEEDBACK_TOOLS_TEST_PYTHONS", sys.executable).split(os.pathsep)
SKILLS = {path.name for path in (ROOT / "skills").iterdir()}
GUARDED = "---\nguards: [{command: git push, action: deny}]\n---\nNever push."


def check_background_sync(machine, remote, **options):
    machine.run("store", "add", "codeassembly", "--remote", remote, "--auto-sync", **options)
    machine.settle()
    assert ".kb/config.yaml" in machine.git("ls-tree", "-r", "trunk", cwd=remote)


@posix_only
@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_the_launcher_sets_itself_up_through_a_link_from_any_folder(alpha, checkout, remote, installer):
    tools = alpha.home / "tools"
    tools.mkdir()
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    (tools / "ft").symlink_to(os.path.relpath(checkout / "bin/feedback-tools", tools))
    if installer == "uv":
        (tools / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    put(alpha.home / "click.py", "raise SystemExit('the working folder was imported')")
    env = for_installers(alpha) | {"PATH": f"{tools}:/usr/bin:/bin"}
    first = alpha.run("list", "--json", program=[tools / "ft"], env=env)
    assert (json.loads(first.stdout)["stores"], "Setting up" in first.stderr) == ([], True)
    assert (checkout / ".venv/bin/pip3").exists() == (installer == "pip")
    assert alpha.run("install", program=[tools / "ft"], env=env).stderr == ""
    alpha.capture()
    hook = json.loads(text_of(alpha.config / "settings.json"))["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert (
        "agree"
        in alpha.run(hook, program=["sh", "-c"], stdin=json.dumps({"cwd": str(alpha.home)}), cwd="/", env=env).stdout
    )
    assert "agree" in alpha.run("brief", program=[alpha.home / ".local/bin/feedback-tools"], env=env).stdout
    check_background_sync(alpha, remote, program=[tools / "ft"], env=env)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_install_demo_and_a_guard_work_outside_the_checkout(alpha, checkout, remote, source, python):
    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], env=for_installers(alpha), check=True)

    venv = alpha.home / "venv"
    uv("venv", "--python", python, venv)
    if source == "wheel":
        uv("build", "--python", python, "--out-dir", alpha.home / "dist", checkout)
        package = next(alpha.home.glob("dist/*.whl"))
    else:
        checkout = checkout.rename(checkout.with_name("clone"))
        for command in (["init"], ["add", "."], ["commit", "-m", "Release"]):
            alpha.git(*command, cwd=checkout)
        package = f"git+{checkout.as_uri()}"
    uv("pip", "install", "--python", venv, package)
    checkout.rename(checkout.with_name("gone"))
    program = [shutil.which("feedback-tools", path=str(venv / ("Scripts" if os.name == "nt" else "bin")))]
    assert {each["name"] for each in alpha.json("install", program=program)["installed"]} > SKILLS
    assert "venv" in text_of(alpha.config / "settings.json") + str(tree(alpha.home / ".local/bin"))
    assert "2 breaches" in alpha.run("demo", program=program).stdout
    alpha.run("rules", "save", "no-push", stdin=GUARDED, program=program)
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "cd . && git push"}}
    reply = json.loads(alpha.run("guard", "--hook", stdin=json.dumps(call), program=program).stdout)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    if os.name != "nt":  # where a test cannot wait for it
        check_background_sync(alpha, remote, program=program)
