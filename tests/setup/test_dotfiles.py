"""Settings and skills that are not ours alone: shared, linked, read-only, or being saved."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from installers import statuses
from machine import CLI, ROOT, copy_checkout, posix_only, put, script, text_of, tree

from feedback_tools import hosts
from feedback_tools.base import files
from feedback_tools.hosts import hook_file
from feedback_tools.hosts.claude.host import ClaudeHooks
from feedback_tools.hosts.host import Hook

pytestmark = posix_only
EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit")
LINE = (
    """/bin/sh -c 'p="$HOME/.local/bin/$0"; [ -x "$p" ] || p=$0; "$p" "$@" || [ -z "$CURSOR_VERSION" ] || echo {}'"""
    " feedback-tools brief --hook"
)
GROUP = {"hooks": [{"type": "command", "command": LINE}]}
SKILL = "skills/collaborate/SKILL.md"


def settings(machine):
    return machine.config / "settings.json"


def with_hook(machine, **entry):
    hooks = {event: [{"hooks": [{"type": "command", **entry}]}] for event in EVENTS}
    return put(settings(machine), json.dumps({"hooks": hooks}))


def brief_hooks(machine):
    hooks = json.loads(text_of(settings(machine)))["hooks"]
    return {event: [group for group in hooks[event] if "guard --hook" not in str(group)] for event in EVENTS}


def hook_check(machine, **options):
    checks = machine.json("doctor", status=None, **options)["checks"]
    return next(check["status"] for check in checks if check["name"] == "hook")


def test_two_machines_write_the_same_line(alpha, beta):
    alpha.run("install")
    beta.run("install", env={"PATH": f"{ROOT / 'bin'}:{beta.variables['PATH']}"})
    assert text_of(settings(alpha)) == text_of(settings(beta))
    assert brief_hooks(beta) == {event: [GROUP] for event in EVENTS}
    assert hook_check(beta, env={"PATH": "/usr/bin:/bin"}) == "ok"


def test_the_line_runs_the_link_or_else_what_is_on_path_and_never_fails(alpha):
    home = alpha.home / "it's a home"

    def said():
        env = {"HOME": str(home), "PATH": f"{home}/tools:/usr/bin:/bin"}
        return alpha.run(LINE, program=["sh", "-c"], stdin="input", env=env).stdout

    assert said() == ""
    script(home / "tools/feedback-tools", "echo on path; exit 2")
    assert said() == "on path\n"
    script(home / ".local/bin/feedback-tools", 'echo "$1,$2,$(cat)"')
    assert said() == "brief,--hook,input\n"


def test_doctor_fails_when_the_line_would_find_nothing(alpha):
    alpha.run("install")
    (alpha.home / ".local/bin/feedback-tools").unlink()
    assert hook_check(alpha, env={"PATH": "/usr/bin:/bin"}) == "fail"


def test_without_a_link_the_line_names_the_program(alpha):
    env = {"PATH": "/usr/bin:/bin"}
    (alpha.home / ".local/bin").mkdir(0o555, parents=True)
    alpha.run("install", env=env)
    assert f"{ROOT}/bin/feedback-tools brief --hook" in text_of(settings(alpha))
    assert (statuses(alpha.json("install", env=env))["brief"], hook_check(alpha, env=env)) == ("current", "ok")


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "$HOME/.local/bin/feedback-tools brief --hook"},
        {"command": '"${HOME}/.local/bin/feedback-tools" brief  --hook 2>&1 || true'},
        {"command": "~/.local/bin/feedback-tools brief --project . --hook"},
        {"command": "feedback-tools brief --hook", "timeout": 10},
        {"command": f"{ROOT}/bin/feedback-tools brief --hook", "timeout": 10},
        {"command": "timeout 5 feedback-tools brief --hook"},
        {"command": "bash -lc 'command -v feedback-tools >/dev/null && feedback-tools brief --hook; exit 0'"},
        {"command": "python3 -m feedback_tools brief --hook"},
        {"command": "feedback-tools", "args": ["brief", "--hook"]},
    ],
    ids=lambda entry: entry["command"][-40:],
)
def test_our_hook_is_recognised_however_it_is_spelt(alpha, entry):
    before = json.loads(text_of(with_hook(alpha, **entry)))["hooks"]
    assert (statuses(alpha.json("install"))["brief"], brief_hooks(alpha)) == ("current", before)
    assert hook_check(alpha, env={"PATH": f"{ROOT / 'bin'}:{alpha.variables['PATH']}"}) == "ok"
    alpha.run("uninstall")
    assert text_of(settings(alpha)) == "{}"


@pytest.mark.parametrize("line", [LINE, '"$HOME/bin/feedback-tools" brief --hook || true'])
def test_the_plugin_does_not_repeat_such_a_hook(alpha, line):
    script(alpha.home / "plugin/bin/feedback-tools", "echo brief")
    put(alpha.home / "plugin/scripts/environment.sh", text_of(ROOT / "scripts/environment.sh"))
    plugin = {"program": ["sh", ROOT / "hooks/run.sh"], "env": {"CLAUDE_PLUGIN_ROOT": f"{alpha.home}/plugin"}}
    assert alpha.run("SessionStart", "brief", **plugin).stdout == "brief\n"
    with_hook(alpha, command=line)
    assert alpha.run("SessionStart", "brief", **plugin).stdout == ""


@pytest.mark.parametrize(
    "line", ["my-feedback-tools brief --hook", "feedback-tools store sync", "date && feedback-tools brief --hook"]
)
def test_a_line_that_runs_something_else_is_never_removed(alpha, line):
    before = text_of(with_hook(alpha, command=line))
    alpha.run("install")
    notes = alpha.json("uninstall")["notes"]
    assert json.loads(text_of(settings(alpha))) == json.loads(before)
    assert (line in str(notes)) == line.startswith("date")


def test_another_machines_path_is_replaced_where_it_stands(alpha):
    with_hook(alpha, command="/Users/gone/bin/feedback-tools brief --hook", timeout=9)
    assert hook_check(alpha) == "fail"
    assert statuses(alpha.json("install"))["brief"] == "refreshed"
    assert text_of(settings(alpha)).count("timeout") == text_of(settings(alpha)).count(json.dumps(LINE)) == 3


def test_any_hooks_can_be_asked_for(alpha, tmp_path):
    guard = Hook("BeforeTool", "guard check", matcher="replace")
    theirs = {"hooks": [{"command": "lint"}]}
    path = put(tmp_path / "settings.json", json.dumps({"hooks": {"BeforeTool": [theirs]}}))
    hooks = hook_file.HookFile(hosts.environment(alpha.variables, alpha.home, id, id), tmp_path)
    hooks.change([guard], wanted=True, dry_run=False, own_file=False)
    ours = {"matcher": "replace", "hooks": [{"type": "command", "command": hook_file.line_of(guard)}]}
    assert json.loads(text_of(path))["hooks"] == {"BeforeTool": [theirs, ours]}
    hooks.change([guard], wanted=False, dry_run=False, own_file=False)
    assert json.loads(text_of(path))["hooks"] == {"BeforeTool": [theirs]}


def test_linked_settings_stay_linked(alpha):
    source = put(alpha.home / "dotfiles/settings.json", '{"url": "https://example.com/*,]"}')
    alpha.config.mkdir()
    settings(alpha).symlink_to(source)
    alpha.run("install")
    assert settings(alpha).is_symlink()
    assert json.loads(text_of(source)).keys() == {"url", "hooks"}


OBSTACLES = {
    "read-only": lambda path: path.chmod(0o444),
    "hard link": lambda path: os.link(path, path.with_name("twin")),
    "comments": lambda path: put(path, "// mine\n/* all mine */" + text_of(path).rstrip()[:-1] + ",}"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_where_we_cannot_write_the_rest_is_installed_and_the_lines_are_printed(alpha, obstacle):
    OBSTACLES[obstacle](put(settings(alpha), '{"model": "x"}'))
    before = text_of(settings(alpha))
    assert statuses(alpha.json("install", "--dry-run"))["brief"] == "manual"
    said = alpha.run("install").stdout
    assert obstacle in said
    groups = [json.loads(line) for line in said.splitlines() if line.startswith("{")]
    assert groups[:3] == [GROUP] * 3
    assert [group["hooks"][0]["command"] for group in groups[3:]] == [
        hook_file.line_of(hook) for hook in ClaudeHooks.guards
    ]
    assert ((alpha.config / SKILL).exists(), text_of(settings(alpha))) == (True, before)


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_lines_added_by_hand_are_enough_and_uninstall_names_them(alpha, obstacle):
    OBSTACLES[obstacle](with_hook(alpha, command=LINE))
    before = text_of(settings(alpha))
    assert statuses(alpha.json("install"))["brief"] == "current"
    assert "From hooks.SessionStart, remove" in alpha.run("uninstall").stdout
    assert ((alpha.config / SKILL).exists(), text_of(settings(alpha))) == (False, before)


def test_a_bind_mount_is_left_as_it_is(alpha):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    path = put(settings(alpha), "{}")
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" "$0" && "$@"', path, *CLI]
    assert statuses(alpha.json("install", program=mounted))["brief"] == "manual"
    assert (text_of(path), {each.name for each in alpha.config.iterdir()}) == (
        "{}",
        {"settings.json", "skills", "rules"},
    )


@pytest.mark.parametrize(("saves", "status"), [(2, "new"), (99, "manual")])
def test_a_save_by_the_host_meanwhile_is_kept(alpha, monkeypatch, saves, status):
    drafted, saved = files.drafted, []

    def with_the_host_saving(path, *rest):
        if path == settings(alpha) and len(saved) < saves:
            saved.append(len(saved))
            put(path, json.dumps({"saves": saved}))
        return drafted(path, *rest)

    monkeypatch.setattr(files, "drafted", with_the_host_saving)
    assert statuses(alpha.quick("install"))["brief"] == status
    after = json.loads(text_of(settings(alpha)))
    assert (after["saves"], "hooks" in after) == (saved, status == "new")


@pytest.fixture
def upgraded(tmp_path):
    checkout = copy_checkout(tmp_path / "newer")
    for path in checkout.glob("skills/*/SKILL.md"):
        put(path, text_of(path) + "Newer.\n")
    return [sys.executable, checkout / "src"]


@pytest.mark.parametrize("arrival", ["copies", "linked folders", "linked files"])
def test_skills_that_came_through_dotfiles_are_refreshed_and_never_removed(alpha, upgraded, arrival):
    source = shutil.copytree(ROOT / "skills", alpha.home / "dotfiles/skills")
    if arrival == "linked folders":
        (alpha.config / "skills").mkdir(parents=True)
        for skill in source.iterdir():
            (alpha.config / "skills" / skill.name).symlink_to(skill)
    else:
        shutil.copytree(
            source, alpha.config / "skills", copy_function=shutil.copy if arrival == "copies" else os.symlink
        )
    assert alpha.json("install")["kept"] == []
    edited = put(alpha.config / "skills/capture-event/SKILL.md", "Mine.")
    assert [each["name"] for each in alpha.json("install", program=upgraded)["kept"]] == ["capture-event"]
    alpha.run("uninstall")
    assert (text_of(alpha.config / SKILL)[-7:], text_of(edited)) == ("Newer.\n", "Mine.")
    assert text_of(source.parent / SKILL).endswith("Newer.\n") == (arrival != "copies")


def test_skills_in_a_clone_or_read_only_are_not_written(alpha, tmp_path, upgraded):
    clone = copy_checkout(tmp_path / "older")
    shutil.copytree(ROOT / "skills/capture-event", alpha.config / "skills/capture-event")
    (alpha.config / "skills/capture-event/SKILL.md").chmod(0o444)
    (alpha.config / "skills/collaborate").symlink_to(clone / "skills/collaborate")
    alpha.run("install")
    kept = alpha.json("install", program=upgraded)["kept"]
    assert {each["name"] for each in kept} == {"capture-event", "collaborate"}
    assert tree(clone / "skills") == tree(ROOT / "skills")
