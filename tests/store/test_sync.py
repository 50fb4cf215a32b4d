"""One store across machines, on real git."""

import json
import os

import pytest
from machine import LESSON, Machine, posix_only, put, script, text_of, tree

OTHER = "Say which checks were skipped, and why they were."


def origins(machine):
    return {lesson["summary"]: lesson["origins"] for lesson in machine.lessons()}


@pytest.mark.slow
def test_three_machines_with_overlapping_memories_and_racing_pushes_agree(alpha, beta, remote, tmp_path):
    gamma = Machine(tmp_path / "gamma", "gamma")
    machines = [alpha, beta, gamma]
    for number, machine in enumerate(machines):
        machine.memory("copied", "The same file, copied to every machine.", session="s0")
        machine.memory("undated", "The same text, with no session anywhere.")
        machine.memory("repeated", LESSON, session=f"s{number + 1}")
        machine.memory(f"own{number}")
    gamma.run("migrate", "--auto")  # its own store, before it has a remote
    for machine in machines:
        machine.run("store", "add", "codeassembly", "--remote", remote, "--repos", "*")
    beta.run("migrate", "--auto")
    beta.run("store", "sync")
    assert alpha.json("migrate", "--auto")["captured"] == 1
    for turn in range(3):
        for number, machine in enumerate(machines):
            machine.memory(f"late{(turn + number) % 3}", session=f"late{number}")
            machine.run("migrate", "--auto", *(["--offline"] if (turn + number) % 2 else []))
        for process in [machine.start("store", "sync", "--json") for machine in machines]:
            assert (reply := json.loads(process.communicate()[0]))["ok"], reply
    for machine in machines:
        machine.run("store", "sync")
    expected = {"copied": 1, "undated": 1, "repeated": 3}
    expected |= {f"own{n}": 1 for n in range(3)} | {f"late{n}": 3 for n in range(3)}
    for machine in machines:
        assert origins(machine) == expected
        assert machine.lessons() == alpha.lessons()
        assert machine.git("status", "--porcelain") == ""
        assert machine.json("enumerate")["memories"] == []


def test_nothing_is_committed_or_pushed_before_a_sync(alpha, remote):
    assert "private" in alpha.run("store", "add", "codeassembly", "--remote", remote, "--repos", "*").stdout
    alpha.capture()
    alpha.memory("a")
    alpha.run("migrate", "--auto")
    assert alpha.git("rev-list", "--all") == alpha.git("rev-list", "--all", cwd=remote) == ""
    assert alpha.json("store", "list")["stores"][0]["unsynced"] == 2
    reply = alpha.json("store", "sync")
    assert (reply["committed"], reply["received"], reply["sent"]) == (2, 0, 2)
    assert alpha.git("rev-parse", "HEAD", cwd=remote) == alpha.git("rev-parse", "HEAD")
    assert alpha.json("store", "list")["stores"][0]["unsynced"] == 0


def test_the_users_staged_and_unstaged_edits_stay_as_they_are(alpha, beta, joined):
    old = alpha.capture()
    alpha.run("store", "sync")
    beta.capture(OTHER)
    beta.run("store", "sync")
    put(alpha.store / "staged.md", "mine")
    alpha.git("add", "staged.md")
    put(alpha.store / "content/events/draft.txt", "mine")
    event = alpha.store / f"content/events/{old}.md"
    put(event, text_of(event) + "An edit.\n")
    before = alpha.git("status", "--porcelain")
    alpha.capture("A third lesson")
    assert alpha.json("store", "sync")["received"] == 1
    assert alpha.git("status", "--porcelain") == before


def test_a_conflict_in_the_users_own_file_leaves_no_merge_half_done(alpha, beta, joined):
    for machine in (alpha, beta):
        put(machine.store / "README.md", machine.home.name)
        machine.git("add", "README.md")
        machine.git("commit", "-m", "Describe")
    alpha.run("store", "sync")
    assert beta.json("store", "sync", status=1)["error"] == "merge-conflict"
    assert (beta.git("status", "--porcelain"), text_of(beta.store / "README.md")) == ("", "beta")


@posix_only
def test_a_rejected_push_is_retried_after_a_pull(alpha, beta, joined):
    beta.capture(OTHER)
    beta.run("store", "sync")
    beta.capture("Pushed in the gap")
    beta.git("add", ".")
    beta.git("commit", "-m", "More")
    race = f'rm "$0"; unset GIT_DIR; git -C "{beta.store}" push --quiet origin HEAD:trunk'
    script(alpha.store / ".git/hooks/pre-push", race)
    alpha.capture()
    reply = alpha.json("store", "sync")
    assert (reply["received"], reply["sent"]) == (2, 1)


def test_auto_sync_pushes_and_a_lost_remote_fails_no_capture(alpha, beta, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote, "--auto-sync")
    assert alpha.json("capture-feedback", LESSON)["synced"] is False
    alpha.settle()
    assert beta.json("store", "add", "codeassembly", "--remote", remote)["received"] == 1
    remote.rename(remote.with_name("moved"))
    alpha.capture(OTHER)
    alpha.settle()
    assert alpha.json("store", "list")["stores"][0]["unsynced"] == 1
    assert alpha.json("store", "sync", status=1)["error"] == "git-failed"
    for options, words in (([], "unreachable"), (["--offline"], "--offline")):
        (warning,) = alpha.json("migrate", "plan", *options)["warnings"]
        assert words in warning
        assert "may be missed" in warning
    assert beta.json("store", "add", "other", "--remote", remote, status=1)["error"] == "git-failed"
    assert not beta.store.with_name("other").exists()


@posix_only
def test_git_is_given_no_way_to_prompt(alpha):
    ssh = script(alpha.home / "ssh", 'echo "prompt=$GIT_TERMINAL_PROMPT ask=$SSH_ASKPASS_REQUIRE." >&2; exit 1')
    env = {"GIT_SSH_COMMAND": str(ssh)}
    assert (
        "prompt=0 ask=never."
        in alpha.json("store", "add", "s", "--remote", "kb.invalid:kb", env=env, status=1)["message"]
    )
    assert alpha.json("store", "add", "s", "--remote=--upload-pack=touch x", status=2)["error"] == "invalid-args"


def test_a_sync_inside_a_git_hook_leaves_the_project_alone(alpha, joined):
    shop = alpha.project("shop", "git@example.com:team/shop.git")
    before = tree(shop / ".git")
    env = {"GIT_DIR": str(shop / ".git"), "GIT_INDEX_FILE": str(shop / ".git/index"), "GIT_WORK_TREE": str(shop)}
    alpha.capture()
    assert alpha.json("store", "sync", cwd=shop, env=env)["sent"] == 1
    assert tree(shop / ".git") == before


def test_a_lesson_lives_on_anothers_origin_and_with_none_matches_nothing(alpha, beta, joined):
    alpha.memory("a", LESSON, session="s1")
    beta.memory("b", LESSON, session="s1")
    alpha.run("migrate", "--auto")
    alpha.run("store", "sync")
    assert beta.json("migrate", "--auto")["deleted"] == 1
    alpha.run("undo", "--yes")
    for machine in (beta, alpha, beta):
        machine.run("store", "sync")
    assert [o["machine"] for o in alpha.json("lessons", "show", alpha.lessons()[0]["id"])["origins"]] == ["beta"]
    beta.run("undo", "--yes")
    beta.run("store", "sync")
    item = alpha.plan()["a"]
    assert (item["route"], item["similar"], alpha.json("retrieve-events")["total"]) == ("capture", [], 0)


def test_a_plan_warns_when_the_store_has_no_remote(alpha):
    assert "no remote, so duplicates from other machines may be missed" in alpha.run("migrate", "plan").stdout


def test_a_global_setting_for_origin_is_no_remote(alpha, remote):
    put(alpha.home / ".gitconfig", '[remote "origin"]\n\tprune = true\n')
    alpha.capture()
    assert alpha.json("store", "sync")["committed"] == 1
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    assert alpha.json("store", "sync")["sent"] == 1


def test_a_renamed_branch_is_followed_and_a_side_branch_is_not_pushed(alpha, joined, remote):
    alpha.run("store", "sync")
    alpha.git("branch", "--move", "trunk", "renamed", cwd=remote)
    alpha.capture()
    assert alpha.json("store", "sync")["sent"] == 1
    assert alpha.git("branch", cwd=remote) == "* renamed\n"
    alpha.git("switch", "--create", "draft")
    assert "branch draft" in alpha.json("store", "sync", status=1)["message"]


def test_a_store_kept_without_git_is_not_taken_over(alpha):
    put(alpha.registry, "kbs:\n  notes: {path: ~/notes}\n")
    put(alpha.home / "notes/rules/chess.md", "White moves first.")
    alpha.run("store", "sync")
    assert not (alpha.home / "notes/.git").exists()
    assert not alpha.config.exists()


def test_edits_to_different_lines_of_a_rule_are_kept_as_two_texts(alpha, beta, joined):
    lines = "{}\n\nOne.\n\nTwo.\n\nThree.\n\n{}"
    alpha.run("rules", "save", "steps", "--body", lines.format("First.", "Last."))
    for machine in (alpha, beta):
        machine.run("store", "sync")
    alpha.run("rules", "save", "steps", "--body", lines.format("Alpha's.", "Last."))
    beta.run("rules", "save", "steps", "--body", lines.format("First.", "Beta's."))
    alpha.run("store", "sync")
    assert beta.json("store", "sync", status=1)["error"] == "rule-conflict"
    texts = [text_of(path) for path in (beta.store / "rules").glob("*.md")]
    assert sorted(("Alpha's" in each, "Beta's" in each) for each in texts) == [(False, True), (True, False)]


def test_several_syncs_at_once_on_one_machine_all_succeed(alpha, beta, joined):
    beta.capture(OTHER)
    beta.run("store", "sync")
    alpha.capture()
    for process in [alpha.start("store", "sync", "--json") for _ in range(3)]:
        assert (reply := json.loads(process.communicate()[0]))["ok"], reply
    beta.run("store", "sync")
    assert (len(alpha.events()), len(beta.events()), alpha.git("status", "--porcelain")) == (2, 2, "")


def test_a_command_opens_the_registry_once(alpha, monkeypatch):
    alpha.capture()
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *more, **named: opened.append(path) or real_open(path, *more, **named))
    alpha.quick("rules", "save", "ask-first", "--body", "Ask first.")
    assert opened.count(alpha.registry) == 1
