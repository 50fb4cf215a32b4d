"""A team's store, and rules share."""

import pytest
from machine import Machine, put, text_of, tree
from promoting import RULE, loaded, promote


def join_team(remote, *machines):
    for machine in machines:
        assert machine.json("store", "add", "team", "--remote", remote, "--team")["team"]


def share(machine, **options):
    return machine.json("rules", "share", "ask-first", "--to", "team", **options)


def test_a_team_on_three_machines(alpha, beta, remote, tmp_path):
    gamma = Machine(tmp_path / "gamma", "gamma")
    join_team(remote, alpha, beta, gamma)
    shop = alpha.project("shop", "git@github.com:acme/shop.git")
    lesson = alpha.capture("Pushed the payroll branch unasked", session="s1", cwd=shop)
    promote(alpha, lesson)
    share(alpha)
    alpha.run("store", "sync")
    assert loaded(alpha).count(RULE) == 1

    for colleague in (beta, gamma):
        assert loaded(colleague) == ""
        assert RULE in colleague.run("store", "sync").stdout
        assert RULE in loaded(colleague)
        assert colleague.lessons("--all") == []

    assert alpha.git("ls-tree", "-r", "--name-only", "HEAD", cwd=remote).split() == ["rules/ask-first.md"]
    history = alpha.git("log", "--all", "--patch", "--format=fuller", cwd=remote)
    assert RULE in history
    assert [secret for secret in (lesson, "payroll", "shop", "alpha", "~") if secret in history] == []

    beta.run("rules", "save", "ask-first", "--store", "team", stdin="Ask before a force push.")
    beta.run("store", "sync")
    assert "force push" in gamma.run("store", "sync").stdout
    assert RULE not in loaded(gamma)

    gamma.run("rules", "retire", "ask-first", "--store", "team")
    for machine in (gamma, beta, alpha):
        machine.run("store", "sync")
    assert (loaded(beta), loaded(gamma)) == ("", "")
    assert RULE in loaded(alpha)


def test_a_scope_is_shared_and_sharing_twice_changes_nothing(alpha, remote):
    join_team(remote, alpha)
    alpha.run("rules", "save", "ask-first", stdin=f'---\nrepos: ["github.com/acme/*"]\n---\n{RULE}')
    path = alpha.home / ".agents/kb/team/rules/ask-first.md"
    assert share(alpha)["path"] == str(path)
    assert "github.com/acme/*" in text_of(path)
    assert share(alpha)["run"] is None
    alpha.run("undo")
    assert not path.exists()


@pytest.mark.parametrize("repos", ['["~/work/*"]', '["github.com/*", "!/srv/play"]'])
def test_a_rule_that_names_a_folder_is_not_shared(alpha, remote, repos):
    join_team(remote, alpha)
    alpha.run("rules", "save", "ask-first", stdin=f"---\nrepos: {repos}\n---\n{RULE}")
    before = tree(alpha.home / ".agents")
    assert share(alpha, status=1)["error"] == "invalid-rule"
    assert tree(alpha.home / ".agents") == before


def test_a_rule_edited_by_hand_is_redacted_on_its_way_out(alpha, remote):
    join_team(remote, alpha)
    promote(alpha, alpha.capture())
    put(alpha.store / "rules/ask-first.md", f"Read {alpha.home}/notes, with password: hunter2hunter2")
    share(alpha)
    shared = text_of(alpha.home / ".agents/kb/team/rules/ask-first.md")
    assert "~/notes" in shared
    assert "hunter2" not in shared


def test_a_colleagues_rule_is_replaced_only_once_it_has_been_shown(alpha, beta, remote):
    join_team(remote, beta)
    beta.run("rules", "save", "ask-first", "--store", "team", stdin="Push freely.")
    beta.run("store", "sync")
    join_team(remote, alpha)
    promote(alpha, alpha.capture())
    assert share(alpha, status=1)["error"] == "rule-conflict"
    alpha.run("store", "sync")
    assert share(alpha)["replaced"] == ["Push freely.\n"]


def test_a_wrong_name_or_store(alpha):
    promote(alpha, alpha.capture())
    assert share(alpha, status=1)["error"] == "store-not-registered"
    assert "Did you mean 'ask-first'?" in alpha.run("rules", "share", "ask-frist", "--to", "x", status=1).stderr
    assert "already" in alpha.run("rules", "share", "ask-first", "--to", "codeassembly", status=2).stderr


def test_a_store_stays_a_teams_and_the_default_cannot_become_one(alpha, remote):
    join_team(remote, alpha)
    assert alpha.json("store", "add", "team", "--auto-sync")["team"]
    assert [store["team"] for store in alpha.json("store", "list")["stores"]] == [True]
    alpha.run("store", "add", "codeassembly", "--team", status=2)
