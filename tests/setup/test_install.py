"""Collections, install, uninstall, and the ways to get the CLI."""

import hashlib
import json
import os
import sys

import pytest
import released_homes
from installers import statuses
from machine import ROOT, put, text_of, tree

SKILLS = {path.name for path in (ROOT / "skills").iterdir()}
THEIR_HOOKS = {"Stop": [{"hooks": [{"command": "lint"}]}]}
SETTINGS = json.dumps({"model": "é", "hooks": THEIR_HOOKS}, indent=4, ensure_ascii=False) + "\n"


@pytest.fixture
def release(alpha, checkout):
    """Runs the CLI of a checkout that the test may edit. On Windows the hook needs an installed program."""
    env = {"PATH": os.path.dirname(sys.executable) + os.pathsep + alpha.variables["PATH"]}
    return lambda *arguments, **more: alpha.json(
        *arguments, program=[sys.executable, checkout / "src"], env=env, **more
    )


def test_install_deploys_verbatim_repeats_safely_and_uninstall_leaves_no_trace(alpha):
    put(alpha.config / "settings.json", SETTINGS)
    before = tree(alpha.home)
    assert set(statuses(alpha.json("install", "--dry-run"))) > SKILLS
    assert tree(alpha.home) == before
    assert "hook" in alpha.run("install").stdout
    assert {name: file[0] for name, file in tree(alpha.config / "skills").items()} == {
        name: file[0] for name, file in tree(ROOT / "skills").items()
    }
    assert json.loads(text_of(alpha.config / "settings.json"))["hooks"].keys() == {
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "PreCompact",
        "SubagentStop",
        "Stop",
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
    }
    installed = tree(alpha.config, times=True)
    assert set(statuses(alpha.json("install")).values()) == {"current"}
    assert tree(alpha.config, times=True) == installed
    alpha.run("uninstall")
    assert {name: file for name, file in tree(alpha.home).items() if "/state/" not in name} == before
    assert [path.name for path in alpha.config.iterdir()] == ["settings.json"]


def test_what_install_did_not_put_there_is_never_touched(alpha):
    theirs = [
        put(alpha.config / name, "Mine.")
        for name in ("skills/collaborate/SKILL.md", "rules/feedback-tools/feedback-routing.md")
    ]
    assert [each["status"] for each in alpha.json("install")["kept"]] == ["foreign"] * 2
    theirs.append(put(alpha.config / "skills/capture-event/notes.md", "Mine."))
    alpha.run("uninstall")
    assert [text_of(path) for path in theirs] == ["Mine."] * 3


def test_an_upgrade_refreshes_what_was_deployed_and_keeps_what_was_edited(alpha, checkout, release):
    side_file = put(checkout / "skills/capture-event/old.md", "Old.")
    release("install")
    side_file.unlink()
    edited = put(alpha.config / "skills/collaborate/SKILL.md", "Mine.")
    for path in checkout.glob("skills/c*/SKILL.md"):
        put(path, text_of(path) + "Newer.\n")
    assert "from another version" in str(release("doctor")["checks"])
    found = statuses(release("install"))
    assert (found["capture-event"], found["collaborate"], found["refine-guidance"]) == (
        "refreshed",
        "edited",
        "current",
    )
    assert [text_of(path)[-7:] for path in alpha.config.glob("skills/capture-event/*")] == ["Newer.\n"]
    assert (release("uninstall")["kept"], text_of(edited)) == ([str(edited)], "Mine.")


def test_no_brief_other_hosts_and_damaged_settings(alpha):
    alpha.run("install", "--host", "agents")
    assert ({path.name for path in (alpha.home / ".agents/skills").iterdir()}, alpha.config.exists()) == (SKILLS, False)
    alpha.run("install")
    alpha.run("install", "--no-brief")
    assert not (alpha.config / "settings.json").exists()
    alpha.run("uninstall")
    put(alpha.config / "settings.json", "{broken")
    assert "settings.json" in alpha.json("install", status=1)["message"]
    assert (list(tree(alpha.config)), tree(alpha.home / ".agents")) == (["settings.json"], {})


def test_a_closure_is_transitive_and_without_repeats(checkout, release):
    put(
        checkout / "collections.yaml",
        "a:\n  collections: [b]\n  skills: [collaborate]\nb:\n  skills: [capture-feedback]\n",
    )
    names = [each["name"] for each in release("install", "--collection", "a")["installed"] if each["type"] == "skill"]
    assert names == ["capture-event", "capture-feedback", "collaborate"]


@pytest.mark.parametrize(
    ("collections", "skill", "words"),
    [
        ("a: {collections: [b]}\nb: {collections: [a]}", "", "a -> b -> a"),
        ("a: {skills: [x]}", "deploy: declared\nmetadata:\n  dependencies: x", "x -> x"),
        ("a: {skills: [x]}", "name: x", "not declared"),
        ("a: {rulebooks: [ghost]}", "", "rulebook 'ghost'"),
        ("a: {collections: [b]}\nb: {collections: [c]}\nc: {collections: [a]}", "", "a -> b -> c -> a"),
        ("a: {skills: [x]}", "deploy: declared\ndependencies: tool:y", "skill 'x' names the tool 'y'"),
        ("b: {}", "", "no collection named 'a'"),
    ],
)
def test_a_cycle_or_an_unknown_member_is_a_clear_error(alpha, checkout, release, collections, skill, words):
    put(checkout / "collections.yaml", collections)
    put(checkout / "skills/x/SKILL.md", f"---\n{skill}\n---\n")
    assert words in release("install", "--collection", "a", status=1)["message"]
    assert not alpha.config.exists()


@pytest.mark.parametrize("commit", ["ac5b735", "d12761a"])
def test_what_a_release_installed_is_refreshed_and_removed_unless_it_was_edited(alpha, commit):
    released_homes.unpack(alpha, commit)
    edited = put(alpha.config / "skills/capture-event/SKILL.md", "Mine.")
    rulebook = alpha.config / "rules/feedback-tools/feedback-routing.md"
    assert [each["name"] for each in alpha.json("install")["kept"]] == ["capture-event"]
    assert text_of(rulebook) == text_of(ROOT / "rulebooks/feedback-routing.md")
    assert text_of(alpha.config / "skills/collaborate/SKILL.md") == text_of(ROOT / "skills/collaborate/SKILL.md")
    assert not (alpha.state / "shipped.sha256").exists()
    assert alpha.json("uninstall")["kept"] == [str(edited)]
    assert list(alpha.home.glob(".*/skills/*/SKILL.md")) == [edited]
    assert (text_of(edited), rulebook.exists(), (alpha.config / "settings.json").exists()) == ("Mine.", False, False)


def test_a_copy_of_what_an_earlier_release_offered_here_is_still_known(alpha):
    copy = put(alpha.config / "skills/collaborate/SKILL.md", "An earlier text.")
    put(alpha.state / "shipped.sha256", hashlib.sha256(copy.read_bytes()).hexdigest() + "\n")
    assert statuses(alpha.json("install"))["collaborate"] == "refreshed"
