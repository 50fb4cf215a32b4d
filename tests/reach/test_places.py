"""A lesson is briefed in its project, however that is laid out, and in no other."""

import json

import pytest
from machine import put

from feedback_tools import hosts
from feedback_tools.hosts import projects, selection

RULE = "Never deploy in market hours."
NAMED = {"CLAUDE_CODE_PROJECT_DIR_NAME": "work"}


def briefed(machine, folder, **options):
    return "market hours" in machine.run("brief", cwd=folder, **options).stdout


def migrate(machine):
    machine.json("migrate", "plan")
    machine.json("migrate", "apply")


def transcript(machine, store, started_in, session="s1"):
    put(machine.folder(store).parent / f"{session}.jsonl", json.dumps({"type": "user", "cwd": str(started_in)}))


def found_again(machine, **variables):
    env = hosts.environment(machine.variables | variables, machine.home, id, id)
    (source,) = selection.find(env, selection.Selection())
    return [project.folder for project in projects.found_again(env, source)]


def test_a_fork_keeps_its_lessons_and_a_sibling_has_none(alpha):
    template = alpha.project("kit", "https://me:hunter2@git.example/team/kit.git")
    alpha.capture(RULE, cwd=template)
    assert alpha.events()[0]["remote"] == "git.example/team/kit"
    first, second = (alpha.project(name, f"git@git.example:{name}/backend/api.git") for name in ("a", "b"))
    for fork in (first, second):
        alpha.git("remote", "add", "upstream", "git@git.example:team/kit", cwd=fork)
    alpha.capture("Squash every branch.", cwd=first)
    assert briefed(alpha, second)
    assert "Squash" in alpha.run("brief", cwd=first).stdout
    assert "Squash" not in alpha.run("brief", cwd=second).stdout


@pytest.mark.parametrize("bare", ["shop/.bare", "shop.git"])
def test_every_worktree_of_a_bare_repository_is_briefed(alpha, bare):
    seed = alpha.project("seed", "git@git.example:team/seed")
    alpha.git("commit", "--allow-empty", "--message=Start", cwd=seed)
    alpha.git("clone", "--bare", seed, bare, cwd=alpha.home)
    alpha.git("remote", "remove", "origin", cwd=alpha.home / bare)
    for name in ("one", "two"):
        alpha.git("worktree", "add", alpha.home / "shop" / name, cwd=alpha.home / bare)
    alpha.project("shop/one")
    alpha.memory("deploys", description=RULE, project=alpha.home / bare)
    assert found_again(alpha) == [f"~/{bare}"]
    migrate(alpha)
    assert briefed(alpha, alpha.home / "shop/two")
    assert not briefed(alpha, seed)


def test_a_store_that_the_user_named_is_briefed_by_its_name_and_in_its_project(alpha):
    shop, other = alpha.project("shop"), alpha.project("other")
    alpha.memory("deploys", description=RULE, project="work")
    assert found_again(alpha) == []
    assert found_again(alpha, **NAMED) == [None]
    transcript(alpha, "work", shop)
    assert found_again(alpha) == ["~/shop"]
    migrate(alpha)
    assert briefed(alpha, shop)
    assert briefed(alpha, other, env=NAMED)
    assert not briefed(alpha, other)


def test_a_named_store_of_several_projects_is_sure_to_be_found_only_by_its_name(alpha):
    alpha.memory("deploys", description=RULE, project="work")
    for name in ("one", "two"):
        transcript(alpha, "work", alpha.project(name), session=name)
    assert found_again(alpha) == []
    assert found_again(alpha, **NAMED) == ["~/one", "~/two"]


@pytest.mark.parametrize("settings", ["settings.json", "settings.local.json"])
def test_every_project_that_names_a_memory_folder_is_briefed(alpha, settings):
    shop, unknown = alpha.project("shop"), alpha.home / "unknown"
    for project in (shop, unknown):
        put(project / ".claude" / settings, json.dumps({"autoMemoryDirectory": "~/notes"}))
    alpha.memory("deploys", description=RULE).parent.rename(alpha.home / "notes")
    assert found_again(alpha) == ["~/shop"]
    migrate(alpha)
    assert briefed(alpha, shop)
    assert briefed(alpha, unknown)
    assert not briefed(alpha, alpha.project("other"))


def test_a_drive_letter_in_either_case_names_one_project(alpha):
    alpha.memory("deploys", description=RULE, project="d--git-shop")
    put(alpha.config / ".claude.json", json.dumps({"projects": {"D:\\git\\shop": {}, "d:/git/shop": {}}}))
    assert found_again(alpha) == ["d:/git/shop"]


def test_a_capture_in_a_subfolder_without_git_belongs_to_the_known_project(alpha):
    shop = alpha.project("shop")
    (shop / "docs").mkdir()
    alpha.capture(RULE, cwd=shop / "docs")
    assert briefed(alpha, shop)


def test_the_sessions_own_folder_wins_over_a_nearer_project(alpha):
    shop, docs = alpha.project("shop"), alpha.project("shop/docs")
    transcript(alpha, shop, shop)
    alpha.capture(RULE, cwd=docs, session="s1")
    assert briefed(alpha, shop)
    assert briefed(alpha, docs, env={"CLAUDE_PROJECT_DIR": str(shop)})
    assert not briefed(alpha, docs)


def test_a_session_once_held_at_home_does_not_claim_every_folder(alpha):
    alpha.project(".")
    (alpha.home / "new").mkdir()
    alpha.capture(RULE, cwd=alpha.home / "new")
    assert alpha.events()[0]["cwd"] == "~/new"
