"""Collections, install, uninstall, and the ways to get the CLI."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from machine import ROOT, copy_checkout, posix_only, put, text_of, tree

SKILLS = {path.name for path in (ROOT / "skills").iterdir()}
SETTINGS = '{\n    "model": "é",\n    "hooks": {\n        "Stop": []\n    }\n}\n'


def statuses(reply):
    return {each["name"]: each["status"] for each in reply["installed"] + reply["kept"]}


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "a clone")


@pytest.fixture
def release(alpha, checkout):
    """Runs the CLI of a checkout that the test may edit. On Windows the hook needs an installed program."""
    env = {"PATH": os.path.dirname(sys.executable) + os.pathsep + alpha.variables["PATH"]}
    return lambda *arguments, **more: alpha.json(
        *arguments, program=[sys.executable, checkout / "src"], env=env, **more
    )


def test_install_deploys_verbatim_repeats_safely_and_uninstall_leaves_no_trace(alpha):
    put(alpha.config / "settings.json", SETTINGS)
    before = tree(alpha.home)
    assert set(statuses(alpha.json("install", "--dry-run"))) > SKILLS
    assert tree(alpha.home) == before
    assert "hook" in alpha.run("install").stdout
    assert {name: file[0] for name, file in tree(alpha.config / "skills").items()} == {
        name: file[0] for name, file in tree(ROOT / "skills").items()
    }
    assert json.loads(text_of(alpha.config / "settings.json"))["hooks"].keys() >= {
        "PreToolUse",
        "Stop",
        "SessionStart",
        "SubagentStart",
    }
    installed = tree(alpha.config, times=True)
    assert set(statuses(alpha.json("install")).values()) == {"current"}
    assert tree(alpha.config, times=True) == installed
    alpha.run("uninstall")
    assert {name: file for name, file in tree(alpha.home).items() if "/state/" not in name} == before
    assert [path.name for path in alpha.config.iterdir()] == ["settings.json"]


def test_what_install_did_not_put_there_is_never_touched(alpha):
    theirs = [
        put(alpha.config / name, "Mine.")
        for name in ("skills/collaborate/SKILL.md", "rules/feedback-tools/feedback-routing.md")
    ]
    assert [each["status"] for each in alpha.json("install")["kept"]] == ["foreign"] * 2
    theirs.append(put(alpha.config / "skills/capture-event/notes.md", "Mine."))
    alpha.run("uninstall")
    assert [text_of(path) for path in theirs] == ["Mine."] * 3


def test_an_upgrade_refreshes_what_was_deployed_and_keeps_what_was_edited(alpha, checkout, release):
    side_file = put(checkout / "skills/capture-event/old.md", "Old.")
    release("install")
    side_file.unlink()
    edited = put(alpha.config / "skills/collaborate/SKILL.md", "Mine.")
    for path in checkout.glob("skills/c*/SKILL.md"):
        put(path, text_of(path) + "Newer.\n")
    assert "from another version" in str(release("doctor")["checks"])
    found = statuses(release("install"))
    assert (found["capture-event"], found["collaborate"], found["refine-guidance"]) == (
        "refreshed",
        "edited",
        "current",
    )
    assert [text_of(path)[-7:] for path in alpha.config.glob("skills/capture-event/*")] == ["Newer.\n"]
    assert (release("uninstall")["kept"], text_of(edited)) == ([str(edited)], "Mine.")


def test_no_brief_other_hosts_and_damaged_settings(alpha):
    alpha.run("install", "--host", "agents")
    assert ({path.name for path in (alpha.home / ".agents/skills").iterdir()}, alpha.config.exists()) == (SKILLS, False)
    alpha.run("install")
    alpha.run("install", "--no-brief")
    assert not (alpha.config / "settings.json").exists()
    alpha.run("uninstall")
    put(alpha.config / "settings.json", "{broken")
    assert "settings.json" in alpha.json("install", status=1)["message"]
    assert (list(tree(alpha.config)), tree(alpha.home / ".agents")) == (["settings.json"], {})


def test_a_closure_is_transitive_and_without_repeats(checkout, release):
    put(
        checkout / "collections.yaml",
        "a:\n  collections: [b]\n  skills: [collaborate]\nb:\n  skills: [capture-feedback]\n",
    )
    names = [each["name"] for each in release("install", "--collection", "a")["installed"] if each["type"] == "skill"]
    assert names == ["capture-event", "capture-feedback", "collaborate"]


@pytest.mark.parametrize(
    ("collections", "skill", "words"),
    [
        ("a: {collections: [b]}\nb: {collections: [a]}", "", "a -> b -> a"),
        ("a: {skills: [x]}", "deploy: declared\nmetadata:\n  dependencies: x", "x -> x"),
        ("a: {skills: [x]}", "name: x", "not declared"),
        ("a: {rulebooks: [ghost]}", "", "rulebook 'ghost'"),
        ("a: {collections: [b]}\nb: {collections: [c]}\nc: {collections: [a]}", "", "a -> b -> c -> a"),
        ("a: {skills: [x]}", "deploy: declared\ndependencies: tool:y", "skill 'x' names the tool 'y'"),
        ("b: {}", "", "no collection named 'a'"),
    ],
)
def test_a_cycle_or_an_unknown_member_is_a_clear_error(alpha, checkout, release, collections, skill, words):
    put(checkout / "collections.yaml", collections)
    put(checkout / "skills/x/SKILL.md", f"---\n{skill}\n---\n")
    assert words in release("install", "--collection", "a", status=1)["message"]
    assert not alpha.config.exists()


def for_installers(machine):
    """The scratch home, with what an installer needs to reach the package index."""
    prefixes = ("PIP_", "UV_", "SSL_", "REQUESTS_", "HTTP", "NO_PROXY", "PYENV")
    passed = {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}
    return {**machine.variables, **passed, "FEEDBACK_TOOLS_VENV": ""}


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_the_launcher_sets_itself_up_through_a_link_from_any_folder(alpha, checkout, installer):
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


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install_and_demo_work_outside_the_checkout(alpha, checkout, source):
    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], env=for_installers(alpha), check=True)

    venv = alpha.home / "venv"
    uv("venv", "--python", sys.executable, venv)
    if source == "wheel":
        uv("build", "--python", sys.executable, "--out-dir", alpha.home / "dist", checkout)
        package = next(alpha.home.glob("dist/*.whl"))
    else:
        checkout = checkout.rename(checkout.with_name("clone"))
        for command in (["init"], ["add", "."], ["commit", "-m", "Release"]):
            alpha.git(*command, cwd=checkout)
        package = f"git+{checkout.as_uri()}"
    uv("pip", "install", "--python", venv, package)
    checkout.rename(checkout.with_name("gone"))
    program = [shutil.which("feedback-tools", path=str(venv / ("Scripts" if os.name == "nt" else "bin")))]
    assert set(statuses(alpha.json("install", program=program))) > SKILLS
    assert "venv" in text_of(alpha.config / "settings.json") + str(tree(alpha.home / ".local/bin"))
    assert "relapsed: came up" in alpha.run("demo", program=program).stdout
