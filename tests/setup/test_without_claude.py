"""A machine that has Codex or Gemini CLI alone."""

import shutil

import pytest
from machine import text_of

GUARDED = "---\npaths: ['*.py']\nguards: [{command: git push, action: deny}]\n---\nNever push."


@pytest.fixture
def bare(alpha):
    shutil.rmtree(alpha.config, ignore_errors=True)
    return alpha


@pytest.mark.parametrize(("host", "title"), [("codex", "Codex"), ("gemini", "Gemini CLI")])
def test_a_rule_goes_to_that_host_alone_until_claude_code_joins(bare, host, title):
    bare.quick("install", "--host", host)
    before = bare.quick("rules", "list")["loadedSize"]
    saved = bare.quick("rules", "save", "no-push", "--body", GUARDED)
    assert (saved["loadedBy"], saved["loadedFrom"]) == (title, None)
    assert saved["loadedSize"] > before > 500
    assert [rule["state"] for rule in bare.quick("rules", "list")["rules"]] == ["current"]
    assert bare.run("doctor").stdout.startswith(f"Checking ~/.{host}\n")
    assert not bare.config.exists()
    bare.quick("install")
    assert "Never push." in text_of(bare.config / "rules/feedback-tools/codeassembly/no-push.md")


def test_without_any_install_a_rule_goes_to_claude_code(bare):
    saved = bare.quick("rules", "save", "no-push", "--body", GUARDED)
    assert saved["loadedBy"] == "Claude Code"
    assert (bare.config / "rules/feedback-tools/codeassembly/no-push.md").exists()


def test_doctor_names_missing_trust_once(bare):
    bare.quick("install", "--host", "codex")
    bare.quick("rules", "save", "no-push", "--body", GUARDED)
    assert "once you trust our hooks" in bare.run("capture-feedback", "Indent with tabs.").stdout
    warned = {check["name"] for check in bare.quick("doctor")["checks"] if check["status"] != "ok"}
    assert warned - {"cli", "store"} == {"trust", "sandbox"}


def test_a_wrong_remote_is_named_and_no_folder_is_blamed(bare):
    said = bare.run("store", "add", "team", "--remote", str(bare.home / "nowhere"), status=1).stderr
    assert ("nowhere" in said, "failed in" in said) == (True, False)
