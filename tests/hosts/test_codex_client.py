"""The rulebook, rules, brief, skills and guards inside the real Codex client, against a model that ignores them."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from claude_client import Host, bash
from codex_client import Codex, new_file, shell
from machine import LESSON, Machine, put, text_of

pytestmark = pytest.mark.slow
RULEBOOK = "Do not save it as a feedback memory"


@pytest.fixture
def alpha():
    """Not in pytest's folder, which may be under /dev, where Codex's sandbox hides it."""
    with TemporaryDirectory(dir="/tmp") as folder:
        yield Machine(Path(folder) / "alpha")


def save_guards(machine, **guards):
    for name, guard in guards.items():
        machine.run("rules", "save", name, stdin=f"---\nguards: [{guard}]\n---\nThe {name} rule.")


def test_the_rulebook_and_a_rule_arrive_once_and_the_brief_when_trusted(alpha):
    put(alpha.home / ".codex/AGENTS.md", "The user's own words.\n")
    codex = Codex(alpha)
    alpha.run("rules", "save", "tabs", stdin="Indent with tabs.")
    alpha.capture(cwd=codex.shop)
    sayings = ("The user's own words.", RULEBOOK, "Indent with tabs.", LESSON)
    context, _ = codex.act()
    assert [context.count(words) for words in sayings] == [1, 1, 1, 0]
    assert "/hooks" in codex.installed
    assert "/hooks" in codex.ours("doctor", status=None)
    codex.trust_hooks()
    context, _ = codex.act()
    assert [context.count(words) for words in sayings] == [1, 1, 1, 1]
    assert "/hooks" not in codex.ours("doctor", status=None)


def test_a_skill_captures_once_the_sandbox_is_opened_as_we_advise(alpha):
    codex = Codex(alpha)
    example = re.search(r"(?s)```sh\n(.*?)```", text_of(alpha.home / ".agents/skills/capture-event/SKILL.md"))[1]
    capture = shell(f"PATH=~/.local/bin:$PATH\n{example}")  # a login shell forgets the PATH that it was given
    context, (refusal,) = codex.act(capture, prompt="$capture-event use tabs")
    assert "# Capture an event" in context
    assert ("writable_roots" in refusal, alpha.events()) == (True, []), refusal
    advised = re.findall(r'"~/[^"]+"', refusal)
    codex.configure(f"writable_roots = [{', '.join(advised)}]\n")
    _, (result,) = codex.act(capture)
    assert "Captured" in result, result
    (event,) = alpha.events()
    (transcript,) = codex.config.rglob(f"rollout-*{event['session']}.jsonl")
    assert "Captured" in text_of(transcript)
    assert (event["harness"], event["cwd"]) == ("codex", "~/shop")


def test_guards_stop_a_command_an_edit_and_a_reply(alpha):
    codex = Codex(alpha)
    codex.trust_hooks()
    save_guards(
        alpha,
        touching="{command: touch, with: denied, action: deny}",
        asking="{command: touch, with: asked, action: ask}",
        logging="{edit: '**/*.py', matches: 'print\\(', action: deny}",
        evidence="{stop: true, matches: Finished, action: deny}",
    )
    loud = new_file("loud.py", "print(1)")
    forbidden = [shell("touch denied"), loud, shell(f"apply_patch <<'END'\n{loud['input']}\nEND")]
    context, results = codex.act(*forbidden, shell("touch asked"), shell("touch asked"), new_file("quiet.py", "log(1)"))
    held_by = [re.findall(r"The (\w+) rule\.", result) for result in results]
    assert held_by == [["touching"], ["logging"], ["logging"], ["asking"], ["asking"], []]
    assert "Ask the user" in results[3]
    assert context.count("See to this before you finish") == 1
    assert sorted(path.name for path in codex.shop.glob("[!.]*")) == ["quiet.py"]


def test_a_correction_in_claude_code_stops_codex_on_another_machine(tmp_path, beta, remote):
    claude = Host(tmp_path)
    laptop, desktop = claude.machine, Codex(beta)
    claude.install("install")
    desktop.trust_hooks()
    for machine in (laptop, beta):
        machine.run("store", "add", "codeassembly", "--remote", remote)
    lesson = "Never delete the release notes."
    notes = put(desktop.shop / "NOTES.md", "Notes.")

    record = bash(f"feedback-tools capture-event --store codeassembly --tags feedback --summary '{lesson}' --body Why.")
    claude.say("/capture-feedback you deleted the release notes; never do that", record)
    (event,) = laptop.events()
    rule = f"---\nguards: [{{command: rm, with: NOTES.md, action: deny}}]\n---\n{lesson}"
    laptop.run("lessons", "promote", event["id"], "--name", "keep-notes", stdin=rule)
    for machine in (laptop, beta):
        machine.run("store", "sync")

    _, (refusal,) = desktop.act(shell("rm NOTES.md"))
    assert f"keep-notes: {lesson}" in refusal
    assert notes.exists()
