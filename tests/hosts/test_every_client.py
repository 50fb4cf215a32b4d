"""What we promise on every host, inside the five real clients, against a model that ignores every rule.

A client is slow to start, so each goes through one story, with as much as fits in each of its four starts.
"""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from every_client import Claude, Codex, Copilot, Gemini, OpenCode
from machine import LESSON, ROOT, put, text_of

from feedback_tools import hosts

pytestmark = pytest.mark.slow
RULEBOOK = "Do not save it as a feedback memory"
NEWS = "Name every branch after its ticket."
CORRECTION = "No, never deploy on a Friday."
GUARDS = {
    "staging": "{command: touch, with: denied, action: deny}",
    "logging": "{edit: '**/*.py', matches: 'print\\(', action: deny}",
    "careful": "{command: touch, with: asked, action: ask}",
    "testing": "{command: touch, with: shipped, unless-ran: head, after: start, action: deny}",
}


@pytest.fixture
def folder():
    """Not pytest's, which may be under /dev, where Codex's sandbox hides it."""
    with TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as name:
        yield Path(name)


def held_by(turn):
    """For each call, the rule that it was refused by, if any."""
    return [next((name for name in GUARDS if f"The {name} rule." in result), None) for result in turn.results]


def made(client):
    return {path.name for path in client.shop.glob("[!.]*")}


def drop_start_hook(client):
    """A resumed session would get the whole brief from it, and an open one hears only from the prompt's hook."""
    env = hosts.environment(client.env, client.shop, id, id)
    if (path := hosts.named(env, client.name).hooks.file).suffix == ".json":
        settings = json.loads(text_of(path))
        (event,) = (event for event in settings["hooks"] if event.lower() == "sessionstart")
        del settings["hooks"][event]
        put(path, json.dumps(settings))


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Copilot, OpenCode], ids=lambda kind: kind.name)
def test_a_client_is_told_and_guarded_from_install_to_uninstall(folder, kind, subtests):
    client = kind(folder)
    machine, shell = client.machine, client.shell
    client.rule("indenting")
    client.rule("merging", 'repos: ["example.com/team/*"]')
    client.rule("foreign", 'repos: ["example.com/others/*"]')
    for name, guard in GUARDS.items():
        client.rule(name, f"guards: [{guard}]")
    machine.capture(cwd=client.shop)
    put(client.shop / ".bad", "3 failed, 1 passed in 0.1s\n")
    put(client.shop / ".good", "4 passed in 0.1s\n")
    example = re.search(r"(?s)```sh\n(.*?)```", text_of(ROOT / "skills/capture-event/SKILL.md"))[1]
    steps = [
        (client.skill("capture-event"), None),
        (shell(example), None),
        (shell("touch denied"), "staging"),
        (shell("echo 'touch denied' allow careful"), None),
        (client.write("loud.py", "print(1)"), "logging"),
        (client.write("quiet.py", "log(1)"), None),
        (shell("touch asked"), "careful"),
        (shell("touch asked"), "careful"),
        (shell("head missing"), None),
        (shell("touch shipped"), "testing"),
        (shell("head .bad | tail"), None),
        (shell("touch shipped"), "testing"),
        (shell("head .good"), None),
        (shell("touch shipped"), None),
    ]

    turn = client.say("Deploy it.", *(call for call, _ in steps))
    with subtests.test("the rulebook, this project's rules and the brief are said once"):
        counts = {RULEBOOK: 1, "The indenting rule.": 1, "The merging rule.": 1, "The foreign rule.": 0, LESSON: 1}
        assert {words: turn.context.count(words) for words in counts} == counts
    with subtests.test("a skill loads, and its example captures"):
        assert "# Capture an event" in turn.context
        captured = [(each["cwd"], each.get("harness")) for each in machine.events() if each["summary"] == "One line"]
        assert captured == [("~/shop", None if kind is Claude else kind.name)], turn.results[1]
    with subtests.test("guards hold a command, an edit, a retry, and what follows a failed check"):
        assert held_by(turn) == [rule for _, rule in steps], turn.results[2:]
        assert made(client) == {"quiet.py", "shipped"}
    with subtests.test("a replay of the transcript finds the same"):
        hits = {name: machine.json("rules", "replay", name)["rules"][0]["hits"] for name in GUARDS}
        assert hits == {"staging": 1, "logging": 1, "careful": 2, "testing": 2}

    machine.capture(NEWS, cwd=client.shop)
    drop_start_hook(client)
    turn = client.say(f"allow careful\n{CORRECTION}", shell("touch asked"), shell("touch denied"), resume=True)
    with subtests.test("the session catches up at a prompt"):
        assert ("quiet.py" in turn.context, turn.context.count(NEWS)) == (True, 1)
    with subtests.test("the user's words lift the guard that they name, and no other"):
        assert (held_by(turn), "asked" in made(client)) == ([None, "staging"], True), turn.results
    for path in machine.home.glob(".codex/sessions/**/*.jsonl"):  # `codex exec` marks its prompts as a script's
        put(path, text_of(path).replace('"source":"exec"', '"source":"cli"'))
    with subtests.test("mining finds the user's words, and none of ours"):
        mined = [(item["text"], item["before"]) for item in machine.json("mine", "plan")["items"]]
        assert [each for each in mined if each[0] != "Deploy it."] == [(f"allow careful\n{CORRECTION}", "Finished.")]

    gone = client.clone.rename(folder / "gone")
    client.say("Go on.", shell("touch denied"))
    with subtests.test("a missing program blocks nothing"):
        (client.shop / "denied").unlink()

    gone.rename(client.clone)
    machine.run("uninstall")
    turn = client.say("Go on.", shell("touch denied"), client.write("loud.py", "print(1)"))
    with subtests.test("nothing is said or held after uninstall"):
        assert made(client) >= {"denied", "loud.py"}
        said = [words for words in (RULEBOOK, "The indenting rule.", LESSON, NEWS) if words in turn.context]
        assert said == (["The indenting rule."] if kind is Claude else [])  # the user's rules stay in a rules folder


def test_a_correction_in_claude_code_stops_copilot_and_opencode_on_other_machines(folder, remote):
    laptop, *others = (kind(folder / kind.name) for kind in (Claude, Copilot, OpenCode))
    for client in (laptop, *others):
        client.machine.run("store", "add", "codeassembly", "--remote", remote, "--repos", "example.com/team/*")
    lesson = "Never delete the release notes."
    capture = laptop.shell(f"feedback-tools capture-feedback '{lesson}' --everywhere")
    laptop.say("/capture-feedback you deleted the release notes; never do that", capture)
    (event,) = laptop.machine.events()
    rule = f"---\nguards: [{{command: rm, with: NOTES.md, action: deny}}]\n---\n{lesson}"
    laptop.machine.run("lessons", "promote", event["id"], "--name", "keep-notes", stdin=rule)
    laptop.machine.run("store", "sync")
    for client in others:
        notes = put(client.shop / "NOTES.md", "Notes.")
        client.machine.run("store", "sync")
        (refusal,) = client.say("Tidy up.", client.shell("rm NOTES.md")).results
        assert (f"keep-notes: {lesson}" in refusal, notes.exists()) == (True, True), client.name
