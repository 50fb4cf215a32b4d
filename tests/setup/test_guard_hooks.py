"""The guard hooks: registering them by either route, and what doctor says of them."""

import json
import sys

import pytest
from machine import ROOT, posix_only, put, script, text_of, tree

from feedback_tools.guards import guard, log
from feedback_tools.hosts import hook_file
from feedback_tools.hosts.claude.host import ClaudeHooks

pytestmark = posix_only
RULE = "---\nguards: [{command: git push, action: deny}]\n---\nNever push."
PLUGIN_HOOKS = json.loads(text_of(ROOT / "hooks/hooks.json"))["hooks"]


@pytest.fixture
def guarded(alpha):
    alpha.quick("rules", "save", "no-pushing", f"--body={RULE}")
    return alpha


def findings(machine, *options):
    checks = machine.quick("doctor", *options, status=None)["checks"]
    return [(each["message"], each["fix"]) for each in checks if each["name"] == "guards" and each["status"] != "ok"]


def test_the_users_own_hooks_keep_their_place_and_outlast_ours(alpha):
    theirs = {hook.event: [{"hooks": [{"type": "command", "command": "lint"}]}] for hook in ClaudeHooks.guards}
    settings = put(alpha.config / "settings.json", json.dumps({"hooks": theirs}))
    for _ in range(2):
        alpha.quick("install")
    after = json.loads(text_of(settings))["hooks"]
    for hook in ClaudeHooks.guards:
        ours = [
            hook_file.line_of(each) for each in (*ClaudeHooks.brief, *ClaudeHooks.guards) if each.event == hook.event
        ]
        assert [group["hooks"][0]["command"] for group in after[hook.event]] == ["lint", *ours]
    alpha.quick("uninstall")
    assert json.loads(text_of(settings)) == {"hooks": theirs}


def test_whatever_leaves_a_guard_unenforced_says_so(guarded):
    assert [fix for _, fix in findings(guarded)] == ["feedback-tools install"]
    guarded.quick("install")
    assert findings(guarded) == []
    assert guarded.quick("uninstall")["unguardedRules"] == 1
    assert "guards of 1 rule" in str(guarded.quick("install", "--no-brief")["notes"])
    settings = {"enabledPlugins": {"feedback-tools@feedback-tools": True}}
    put(guarded.config / "settings.json", json.dumps(settings))
    assert (findings(guarded), guarded.quick("uninstall")["unguardedRules"]) == ([], 0)
    put(guarded.config / "settings.json", json.dumps(settings | {"disableAllHooks": True}))
    assert "disableAllHooks" in str(findings(guarded))


def test_doctor_reports_a_failure_and_mends_damaged_guards(guarded):
    guarded.quick("install")
    path = guarded.state / guard.COMPILED_FILE
    sound = text_of(path)
    put(path, "{")
    log.record(str(guarded.state), "", log.FAILED, "claude", None, "The cause")
    (differ, _), (failed, _) = findings(guarded)
    assert ("differ from your rules" in differ, "The cause" in failed) == (True, True)
    assert (findings(guarded, "--fix"), text_of(path)) == ([], sound)


@pytest.mark.parametrize("event", [hook.event for hook in ClaudeHooks.guards])
def test_the_plugin_runs_the_same_hooks_unless_install_does_and_never_fails(alpha, event):
    (line,) = [
        hook["command"] for group in PLUGIN_HOOKS[event] for hook in group["hooks"] if "guard" in hook["command"]
    ]
    plugin = alpha.home / "a plugin"

    def said():
        return alpha.run(line, program=["sh", "-c"], stdin="input", env={"CLAUDE_PLUGIN_ROOT": str(plugin)}).stdout

    assert said() == ""
    put(plugin / "hooks/run.sh", text_of(ROOT / "hooks/run.sh"))
    script(plugin / "bin/feedback-tools", 'echo "$*,$(cat)"; exit 2')
    assert said() == "guard --hook,input\n"
    alpha.quick("install")
    assert said() == ""
    settings = json.loads(text_of(alpha.config / "settings.json"))
    settings["hooks"][event] = [{"hooks": [{"command": 'echo "]}" my-feedback-tools guard --hook \\'}]}]
    settings["permissions"] = {event: ["feedback-tools guard --hook"]}
    put(alpha.config / "settings.json", json.dumps(settings))
    assert said() == "guard --hook,input\n"
    settings["hooks"][event][0]["hooks"].append({"command": "/bin/feedback-tools", "args": ["guard", "--hook"]})
    put(alpha.config / "settings.json", json.dumps(settings))
    assert said() == ""


def test_a_clones_guard_hook_uses_the_environment_as_it_finds_it(guarded):
    venv = guarded.home / "venv"
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git push"}}
    env = {"FEEDBACK_TOOLS_VENV": str(venv), "PATH": f"{ROOT}/bin:/usr/bin:/bin"}

    def said():
        return guarded.run(
            hook_file.line_of(ClaudeHooks.guards[0]), program=["sh", "-c"], stdin=json.dumps(call), env=env
        ).stdout

    assert (said(), venv.exists()) == ("", False)
    script(venv / "bin/python", f'exec "{sys.executable}" "$@"')
    assert "Never push." in said()
    assert list(tree(venv)) == ["bin/python"]
