"""What is peculiar to the real Gemini CLI, against a model that ignores every rule."""

import json

import pytest
from every_client import Gemini
from machine import LESSON, put, text_of

pytestmark = pytest.mark.slow
RULEBOOK = "Do not save it as a feedback memory"


@pytest.fixture
def gemini(tmp_path):
    return Gemini(tmp_path)


def test_the_block_pulls_in_no_file_and_a_missed_start_is_made_up_for(gemini):
    guidance = gemini.machine.home / ".gemini/GEMINI.md"
    private = put(guidance.with_name("private.md"), "Private words.")
    put(guidance.with_name("wanted.md"), "Imported words.")
    put(guidance, "@wanted.md\nMy own words.\n" + text_of(guidance))
    gemini.machine.capture(cwd=gemini.shop)
    gemini.rule("planning", 'paths: ["**/*.tf"]')
    for number, form in enumerate(("See @{}", "a ` @./{}", "~~~\n@{}\n~~~", "``a`b @{} ``", "`a\n\n` @{} `b`")):
        gemini.rule(f"importing-{number}", "paths: [a]", form.format(private.name))
    path = guidance.with_name("settings.json")
    settings = json.loads(text_of(path))
    del settings["hooks"]["SessionStart"]
    put(path, json.dumps(settings))
    context = gemini.say("hello").context
    said = (RULEBOOK, "The planning rule.", "**/*.tf", LESSON, "My own words.", "Imported words.")
    assert {words: context.count(words) for words in said} == dict.fromkeys(said, 1)
    assert "Private words." not in context


def test_guards_see_a_replacement_and_an_edit_since_the_check_and_send_a_reply_back_once(gemini):
    gemini.rule("logging", "guards: [{edit: '**/*.py', matches: 'print\\(', action: deny}]")
    gemini.rule("testing", "guards: [{command: touch, unless-ran: ls, action: deny}]")
    gemini.rule("evidence", "guards: [{stop: true, matches: Finished, action: deny}]")
    change = {"file_path": "a.py", "old_string": "log(1)", "new_string": "print(1)", "instruction": "Change it."}
    ship = gemini.shell("touch shipped")
    turn = gemini.say("go", gemini.write("a.py", "log(1)"), ("replace", change), ship, gemini.shell("ls"), ship)
    assert ["The logging rule." in result for result in turn.results] == [False, True, False, False, False]
    assert ["The testing rule." in result for result in turn.results] == [False, False, True, False, False]
    assert text_of(gemini.shop / "a.py") == "log(1)\n"
    assert turn.context.count("See to this before you finish") == 1
    assert not any("evidence" in item["text"] for item in gemini.machine.json("mine", "plan")["items"])
