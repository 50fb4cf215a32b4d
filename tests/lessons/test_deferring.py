"""Putting a lesson off, and narrowing the list."""

from machine import LESSON


def twice(machine, lesson=LESSON, *options, **more):
    first, _ = (machine.capture(lesson, *options, session=session, **more) for session in ("one", "two"))
    return first


def ready(machine, *options):
    return [lesson["id"] for lesson in machine.lessons("--ready", *options)]


def test_a_deferred_lesson_is_briefed_but_not_ready_until_it_has_a_new_origin(alpha):
    lesson = twice(alpha)
    assert (ready(alpha), alpha.json("brief")["nudged"]) == ([lesson], True)
    alpha.run("lessons", "defer", lesson)
    alpha.capture("In other words", "--repeats", lesson, session="two")
    brief = alpha.json("brief")
    assert (ready(alpha), brief["nudged"], LESSON in brief["text"]) == ([], False, True)
    assert "deferred" in alpha.run("lessons", "list").stdout
    alpha.capture(session="three")
    assert (ready(alpha), alpha.lessons()[0]["deferred"]) == ([lesson], False)


def test_deferring_is_one_run_that_joins_no_lessons_and_can_be_undone(alpha):
    both = [twice(alpha, "One thing"), twice(alpha, "Another thing")]
    assert alpha.json("lessons", "defer", *both)["run"]
    assert alpha.json("lessons", "defer", *both)["run"] is None
    assert [lesson["deferred"] for lesson in alpha.lessons()] == [True, True]
    alpha.run("undo")
    assert ready(alpha) == both


def test_a_deferral_travels(alpha, beta, joined):
    alpha.run("lessons", "defer", twice(alpha))
    alpha.run("store", "sync")
    beta.run("store", "sync")
    assert [lesson["deferred"] for lesson in beta.lessons()] == [True]


def test_an_origin_that_had_not_been_synced_ends_a_deferral(alpha, beta, joined):
    beta.capture(session="earlier")
    alpha.run("lessons", "defer", twice(alpha))
    for machine in (beta, alpha):
        machine.run("store", "sync")
    assert len(ready(alpha)) == 1


def test_the_list_narrows_to_a_project_and_widens_to_every_store(alpha):
    shop, blog = alpha.project("shop"), alpha.project("blog")
    thin = alpha.capture("Once in the shop", cwd=shop)
    alpha.run("store", "add", "work")
    strong = twice(alpha, "Twice in the blog", "--store", "work", cwd=blog)
    listed = [(lesson["id"], lesson["store"]) for lesson in alpha.lessons("--all-kbs")]
    assert listed == [(strong, "work"), (thin, "codeassembly")]
    assert [lesson["id"] for lesson in alpha.lessons("--all-kbs", "--project", shop)] == [thin]
    assert (ready(alpha, "--store", "codeassembly"), ready(alpha)) == ([], [strong])
    narrowed = alpha.json("lessons", "list", "--ready", "--store", "codeassembly")
    assert narrowed["elsewhere"] == [{"store": "work", "lessons": 1}]
    alpha.run("lessons", "list", "--all-kbs", "--store", "work", status=2)
