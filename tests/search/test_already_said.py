"""find-guidance, in memories and across stores."""

from machine import LESSON


def test_a_retained_memory_is_found_in_its_own_project(alpha):
    shop, blog = alpha.project("shop"), alpha.project("blog")
    path = alpha.memory("seed", "In this repo, seed the database first.", project=shop)
    assert alpha.json("migrate", "--auto")["retained"] == 1
    best = alpha.json("find-guidance", "seeding the database", cwd=shop)["matches"][0]
    assert (best["type"], best["path"]) == ("memory", str(path))
    assert alpha.json("find-guidance", "seeding the database", cwd=blog)["matches"] == []


def test_another_projects_memory_is_found_on_request(alpha):
    path = alpha.memory("seed", "In this repo, seed the database first.", project=alpha.project("shop"))
    found = alpha.json("find-guidance", "seeding the database", "--all-projects", cwd=alpha.project("blog"))
    assert found["matches"][0]["path"] == str(path)


def test_a_lesson_shows_the_remote_that_a_scope_would_name(alpha):
    shop = alpha.project("shop", remote="git@git.example:acme/shop.git")
    lesson = alpha.json("capture-feedback", LESSON, cwd=shop)["id"]
    assert " in git.example/acme/shop: " in alpha.run("lessons", "show", lesson).stdout


def test_feedback_is_found_in_every_store_unless_one_with_feedback_is_named(alpha):
    def stores(*options):
        return {lesson["store"] for lesson in alpha.json("find-guidance", "push", *options)["lessons"]}

    alpha.run("store", "add", "notes")
    event = alpha.capture(LESSON, "--store", "notes")
    assert stores() == stores("--store", "codeassembly") == {"notes"}
    assert f"\n{event[-6:]}  {LESSON}  (in store notes)" in alpha.run("find-guidance", "push").stdout
    alpha.capture("Never push on a Friday.")
    assert stores() == {"notes", "codeassembly"}
    assert stores("--store", "codeassembly") == {"codeassembly"}
