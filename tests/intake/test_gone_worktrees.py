"""A turn or a memory from a worktree that is gone is its repository's."""

import json
import shutil

import pytest
from machine import put
from mining import MARCH, SAID, capture, decide, plan, say

SHOP, OTHER = "github.com/acme/shop", "github.com/me/blog"
LESSON = "Ask before a push."
RIGA, OSLO = "conductor/workspaces/shop/riga", "conductor/workspaces/shop/oslo"
HOW = "lessons edit ID --project DIR"


def write(path, *lines):
    put(path, "".join(json.dumps(line) + "\n" for line in lines))


def link(machine, folder, remote, name="linked"):
    start = {"type": "system", "cwd": str(machine.home / folder)}
    write(machine.projects / "-x" / f"{name}.jsonl", start, {"type": "pr-link", "prUrl": f"https://{remote}/pull/7"})


def mined_remote(machine, folder):
    say(machine, SAID, cwd=machine.home / folder)
    decide(machine, capture(plan(machine)[SAID], summary=LESSON))
    shown, applied = machine.run("mine", "show").stdout, machine.run("mine", "apply").stdout
    (event,) = machine.events()
    assert (HOW in shown) == (HOW in applied) == ("remote" not in event)
    return event.get("remote")


@pytest.mark.parametrize(
    ("folder", "links", "checkouts", "remote"),
    [
        ("src/shop-feature", [("src/shop-feature", SHOP)], {}, SHOP),
        (f"{RIGA}/web", [(OSLO, SHOP)], {}, SHOP),
        (RIGA, [], {OSLO: SHOP}, SHOP),
        ("shop/.worktrees/x", [], {"shop": SHOP}, SHOP),
        ("shop.worktrees/x", [], {"shop": SHOP}, SHOP),
        ("shop/.claude/worktrees/x", [("shop", SHOP)], {}, SHOP),
        ("src/shop-feature", [("src", SHOP)], {"src/shop": SHOP}, None),
        ("src/.worktrees/x", [("src/.worktrees/y", SHOP)], {"src/shop": SHOP}, None),
        (RIGA, [(RIGA, SHOP), (RIGA, OTHER)], {}, None),
        (RIGA, [(f"{OSLO}2", OTHER)], {OSLO: SHOP}, None),
        ("shop/vendor", [("shop/vendor", OTHER)], {"shop": SHOP}, None),
    ],
)
def test_a_gone_folder_gets_the_remote_on_which_the_evidence_agrees(alpha, folder, links, checkouts, remote):
    for name, url in checkouts.items():
        alpha.project(name, f"https://{url}.git")
    for number, (where, url) in enumerate(links):
        link(alpha, where, url, str(number))
    assert mined_remote(alpha, folder) == remote


def test_codex_names_the_remote(alpha):
    folder = ".codex/worktrees/a1/shop"
    header = {"id": "a", "cwd": str(alpha.home / folder), "git": {"repository_url": "git@github.com:acme/shop.git"}}
    write(
        alpha.home / ".codex/sessions/rollout-a.jsonl", {"timestamp": MARCH, "type": "session_meta", "payload": header}
    )
    assert mined_remote(alpha, folder) == SHOP


def test_git_remembers_a_worktree_and_a_fork_keeps_its_own_remote(alpha):
    fork = alpha.project("src/shop", "https://github.com/me/shop")
    alpha.git("remote", "add", "upstream", f"https://{SHOP}", cwd=fork)
    alpha.git("commit", "--allow-empty", "-m", "start", cwd=fork)
    alpha.git("worktree", "add", "../shop-feature", cwd=fork)
    shutil.rmtree(alpha.home / "src/shop-feature")
    link(alpha, "src/shop-feature", SHOP)
    assert mined_remote(alpha, "src/shop-feature") == "github.com/me/shop"


def test_mining_replay_and_the_brief_agree_on_the_repository(alpha):
    clone = alpha.project("clone", f"https://{SHOP}")
    link(alpha, OSLO, SHOP)
    say(alpha, SAID, cwd=alpha.home / RIGA)
    say(alpha, "Elsewhere", "two")
    assert [item["text"] for item in alpha.quick("mine", "plan", "--project", clone)["items"]] == [SAID]
    use = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "git push"}}
    line = {"type": "assistant", "cwd": str(alpha.home / RIGA), "timestamp": MARCH, "message": {"content": [use]}}
    write(alpha.projects / "-x" / "pushed.jsonl", line)
    for remote, hits in ((SHOP, 1), (OTHER, 0)):
        rule = put(
            alpha.home / "ask.md",
            f"---\nrepos: [{remote}]\nguards: [{{command: git push, action: watch}}]\n---\nAsk.\n",
        )
        assert alpha.json("rules", "replay", "--file", rule)["rules"][0]["hits"] == hits
    assert mined_remote(alpha, RIGA) == SHOP
    assert LESSON in alpha.run("brief", cwd=clone).stdout


def test_a_memory_is_its_repositorys_and_the_plan_says_when_there_is_none(alpha):
    alpha.memory("pushing", project=alpha.project(RIGA))
    shutil.rmtree(alpha.home / RIGA)
    assert HOW in alpha.run("migrate", "plan").stdout
    link(alpha, OSLO, SHOP)
    assert HOW not in alpha.run("migrate", "plan").stdout
    alpha.run("migrate", "apply")
    assert "pushing" in alpha.run("brief", cwd=alpha.project("clone", f"https://{SHOP}")).stdout
