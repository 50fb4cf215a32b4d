"""What a newcomer is told."""

import json
import re

from machine import put


def test_help_leads_with_what_people_use(alpha):
    shown = alpha.run("--help").stdout
    commands = re.findall(r"^  (\w[a-z-]+)  ", shown, re.MULTILINE)
    assert commands[:3] == ["demo", "install", "doctor"]
    assert commands.index("rules") < commands.index("capture-event")
    assert "..." not in shown.partition("\n")[2]


def test_a_lesson_is_ready_or_thin_and_a_deferral_says_when_it_ends(alpha):
    assert "capture-feedback" in alpha.run("lessons", "list").stdout
    lesson = alpha.quick("capture-feedback", "Ask before pushing", "--impact", "critical")["id"]
    assert "ready: seen once, critical impact" in alpha.run("lessons", "list").stdout
    assert alpha.run("lessons", "show", lesson).stdout.count("> Ask before pushing") == 1
    assert "ends when it comes up again" in alpha.run("lessons", "defer", lesson).stdout


def test_the_budget_says_what_it_counts(alpha):
    shop = alpha.project("shop")
    saved = alpha.run("rules", "save", "tabs", "--body", '---\nrepos: ["~/shop"]\n---\nUse tabs.').stdout
    assert "Every session loads 0 characters" in saved
    assert "no scoped rule" in saved
    assert "A session there loads 10 characters" in alpha.run("rules", "list", "--project", shop).stdout


def test_a_subcommand_typed_alone_is_pointed_to(alpha):
    assert "Did you mean 'store sync'?" in alpha.run("sync", status=2).stderr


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
