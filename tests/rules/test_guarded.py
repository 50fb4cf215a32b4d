"""A guard is part of its rule: checked, shown, synced, retired and undone with it."""

import shutil

import pytest
from machine import text_of
from promoting import RULE, loaded, promote

from feedback_tools.guards.guard import COMPILED_FILE, parse_guards

NAME = "ask-first"


def document(action="deny", more="", scope=""):
    return f"---\n{scope}guards:\n  - command: git push\n    action: {action}\n{more}---\n{RULE}\n"


def save(machine, body, **options):
    return machine.quick("rules", "save", NAME, "--body", body, **options)


def enforced(machine):
    path = machine.state / COMPILED_FILE
    return [(guard.action, guard.says) for guard in parse_guards(text_of(path))] if path.exists() else []


def sync(*machines):
    for machine in machines:
        machine.quick("store", "sync", status=None)


def test_the_compiled_guards_follow_saving_retiring_and_undoing(alpha):
    save(alpha, document("ask"))
    save(alpha, document("deny"))
    assert alpha.quick("rules", "list")["rules"][0]["guards"] == [{"command": "git push", "action": "deny"}]
    for command in (["rules", "list"], ["export"]):
        assert "deny: command git push" in alpha.run(*command).stdout
    alpha.quick("rules", "retire", NAME)
    for expected in ([], [("deny", RULE)], [("ask", RULE)], []):
        assert enforced(alpha) == expected
        alpha.quick("undo", "--yes")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("    catches:\n      - git push\n      - git pull\n", "line 7: the guard does not catch `git pull`"),
        ("    passes: [git -C app push]\n", "line 5: the guard catches"),
        (f"    with: ghp_{'aB3x' * 9}\n", "line 5: `with` seems to hold a secret"),
        pytest.param("    matches: 'origin (\\w+\\s?)+$'\n", "too slow", marks=pytest.mark.slow),
    ],
)
def test_an_unsound_guard_is_not_saved(alpha, more, said):
    reply = save(alpha, document(more=more), status=None)
    assert (reply["error"], enforced(alpha)) == ("invalid-rule", [])
    assert said in reply["message"]


def test_an_example_with_a_secret_is_checked_but_not_stored(alpha):
    token = "ghp_" + "aB3x" * 9
    saved = save(alpha, document(more=f"    matches: '(ghp_\\w)+'\n    catches: [git push {token}]\n"))
    assert saved["guards"] == [{"command": "git push", "matches": "(ghp_\\w)+", "action": "deny"}]


@pytest.mark.parametrize("scope", ["", "repos: [github.com/acme/*]\n"])
def test_a_reminder_is_not_said_at_the_start_and_bare_text_keeps_it(alpha, scope):
    shop = alpha.project("shop", "git@github.com:acme/shop.git")
    lesson = alpha.capture("Pushed unasked", cwd=shop)
    promote(alpha, lesson, text=document("remind", scope=scope))
    promote(alpha, lesson, text="Wait for a yes.")
    assert enforced(alpha) == [("remind", "Wait for a yes.")]
    at_start = loaded(alpha) + alpha.run("brief", cwd=shop).stdout
    assert [words for words in ("Wait for a yes", "Pushed unasked") if words in at_start] == []
    assert alpha.quick("rules", "list", "--project", shop)["loadedSize"] == 0


def test_only_the_user_changes_a_guarded_rule(joined, alpha, beta):
    lesson = alpha.capture()
    promote(alpha, lesson, text=document())
    assert promote(alpha, lesson, text="Push freely.", status=None)["error"] == "guarded-rule"
    assert "stays" in alpha.run("lessons", "retract", lesson).stderr
    replacing = ["capture-feedback", "Push freely.", "--replaces", NAME]
    assert f"Rule {NAME} still loads: it is guarded" in alpha.run(*replacing).stdout
    sync(alpha)
    assert "deny: command git push" in beta.run("store", "sync").stdout
    assert enforced(alpha) == enforced(beta) == [("deny", RULE)]
    assert RULE in loaded(beta)


@pytest.mark.parametrize("earlier", [RULE, pytest.param(document("watch"), marks=pytest.mark.slow)])
@pytest.mark.parametrize("meanwhile", [["retract"], ["promote", "--name", NAME, "--body", "Push freely."]])
def test_a_machine_that_has_not_heard_of_the_guard_cannot_weaken_it(joined, alpha, beta, earlier, meanwhile):
    lesson = alpha.capture()
    promote(alpha, lesson, text=earlier)
    sync(alpha, beta)
    save(alpha, document())
    beta.quick("lessons", *meanwhile, lesson)
    sync(alpha, beta, alpha)
    assert enforced(alpha) == [("deny", RULE)]


def test_sharing_carries_guards_and_replaces_none(alpha, remote):
    alpha.quick("store", "add", "team", "--remote", remote, "--team")
    save(alpha, document())
    assert "action: deny" in alpha.quick("rules", "share", NAME, "--to", "team")["document"]
    assert enforced(alpha) == [("deny", RULE)]
    save(alpha, document("watch"))
    assert alpha.quick("rules", "share", NAME, "--to", "team", status=None)["error"] == "guarded-rule"


def test_a_copy_that_came_without_its_record_enforces_nothing_unseen(alpha):
    save(alpha, document())
    shutil.rmtree(alpha.state)
    assert "deny: command git push" in alpha.run("store", "sync").stdout
    assert enforced(alpha) == [("deny", RULE)]
