"""What a newcomer is told."""

import json
import re

import pytest
from machine import put


def test_help_leads_with_status_and_names_what_answers_a_newcomer(alpha):
    shown = alpha.run("--help").stdout
    commands = re.findall(r"^  ([a-z].*?)  ", shown, re.MULTILINE)
    assert commands[0] == "status"
    assert {"rules log", "rules test COMMAND", "lessons list", "lessons edit ID", "uninstall --restore"} < set(commands)
    assert shown.index("  rules  ") < shown.index("capture-event")
    assert "..." not in shown.partition("\n")[2]
    assert len(shown.splitlines()) <= 48


def test_everyday_output_and_help_keep_to_everyday_words(alpha):
    lines = ["history", "capture-feedback Knock", "rules save tabs --body Tabs.", "rules list", "rules show tabs"]
    lines += ["lessons list", "store add work", "store list", "store sync", "rules retire tabs", "history", "undo -y"]
    for line in lines:
        shown = alpha.run(*line.split()).stdout + alpha.run(*line.split(), "--help").stdout
        assert re.findall(r"\b(?:events?|marks?|records?|origins?|brief\w*|runs?)\b", shown) == [], line


def test_a_lesson_is_ready_or_thin_and_a_deferral_says_when_it_ends(alpha):
    assert "capture-feedback" in alpha.run("lessons", "list").stdout
    lesson = alpha.quick("capture-feedback", "Ask before pushing", "--impact", "critical")["id"]
    assert "ready: seen once, critical impact" in alpha.run("lessons", "list").stdout
    assert alpha.run("lessons", "show", lesson).stdout.count("> Ask before pushing") == 1
    assert "ends when it comes up again" in alpha.run("lessons", "defer", lesson).stdout


@pytest.mark.parametrize(("size", "is_shown"), [(10, False), (7_000, False), (9_000, True), (11_000, True)])
def test_the_size_of_rules_is_shown_only_near_or_past_the_budget(alpha, size, is_shown):
    for part in "abcdefghij":
        saved = alpha.run("rules", "save", f"rule-{part}", "--body", part * (size // 10)).stdout
    for shown in (saved, alpha.run("rules", "list").stdout):
        assert ("of a budget of 10,000. For all that a session loads: feedback-tools status" in shown) == is_shown


@pytest.mark.parametrize(
    ("guess", "meant"),
    [
        ("sync", "'store sync'"),
        ("log", "'rules log'"),
        ("pause", "'rules pause'"),
        ("why", "'rules test'"),
        ("cost", "'status'"),
        ("help", "'--help'"),
        ("edit", "'lessons edit' or 'rules save'"),
        ("leave", "'uninstall --restore'"),
        ("rules edit", "'rules save'"),
        ("rules lst", "'rules list'"),
        ("lessons delete", "'lessons retract'"),
        ("store status", "'store list'"),
    ],
)
def test_a_likely_guess_is_answered_with_the_right_command(alpha, guess, meant):
    assert f"Did you mean {meant}?" in alpha.run(*guess.split(), status=2).stderr


def test_an_empty_lesson_is_refused_without_naming_flags_of_another_command(alpha):
    assert "the lesson is empty" in alpha.run("capture-feedback", " ", status=2).stderr


def test_install_lists_no_row_twice(alpha):
    rows = alpha.run("install").stdout.splitlines()
    assert len(rows) == len(set(rows))


def test_another_host_is_not_told_of_slash_commands(alpha):
    last_line = alpha.run("install", "--host", "agents").stdout.splitlines()[-1]
    assert "use capture-feedback" in last_line


def test_a_hook_command_quoted_in_a_note_cannot_drive_the_terminal(alpha):
    command = 'feedback-tools brief --hook; echo\n"\x1b[2J"'
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}
    put(alpha.config / "settings.json", json.dumps({"hooks": hooks}))
    alpha.run("install")
    assert '"\\u001b[2J"' in alpha.run("uninstall").stdout
