"""Hosts that withhold our hooks, cut our text short, or run what was meant for Claude Code."""

import json
import shutil

import pytest
from machine import ROOT, posix_only, put, text_of

from feedback_tools.hosts.claude.host import ClaudeHooks
from feedback_tools.hosts.hook_file import line_of

GUARDED = "---\nguards: [{command: touch, action: deny}]\n---\nNever touch a file."
IN_CURSOR = {"CURSOR_VERSION": "2.0.0"}
PLAIN_LAUNCHER = """/bin/sh -c 'p="$HOME/.local/bin/$0"; [ -x "$p" ] || p=$0; "$p" "$@" || true'"""


def findings(machine, cwd=None):
    checks = machine.json("doctor", cwd=cwd, status=None)["checks"]
    return " ".join(f"{check['message']} {check['fix']}" for check in checks if check["status"] != "ok")


def lines_in(path):
    events = json.loads(text_of(path)).get("hooks", {}) if path.exists() else {}
    return sorted((event, each["command"]) for event in events for group in events[event] for each in group["hooks"])


@pytest.mark.parametrize(
    ("levels", "is_trusted"),
    [
        ({}, False),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
        ({"": "DO_NOT_TRUST", "shop": "TRUST_FOLDER"}, True),
        ({"blog": "TRUST_PARENT"}, True),
    ],
)
def test_doctor_says_that_no_hook_runs_in_a_folder_that_gemini_does_not_trust(alpha, levels, is_trusted):
    alpha.quick("install", "--host", "gemini")
    listed = {str(alpha.home / name): level for name, level in levels.items()}
    put(alpha.home / ".gemini/trustedFolders.json", json.dumps(listed))
    assert ("no hook runs there" in findings(alpha, alpha.project("shop"))) is not is_trusted


def test_doctor_knows_the_other_name_of_the_switch_for_hooks_in_codex(alpha):
    alpha.quick("install", "--host", "codex")
    put(alpha.home / ".codex/config.toml", "[features]\ncodex_hooks = false")
    found = findings(alpha)
    assert ("no start-up hook runs" in found, "codex_hooks = false" in found) == (True, True)


@pytest.mark.parametrize("installs", [0, 1, 2])
def test_lines_that_codex_imported_leave_one_set_and_then_none(alpha, beta, installs):
    beta.quick("install", "--host", "codex")
    path, mine = alpha.home / ".codex/hooks.json", ("Stop", "say done")
    if installs == 2:
        alpha.quick("install", "--host", "codex")
    events = json.loads(text_of(path))["hooks"] if path.exists() else {}
    for event, line in [*((hook.event, line_of(hook)) for hook in ClaudeHooks.brief + ClaudeHooks.guards), mine]:
        events.setdefault(event, []).append({"hooks": [{"type": "command", "command": line}]})
    put(path, json.dumps({"hooks": events}))
    if installs:
        notes = alpha.quick("install", "--host", "codex")["notes"]
        assert lines_in(path) == sorted([*lines_in(beta.home / ".codex/hooks.json"), mine])
        assert ("say done" in str(notes)) == (installs == 2)  # it has moved, which voids its trust
    alpha.quick("uninstall")
    assert lines_in(path) == [mine]


@pytest.mark.parametrize(("part", "event"), [("guard", "preToolUse"), ("guard", "stop"), ("brief", "sessionStart")])
def test_cursor_gets_an_empty_object(alpha, part, event):
    alpha.capture()
    sent = json.dumps({"hook_event_name": event, "cursor_version": "2.0.0", "tool_name": "Shell"})
    assert alpha.run(part, "--hook", stdin=sent).stdout == "{}\n"


def test_a_call_that_only_mentions_cursor_is_still_guarded(alpha):
    alpha.quick("rules", "save", "no-touch", "--body", GUARDED)
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "touch cursor_version"}}
    assert '"deny"' in alpha.run("guard", "--hook", stdin=json.dumps(call), env=IN_CURSOR).stdout


@posix_only
@pytest.mark.parametrize("program", [None, "#!/bin/sh\nexit 2\n"])
def test_cursor_gets_an_empty_object_if_the_program_is_missing_or_fails(alpha, program):
    if program:
        put(alpha.home / ".local/bin/feedback-tools", program).chmod(0o755)
    line, path = line_of(ClaudeHooks.guards[0]), {"PATH": str(alpha.home)}
    replies = [alpha.run(line, program=["/bin/sh", "-c"], env=path | more).stdout for more in (IN_CURSOR, {})]
    assert replies == ["{}\n", ""]


@posix_only
def test_install_gives_the_answering_line_to_claude_code_and_keeps_the_one_that_codex_trusts(alpha):
    plain = f"{PLAIN_LAUNCHER} feedback-tools brief --hook"
    settings = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": plain}]}]}}
    path = put(alpha.config / "settings.json", json.dumps(settings))
    alpha.quick("install")
    alpha.quick("install", "--host", "codex")
    assert {"echo {}" in line for _, line in lines_in(path)} == {True}
    assert ("SessionStart", f"{plain} --host codex") in lines_in(alpha.home / ".codex/hooks.json")


@posix_only
def test_the_plugin_answers_cursor_and_tells_codex_that_it_needs_an_install(alpha):
    root = alpha.home / ".codex/plugins/cache/feedback-tools/feedback-tools/1.0.0"
    shutil.copytree(ROOT / "hooks", root / "hooks")

    def said(*arguments, **more):
        env = {"CLAUDE_PLUGIN_ROOT": str(root), **more}
        return alpha.run(*arguments, program=["sh", root / "hooks/run.sh"], env=env).stdout

    assert said("PreToolUse", "guard", **IN_CURSOR) == "{}\n"
    assert "install --host codex" in json.loads(said("SessionStart", "brief"))["systemMessage"]
    alpha.quick("install", "--host", "codex")
    assert said("SessionStart", "brief") == ""


@pytest.mark.parametrize(
    ("into", "size", "settings", "is_cut"),
    [
        ("AGENTS.md", 32_760, "", True),
        ("api/AGENTS.md", 32_760, "", True),
        ("AGENTS.md", 30_000, "", False),
        ("AGENTS.md", 32_760, "project_doc_max_bytes = 65536", False),
        ("CLAUDE.md", 40_000, "", False),
    ],
)
def test_export_says_when_codex_will_not_read_the_end(alpha, into, size, settings, is_cut):
    shop = alpha.project("shop", "https://example.com/team/shop")
    put(shop / "AGENTS.md", "x" * size)
    (shop / "api").mkdir()
    put(alpha.home / ".codex/config.toml", settings)
    alpha.quick("rules", "save", "no-touch", "--body", GUARDED)
    assert ("Codex will not read the end" in alpha.run("export", "--into", into, cwd=shop).stderr) is is_cut
