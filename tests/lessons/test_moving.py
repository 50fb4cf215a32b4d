"""Moving lessons between stores, and commands that meet several stores."""

import pytest
from faulty import at_every_step
from machine import LESSON, posix_only, put, text_of

OTHER = "Write the changelog entry in the same commit."
GUARDED = "---\nguards: [{command: git push, action: deny}]\n---\nNever push unasked.\n"


@pytest.fixture
def shop(alpha):
    return alpha.project("shop", "git@git.example:acme/shop.git")


@pytest.fixture
def blog(alpha):
    return alpha.project("blog", "git@git.example:me/blog.git")


def add_work(machine):
    machine.run("store", "add", "work", "--repos", "git.example/acme/*")


def stores(machine):
    return {each["id"]: each["store"] for each in machine.quick("lessons", "list", "--all")["lessons"]}


def move(machine, to, *ids, **options):
    return machine.json("lessons", "move", *ids, "--to", to, **options)


def commit_all(machine):
    for store in machine.store.parent.iterdir():
        machine.git("add", ".", cwd=store)
        machine.git("commit", "--allow-empty", "-m", "All so far", cwd=store)


def rules(machine):
    return [(each["name"], each["store"], each["loaded"]) for each in machine.quick("rules", "list")["rules"]]


def test_a_lesson_moves_with_its_origins_marks_and_wordings(alpha, shop):
    lesson = alpha.capture(cwd=shop, session="one")
    alpha.run("lessons", "merge", lesson, alpha.capture(OTHER, cwd=shop, session="two"))
    alpha.run("lessons", "defer", lesson)
    before = alpha.json("lessons", "show", lesson)
    add_work(alpha)
    assert move(alpha, "work", lesson)["lessons"] == [lesson]
    after = alpha.json("lessons", "show", lesson)
    assert (after["lesson"], after["origins"]) == (before["lesson"] | {"store": "work"}, before["origins"])
    assert alpha.lessons("--store", "codeassembly") == []
    assert LESSON in alpha.json("brief", cwd=shop)["text"]
    assert move(alpha, "work", lesson)["run"] is None


@pytest.mark.parametrize("committed", [False, True])
def test_moving_back_undoing_and_moving_again_leave_each_lesson_in_one_store(alpha, shop, committed):
    one, two = alpha.capture(cwd=shop), alpha.capture(OTHER, cwd=shop)
    add_work(alpha)
    for command, wanted in [
        (("lessons", "move", one, two, "--to", "work"), ["work", "work"]),
        (("undo", "--yes"), ["codeassembly", "codeassembly"]),
        (("lessons", "move", one, "--to", "work"), ["work", "codeassembly"]),
        (("lessons", "move", one, "--to", "codeassembly"), ["codeassembly", "codeassembly"]),
        (("undo", "--yes"), ["work", "codeassembly"]),
    ]:
        alpha.quick(*command)
        if committed:
            commit_all(alpha)
        assert sorted((each["id"], each["store"]) for each in alpha.lessons()) == list(
            zip((one, two), wanted, strict=True)
        )


def test_moves_of_one_lesson_are_undone_only_from_the_latest_back(alpha, shop):
    lesson = alpha.capture(cwd=shop)
    add_work(alpha)
    runs = [move(alpha, to, lesson)["run"] for to in ("work", "codeassembly", "work")]
    assert alpha.json("undo", runs[0], "--yes", status=1)["error"] == "undo-conflict"
    for run, store in zip(reversed(runs), ("codeassembly", "work", "codeassembly"), strict=True):
        alpha.run("undo", run, "--yes")
        assert stores(alpha) == {lesson: store}


def test_a_rule_goes_with_its_only_lessons_guards_and_all_and_comes_back_on_undo(alpha, shop):
    lesson = alpha.capture(cwd=shop)
    alpha.run("lessons", "promote", lesson, "--name", "no-push", "--body", GUARDED)
    alpha.run("store", "add", "spare")
    assert move(alpha, "spare", lesson)["rules"] == ["no-push"]
    assert (rules(alpha), alpha.lessons()) == ([("no-push", "spare", True)], [])
    assert "git push" in text_of(alpha.state / "guards.json")
    assert len(list(alpha.config.glob("rules/**/no-push.md"))) == 1
    alpha.run("undo")
    assert (rules(alpha), alpha.lessons()) == ([("no-push", "codeassembly", True)], [])


def test_a_bare_undo_of_a_move_retires_no_rule(alpha, shop, blog):
    lesson = alpha.capture(cwd=shop)
    alpha.run("lessons", "promote", lesson, "--name", "no-push", "--body", "Never push unasked.")
    add_work(alpha)
    assert "It reaches only git.example/acme/*" in alpha.run("lessons", "move", "--to", "work").stdout
    assert rules(alpha) == [("no-push", "work", True)]
    assert alpha.json("undo")["retiredRules"] == []
    assert rules(alpha) == [("no-push", "codeassembly", True)]


def test_a_rule_with_other_lessons_stays_and_a_namesake_does_not_silence_the_lesson(alpha, shop, blog):
    lesson = alpha.capture(cwd=shop)
    alpha.run("lessons", "promote", lesson, alpha.capture(OTHER, cwd=blog), "--name", "care", "--body", "Take care.")
    add_work(alpha)
    alpha.run("rules", "save", "care", "--store", "work", "--body", "Something else.")
    assert move(alpha, "work", lesson)["rules"] == []
    assert ("care", "codeassembly", True) in rules(alpha)
    assert LESSON in alpha.json("brief", cwd=shop)["text"]


def test_a_move_never_replaces_another_rule(alpha, shop):
    lesson = alpha.capture(cwd=shop)
    alpha.run("lessons", "promote", lesson, "--name", "care", "--body", "Take care.")
    add_work(alpha)
    alpha.run("rules", "save", "care", "--store", "work", "--body", "Something else.")
    assert move(alpha, "work", lesson, status=1)["error"] == "rule-conflict"
    assert stores(alpha) == {lesson: "codeassembly"}


def test_without_ids_it_moves_what_is_the_stores_alone_and_names_what_is_shared(alpha, shop, blog):
    work, home = alpha.capture(OTHER, cwd=shop), alpha.capture("Keep each post under a page.", cwd=blog)
    both, _ = (alpha.capture(cwd=project, session=project.name) for project in (shop, blog))
    add_work(alpha)
    left = [{"id": both, "summary": LESSON, "places": ["git.example/me/blog"]}]
    assert move(alpha, "work")["left"] == left
    assert stores(alpha) == {work: "work", home: "codeassembly", both: "codeassembly"}
    assert "no longer told in git.example/me/blog" in alpha.run("lessons", "move", both, "--to", "work").stdout
    assert move(alpha, "codeassembly", status=None)["error"] == "invalid-args"


def test_a_teams_store_is_refused(alpha):
    alpha.run("store", "add", "acme", "--team")
    assert move(alpha, "acme", alpha.capture(), status=1)["error"] == "team-store"


def test_a_moved_lesson_is_not_taken_for_one_that_the_user_retracted(alpha):
    alpha.run("store", "add", "spare")
    move(alpha, "spare", alpha.capture())
    alpha.memory("again", LESSON)
    assert alpha.plan()["again"]["route"] != "retain"


def test_retracting_and_moving_say_what_had_been_sent(alpha, remote):
    alpha.run("store", "add", "codeassembly", "--remote", remote)
    alpha.run("store", "add", "spare")
    sent = alpha.capture()
    alpha.run("store", "sync")
    assert alpha.json("lessons", "retract", alpha.capture(OTHER))["sent"] == []
    assert move(alpha, "spare", sent)["sent"] == [sent]
    said = alpha.run("lessons", "retract", sent).stdout
    assert "had already been sent" in said
    assert "docs/safety.md" in said


@pytest.mark.parametrize("command", [("merge",), ("defer",), ("promote", "--name", "care", "--body", "Take care.")])
def test_ids_in_two_stores_give_an_error_with_both_and_a_way_on_that_works(alpha, command):
    alpha.run("store", "add", "spare")
    ids = alpha.capture(), alpha.capture(OTHER, "--store", "spare")
    error = alpha.run("lessons", *command, *ids, status=1).stderr
    assert "'codeassembly'" in error
    assert "'spare'" in error
    alpha.run(*error.rpartition("feedback-tools ")[2].split())
    alpha.run("lessons", *command, *ids)


def test_listing_and_searching_read_the_users_own_stores_where_they_reach(alpha, shop, blog):
    lesson = alpha.capture(LESSON, "--everywhere", cwd=shop)
    add_work(alpha)
    move(alpha, "work", lesson)
    alpha.run("store", "add", "acme", "--team")
    event = text_of(alpha.store / f"content/events/{lesson}.md")
    put(alpha.store.parent / f"acme/content/events/{'0' * 26}.md", event.replace(lesson, "0" * 26))

    def found(*options):
        listed = [each["store"] for each in alpha.lessons(*options)]
        searched = [each["kbName"] for each in alpha.json("retrieve-events", *options)["candidates"]]
        assert sorted(listed) == sorted(searched)
        return sorted(listed)

    assert [found(), found("--all-kbs"), found("--store", "acme")] == [["work"], ["acme", "work"], ["acme"]]
    for project, wanted in ((shop, ["work"]), (blog, [])):
        assert [each["store"] for each in alpha.lessons("--project", project)] == wanted
        for options in ((), ("--store", "work")):
            offered = alpha.json("find-guidance", "push", *options, cwd=project)["lessons"]
            assert [each["store"] for each in offered] == wanted


def test_a_search_of_the_default_store_also_reads_the_one_that_a_capture_here_would_go_to(alpha, shop, blog):
    alpha.capture(OTHER, cwd=blog)
    lesson = alpha.capture(cwd=shop)
    add_work(alpha)
    move(alpha, "work")
    offered = alpha.json("find-guidance", "push", "--store", "codeassembly", cwd=shop)["lessons"]
    assert [each["id"] for each in offered] == [lesson]


@posix_only
@pytest.mark.slow
def test_a_move_that_is_killed_at_any_step_is_finished_by_running_it_again(alpha, shop):
    lesson = alpha.capture(cwd=shop)
    alpha.run("lessons", "promote", lesson, "--name", "no-push", "--body", GUARDED)
    add_work(alpha)
    arguments = ["lessons", "move", lesson, "--to", "work"]
    for number in at_every_step(alpha, "kill", arguments):
        assert lesson in stores(alpha), number
        assert "git push" in text_of(alpha.state / "guards.json"), number
        alpha.quick(*arguments)
        assert [each["store"] for each in alpha.quick("lessons", "list", "--all")["lessons"]] == ["work"], number
        assert rules(alpha) == [("no-push", "work", True)], number
