"""How a store's rules come to be loaded on a machine, and what is never loaded or removed."""

import json
import shutil
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest
from machine import posix_only, put, script, text_of, tree
from promoting import RULE, keep_only_copies, loaded, promote

from feedback_tools import hosts
from feedback_tools.base import state
from feedback_tools.hosts import delivery
from feedback_tools.hosts.delivery import Outlets, deliver
from feedback_tools.records.rules import Rule
from feedback_tools.rules import editing
from feedback_tools.store import registry
from feedback_tools.store.folder import Store

HIDDEN = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")


def write_rule(folder, text=RULE, name="ask-first", header=""):
    return put(folder / "rules" / f"{name}.md", f"---\n{header}\n---\n{text}\n" if header else f"{text}\n")


def add_store(machine, name, *options):
    machine.run("store", "add", name, "--path", machine.home / "stores" / name, *options)
    return machine.home / "stores" / name


def changes(machine):
    return [(rule["store"], rule["name"], rule["change"]) for rule in machine.json("store", "sync")["rules"]]


def rename_store(machine, old, new):
    registry = machine.home / ".agents/kb.yaml"
    put(registry, text_of(registry).replace(f"{old}:", f"{new}:"))


def findings(machine):
    checks = machine.json("doctor", status=None)["checks"]
    return [check["message"] for check in checks if check["name"] == "rules"]


def test_paths_written_by_hand_are_shown_and_head_the_copy(alpha):
    store = add_store(alpha, "work")
    write_rule(store)
    alpha.run("store", "sync")
    write_rule(store, header='paths: ["**/*.tf"]')
    said = alpha.run("store", "sync").stdout
    assert f"Changed rule ask-first, now loaded in every project, for files matching **/*.tf:\n> {RULE}" in said
    _, header, body = loaded(alpha).split("---\n")
    assert (header.startswith("paths:"), "**/*.tf" in header, RULE in body) == (True, True, True)
    assert changes(alpha) == []
    assert promote(alpha, alpha.capture(), name="other", text="Other.")["loadedSize"] == len("Other.\n")


def test_a_rule_for_some_repositories_is_shown_once_and_has_no_copy(alpha):
    store = add_store(alpha, "work")
    write_rule(store)
    alpha.run("store", "sync")
    write_rule(store, header='repos: ["github.com/acme/*"]')
    (rule,) = alpha.json("store", "sync")["rules"]
    assert (rule["change"], rule["repos"], loaded(alpha), changes(alpha)) == ("changed", ["github.com/acme/*"], "", [])
    assert "no start-up hook" in "".join(findings(alpha))
    assert "1 rule for some repositories" in "".join(alpha.json("install", "--no-brief")["notes"])
    alpha.run("install")
    assert findings(alpha) == []
    assert "1 rule for some repositories will stop" in alpha.run("uninstall").stdout


@pytest.mark.parametrize(("first", "second"), [("one", "two"), ("two", "one")])
def test_identical_rules_load_once_and_until_the_last_is_retired(alpha, first, second):
    rules = {name: write_rule(add_store(alpha, name)) for name in ("one", "two")}
    assert (len(changes(alpha)), loaded(alpha).count(RULE), changes(alpha)) == (2, 1, [])
    rules[first].unlink()
    assert (changes(alpha), loaded(alpha).count(RULE)) == ([(first, "ask-first", "retired")], 1)
    rules[second].unlink()
    assert (changes(alpha), loaded(alpha)) == ([(second, "ask-first", "retired")], "")


@posix_only
def test_ctrl_c_between_two_stores_leaves_no_rule_loaded_unseen(alpha, remote):
    write_rule(add_store(alpha, "one"))
    slow, reached = add_store(alpha, "two", "--remote", remote), alpha.home / "reached"
    script(slow / ".git/hooks/pre-push", f"touch '{reached}'\nsleep 30")
    process = alpha.start("store", "sync")
    while not reached.exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert (process.returncode, loaded(alpha)) == (1, "")
    assert RULE in alpha.run("store", "sync", "one").stdout


@posix_only
def test_a_rule_that_cannot_be_printed_is_not_loaded(alpha):
    write_rule(add_store(alpha, "work"))
    process = alpha.start("store", "sync")
    process.stdout.close()
    process.communicate()
    assert (loaded(alpha), changes(alpha)) == ("", [("work", "ask-first", "new")])


def test_invisible_text_is_spelt_out(alpha):
    text = f"Be\u200b brief.{HIDDEN}"
    write_rule(add_store(alpha, "work"), text)
    assert alpha.json("store", "sync")["rules"][0]["text"] == text
    shutil.rmtree(alpha.config / "rules")
    project = alpha.project("app")
    alpha.capture(text, cwd=project)
    for said in (alpha.run("store", "sync").stdout, loaded(alpha), alpha.run("brief", cwd=project).stdout):
        assert "Be\\u200b brief.\\U000e006f\\U000e0062" in said


def test_copies_that_come_through_dotfiles_are_not_removed(alpha, beta):
    promote(alpha, alpha.capture())
    write_rule(add_store(alpha, "work"), "Another.")
    alpha.run("store", "sync")
    shutil.copytree(alpha.config / "rules", beta.config / "rules")
    beta.capture("A lesson of its own")
    assert (changes(beta), findings(beta)) == ([], [])
    assert tree(beta.config / "rules") == tree(alpha.config / "rules")


def test_a_copy_without_a_record_is_adopted_and_can_be_retired(alpha):
    rule = write_rule(add_store(alpha, "work"))
    write_rule(alpha.home / "stores/work", "Stays.", "stays")
    alpha.run("store", "sync")
    keep_only_copies(alpha)
    rule.unlink()
    assert changes(alpha) == [("work", "ask-first", "retired")]
    assert (RULE in loaded(alpha), "Stays." in loaded(alpha)) == (False, True)


@pytest.mark.parametrize("only_copies", [False, True])
def test_a_renamed_store_strands_no_rule(alpha, only_copies):
    rule = write_rule(add_store(alpha, "work"))
    alpha.run("store", "sync")
    if only_copies:
        keep_only_copies(alpha)
    rename_store(alpha, "work", "job")
    alpha.run("store", "sync")
    assert (loaded(alpha).count(RULE), findings(alpha)) == (1, [])
    rule.unlink()
    assert (changes(alpha), loaded(alpha)) == ([("job", "ask-first", "retired")], "")


def test_the_rules_of_a_store_that_leaves_the_registry_are_unloaded(alpha):
    rule = write_rule(add_store(alpha, "work"))
    alpha.run("store", "sync")
    put(alpha.home / ".agents/kb.yaml", "kbs: {}\n")
    assert "no longer registered" in "".join(findings(alpha))
    assert (changes(alpha), loaded(alpha), rule.exists()) == ([("work", "ask-first", "retired")], "", True)


@pytest.mark.parametrize("order", [("team.a", "team_a"), ("team_a", "team.a")])
@pytest.mark.parametrize("only_copies", [False, True])
def test_stores_with_like_names_keep_their_own_rules(alpha, order, only_copies):
    for name in order:
        write_rule(add_store(alpha, name), f"Of {name}.")
    if only_copies:
        alpha.run("store", "sync")
        keep_only_copies(alpha)
        shutil.rmtree(alpha.config / "rules/feedback-tools/team_a")
        (alpha.config / "rules/feedback-tools/team%2ea").rename(alpha.config / "rules/feedback-tools/team_a")
    alpha.run("store", "sync")
    assert ([loaded(alpha).count(f"Of {name}.") for name in order], changes(alpha)) == ([1, 1], [])


@pytest.mark.parametrize("name", ["codeassembly", "work"])
def test_a_store_in_a_dotfiles_repository_is_loaded_and_its_git_left_alone(alpha, name):
    dotfiles = alpha.home / "stores"
    write_rule(dotfiles / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "Dotfiles"]):
        alpha.git(*command, cwd=dotfiles)
    store, before = add_store(alpha, name), tree(dotfiles / ".git")
    assert RULE in alpha.run("store", "sync").stdout
    write_rule(store, "Reworded.")
    assert "Reworded." in alpha.run("store", "sync", name).stdout
    assert ("Reworded." in loaded(alpha), tree(dotfiles / ".git"), (store / ".git").exists()) == (True, before, False)


def test_every_output_follows_from_the_rules_and_twins_are_given_once():
    plain, guard = Rule("knock", "Knock.", store="one"), {"command": "git push", "action": "deny"}
    for_acme = Rule("sign", "Sign.", guards=(guard,), store_repos=("*/acme/*",), store="two")
    outlets = Outlets((Path("rules"),), {Path("AGENTS.md"): "Rulebook."}, Path("guards.json"))
    outputs = deliver([plain, replace(plain, store="two"), for_acme], outlets)
    assert {path.as_posix(): (data.count(b"Knock."), b"Sign." in data) for path, data in outputs.items()} == {
        "rules/one/knock.md": (1, False),
        "AGENTS.md": (1, False),
        "guards.json": (0, True),
    }


def test_a_rule_in_the_old_scoped_folder_lies_there_until_it_is_saved(alpha):
    store = add_store(alpha, "work")
    old = write_rule(store, name="scoped/ask-first", header='format: 2\npaths: ["*.tf"]')
    alpha.run("store", "sync")
    assert (RULE in loaded(alpha), old.exists()) == (True, True)
    alpha.run("rules", "save", "ask-first", "--body", "Reworded.")
    assert ("*.tf" in text_of(store / "rules/ask-first.md"), old.exists()) == (True, False)


def test_a_block_that_blocks_json_names_goes_on_following_the_rules(alpha):
    alpha.quick("install", "--host", "codex")
    keep_only_copies(alpha)
    guidance = alpha.home / ".codex/AGENTS.md"
    old = put(alpha.state / "blocks.json", json.dumps({"format": 1, "rulebooks": {str(guidance): "Rulebook."}}))
    alpha.quick("rules", "save", "ask-first", "--body", RULE)
    assert (RULE in text_of(guidance), old.exists()) == (True, False)


def test_a_damaged_record_stops_no_other_rule(alpha):
    store = add_store(alpha, "work")
    write_rule(store)
    alpha.run("store", "sync")
    put(alpha.state / "rules/work/ask-first.json", "{")
    write_rule(store, "Another.", "another")
    assert "ask-first.json" in alpha.run("store", "sync").stderr
    assert (RULE in loaded(alpha), "Another." in loaded(alpha), alpha.run("store", "sync").stderr) == (True, True, "")


@pytest.mark.parametrize("header", ["format: 1", 'repos: ["~*"]'])
def test_identical_rules_are_told_of_as_one(alpha, header):
    stores = [add_store(alpha, name) for name in ("one", "two")]
    for store in stores:
        write_rule(store, header=header)
    alpha.run("store", "sync")
    checked = alpha.run("doctor", status=None).stdout
    assert ("1 rule" in checked, "2 rules" in checked) == (True, False)
    one, two = (next(store.glob("rules/**/*.md")) for store in stores)
    one.unlink()
    assert "the same text still loads from two" in alpha.run("store", "sync").stdout
    two.unlink()
    assert "no longer loaded" in alpha.run("store", "sync").stdout


def test_a_run_delivers_its_rules_whatever_started_it(tmp_path):
    env = hosts.environment({"HOME": str(tmp_path)}, tmp_path, print, print)
    (tmp_path / ".claude").mkdir()
    editing.save(env, registry.resolve(env, "codeassembly"), "ask-first", "Ask before pushing.")
    (copy,) = (tmp_path / ".claude").rglob("ask-first.md")
    assert "Ask before pushing." in copy.read_text()


def test_a_rule_in_force_is_read_once_and_again_after_a_change(tmp_path, monkeypatch):
    env = hosts.environment({"HOME": str(tmp_path)}, tmp_path, print, print)
    store, read, load = Store("mine", tmp_path / "mine"), [], state.load
    monkeypatch.setattr(state, "load", lambda path, *rest: read.append(path) or load(path, *rest))
    for text in ("Ask.", "Ask twice."):
        delivery.accept(env, store, {"ask": Rule("ask", text)})
        assert [rule.text for _ in range(3) for rule in delivery.rules_in_force(env)] == [text] * 3
    assert len(read) == 2
