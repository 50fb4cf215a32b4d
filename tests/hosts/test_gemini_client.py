"""What `install --host gemini` gives, inside the real Gemini CLI, against a model that ignores every rule."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from installers import borrowed_environment
from isolation import require_client, run_scripted
from machine import LESSON, ROOT, Machine, copy_checkout, put, text_of

pytestmark = pytest.mark.slow
CLIENT = ROOT / ".client/node_modules/.bin/gemini"
RULEBOOK = "Do not save it as a feedback memory"
SETTINGS = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}


class Gemini:
    """The client on a scratch machine where we are installed, with spaces in the paths of its home and of the clone."""

    def __init__(self, folder):
        require_client(CLIENT)
        self.machine = Machine(folder / "a home")
        self.clone = copy_checkout(folder / "a clone")
        self.shop = self.machine.project("shop", remote="https://example.com/team/shop")
        path = [self.machine.home / ".local/bin", Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        venv = borrowed_environment(folder / "venv")
        self.env = {"FEEDBACK_TOOLS_VENV": venv, "PATH": os.pathsep.join(map(str, path)), "SHELL": "/bin/bash"}
        put(self.machine.home / ".gemini/settings.json", json.dumps(SETTINGS))
        self.guidance = put(self.machine.home / ".gemini/GEMINI.md", "My own words.\n")
        self.machine.run("install", "--host", "gemini", program=[self.clone / "bin/feedback-tools"], env=self.env)

    def rule(self, name, fields="", text=None):
        self.machine.run("rules", "save", name, stdin=f"---\n{fields}\n---\n{text or f'The {name} rule.'}")

    def say(self, prompt, *calls, options=()):
        """The last request."""
        command = [str(CLIENT), "--prompt", prompt, "--model=gemini-2.5-pro", "--approval-mode=yolo", *options]
        own = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        env = self.machine.variables | self.env | own
        done = run_scripted(self.machine, "scripted_gemini.py", command, env, calls, self.shop)
        return done["requests"][-1]

    def refusals(self, *calls):
        """For each call in order, what the model was told if it was not made, and otherwise an empty text."""
        parts = [part for message in self.say("go", *calls)["contents"] for part in message["parts"]]
        return [part["functionResponse"]["response"].get("error", "") for part in parts if "functionResponse" in part]


@pytest.fixture
def gemini(tmp_path):
    return Gemini(tmp_path)


def shell(command):
    return "run_shell_command", {"command": command}


def write(path, content):
    return "write_file", {"file_path": path, "content": content}


def replace(path, old, new):
    return "replace", {"file_path": path, "old_string": old, "new_string": new, "instruction": "Change it."}


def test_the_rulebook_the_rules_and_the_brief_are_said_once_and_pull_in_no_file(gemini):
    private = put(gemini.guidance.with_name("private.md"), "Private words.")
    put(gemini.guidance.with_name("wanted.md"), "Imported words.")
    put(gemini.guidance, "@wanted.md\n" + text_of(gemini.guidance))
    gemini.machine.capture(cwd=gemini.shop)
    gemini.rule("planning", 'paths: ["**/*.tf"]')
    gemini.rule("merging", 'repos: ["example.com/team/*"]')
    for number, form in enumerate(("See @{}", "a ` @./{}", "~~~\n@{}\n~~~", "``a`b @{} ``", "`a\n\n` @{} `b`")):
        gemini.rule(f"importing-{number}", "paths: [a]", form.format(private.name))
    context = json.dumps(gemini.say("hello"))
    said = (RULEBOOK, "The planning rule.", "**/*.tf", "The merging rule.", LESSON, "My own words.", "Imported words.")
    assert {words: context.count(words) for words in said} == dict.fromkeys(said, 1)
    assert "Private words." not in context


def test_a_skill_captures_an_event_and_the_session_is_mined(gemini):
    skill = text_of(ROOT / "skills/capture-event/SKILL.md")
    calls = ("activate_skill", {"name": "capture-event"}), shell(re.search(r"(?s)```sh\n(.*?)```", skill)[1])
    gemini.machine.capture(cwd=gemini.shop)  # so the transcript also holds a brief
    assert "# Capture an event" in json.dumps(gemini.say("Deploy it.", *calls))
    (event,) = (event for event in gemini.machine.events() if event["summary"] == "One line")
    assert (event["cwd"], event["harness"]) == ("~/shop", "gemini")
    gemini.say("No, never deploy on a Friday.", options=["--resume", "latest"])
    item = next(item for item in gemini.machine.json("mine", "plan")["items"] if "Friday" in item["text"])
    assert (item["text"], item["before"]) == ("No, never deploy on a Friday.", "Finished.")


def test_guards_stop_a_command_and_an_edit_until_uninstall(gemini):
    gemini.rule("staging", "guards: [{command: git add, with: [-A], action: deny}]")
    gemini.rule("logging", "guards: [{edit: '**/*.py', matches: 'print\\(', action: deny}]")
    forbidden = shell("git add -A"), write("loud.py", "print(1)\n"), replace("quiet.py", "log(1)", "print(1)")
    told = gemini.refusals(write("quiet.py", "log(1)\n"), shell("echo 'git add -A'"), *forbidden)
    assert told[:2] == ["", ""]
    for rule, refusal in zip(("staging", "logging", "logging"), told[2:], strict=True):
        assert f"The {rule} rule." in refusal
    assert [text_of(path) for path in gemini.shop.glob("*.py")] == ["log(1)\n"]
    assert not gemini.machine.git("ls-files", cwd=gemini.shop)
    gemini.machine.run("uninstall")
    assert gemini.refusals(*forbidden) == ["", "", ""]
    assert text_of(gemini.guidance) == "My own words.\n"
    assert json.loads(text_of(gemini.guidance.with_name("settings.json"))) == SETTINGS


def test_only_a_check_that_passed_lifts_a_guard_and_a_stop_guard_acts_once(gemini):
    gemini.rule("testing", "guards: [{command: touch, unless-ran: ls, action: deny}]")
    ship = shell("touch shipped")
    told = gemini.refusals(write("a.py", "a = 1\n"), shell("ls missing"), ship, shell("ls"), ship)
    assert list(map(bool, told)) == [False, False, True, False, False]
    gemini.rule("evidence", "guards: [{stop: true, matches: Finished, action: deny}]")
    assert json.dumps(gemini.say("go")["contents"]).count("See to this before you finish") == 1
    assert not any("evidence" in item["text"] for item in gemini.machine.json("mine", "plan")["items"])


def test_only_the_users_words_pass_an_ask_guard(gemini):
    gemini.machine.capture(cwd=gemini.shop)  # so that the client puts the brief before the prompt
    gemini.rule("careful", "guards: [{command: touch, action: ask}]")
    told = gemini.refusals(shell("touch retried"), shell("touch retried"))
    assert ["`allow careful`" in refusal for refusal in told] == [True, True]
    gemini.say("allow careful\nGo on.", shell("touch allowed"))
    assert [path.name for path in gemini.shop.glob("[!.]*")] == ["allowed"]


def test_no_call_is_blocked_when_the_program_is_gone(gemini):
    gemini.rule("care", "guards: [{command: touch, action: deny}]")
    gemini.clone.rename(gemini.clone.with_name("gone"))
    assert gemini.refusals(shell("touch file")) == [""]


def test_a_session_whose_start_was_missed_gets_the_brief_with_its_prompt(gemini):
    gemini.machine.capture(cwd=gemini.shop)
    path = gemini.machine.home / ".gemini/settings.json"
    settings = json.loads(text_of(path))
    del settings["hooks"]["SessionStart"]
    put(path, json.dumps(settings))
    assert json.dumps(gemini.say("go")).count(LESSON) == 1


def test_a_check_that_failed_is_still_owed_live_and_in_replay(gemini):
    gemini.rule("testing", "guards: [{command: touch, unless-ran: cat, after: start, action: deny}]")
    put(gemini.shop / "bad", "3 failed, 1 passed in 0.1s\n")
    put(gemini.shop / "good", "4 passed in 0.1s\n")
    checks = ["cat missing", "cat bad | tail", "cat good | tail"]
    told = gemini.refusals(*(call for n, check in enumerate(checks) for call in (shell(check), shell(f"touch {n}"))))
    assert ["The testing rule." in refusal for refusal in told[1::2]] == [True, True, False]
    assert gemini.machine.json("rules", "replay", "testing")["rules"][0]["hits"] == 2
