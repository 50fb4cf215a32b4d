"""Codex as a host, without its client."""

import json

import pytest
from machine import put

from feedback_tools import hosts

COMMAND = "feedback-tools brief --hook --host codex"
HASH = "sha256:9c3edecc4ab22ed0cc086f66546302943697b71eb8ba690a89feb8e20eac5834"  # as Codex 0.177.3 gives it
OURS, THEIRS = ({"hooks": [{"type": "command", "command": command}]} for command in (COMMAND, "true"))


def codex_on(machine):
    return hosts.named(hosts.environment(machine.variables, machine.home, id, id), "codex")


def trust(machine, groups, more="", encoding="utf-8"):
    hooks = put(machine.home / ".codex/hooks.json", json.dumps({"hooks": {"SessionStart": groups}}))
    settings = f'[hooks.state."{hooks.as_posix()}:session_start:0:0"]\r\ntrusted_hash = "{HASH}"\r\n{more}'
    put(machine.home / ".codex/config.toml", settings.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_trusted_hook_runs(alpha, encoding):
    trust(alpha, [OURS, THEIRS], encoding=encoding)
    assert codex_on(alpha).hooks.briefs()
    assert [grant.name for grant in codex_on(alpha).hooks.grants_needed()] == ["sandbox"]


@pytest.mark.parametrize(
    ("groups", "more"),
    [
        ([THEIRS, OURS], ""),
        ([OURS | {"matcher": "startup"}], ""),
        ([OURS], "enabled = false"),
        ([OURS], "[features]\nhooks = false"),
        ([OURS], "not toml"),
        ([7, OURS], ""),
    ],
    ids=["moved", "changed", "disabled", "all off", "damaged settings", "damaged hooks"],
)
def test_a_hook_that_codex_would_skip_is_not_said_to_run(alpha, groups, more):
    trust(alpha, groups, more)
    assert not codex_on(alpha).hooks.briefs()


@pytest.mark.parametrize(
    ("settings", "needed"),
    [
        ('[sandbox_workspace_write]\nwritable_roots = ["~/.agents", "~/.local"]', []),
        ('[sandbox_workspace_write]\nwritable_roots = ["~/.agents"]', ["sandbox"]),
        ('sandbox_mode = "danger-full-access"', []),
    ],
)
def test_the_sandbox_is_mentioned_until_it_is_open(alpha, settings, needed):
    put(alpha.home / ".codex/config.toml", settings)
    assert [grant.name for grant in codex_on(alpha).hooks.grants_needed()] == needed


def test_a_capture_records_codex_and_its_session_even_if_claude_code_started_it(alpha):
    variables = {"CODEX_SESSION_ID": "inner", "CLAUDE_CODE_SESSION_ID": "outer"}
    alpha.run("capture-feedback", "Indent with tabs.", env=variables)
    alpha.run("capture-feedback", "Wrap at 80.", "--mistake", env={"CLAUDE_CODE_SESSION_ID": "outer"})
    assert [(event.get("harness"), event["session"]) for event in alpha.events()] == [
        ("codex", "inner"),
        (None, "outer"),
    ]


@pytest.mark.parametrize(("override", "loaded"), [("", "AGENTS.md"), ("Words.", "AGENTS.override.md")])
def test_an_override_replaces_the_guidance_beside_it_unless_it_is_empty(alpha, override, loaded):
    folders = [alpha.home / ".codex", alpha.project("shop")]
    for folder in folders:
        put(folder / "AGENTS.override.md", override)
    codex = codex_on(alpha)
    found = codex.guidance.of_user().general + codex.guidance.of_project(folders[1:]).general
    assert list(found) == [folder / loaded for folder in folders]


@pytest.mark.parametrize(
    ("changes", "is_stopped"),
    [
        ("*** Add File: notes.md\n+print(1)\n*** Add File: a.py\n+log(1)", False),
        ("*** Add File: notes.md\n+x\n*** Update File: a.py\n@@\n+print(1)", True),
        ("*** Update File: a.py\n@@\n print(1)\n-print(2)\n+    print(2)", False),
        ("*** Update File: a.txt\n*** Move to: a.py\n@@\n+print(1)", True),
    ],
)
def test_a_patch_is_judged_by_what_it_adds_to_each_file(alpha, changes, is_stopped):
    alpha.run(
        "rules", "save", "logging", stdin="---\nguards: [{edit: '*.py', matches: print, action: deny}]\n---\nLog."
    )
    sent = {
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "cwd": str(alpha.project("shop", remote="https://example.com/team/shop")),
        "tool_name": "apply_patch",
        "tool_input": {"command": f"*** Begin Patch\n{changes}\n*** End Patch"},
    }
    reply = alpha.run("guard", "--hook", "--host", "codex", stdin=json.dumps(sent)).stdout
    assert json.loads(reply or "{}").get("decision") == ("block" if is_stopped else None)


@pytest.mark.parametrize("removal", [["uninstall"], ["install", "--host", "codex", "--no-brief"]], ids=" ".join)
def test_removing_our_hooks_names_those_of_the_user_that_lose_their_trust(alpha, removal):
    later = {"hooks": [{"type": "command", "command": "echo later"}]}
    trust(alpha, [THEIRS, OURS, later])
    [note] = [note for note in alpha.quick(*removal)["notes"] if "trust it again" in note]
    assert note.endswith(": echo later")


def test_a_capture_advises_the_install_for_codex_where_that_is_the_host_without_a_hook(alpha):
    alpha.quick("install", "--host", "codex", "--no-brief")
    shown = alpha.run("capture-feedback", "Indent with tabs.").stdout
    assert "feedback-tools install --host codex" in " ".join(shown.split())
